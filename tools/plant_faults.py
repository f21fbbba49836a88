#!/usr/bin/env python3
"""Plants faults, one at a time, in a scratch copy of a project.

Lists each fault that cuda-tidy misses, and gives the share that it finds. A
fault is left out if its file does not parse, or if the preprocessor drops it.
Arguments after `--` go to cuda-tidy.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from crossings import Crossings
from faults import KINDS, Edit, Source
from runner import DEFAULT_PROGRAM, Run, ToolError, database_file, lint, split_arguments
from scratch import ENCODING, Scratch

PROBE = "planted here"
# How many of the files that include a header are linted for a fault in it.
MAX_USERS = 4
ACROSS = "alias-across"


class Outcome(Enum):
    FOUND = "found"
    UNPARSED = "unparsed"
    MISSED = "missed"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Fault:
    source: Source
    edits: list[Edit]
    check: str
    is_across: bool = False


class Trials:
    def __init__(self, scratch: Scratch, program: Path, arguments: list[str]) -> None:
        self.scratch, self.program, self.arguments = scratch, program, arguments
        self.users: dict[Path, list[Source]] = defaultdict(list)
        for unit in scratch.units:
            for source in scratch.visible_from(unit):
                self.users[source.path].append(unit)
        self._unchanged: dict[tuple[Path, str], Run] = {}

    def _faults_across(self) -> list[Fault]:
        """Also stores the summaries that a run on one file links with."""
        scratch, check = self.scratch, KINDS["alias-argument"].check
        arguments = [f"--checks=-*,{check}", *self.arguments]
        whole = lint(self.program, scratch.database, arguments, scratch.root)
        reported = {(each.file, each.line) for each in whole.findings}
        paths = {*self.users, *(unit.path for unit in scratch.plain_units)}
        program = Crossings([scratch.source(path) for path in sorted(paths)])
        return [
            Fault(unit, edits, check, is_across=True)
            for unit in scratch.units + scratch.plain_units
            for edits in program.alias_argument(unit, scratch.visible_from(unit))
            # A call has one finding at most.
            if not any((unit.path, n) in reported for n in unit.lines_up_to(edits[0]))
        ]

    def faults(self, kind: str) -> list[Fault]:
        if kind == ACROSS:
            return self._faults_across()
        sources = [self.scratch.source(path) for path in sorted(self.users)]
        return [
            Fault(source, edits, KINDS[kind].check)
            for source in sources
            for edits in KINDS[kind].find(source, self.scratch.visible_from(source))
        ]

    def _lint(self, fault: Fault, unit: Source, edits: list[Edit]) -> Run:
        source = fault.source
        arguments = [f"--checks=-*,{fault.check}", str(unit.path), *self.arguments]
        source.path.write_bytes(source.edited(edits).encode(ENCODING))
        try:
            return lint(
                self.program, self.scratch.database, arguments, self.scratch.root
            )
        finally:
            source.path.write_bytes(source.text.encode(ENCODING))

    def _try_in(self, fault: Fault, unit: Source) -> Outcome:
        after = self._lint(fault, unit, fault.edits)
        if after.not_analysed or after.parse_errors:
            return Outcome.UNPARSED
        key = (unit.path, fault.check)
        if key not in self._unchanged:
            self._unchanged[key] = self._lint(fault, unit, [])
        # Not by column, which an edit may move.
        new = Counter((f.file, f.line) for f in after.findings)
        new -= Counter((f.file, f.line) for f in self._unchanged[key].findings)
        if new:
            return Outcome.FOUND
        at = fault.edits[0].start
        probed = self._lint(fault, unit, [Edit(at, at, f"\n#error {PROBE}\n")])
        seen = any(PROBE in error.message for error in probed.parse_errors)
        return Outcome.MISSED if seen else Outcome.DROPPED

    def run(self, fault: Fault) -> Outcome:
        """The first Outcome that a file which uses the faulty one has."""
        stem = fault.source.path.stem
        users = sorted(
            self.users.get(fault.source.path, [fault.source]),
            key=lambda user: stem not in user.path.stem,
        )
        outcomes = []
        for unit in users[:MAX_USERS]:
            outcomes.append(self._try_in(fault, unit))
            if fault.is_across:
                self._lint(fault, unit, [])  # Later trials need its true summary.
            if outcomes[-1] is Outcome.FOUND:
                break
        return next(outcome for outcome in Outcome if outcome in outcomes)


def measure(trials: Trials, kind: str, options: argparse.Namespace) -> str:
    """Tries a sample of one kind of fault, and returns its row of the table."""
    faults = [f for f in trials.faults(kind) if f.source.path.match(options.files)]
    random.Random(f"{options.seed} {kind}").shuffle(faults)
    counts: Counter[Outcome] = Counter()
    for fault in faults:
        if counts[Outcome.FOUND] + counts[Outcome.MISSED] >= options.count:
            break
        outcome = trials.run(fault)
        counts[outcome] += 1
        if outcome is Outcome.MISSED or options.verbose:
            source = fault.source
            line = source.line_of(fault.edits[0].start)
            code = source.edited(fault.edits).split("\n")[line - 1].strip()
            file = source.path.relative_to(trials.scratch.root)
            print(f"{file}:{line}: {outcome.value} {kind}: {code}", flush=True)
    tried = counts[Outcome.FOUND] + counts[Outcome.MISSED]
    share = f"{counts[Outcome.FOUND] / tried:.0%}" if tried else "-"
    return row(kind, len(faults), *(counts[outcome] for outcome in Outcome), share)


def row(name: str, *cells: object) -> str:
    return f"{name:16}" + "".join(f"{cell:>10}" for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="the folder to copy")
    parser.add_argument("-p", type=Path, dest="database", help="default: PROJECT/build")
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    kinds = [*KINDS, ACROSS]
    parser.add_argument("--kind", action="append", choices=kinds, help="default: all")
    parser.add_argument("--count", type=int, default=20, help="faults of each kind")
    parser.add_argument("--files", default="*", help="a pattern for those to edit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list every fault")
    own, passed_on = split_arguments(sys.argv[1:])
    options = parser.parse_args(own)

    if not options.project.is_dir():
        raise ToolError(f"{options.project} is not a folder")
    database = database_file(options.database or options.project / "build")
    with tempfile.TemporaryDirectory(prefix="plant-faults-") as folder:
        scratch = Scratch(options.project, database, Path(folder))
        trials = Trials(
            scratch, options.program, [f"--cache-dir={folder}/cache", *passed_on]
        )
        rows = [measure(trials, kind, options) for kind in options.kind or kinds]
    heading = row("", "places", *(outcome.value for outcome in Outcome), "share")
    print("", heading, *rows, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except ToolError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
