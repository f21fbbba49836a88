#!/usr/bin/env python3
"""Lints compilation databases and counts the findings of each check.

With --old, also lists what differs from that build of cuda-tidy, and exits 1
if anything does. Arguments after `--` go to cuda-tidy.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from runner import DEFAULT_PROGRAM, ToolError, database_file, lint, split_arguments

NOT_ANALYSED = "files not analysed"


def outcomes(
    program: Path, database: Path, arguments: Sequence[str]
) -> set[tuple[str, str]]:
    """The kind and the text of everything that a run reports."""
    run = lint(program, database, arguments, database.parent)
    return {(f.check, str(f)) for f in run.findings} | {
        (NOT_ANALYSED, f"{file}: not analysed") for file in run.not_analysed
    }


def print_table(columns: dict[str, set[tuple[str, str]]]) -> None:
    counts = [Counter(kind for kind, _ in column) for column in columns.values()]
    print(f"\n{'':36}" + "".join(f"{name:>9}" for name in columns))
    for kind in sorted(set().union(*counts)):
        print(f"{kind:36}" + "".join(f"{count[kind]:9}" for count in counts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+", type=Path, metavar="DATABASE")
    parser.add_argument("--new", type=Path, default=DEFAULT_PROGRAM, metavar="PROGRAM")
    parser.add_argument("--old", type=Path, metavar="PROGRAM")
    parser.add_argument("--list", action="store_true", help="list unchanged findings")
    own, passed_on = split_arguments(sys.argv[1:])
    options = parser.parse_args(own)

    old: set[tuple[str, str]] = set()
    new: set[tuple[str, str]] = set()
    for database in [database_file(path) for path in options.databases]:
        new |= outcomes(options.new, database, passed_on)
        if options.old:
            old |= outcomes(options.old, database, passed_on)
    if not options.old:
        old = new

    shown = old | new if options.list else old ^ new
    for each in sorted(shown, key=lambda each: each[1]):
        print("+" if each not in old else "-" if each not in new else " ", each[1])
    if options.old:
        print_table({"old": old, "new": new, "gone": old - new, "added": new - old})
    else:
        print_table({"findings": new})
    return int(old != new)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ToolError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
