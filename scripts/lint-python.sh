#!/bin/sh
# Lints and type-checks the Python code, with tools that it installs under target/.
set -eu
cd "$(dirname "$0")/.."

tools=target/python
[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0

"$tools/bin/ruff" format --check .
"$tools/bin/ruff" check .
"$tools/bin/mypy" --strict benches/run.py benches/groups runtimes/python runtimes/dfir/*.py scripts/*.py
# These folders are checked apart, because each has another module named `runtime`.
"$tools/bin/mypy" --strict runtimes/seminaive
"$tools/bin/mypy" --strict runtimes/tiny
