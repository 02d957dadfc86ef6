#!/bin/sh
# Builds and lints the DFIR adapter and the fuzz targets. Each compiles dependencies of its own,
# which takes minutes, so .ci/run leaves them out.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh lint

export DEDALUS_PROGRAM="$PWD/runtimes/dfir/sample.rs"
cargo clippy --locked --examples --manifest-path runtimes/dfir/Cargo.toml -- -D warnings
cargo build --locked --examples --manifest-path runtimes/dfir/Cargo.toml

# The fuzz targets get the versions that the crate is tested with, and the flag that cargo-fuzz sets.
cp Cargo.lock .fuzz/Cargo.lock
export RUSTFLAGS="--cfg fuzzing"
cargo clippy --manifest-path .fuzz/Cargo.toml -- -D warnings
cargo build --manifest-path .fuzz/Cargo.toml
