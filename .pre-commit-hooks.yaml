# pre-commit cannot build a virtual Cargo workspace, so the hook calls the installed binary.
- id: goesred
  name: goesred
  description: Refuses a commit that adds a test that cannot fail, or weakens one that could.
  entry: goesred scan --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
