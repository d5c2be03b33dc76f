- id: goesred
  name: goesred
  description: Refuses a commit that adds a test that cannot fail, or weakens one that could.
  entry: .release/hook.sh scan --staged
  language: script
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
