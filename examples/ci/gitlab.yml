# Add to .gitlab-ci.yml. The CI variable CUDA_TIDY_WHEEL holds the URL of your
# wheel; see docs/install.md. `parallel: N` spreads the job over N runners.
cuda-tidy:
  stage: test
  image: nvidia/cuda:13.0.1-devel-ubuntu24.04
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.cache/cuda-tidy]
  before_script:
    - apt-get update && apt-get install -y cmake git python3-venv
    - python3 -m venv /opt/cuda-tidy
    - /opt/cuda-tidy/bin/pip install "$CUDA_TIDY_WHEEL"
    - export PATH=/opt/cuda-tidy/bin:$PATH SHARD=${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}
    - cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  script:
    # Findings (exit code 1) fail the second run, which the cache makes instant.
    - cuda-tidy --shard="$SHARD" --output-format=gitlab > code-quality.json || [ $? = 1 ]
    - cuda-tidy --shard="$SHARD"
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
