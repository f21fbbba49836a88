"""Points every test at one build: CUDA_TIDY_BUILD_DIR, or else build/."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.setdefault("CUDA_TIDY_BUILD_DIR", str(ROOT / "build")))
CACHE = dict(
    re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)
)
os.environ.setdefault("CUDA_TIDY", str(BUILD / "bin" / "cuda-tidy"))
os.environ.setdefault("CLANG_TIDY", CACHE["CUDA_TIDY_CLANG_TIDY"])
os.environ.setdefault(
    "CUDA_TIDY_PLUGIN", str(BUILD / "lib/cuda-tidy/CudaTidyPlugin.so")
)
# A file that parses only without shortcuts shows a fault in them.
os.environ["CUDA_TIDY_FAIL_ON_RETRY"] = "1"
os.environ["CUDA_TIDY_VERIFY"] = "1"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache and clangd configuration."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
