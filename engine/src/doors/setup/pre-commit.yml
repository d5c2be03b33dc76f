- repo: local
  hooks:
    - id: goesred
      name: goesred
      # Someone without goesred can still commit, and is told.
      entry: sh -c 'if command -v goesred >/dev/null; then goesred scan --staged; else echo "goesred is not installed, so no test was judged"; fi'
      verbose: true
      language: system
      pass_filenames: false
      always_run: true
