name: macOS and Windows
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      # The tests compare generated files with committed ones, byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default "$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)"
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            target
          key: test-${{ matrix.runner }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
      - run: cargo test --workspace --locked --no-fail-fast
