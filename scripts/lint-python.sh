#!/bin/sh
# Lints and type-checks the Python code, with tools that it installs under target/.
set -eu
cd "$(dirname "$0")/.."

scripts/python-tools.sh
tools=target/python

"$tools/bin/ruff" format --check .
"$tools/bin/ruff" check .
"$tools/bin/mypy" --strict benches/run.py benches/groups runtimes/python runtimes/dfir/*.py scripts/*.py
"$tools/bin/mypy" --strict python/dedalus_sm examples/python/retry.py
# These folders are checked apart, because each has another module named `runtime`.
"$tools/bin/mypy" --strict runtimes/seminaive
"$tools/bin/mypy" --strict runtimes/tiny
