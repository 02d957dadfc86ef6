#!/bin/sh
# Tests the language server with Neovim, and the grammar of the VS Code extension, which it type-checks.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh editors
cargo build --locked
luacheck --quiet --read-globals vim -- tests/editors
# If the script itself cannot be read, the last command fails the test.
PATH="${CARGO_TARGET_DIR:-$PWD/target}/debug:$PATH" \
    nvim --headless --clean -n -c 'luafile tests/editors/neovim.lua' -c cquit

for folder in . editors/vscode; do
    npm ci --prefix "$folder" --no-audit --no-fund --ignore-scripts
done
npx tsc --project editors/vscode
node --test tests/editors/*.test.js
