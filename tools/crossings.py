"""Finds the calls that reach restrict parameters in another source file.

Like faults.py, this reads text and shares nothing with the checks.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from faults import Call, Faults, Pairs, Piece, Source, pass_twice

# A name alone, in a cast or in an accessor: `a`, `(float *)a`, `raw(a)`, `a.data()`.
HANDED_ON = re.compile(
    r"(?:\([^()]*\)|[\w:]+(?:<[^()]*>)?\()?(\w+)(?:\.\w+(?:<[^()]*>)?\(\))*\)?"
)


@dataclass
class Definition:
    source: Source
    function: Call
    pairs: Pairs

    def position_of(self, argument: Piece) -> int | None:
        """Which of its parameters an argument in its body is."""
        match = HANDED_ON.fullmatch("".join(argument.text.split()))
        names = [piece.name for piece in self.function.pieces]
        return names.index(match[1]) if match and match[1] in names else None


def common_pairs(callees: list[Definition]) -> Pairs:
    """A pair must conflict in every overload that one file has."""
    by_file: dict[Path, Pairs] = {}
    for each in callees:
        by_file[each.source.path] = (
            by_file.get(each.source.path, each.pairs) & each.pairs
        )
    return {pair for pairs in by_file.values() for pair in pairs}


class Crossings:
    def __init__(self, sources: list[Source]) -> None:
        self.definitions: dict[tuple[str, int], list[Definition]] = defaultdict(list)
        callers = []
        for source in sources:
            for function, pairs in source.restrictions:
                made = Definition(source, function, set(pairs))
                self.definitions[function.key].append(made)
                callers.append((made, Source(source.path, function.body or "").calls))
        while sum(self._inherit(caller, calls) for caller, calls in callers):
            pass

    def _nearest(self, call: Call, caller: Path) -> list[Definition]:
        """Of two programs that define a name, the caller's has its folders."""
        by_depth = defaultdict(list)
        for each in self.definitions.get(call.key, ()):
            by_depth[len(os.path.commonpath([each.source.path, caller]))].append(each)
        return by_depth[max(by_depth, default=0)]

    def _inherit(self, caller: Definition, calls: list[Call]) -> int:
        """Adds the pairs that a function hands on, and counts the new ones."""
        before = len(caller.pairs)
        for call in calls:
            for pair in common_pairs(self._nearest(call, caller.source.path)):
                i, j = (caller.position_of(call.pieces[at]) for at in pair)
                if i is not None and j is not None and i != j:
                    caller.pairs.add((i, j))
        return len(caller.pairs) - before

    def alias_argument(self, source: Source, visible: list[Source]) -> Faults:
        paths = {each.path for each in visible}
        for call in source.calls:
            callees = self._nearest(call, source.path)
            if not any(each.source.path in paths for each in callees):
                yield from pass_twice(call, common_pairs(callees))
