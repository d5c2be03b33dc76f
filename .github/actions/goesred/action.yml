name: goesred
description: Fails a change that adds a test that cannot fail, or weakens one that could.

inputs:
  since:
    description: The revision to compare with. If it is empty, the whole tree is judged.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  path:
    description: The folder to scan.
    default: .
  fail-on:
    description: The lowest level that fails the job, or `never`.
    default: warning
  run:
    description: >-
      With `true`, also run the changed tests on both sides of the change, and fail if one was made
      green. Set up the project's tools first.
    default: "false"
  results:
    description: >-
      Runners' reports, or folders of them, one a line. With any, the whole tree is judged beside
      them, and `since` is not used.
    default: ""

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      run: |
        sh "$GITHUB_ACTION_PATH/../../../.release/install.sh" --no-build "$RUNNER_TEMP/goesred/bin" || {
          [ $? = 3 ] && echo "absent=true" >> "$GITHUB_OUTPUT"
        }
    # Only where the release has no binary is one built, and cached.
    - id: source
      if: steps.release.outputs.absent
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        digest=$(find Cargo.toml Cargo.lock engine grammars rules -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    # Pinned, since a repository that demands pins refuses even a step that it would skip.
    - id: cache
      if: steps.release.outputs.absent
      uses: actions/cache/restore@9255dc7a253b0ccc959486e2bca901246202afeb # v5.0.1
      with:
        path: ${{ runner.temp }}/goesred
        key: goesred-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.release.outputs.absent && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Built from its own folder, so that the scanned repository's toolchain file does not apply.
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        cargo install --locked --path engine --root "$RUNNER_TEMP/goesred" --target-dir "$RUNNER_TEMP/goesred-build"
    # Saved before the scan, since a job that fails saves nothing at its end.
    - if: steps.release.outputs.absent && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@9255dc7a253b0ccc959486e2bca901246202afeb # v5.0.1
      with:
        path: ${{ runner.temp }}/goesred
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        SINCE: ${{ inputs.since }}
        FOLDER: ${{ inputs.path }}
        FAIL_ON: ${{ inputs.fail-on }}
        RESULTS: ${{ inputs.results }}
        RUN: ${{ inputs.run }}
      run: |
        # GitHub's test merge may sit on a newer tip than the base that the event names.
        merged=$(git -C "$FOLDER" rev-parse --quiet --verify 'HEAD^2' 2>/dev/null || true)
        if [ -n "$PULL_HEAD" ] && [ "$SINCE" = "$PULL_BASE" ] && [ "$merged" = "$PULL_HEAD" ]; then
          SINCE='HEAD^1'
        fi
        results=()
        while IFS= read -r report; do
          if [ -n "$report" ]; then results+=("--results=$report"); SINCE=; fi
        done <<< "$RESULTS"
        scan() { "$RUNNER_TEMP/goesred/bin/goesred" scan ${SINCE:+"--since=$SINCE"} "${results[@]}" "$@" -- "$FOLDER"; }
        ran=0
        if [ "$RUN" = true ] && [ -n "$SINCE" ]; then
          # Its digest holds what the gate reads too.
          "$RUNNER_TEMP/goesred/bin/goesred" probe "--since=$SINCE" --no-mutants --format github \
            "--summary=$GITHUB_STEP_SUMMARY" -- "$FOLDER" || ran=$?
        else
          scan --format markdown >> "$GITHUB_STEP_SUMMARY" || true
        fi
        scan --format github "--fail-on=$FAIL_ON"
        [ "$FAIL_ON" = never ] || exit "$ran"
