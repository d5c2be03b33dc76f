# pytest and Go, for the tests behind the `real-runners` feature, and the Python linters.

[ -x "$CI_TOOLS/python/bin/pip" ] || python3 -m venv "$CI_TOOLS/python"
"$CI_TOOLS/python/bin/pip" install --quiet pytest==9.2.0 ruff==0.17.8 mypy==2.5.0
export PATH="$CI_TOOLS/python/bin:$PATH"

if ! command -v go >/dev/null; then
  if command -v micromamba >/dev/null; then
    [ -x "$CI_TOOLS/go/bin/go" ] || micromamba create --quiet --yes -p "$CI_TOOLS/go" -c conda-forge go-nocgo
    export PATH="$CI_TOOLS/go/bin:$PATH"
  else
    apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends golang-go
  fi
fi

# The probe is tried with the oldest version of each runner that it supports, and with the newest.
# A tool that one of these folders lacks is the one on the PATH.
export GOESRED_TEST_RUNNERS="$CI_TOOLS/runners"
oldest="$GOESRED_TEST_RUNNERS/oldest"
[ -x "$oldest/python/bin/pip" ] || python3 -m venv "$oldest/python"
"$oldest/python/bin/pip" install --quiet pytest==7.0.1
[ -x "$oldest/go/bin/go" ] || micromamba create --quiet --yes -p "$oldest/go" -c conda-forge go-nocgo=1.19
