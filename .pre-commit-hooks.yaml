- id: cuda-tidy
  name: cuda-tidy
  description: Lint CUDA sources and headers, and the CUDA in Python files.
  entry: cuda-tidy
  language: python
  files: (?i:\.cuh?)$|\.py$
  # One run uses every core, and reports a shared header once.
  require_serial: true

- id: cuda-tidy-fix
  name: cuda-tidy (fix)
  description: Lint CUDA sources and headers, and the CUDA in Python files, and apply the safe fixes.
  entry: cuda-tidy --fix
  language: python
  files: (?i:\.cuh?)$|\.py$
  require_serial: true
