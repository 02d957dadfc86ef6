#!/bin/sh
# Builds the wheel without optimisation, installs it, and tests the module, the command and the
# examples in examples/python. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."

scripts/python-tools.sh
PATH="$PWD/target/python/bin:$PATH"
wheels=$(mktemp -d)
trap 'rm -rf "$wheels"' EXIT

maturin build --profile dev --compatibility linux --out "$wheels"
pip install --quiet --disable-pip-version-check --no-index --force-reinstall "$wheels"/*.whl
python -m mypy.stubtest dedalus_sm._native
pytest --quiet -p no:cacheprovider "$@"
