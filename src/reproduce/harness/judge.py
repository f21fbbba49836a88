"""Reads the log of a run, and says what it shows of a finding.

Each judge gives a sentence, or None. It goes by what the GPU did, and takes from the
scenario only where to look.
"""

from __future__ import annotations

import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from probes import MAX_RECORDS, Line, Site, lines_of

Block = tuple[int, int, int]
#: Smaller addresses are offsets in shared memory.
SHARED_END = 1 << 25


class Record(NamedTuple):
    site: Site
    block: Block
    rank: int
    value: int

    @property
    def who(self) -> str:
        return f"thread {self.rank} of block {self.block}"

    @property
    def address(self) -> int:
        """A 32-bit register may hold an offset before the start of shared memory."""
        whole = self.value + self.site.offset
        return whole % (1 << 32) if self.value < 1 << 32 else whole


@dataclass
class Run:
    status: str = ""
    #: Of all buffers afterwards.
    digest: str = ""
    buffers: dict[str, int] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        """Whether each thread's records go as far as the thread has got."""
        return self.status in ("cudaSuccess", "hang") and len(self.records) < MAX_RECORDS


def read_log(data: bytes, sites: list[Site]) -> list[Record]:
    return [
        Record(sites[site - 1], (x, yz & 0xFFFF, yz >> 16), rank, value)
        for site, rank, x, yz, value in struct.iter_unpack("<IIIIQ8x", data)
        if site
    ]


def writes(site: Site) -> bool:
    return not site.has("ld")


def is_atomic(site: Site, is_shared: bool) -> bool:
    """In global memory, a volatile access is how a flag is read and set."""
    return site.has("atom", "red", "relaxed", "acquire", "release") or (site.has("volatile") and not is_shared)


def verb(site: Site) -> str:
    return "updates" if site.has("atom", "red") else "writes" if writes(site) else "reads"


