#!/usr/bin/env sh
# Runs this release of goesred for pre-commit: the one on the PATH, or else one that it installs once.
set -eu

# With nothing staged there is nothing to judge. That is so on pre-commit.ci, which has no network.
if [ "$*" = "scan --staged" ] && git diff --cached --quiet; then exit; fi

checkout=$(dirname "$0")/..
version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$checkout/Cargo.toml")
if [ "$(goesred --version 2>/dev/null)" = "goesred $version" ]; then exec goesred "$@"; fi

folder=$checkout/target/hook-$version
[ -x "$folder/goesred" ] || sh "$checkout/.release/install.sh" "$folder"
exec "$folder/goesred" "$@"
