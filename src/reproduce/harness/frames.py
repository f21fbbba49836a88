"""Finds the local variable that a register points into, in PTX of `nvcc -G`."""

from __future__ import annotations

import re


class Frame:
    """The local memory of one function. Its instructions are given in order."""

    def __init__(self, body: str, ptx: str) -> None:
        depot = re.search(r"(__local_depot\d+)\[(\d+)\]", body)
        #: The offset at which each variable begins, and the one at which all end.
        self.bounds: set[int] = set()
        if depot:
            # A variable's location in DWARF: the depot, plus an offset in LEB128.
            for digits in re.findall(rf"{depot[1]}\s+\.b8 35\s+\.b8 ([\d,]+)", ptx):
                groups = enumerate(map(int, digits.split(",")))
                self.bounds.add(sum(each % 128 << 7 * n for n, each in groups))
            self.bounds.add(int(depot[2]))
        self.starts: dict[str, int] = {}

    def follow(self, opcode: str, operands: list[str]) -> None:
        if operands[1:2] == ["%SP"] and opcode == "add.u64":
            self.starts[operands[0]] = int(operands[2])
        elif opcode.split(".")[0] in ("add", "mov") and operands[1] in self.starts:
            self.starts[operands[0]] = self.starts[operands[1]]

    def variable(self, register: str) -> range | None:
        """Its offsets, up to the next variable."""
        start = self.starts.get(register)
        if start not in self.bounds or start is None or start == max(self.bounds):
            return None
        return range(start, min(each for each in self.bounds if each > start))
