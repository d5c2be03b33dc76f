goesred:
  # With no `rules`, it joins the pipelines that you have and starts none of its own.
  image: rust:1.95
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: 0
    GIT_STRATEGY: fetch
  script:
    # A merge request shows its report only beside one from the target branch.
    - echo '[]' > code-quality.json
    - if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ] || [ -n "$CI_COMMIT_TAG" ]; then exit 0; fi
    - home=https://github.com/OWNER/goesred
    - curl -fsSL "$home/releases/latest/download/install.sh" -o /tmp/install.sh && sh /tmp/install.sh /usr/local/bin || cargo install --locked --git "$home"
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - if [ -z "$base" ]; then git fetch --quiet origin "$CI_DEFAULT_BRANCH" && base=FETCH_HEAD; fi
    - goesred --since "$base" --format gitlab --fail-on never > code-quality.json
    - goesred --since "$base"
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
