"""Reads the log of a run, and says what it shows of a finding.

Each judge gives a sentence, or None. It goes by what the GPU did, and takes from the
scenario only where to look.
"""

from __future__ import annotations

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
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
    #: Of all buffers afterwards: of their bytes, and of their floats' exponents.
    digests: tuple[str, ...] = ("", "")
    buffers: dict[str, int] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        """Whether each thread's records go as far as the thread has got."""
        return (
            self.status in ("cudaSuccess", "hang") and len(self.records) < MAX_RECORDS
        )


def read_log(data: bytes, sites: list[Site]) -> list[Record]:
    """A trap may lose a record. The log ends there, as that may have been a barrier."""
    fields = takewhile(lambda each: each[0], struct.iter_unpack("<IIIIQ8x", data))
    return [
        Record(sites[site - 1], (x, yz & 0xFFFF, yz >> 16), rank, value)
        for site, rank, x, yz, value in fields
    ]


def writes(site: Site) -> bool:
    return not site.has("ld")


def is_atomic(site: Site, is_shared: bool) -> bool:
    """In global memory, a volatile access is how a flag is read and set."""
    return site.has("atom", "red", "relaxed", "acquire", "release") or (
        site.has("volatile") and not is_shared
    )


def reach(site: Site) -> int:
    """0 for the block, 1 for the cluster, and 2 for the device."""
    is_of_block = site.has("cta") or (
        site.kind == "protocol" and not site.has("cluster")
    )
    return 0 if is_of_block else 1 if site.has("cluster") else 2


def verb(site: Site) -> str:
    return (
        "updates" if site.has("atom", "red") else "writes" if writes(site) else "reads"
    )


def landings(records: list[Record]) -> dict[int, int]:
    """For each cp.async that its thread waits for, that wait."""
    groups: dict[tuple[Block, int], list[list[int]]] = defaultdict(lambda: [[]])
    found: dict[int, int] = {}
    for index, each in enumerate(records):
        if not each.site.has("async"):
            continue
        own = groups[each.block, each.rank]
        if each.site.kind == "access":
            own[-1].append(index)
        elif each.site.kind == "commit" or each.site.offset < 0:
            own.append([])
        while each.site.kind == "drain" and len(own) > max(each.site.offset, 0) + 1:
            found |= dict.fromkeys(own.pop(0), index)
    return found


