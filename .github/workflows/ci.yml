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
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x86_64 }
          - { runner: macos-15, platform: macos-arm64 }
    runs-on: ${{ matrix.runner }}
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
          tar -C .. -czf ../dedalus-sm-${{ matrix.platform }}.tar.gz dedalus-sm
      - uses: actions/upload-artifact@v7
        with:
          name: dedalus-sm-${{ matrix.platform }}
          path: dedalus-sm-${{ matrix.platform }}.tar.gz

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x86_64 }
          - { runner: macos-15, platform: macos-arm64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      # On Linux it builds in a container with an old C library, so that the wheel runs on most systems.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out wheels
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Install it, and run the main job outside the checkout
        run: |
          cd "$RUNNER_TEMP" && cp "$GITHUB_WORKSPACE/examples/emptiness.ded" . && python3 -m venv venv
          venv/bin/pip install --no-index "$GITHUB_WORKSPACE"/wheels/*.whl
          venv/bin/dedalus-sm emptiness.ded --horizon 20
          venv/bin/python -c 'import dedalus_sm as sm; assert sm.check(sm.load("emptiness.ded")).outcome == "yes"'
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.platform }}
          path: wheels/*.whl
