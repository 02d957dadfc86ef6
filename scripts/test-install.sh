#!/bin/sh
# Installs the last commit with cargo and with pip, from its git URL and from its package or wheel,
# and runs the main job with each outside the checkout. Arguments go to `cargo install`; `--debug`
# reuses the tests' build.
set -eu
cd "$(dirname "$0")/.."

checkout=$PWD
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$checkout/target}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --locked --no-verify --target-dir "$scratch"
commit=$(git rev-parse HEAD)
cd "$scratch"
mkdir unpacked
tar -xzf package/*.crate -C unpacked --strip-components 1
cp unpacked/examples/emptiness.ded .

cargo install --locked --root from-package --path unpacked "$@"
rm -r unpacked
from-package/bin/dedalus-sm emptiness.ded --horizon 20

cargo install --locked --root from-git --git "file://$checkout" --rev "$commit" "$@"
from-git/bin/dedalus-sm emptiness.ded --horizon 20

python3 -m venv venv
venv/bin/pip install "git+file://$checkout@$commit"
venv/bin/dedalus-sm emptiness.ded --horizon 20

venv/bin/pip wheel --wheel-dir wheels "$checkout"
venv/bin/pip install --no-index --force-reinstall wheels/*.whl
venv/bin/dedalus-sm emptiness.ded --horizon 20
venv/bin/python -c 'import dedalus_sm as sm; assert sm.check(sm.load("emptiness.ded")).outcome == "yes"'
