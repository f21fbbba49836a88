#!/usr/bin/env python3
"""Runs clang-tidy on this project's own C++ sources.

clang-tidy spends seconds on the precompiled Clang headers, and little on a
source. So a library's sources that use those headers are read as one unit.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# These look only at the file that clang-tidy is given, and not at what it includes.
MAIN_FILE_CHECKS = "-*,misc-unused-alias-decls,misc-unused-using-decls"


def units(build: Path) -> list[list[str]]:
    """Groups the sources that are read together."""
    groups: dict[str, list[str]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = entry["file"], entry["command"]
        if Path(source).resolve().is_relative_to(build.resolve()):
            continue
        # CMake ends a command with "-o TARGET.dir/FILE.o -c FILE".
        flags_and_target = command.rpartition(".dir/")[0]
        key = flags_and_target if "-include-pch" in command else source
        if source not in groups[key]:
            groups[key].append(source)
    return sorted(groups.values(), key=len, reverse=True)


def runs(unit: list[str]) -> list[list[str]]:
    """Gives the arguments of each run of clang-tidy that the unit needs."""
    first, *others = unit
    if not others:
        return [[first]]
    includes = [f"--extra-arg=-include{source}" for source in others]
    return [
        [first, "--checks=-bugprone-suspicious-include", *includes],
        *([source, f"--checks={MAIN_FILE_CHECKS}"] for source in others),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy", help="the clang-tidy program")
    parser.add_argument("build", type=Path, help="the build folder")
    options = parser.parse_args()

    def passes(arguments: list[str]) -> bool:
        run = subprocess.run(
            [options.clang_tidy, "--quiet", f"-p={options.build}", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if run.returncode:
            print(run.stdout, end="", flush=True)
        return run.returncode == 0

    found = units(options.build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, [run for unit in found for run in runs(unit)]))
    print(f"clang-tidy: {results.count(True)} of {len(results)} runs passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
