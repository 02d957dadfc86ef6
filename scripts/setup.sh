#!/bin/sh
# Installs the Debian packages that are missing: those that build clingo, and for each purpose that
# is named, those of the tests, of the linters, of the page's tests in a browser, or of the editors' tests.
set -eu

missing=""

# need COMMAND PACKAGE
need() {
    command -v "$1" >/dev/null 2>&1 || missing="$missing $2"
}

need cmake cmake
need make make
need c++ g++
for purpose in "$@"; do
    case "$purpose" in
    test)
        need berkeley-abc berkeley-abc
        need patch patch
        need clingo gringo
        need parallel parallel
        need python3 python3
        ;;
    page)
        need chromium chromium
        need dot graphviz
        need node nodejs
        need npm npm
        ;;
    editors)
        need nvim neovim
        need luacheck lua-check
        need node nodejs
        need npm npm
        ;;
    lint)
        need shellcheck shellcheck
        python3 -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
        cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
        cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
        ;;
    *)
        echo "usage: $0 [test] [lint] [page] [editors]" >&2
        exit 2
        ;;
    esac
done

[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null 2>&1; then
    echo "$0: there is no apt-get here; install what Debian calls:$missing" >&2
    exit 1
fi

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

as_root apt-get update
# shellcheck disable=SC2086 # Each package is a word of its own.
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