class Order:
    """What may order two accesses. In doubt, it takes them to be ordered."""

    def __init__(self, records: list[Record]) -> None:
        #: For each record: the barriers and the __syncwarp() that its thread has passed.
        self.epochs: list[tuple[int, int]] = []
        #: The last fence of each thread, and the last barrier before one of each block.
        #: Both by whether it reaches other blocks.
        self.fences: dict[tuple[Block, int, bool], int] = {}
        self.fenced: dict[tuple[Block, bool], int] = {}
        self.records = records
        passed: dict[tuple[Block, int], tuple[int, int]] = {}
        for index, each in enumerate(records):
            barriers, warps = passed.get((each.block, each.rank), (0, 0))
            self.epochs.append((barriers, warps))
            kind = each.site.kind
            passed[each.block, each.rank] = (barriers + (kind == "barrier"), warps + (kind == "syncwarp"))
            for is_wide in (False, True) if kind in ("fence", "protocol") else ():
                if not is_wide or not each.site.has("cta"):
                    self.fences[each.block, each.rank, is_wide] = index
                    self.fenced[each.block, is_wide] = max(barriers, self.fenced.get((each.block, is_wide), 0))
        self.last_warps = {thread: warps for thread, (_, warps) in passed.items()}

    def may_order(self, first: int, second: int) -> bool:
        old, new = self.records[first], self.records[second]
        (barriers, warps), is_wide = self.epochs[first], old.block != new.block
        passes_warp = self.last_warps[old.block, old.rank] > warps
        if not is_wide and barriers != self.epochs[second][0]:
            return True
        if not is_wide and old.rank // 32 == new.rank // 32 and passes_warp:
            between = self.records[first:second]
            if any(each.site.kind == "syncwarp" and each[1:3] == old[1:3] for each in between):
                return True
        lanes = range(old.rank // 32 * 32, old.rank // 32 * 32 + 32) if passes_warp else [old.rank]
        return self.fenced.get((old.block, is_wide), 0) > barriers or any(
            self.fences.get((old.block, rank, is_wide), -1) > first for rank in lanes
        )


class Judge:
    def __init__(self, scenario: dict[str, Any], run: Run) -> None:
        self.scenario, self.run = scenario, run
        self.first, self.second = scenario["threads"][0], scenario["threads"][-1]
        size = scenario["block"]
        self.threads = size[0] * size[1] * size[2]

    def identity(self, thread: dict[str, Any]) -> tuple[tuple[int, ...], int]:
        (x, y, z), size = thread["thread"], self.scenario["block"]
        return tuple(thread["block"]), x + size[0] * (y + size[1] * z)

    @staticmethod
    def is_at(site: Site, thread: dict[str, Any]) -> bool:
        """The outermost line tells two calls of one helper apart."""
        lines: set[Line] = lines_of(thread)
        return bool(site.lines) and site.lines[-1] in lines

    def pairs(self, is_shared: bool) -> list[tuple[int, int]]:
        """Accesses of two threads to one byte, at the finding's lines."""
        seen: dict[tuple[Any, ...], dict[tuple[int, Block, int], int]] = defaultdict(dict)
        found = []
        records = self.run.records
        for index, new in enumerate(records):
            if new.site.kind != "access" or (new.address < SHARED_END) != is_shared:
                continue
            size = new.site.size
            for word in range(new.address // 4, (new.address + size + 3) // 4):
                earlier = seen[word, new.block if is_shared else None]
                for other in earlier.values():
                    old = records[other]
                    if (
                        old[1:3] != new[1:3]
                        and (writes(old.site) or writes(new.site))
                        and old.address < new.address + size
                        and new.address < old.address + old.site.size
                        and any(
                            self.is_at(a.site, self.first) and self.is_at(b.site, self.second)
                            for a, b in ((old, new), (new, old))
                        )
                    ):
                        found.append((other, index))
                # The last few of each instruction are enough.
                earlier[id(new.site), new.block, new.rank % 3] = index
        return found

    def race(self) -> str | None:
        is_shared = self.scenario["fault"] == "shared race"
        order = Order(self.run.records)
        for first, second in self.pairs(is_shared) if self.run.is_whole else []:
            old, new = self.run.records[first], self.run.records[second]
            is_narrow = old.block != new.block and (old.site.has("cta") or new.site.has("cta"))
            are_atomic = is_atomic(old.site, is_shared) and is_atomic(new.site, is_shared)
            if (is_narrow or not are_atomic) and not order.may_order(first, second):
                return (
                    f"{old.who} {verb(old.site)} the address {new.address:#x} and {new.who} "
                    f"{verb(new.site)} it, with no barrier or fence between"
                )
        return None

    def stale_read(self) -> str | None:
        for first, second in self.pairs(is_shared=False):
            old, new = self.run.records[first], self.run.records[second]
            if new.site.has("nc"):
                return f"{new.who} reads through the read-only cache what {old.who} has written"
        return None

    def skipped_barrier(self) -> str | None:
        met: dict[tuple[Block, int], list[tuple[Line, ...]]] = defaultdict(list)
        for each in self.run.records:
            if each.site.kind == "barrier":
                met[each.block, each.rank].append(each.site.lines)
        wanted = lines_of(self.first)
        # One thread stands for all that have met the same barriers.
        kinds = {(block, tuple(own)): rank for (block, rank), own in met.items()}
        for (block, _), rank in kinds.items() if self.run.is_whole else []:
            own = met[block, rank]
            for other in range(self.threads):
                theirs = met[block, other]
                if theirs == own:
                    continue
                same = next((i for i, (a, b) in enumerate(zip(own, theirs, strict=False)) if a != b), len(theirs))
                if same < len(own) and own[same] and own[same][-1] in wanted:
                    return f"in block {block}, thread {rank} waits at the barrier and thread {other} does not"
        return self.absent_lane()

    def warp_calls(self) -> list[Record]:
        return [
            each
            for each in self.run.records
            if each.site.kind in ("warp", "syncwarp") and self.is_at(each.site, self.first)
        ]

    def absent_lane(self) -> str | None:
        calls = Counter((each.block, each.rank, each.value) for each in self.warp_calls())
        _, absent = self.identity(self.second)
        for (block, rank, mask), count in calls.items() if self.run.is_whole else []:
            is_named = rank // 32 == absent // 32 and mask >> absent % 32 & 1 and absent < self.threads
            if is_named and calls[block, absent, mask] < count:
                return f"in block {block}, thread {rank} names thread {absent} in the mask {mask:#x}, which does not come"
        return None

    def caller_not_in_mask(self) -> str | None:
        for each in self.warp_calls():
            if not each.value >> each.rank % 32 & 1:
                return f"{each.who} calls with the mask {each.value:#x}, which leaves it out"
        return None

    def accesses(self) -> list[Record]:
        return [each for each in self.run.records if each.site.kind == "access" and self.is_at(each.site, self.first)]

    def misaligned(self) -> str | None:
        for each in self.accesses():
            if each.address % each.site.size:
                return f"{each.who} {verb(each.site)} {each.site.size} bytes at the address {each.address:#x}"
        return None

    def overrun(self) -> str | None:
        element = self.scenario["element"]
        if not element:
            return None
        name, offset = element["buffer"], element["offset"]
        if element["space"] == "global":
            starts = [self.run.buffers[name]] if name in self.run.buffers else []
        else:
            arrays = (each for each in self.run.records if each.site.kind == "array")
            starts = list({each.value for each in arrays if not 0 <= offset <= each.site.offset - element["bytes"]})
        for each in self.accesses():
            is_own = each[1:3] == self.identity(self.first) and verb(each.site) == self.first["does"]
            if is_own and any(0 <= start + offset - each.address < each.site.size for start in starts):
                return f"{each.who} {verb(each.site)} byte {offset} of '{name}', which is outside it"
        return None

    def miscount(self) -> str | None:
        return "the kernel does not end" if self.run.status == "hang" else None

    def verdict(self) -> str | None:
        judges = {
            "shared race": self.race,
            "global race": self.race,
            "stale read": self.stale_read,
            "skipped barrier": self.skipped_barrier,
            "absent lane": self.absent_lane,
            "caller not in mask": self.caller_not_in_mask,
            "misaligned": self.misaligned,
            "overrun": self.overrun,
            "miscount": self.miscount,
        }
        return judges.get(self.scenario["fault"], lambda: None)()
