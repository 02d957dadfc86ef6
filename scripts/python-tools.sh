#!/bin/sh
# Installs the tools of the Python code into target/python.
set -eu
cd "$(dirname "$0")/.."

[ -x target/python/bin/pip ] || python3 -m venv target/python
target/python/bin/pip install --quiet --disable-pip-version-check \
    ruff==0.17.8 mypy==2.5.0 maturin==1.17.3 pytest==9.2.0 nbclient==0.11.0 ipykernel==7.4.0
