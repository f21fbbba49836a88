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


def configuration(path):
    checks = headers(path, "checks")[0].split(",")
    options = dict(option.split("=", 1) for option in headers(path, "option"))
    return json.dumps(
        {
            "Checks": "-*," + ",".join(f"cuda-{check}" for check in checks),
            "CheckOptions": {f"cuda-{key}": value for key, value in options.items()},
        }
    )


def config(path):
    return "--config=" + configuration(path)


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


def lint_all(folder, edit=str, more_flags=(), options=()):
    """Lints edited copies of all marked files in one run, and returns what each has."""
    entries = []
    for path in SOURCES:
        own = folder / path.stem
        own.mkdir()
        (own / ".clang-tidy").write_text(configuration(path))
        (own / path.name).write_text(edit(path.read_text()))
        file = f"{path.stem}/{path.name}"
        arguments = ["nvcc", *flags(path), *more_flags, "-c", file]
        entries.append({"directory": str(folder), "file": file, "arguments": arguments})
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    command = [os.environ["CUDA_TIDY"], "--no-link", "--output-format=line", *options]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 1, run.stderr
    findings = {path.stem: set() for path in SOURCES}
    for file, line, check in FINDING.findall(run.stdout):
        findings[Path(file).stem].add((int(line), check))
    return findings


def copy(path, folder):
    return Path(shutil.copy(path, folder))
