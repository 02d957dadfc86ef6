name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  extras:
    name: DFIR adapter and fuzz targets
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: |
            runtimes/dfir
            .fuzz
      - run: scripts/build-extras.sh

  binary:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: scripts/setup.sh && cargo build --release --locked
      - name: Run the main job, and pack the binary with its notices, manual page and completions
        run: |
          mkdir dedalus-sm && cp target/release/dedalus-sm LICENSE THIRD-PARTY-NOTICES.txt README.md dedalus-sm/
          cp "$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html" dedalus-sm/RUST-NOTICES.html
          cd dedalus-sm
          ./dedalus-sm ../examples/emptiness.ded --horizon 20
          ./dedalus-sm manual --out man1
          for shell in bash fish zsh; do ./dedalus-sm completions "$shell" > "dedalus-sm.$shell"; done
          tar -C .. -czf ../dedalus-sm-linux-x86_64.tar.gz dedalus-sm
      - uses: actions/upload-artifact@v7
        with:
          name: dedalus-sm-linux-x86_64
          path: dedalus-sm-linux-x86_64.tar.gz
