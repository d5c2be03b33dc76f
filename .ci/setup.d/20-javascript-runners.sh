# Vitest, Jest and Mocha, which the probe's tests run.

mkdir -p "$CI_TOOLS/javascript"
[ -x "$CI_TOOLS/javascript/node_modules/.bin/mocha" ] ||
  npm install --prefix "$CI_TOOLS/javascript" --silent --no-audit --no-fund \
    vitest@3.2.7 jest@29.7.0 mocha@10.8.2
export GOESRED_TEST_NODE_MODULES="$CI_TOOLS/javascript/node_modules"
