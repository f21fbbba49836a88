name: cuda-tidy
description: Lint CUDA code, and annotate the findings.

inputs:
  install:
    description: >-
      What pip installs, such as "cuda-tidy[cuda] @ URL" with the URL of your
      wheel. If empty, the cuda-tidy on PATH runs.
    default: ""
  fail-on:
    description: The mildest class that fails the step. One of fault, hazard and advice.
    default: advice
  args:
    description: More options and paths, separated by white space.
    default: ""
  sarif-file:
    description: A file to write the findings to, for code scanning.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .

runs:
  using: composite
  steps:
    - name: Install cuda-tidy
      shell: bash
      env:
        INSTALL: ${{ inputs.install }}
      run: |
        [ -n "$INSTALL" ] || exit 0
        python3 -m venv "$RUNNER_TEMP/cuda-tidy"
        "$RUNNER_TEMP/cuda-tidy/bin/pip" install --quiet "$INSTALL"
        # A link, so that this environment's Python does not hide the job's.
        mkdir -p "$RUNNER_TEMP/cuda-tidy-bin"
        ln -sf "$RUNNER_TEMP/cuda-tidy/bin/cuda-tidy" "$RUNNER_TEMP/cuda-tidy-bin"
        echo "$RUNNER_TEMP/cuda-tidy-bin" >> "$GITHUB_PATH"

    - uses: actions/cache@v4
      with:
        path: ~/.cache/cuda-tidy
        key: cuda-tidy-${{ github.job }}-${{ strategy.job-index }}-${{ github.sha }}
        restore-keys: cuda-tidy-${{ github.job }}-${{ strategy.job-index }}-

    - name: Lint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -d '' -a args <<< "$ARGS" || true
        if [ -n "$SARIF_FILE" ]; then
          # The second run, which the cache makes instant, sets the exit code.
          cuda-tidy --quiet --output-format=sarif "${args[@]}" > "$SARIF_FILE" || true
        fi
        cuda-tidy --fail-on="$FAIL_ON" --output-format=github "${args[@]}"
