"""The plugin in a clang-tidy of another LLVM version."""

import os
import re
import shutil
import subprocess

import pytest
from delivery import run


def test_the_message_names_both_versions():
    own = re.search(r"version (\d+)", run(os.environ["CLANG_TIDY"], "--version"))[1]
    other = "19" if own == "22" else "22"
    if not shutil.which(f"clang-tidy-{other}"):
        pytest.skip(f"clang-tidy-{other} is not installed")
    command = [
        f"clang-tidy-{other}",
        "--load",
        os.environ["CUDA_TIDY_PLUGIN"],
        "--list-checks",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert f"built for LLVM {own}, but this clang-tidy is LLVM {other}" in done.stderr
