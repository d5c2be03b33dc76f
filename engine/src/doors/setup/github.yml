name: Tests can fail
on:
  pull_request:
  merge_group:
  push:
    branches: [main]   # builds goesred into a cache that every pull request can use
permissions:
  contents: read
jobs:
  goesred:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/goesred/.github/actions/goesred@main
        with:
          since: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || 'HEAD' }}
