- repo: local
  hooks:
    - id: goesred
      name: goesred
      entry: goesred scan --staged
      language: system
      pass_filenames: false
      always_run: true
