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

# Vite+ brings a Vitest of its own, so it and Svelte have a folder to themselves.
[ -x "$GOESRED_TEST_RUNNERS/toolkits/node_modules/.bin/vp" ] ||
  PATH="$newest/node/bin:$PATH" npm install --prefix "$GOESRED_TEST_RUNNERS/toolkits" --silent --no-audit --no-fund \
    vite-plus@1.12.0 svelte@5.64.0 @sveltejs/vite-plugin-svelte@7.4.0
