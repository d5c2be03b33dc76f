goesred:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: 0
  script:
    # A merge request shows its report only beside one from the target branch.
    - echo '[]' > code-quality.json
    - if [ -z "$CI_MERGE_REQUEST_IID" ]; then exit 0; fi
    - home=https://github.com/OWNER/goesred
    - curl -fsSL "$home/releases/latest/download/install.sh" -o /tmp/install.sh && sh /tmp/install.sh /usr/local/bin || cargo install --locked --git "$home"
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - goesred --since "$base" --format gitlab --fail-on never > code-quality.json
    - goesred --since "$base"
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
