# The runners whose reports `--results` reads, and which `probe --since` starts by their reports.

reporting_packages=(
  maven junit4 junit5 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java
  ruby-rspec ruby-rspec-junit-formatter ruby-minitest ruby-minitest-reporters
  phpunit libgtest-dev gotestsum bats
)
if ! dpkg -s "${reporting_packages[@]}" >/dev/null 2>&1; then
  apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends "${reporting_packages[@]}"
fi

export GOESRED_TEST_REPORTERS="$CI_TOOLS/reporters"
mkdir -p "$GOESRED_TEST_REPORTERS"

# Maven works offline, from a copy of Debian's repository, since it writes into the one that it reads.
export GOESRED_TEST_MAVEN_REPOSITORY="$GOESRED_TEST_REPORTERS/maven"
[ -d "$GOESRED_TEST_MAVEN_REPOSITORY" ] || cp -rL /usr/share/maven-repo "$GOESRED_TEST_MAVEN_REPOSITORY"

# Debian's Gradle is too old for JUnit 5. This one takes JUnit from /usr/share/java.
gradle="$GOESRED_TEST_REPORTERS/gradle"
[ -x "$gradle/bin/gradle" ] || micromamba create --quiet --yes --no-deps -p "$gradle" -c conda-forge gradle=9.3.1
export PATH="$PATH:$gradle/bin"

[ -x "$GOESRED_TEST_REPORTERS/node_modules/.bin/playwright" ] ||
  npm install --prefix "$GOESRED_TEST_REPORTERS" --silent --no-audit --no-fund \
    jest-junit@17.0.0 jest-ctrf-json-reporter@0.0.11 mocha-junit-reporter@2.2.1 mocha@10.8.2 @playwright/test@1.66.1

command -v cargo-nextest >/dev/null || {
  nextest="$GOESRED_TEST_REPORTERS/nextest"
  [ -x "$nextest/bin/cargo-nextest" ] || micromamba create --quiet --yes -p "$nextest" -c conda-forge cargo-nextest
  export PATH="$PATH:$nextest/bin"
}
