# Builds the wheel, tries it, and keeps it as an artifact. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5

      - uses: mamba-org/setup-micromamba@v2

      - name: Build
        id: build
        run: |
          ./dev wheel
          echo "wheel=$(echo "$PWD"/dist/*.whl)" >> "$GITHUB_OUTPUT"

      - name: Try it on a file with advice and no fault
        uses: ./
        with:
          install: ${{ steps.build.outputs.wheel }}[cuda]
          args: test/e2e/released/0.1.0/core-const-inputs.cu
          fail-on: fault

      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
          if-no-files-found: error
