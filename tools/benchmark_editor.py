#!/usr/bin/env python3
"""Measures what the cuda-* checks add to an edit in cuda-tidy-clangd.

Two servers get the same unsaved edits in turn, one with the checks and one
without. No file of the project is changed.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from lsp import Client
from runner import DEFAULT_PROGRAM

CONFIGS = ("{}", "Diagnostics: {ClangTidy: {Remove: cuda-*}}")


def cpu_seconds(editor: Client) -> float:
    fields = Path(f"/proc/{editor.server.pid}/stat").read_text().rpartition(")")[2]
    user, system = fields.split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def settled_seconds(editor: Client) -> float:
    """The CPU seconds so far, once the work in the background has ended."""
    before = -1.0
    while (now := cpu_seconds(editor)) != before:
        before = now
        time.sleep(0.5)
    return now


def start(program: Path, file: Path, config: str, home: Path) -> Client:
    (home / "clangd").mkdir(parents=True)
    (home / "clangd/config.yaml").write_text(config)
    os.environ["XDG_CONFIG_HOME"] = str(home)
    editor = Client(program, file.parent)
    editor.open(file)
    return editor


def time_edits(program: Path, file: Path, count: int) -> list[float]:
    """The mean CPU seconds of an edit, for each of CONFIGS."""
    text = file.read_text(errors="replace")
    with tempfile.TemporaryDirectory() as homes:
        editors = [
            start(program, file, config, Path(homes, str(index)))
            for index, config in enumerate(CONFIGS)
        ]
        before = [settled_seconds(editor) for editor in editors]
        for number in range(count):
            for editor in editors:
                editor.change(file, f"{text}\n// Edit {number}.\n", headers_too=False)
        after = [settled_seconds(editor) for editor in editors]
        for editor in editors:
            editor.close()
    return [(end - begin) / count for begin, end in zip(before, after, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="the files to draw from")
    parser.add_argument("--count", type=int, default=6, help="how many to draw")
    parser.add_argument("--edits", type=int, default=20, help="for each file")
    parser.add_argument("--program", type=Path, default=f"{DEFAULT_PROGRAM}-clangd")
    args = parser.parse_args()
    files = random.Random(0).sample(args.files, min(args.count, len(args.files)))
    print("| File | CPU s with the checks | Without | Added |\n|---|---|---|---|")
    rows = []
    try:
        for file in files:
            rows.append(time_edits(args.program, file.resolve(), args.edits))
            print_row(file.name, *rows[-1])
    except OSError as error:
        print(f"benchmark_editor: {error}", file=sys.stderr)
        return 2
    print_row("All", *map(sum, zip(*rows, strict=True)))
    return 0


def print_row(name: str, on: float, off: float) -> None:
    added = f"{on / off - 1:.0%}" if off else "too short to tell"
    print(f"| {name} | {on:.3f} | {off:.3f} | {added} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
