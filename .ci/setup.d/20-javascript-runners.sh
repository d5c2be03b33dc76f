# The oldest and the newest Vitest, Jest and Mocha that the probe supports. Vitest 5 needs Node 22.

newest="$GOESRED_TEST_RUNNERS/newest"
[ -x "$newest/node/bin/node" ] || micromamba create --quiet --yes -p "$newest/node" -c conda-forge nodejs=24

install_javascript_runners() {
  local folder="$GOESRED_TEST_RUNNERS/$1"
  shift
  [ -x "$folder/node_modules/.bin/mocha" ] ||
    PATH="$folder/node/bin:$PATH" npm install --prefix "$folder" --silent --no-audit --no-fund "$@"
}
install_javascript_runners oldest vitest@2.1.9 jest@29.7.0 mocha@10.8.2
install_javascript_runners newest vitest@5.1.2 jest@30.5.2 mocha@12.0.3
