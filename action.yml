name: skillc
description: Checks the policies of agent skills, proves a pull request no looser, and audits the skills.

inputs:
  path:
    description: A skill's folder, or a folder of skills.
    default: "."
  base:
    description: The Git revision that `diff` compares with. With none, there is no `diff`.
    default: ${{ github.event.pull_request.base.sha }}
  only-report:
    description: Those of `check`, `diff` and `audit` whose findings do not fail the job, with spaces between them.
    default: ""
  skillc:
    description: The path of a skillc that an earlier step has installed. With none, this action builds its own.
    default: ""

runs:
  using: composite
  steps:
    # An action's folder is no Git checkout, and `hashFiles` sees only the workspace.
    - id: source
      if: inputs.skillc == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.* compiler grammar lsp runtime -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.skillc == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/skillc
        key: skillc-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: inputs.skillc == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/compiler/cli" --root "$RUNNER_TEMP/skillc"
    # It is saved before the review, so that a pull request which fails need not build it again.
    - if: inputs.skillc == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/skillc
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/review.sh"
      env:
        SKILLC: ${{ inputs.skillc || format('{0}/skillc/bin/skillc', runner.temp) }}
        SKILLS: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        ONLY_REPORT: ${{ inputs.only-report }}
