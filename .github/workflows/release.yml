name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch: # builds and packs, and publishes nothing
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        include:
          # These images have glibc 2.17, so the binaries run on any Linux with that or a later one.
          - { platform: linux-x64, runner: ubuntu-24.04, image: manylinux2014_x86_64 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, image: manylinux2014_aarch64 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default "$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)"
      - if: ${{ !matrix.image }}
        run: cargo build --locked --profile dist --package goesred
      - if: matrix.image
        env:
          IMAGE: quay.io/pypa/${{ matrix.image }}
        run: |
          rustup component add llvm-tools
          fetch="python3 benchmark/real/fetch.py benchmark/real/manifest.toml"
          $fetch "$RUNNER_TEMP/suites" --registries pypi crates npm
          # Ubuntu's mirror does not have Debian's releases.
          docker run --rm --volume "$RUNNER_TEMP/suites:/suites" --volume "$PWD:/source:ro" --workdir /source \
            python:3.12-bookworm sh -c "$fetch /suites --registries debian debian-source && chmod -R a+rX /suites"
          docker run --rm --volume "$(rustc --print sysroot):/rust:ro" --volume "$RUNNER_TEMP/suites:/suites:ro" \
            --volume "$PWD:/source" --workdir /source "$IMAGE" sh -c 'PATH=/rust/bin:$PATH .release/build-guided /suites/*/'
      - name: Scan goesred's own tests with it
        run: target/dist/goesred scan --no-cache .
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: |
            target/dist/goesred
            target/dist/goesred.exe
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: binaries
      # Cargo lists the crates whose notices go into each package.
      - run: rustup default "$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)"
      - name: Pack
        run: |
          binaries=()
          for file in binaries/*/*; do binaries+=("$(basename "$(dirname "$file")")=$file"); done
          python3 .release/pack.py --out dist "${binaries[@]}"
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
      - if: github.event_name == 'push'
        name: Publish, if the tag and the home are those of Cargo.toml
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          grep -x "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -xF "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
