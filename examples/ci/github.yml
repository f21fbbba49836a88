# Copy to .github/workflows/cuda-tidy.yml. The repository variable
# CUDA_TIDY_WHEEL holds the URL of your wheel; see docs/install.md.
name: cuda-tidy

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  actions: read # For upload-sarif in a private repository.
  security-events: write

jobs:
  lint:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    strategy:
      fail-fast: false
      matrix:
        # Add numbers to spread a large project over more runners.
        shard: [1]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - name: Install cuda-tidy
        env:
          WHEEL: ${{ vars.CUDA_TIDY_WHEEL }}
        run: |
          apt-get update
          apt-get install -y cmake git python3-venv
          python3 -m venv /opt/cuda-tidy
          /opt/cuda-tidy/bin/pip install "$WHEEL"
          echo /opt/cuda-tidy/bin >> "$GITHUB_PATH"

      - uses: actions/checkout@v5

      - uses: actions/cache@v4
        with:
          path: ~/.cache/cuda-tidy
          key: cuda-tidy-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: cuda-tidy-${{ matrix.shard }}-

      - name: Configure
        run: cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON

      - name: Write SARIF
        id: sarif
        # Findings (exit code 1) fail the next step, which the cache makes instant.
        run: cuda-tidy --shard="$SHARD" --output-format=sarif > cuda-tidy.sarif || [ $? = 1 ]

      - name: Annotate
        run: cuda-tidy --shard="$SHARD" --output-format=github

      - name: Upload to code scanning
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: cuda-tidy.sarif
          category: cuda-tidy-${{ matrix.shard }}
