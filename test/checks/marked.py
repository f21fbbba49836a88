"""Marked files: `// checks:` names the checks, `// expect:` a line to report.

`// flags:` gives nvcc flags, and each `// option:` a `name=value` of a check.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
FINDING = re.compile(r"^(.+?):(\d+):\d+: warning: .*\[cuda-([a-z-]+)\]$", re.M)
SOURCES = sorted(path for path in HERE.glob("**/*.cu") if len(path.suffixes) == 1)


def headers(path, key):
    return re.findall(rf"^// {key}: (.*)$", path.read_text(), re.M)


def flags(path):
    return [
        "-std=c++17",
        *shlex.split("".join(headers(path, "flags")) or "-arch=sm_90"),
    ]


def config(path):
    checks = headers(path, "checks")[0].split(",")
    options = dict(option.split("=", 1) for option in headers(path, "option"))
    return "--config=" + json.dumps(
        {
            "Checks": "-*," + ",".join(f"cuda-{check}" for check in checks),
            "CheckOptions": {f"cuda-{key}": value for key, value in options.items()},
        }
    )


def expected(path):
    return {
        (number, check)
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for check in re.findall(r"// expect: ([a-z-]+)", line)
    }


def found(output):
    return {(int(line), check) for _, line, check in FINDING.findall(output)}


def lint(path, *options):
    return subprocess.run(
        [os.environ["CUDA_TIDY"], config(path), *options, path, "--", *flags(path)],
        capture_output=True,
        text=True,
        check=False,
    )


def copy(path, folder):
    return Path(shutil.copy(path, folder))
