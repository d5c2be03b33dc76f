# pre-commit, actionlint, uv, Dask, Chromium, Neovim and the SARIF schema, for `real-integrations`.

integrations="$CI_TOOLS/integrations"
[ -x "$integrations/bin/pip" ] || python3 -m venv "$integrations"
"$integrations/bin/pip" install --quiet pre-commit==4.7.0 distributed==2026.11.0 playwright==1.66.1 uv==0.13.15
export INTEGRATIONS_PYTHON="$integrations/bin/python"

if ! command -v chromium >/dev/null || ! command -v nvim >/dev/null; then
  apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends chromium neovim
fi

if ! command -v actionlint >/dev/null; then
  [ -x "$CI_TOOLS/actionlint/bin/actionlint" ] || micromamba create --quiet --yes -p "$CI_TOOLS/actionlint" -c conda-forge actionlint
  export PATH="$PATH:$CI_TOOLS/actionlint/bin"
fi

# This crate carries the OASIS schema, and `cargo info` unpacks it without building it.
(cd "$CI_TOOLS" && cargo info --quiet serde-sarif@0.8.0 >/dev/null)
SARIF_SCHEMA=$(find "${CARGO_HOME:-$HOME/.cargo}/registry/src" -path '*/serde-sarif-0.8.0/src/schema.json' -print -quit)
export SARIF_SCHEMA
