#!/bin/sh
# Puts this release's goesred in FOLDER. It builds one only where there is none to download.
#
#   install.sh [--no-build] FOLDER
#
# Exit status: 0 installed, 3 there is no binary and none was built, 2 anything else.
set -eu

checkout=$(dirname "$0")/..
setting() { sed -n "s/^$1 = \"\(.*\)\".*/\1/p" "$checkout/Cargo.toml"; }
home=${GOESRED_HOME:-$(setting repository)}
version=$(setting version)

fail() {
  echo "error: $2" >&2
  exit "$1"
}

may_build=yes
if [ "${1-}" = --no-build ]; then may_build= && shift; fi
[ $# = 1 ] || fail 2 "name the folder to install goesred in"
mkdir -p "$1"
folder=$(cd "$1" && pwd)
# Beside its final place, so that the binary appears whole or not at all.
scratch=$(mktemp -d "$folder/.goesred-XXXXXX")
trap 'rm -rf "$scratch"' EXIT

program=goesred
case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=darwin ;;
  MINGW* | MSYS* | CYGWIN*) system=win32 program=goesred.exe ;;
  *) system=$(uname -s) ;;
esac
case $(uname -m) in
  x86_64 | amd64) platform=$system-x64 ;;
  aarch64 | arm64) platform=$system-arm64 ;;
  *) platform=$system-$(uname -m) ;;
esac
archive=goesred-$platform.tar.gz

fetch() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 \
    --output "$scratch/$1" "$home/releases/download/v$version/$1"
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }

download() {
  # Nothing is fetched from the placeholder, which a stranger could register.
  case $home in */OWNER/*) return 1 ;; esac
  fetch SHA256SUMS && grep -q "  $archive\$" "$scratch/SHA256SUMS" && fetch "$archive" || return 1
  digest=$(sha256 <"$scratch/$archive" | cut -c1-64)
  grep -qx "$digest  $archive" "$scratch/SHA256SUMS" ||
    fail 2 "$archive does not have its published checksum, and was not installed"
  tar -xzf - -C "$scratch" "$program" <"$scratch/$archive" &&
    "$scratch/$program" --version >/dev/null && mv "$scratch/$program" "$folder"
}

build() {
  # Not from the working folder, whose toolchain file and Cargo settings are another project's.
  if [ -n "$checkout" ]; then
    (cd "$checkout" && cargo install --locked --path engine --root "$scratch" --target-dir "$scratch/build")
  else
    (cd / && cargo install --locked --git "$home" --tag "v$version" --root "$scratch")
  fi && mv "$scratch/bin/$program" "$folder"
}

if download; then exit; fi
absent="$home has no goesred $version that runs on $platform"
if [ -z "$may_build" ] || ! command -v cargo >/dev/null; then
  fail 3 "$absent; to build one, install Rust and a C compiler, and run: cargo install --locked --git $home"
fi
echo "$absent, so it is built, which takes some minutes" >&2
build || fail 2 "the build failed"