class Order:
    """What may order two accesses. In doubt, it takes them to be ordered."""

    def __init__(self, records: list[Record], cluster: list[int]) -> None:
        self.cluster = cluster
        #: For each record: the barriers and the __syncwarp() that its thread has passed.
        self.epochs: list[tuple[int, int]] = []
        #: The last fence of each thread, and the last barrier before one of each block.
        #: Both by a distance that it reaches.
        self.fences: dict[tuple[Block, int, int], int] = {}
        self.fenced: dict[tuple[Block, int], int] = {}
        self.records = records
        passed: dict[tuple[Block, int], tuple[int, int]] = {}
        for index, each in enumerate(records):
            barriers, warps = passed.get((each.block, each.rank), (0, 0))
            self.epochs.append((barriers, warps))
            kind = each.site.kind
            passed[each.block, each.rank] = (
                barriers + (kind == "barrier"),
                warps + (kind == "syncwarp"),
            )
            for distance in (
                range(reach(each.site) + 1) if kind in ("fence", "protocol") else ()
            ):
                self.fences[each.block, each.rank, distance] = index
                self.fenced[each.block, distance] = max(
                    barriers, self.fenced.get((each.block, distance), 0)
                )
        self.landings = landings(records)
        self.last_warps = {thread: warps for thread, (_, warps) in passed.items()}

    def distance(self, old: Record, new: Record) -> int:
        sizes = zip(old.block, new.block, self.cluster, strict=True)
        return (
            0
            if old.block == new.block
            else 1
            if all(a // size == b // size for a, b, size in sizes)
            else 2
        )

    def may_order(self, first: int, second: int) -> bool:
        old, new = self.records[first], self.records[second]
        distance = self.distance(old, new)
        if old.site.has("async"):
            if self.landings.get(first, second) >= second:
                return any(
                    each.site.kind == "protocol" for each in self.records[first:second]
                )
            first = self.landings[first]
        barriers, warps = self.epochs[first]
        passes_warp = self.last_warps[old.block, old.rank] > warps
        if old[1:3] == new[1:3] or (
            distance == 0 and barriers != self.epochs[second][0]
        ):
            return True
        if distance == 0 and old.rank // 32 == new.rank // 32 and passes_warp:
            between = self.records[first:second]
            if any(
                each.site.kind == "syncwarp" and each[1:3] == old[1:3]
                for each in between
            ):
                return True
        lanes = (
            range(old.rank // 32 * 32, old.rank // 32 * 32 + 32)
            if passes_warp
            else [old.rank]
        )
        return self.fenced.get((old.block, distance), 0) > barriers or any(
            self.fences.get((old.block, rank, distance), -1) > first for rank in lanes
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

    def pairs(self, is_shared: bool) -> Iterator[tuple[int, int]]:
        """Accesses of two threads to one byte, at the finding's lines."""
        seen: dict[tuple[Any, ...], dict[tuple[int, Block, int], int]] = defaultdict(
            dict
        )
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
                        (
                            old[1:3] != new[1:3]
                            or (old.site.has("async") and not writes(new.site))
                        )
                        and (writes(old.site) or writes(new.site))
                        and old.address < new.address + size
                        and new.address < old.address + old.site.size
                        and any(
                            self.is_at(a.site, self.first)
                            and self.is_at(b.site, self.second)
                            for a, b in ((old, new), (new, old))
                        )
                    ):
                        yield other, index
                # The last few of each instruction are enough.
                earlier[id(new.site), new.block, new.rank % 3] = index

    def race(self) -> str | None:
        is_shared = self.scenario["fault"] == "shared race"
        order = Order(self.run.records, self.scenario["cluster"])
        for first, second in self.pairs(is_shared):
            old, new = self.run.records[first], self.run.records[second]
            is_narrow = order.distance(old, new) > min(reach(old.site), reach(new.site))
            are_atomic = is_atomic(old.site, is_shared) and is_atomic(
                new.site, is_shared
            )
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
        waits = Counter(
            each[1:3]
            for each in self.run.records
            if each.site.kind == "barrier" and self.is_at(each.site, self.first)
        )
        for block in {block for block, _ in waits} if self.run.is_whole else []:
            ranks = sorted(range(self.threads), key=lambda rank: waits[block, rank])
            if waits[block, ranks[0]] < waits[block, ranks[-1]]:
                return f"in block {block}, thread {ranks[-1]} waits at the barrier and thread {ranks[0]} does not"
        return self.absent_lane()

    def waits_for_ever(self) -> str | None:
        """A kernel that polls may be waiting for a block that does not run."""
        if self.run.status != "hang":
            return None
        last = {
            each[1:3]: each for each in self.run.records if each.site.kind != "access"
        }
        for each in last.values():
            if self.is_at(each.site, self.first):
                return (
                    f"the kernel hangs, and {each.who} has not come back from this line"
                )
        return None if self.scenario["polls"] else "the kernel hangs"

    def warp_calls(self) -> list[Record]:
        return [
            each
            for each in self.run.records
            if each.site.kind in ("warp", "syncwarp")
            and self.is_at(each.site, self.first)
        ]

    def absent_lane(self) -> str | None:
        calls = Counter(
            (each.block, each.rank, each.value) for each in self.warp_calls()
        )
        _, absent = self.identity(self.second)
        for (block, rank, mask), count in calls.items() if self.run.is_whole else []:
            is_named = (
                rank // 32 == absent // 32
                and mask >> absent % 32 & 1
                and absent < self.threads
            )
            if is_named and calls[block, absent, mask] < count:
                return f"in block {block}, thread {rank} names thread {absent} in the mask {mask:#x}, which does not come"
        return self.waits_for_ever()

    def caller_not_in_mask(self) -> str | None:
        for each in self.warp_calls():
            if not each.value >> each.rank % 32 & 1:
                return f"{each.who} calls with the mask {each.value:#x}, which leaves it out"
        return None

    def accesses(self) -> list[Record]:
        return [
            each
            for each in self.run.records
            if each.site.kind == "access" and self.is_at(each.site, self.first)
        ]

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
        for each in self.run.records:
            if (
                each.site.kind == "local"
                and each.value + each.site.size > each.site.offset
            ):
                signed = (each.value + (1 << 63)) % (1 << 64) - (1 << 63)
                return f"{each.who} {verb(each.site)} byte {signed} of a local array of {each.site.offset} bytes"
        if element["space"] == "global":
            starts = [self.run.buffers[name]] if name in self.run.buffers else []
        else:
            arrays = (each for each in self.run.records if each.site.kind == "array")
            starts = list(
                {
                    each.value
                    for each in arrays
                    if not 0 <= offset <= each.site.offset - element["bytes"]
                }
            )
        for each in self.accesses():
            is_own = (
                each[1:3] == self.identity(self.first)
                and verb(each.site) == self.first["does"]
            )
            if is_own and any(
                0 <= start + offset - each.address < each.site.size for start in starts
            ):
                return f"{each.who} {verb(each.site)} byte {offset} of '{name}', which is outside it"
        return None

    def verdict(self) -> str | None:
        judges = {
            "shared race": self.race,
            "global race": self.race,
            "stale read": self.stale_read,
            "skipped barrier": self.skipped_barrier,
            "absent lane": self.absent_lane,
            "absent source": self.waits_for_ever,
            "caller not in mask": self.caller_not_in_mask,
            "misaligned": self.misaligned,
            "overrun": self.overrun,
            "miscount": self.waits_for_ever,
        }
        return judges.get(self.scenario["fault"], lambda: None)()
