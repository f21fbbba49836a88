#!/usr/bin/env python3
"""Runs clang-tidy on this project's own C++ sources.

clang-tidy spends seconds on Clang's headers, and little on a source. So it reads
the units of the unity build, each of which includes several sources.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
# These look only at the file that clang-tidy is given, and not at what it includes.
MAIN_FILE_CHECKS = "-*,misc-unused-alias-decls,misc-unused-using-decls"
# What those checks are about: `using a::b;` and `namespace a = b;`.
MAIN_FILE_SYNTAX = re.compile(r"\busing\s+[\w:\s]*::\s*\w+\s*;|\bnamespace\s+\w+\s*=")

Entry = dict[str, str]


def runs(unit: Entry, build: Path) -> list[tuple[Entry, list[str]]]:
    """Gives the compile command and the options of each run that a unit needs."""
    path = Path(unit["file"])
    if not path.resolve().is_relative_to(build.resolve()):
        return [(unit, [])]
    sources = re.findall(r'^#include "(.+\.cpp)"$', path.read_text(), re.M)
    alone = [
        {**unit, "file": source, "command": unit["command"].replace(str(path), source)}
        for source in sources
        if MAIN_FILE_SYNTAX.search(Path(source).read_text())
    ]
    whole = [(unit, ["--checks=-bugprone-suspicious-include"])] if sources else []
    return whole + [(each, [f"--checks={MAIN_FILE_CHECKS}"]) for each in alone]


def passes(clang_tidy: str, entry: Entry, options: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        command = [clang_tidy, "--quiet", f"--config-file={CONFIG}", f"-p={folder}"]
        run = subprocess.run(
            [*command, *options, entry["file"]],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    if run.returncode:
        print(run.stdout, end="", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy", help="the clang-tidy program")
    parser.add_argument("build", type=Path, help="the build folder")
    options = parser.parse_args()

    units = json.loads((options.build / "compile_commands.json").read_text())
    needed = [run for unit in units for run in runs(unit, options.build)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda run: passes(options.clang_tidy, *run), needed))
    print(f"clang-tidy: {results.count(True)} of {len(results)} runs passed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
