"""Adds probes to a kernel's PTX. They log what its threads do, and poison undefined values.

A probe stands before each barrier, warp operation and fence, and before each access on
a line of the finding. Only the blocks of the scenario run.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

from frames import Frame

Line = tuple[str, int]
MAX_RECORDS = 1 << 21
INSTRUCTION = re.compile(r"(@!?%?\w+\s+)?([a-z][\w.:]*)\s*(.*);", re.S)
LOCATION = re.compile(
    r"\.loc\s+(\d+)\s+(\d+)\s+(\d+)(?:.*inlined_at\s+(\d+)\s+(\d+)\s+(\d+))?"
)
SHARED = re.compile(r"\.shared\s+\.align\s+\d+\s+\.[a-z](\d+)\s+([\w$]+)(\[\d*\])?")
ELSEWHERE = re.compile(r"\.extern (\.func[^;]*(?:\s_Z|_not_supported_)[^;]*);")
ADDRESS = re.compile(r"\[\s*([%\w$]+)\s*(?:\+\s*(-?\d+))?\s*\]")


@dataclass
class Site:
    """An instruction with a probe."""

    kind: str
    opcode: str = ""
    #: Its own line, and those of the calls that it is inlined into.
    lines: tuple[Line, ...] = ()
    #: What is added to the logged address. For an array or a local variable, its size;
    #: for a wait of cp.async, how many groups may go on, or -1.
    offset: int = 0

    def has(self, *parts: str) -> bool:
        return not self.parts.isdisjoint(parts)

    @cached_property
    def parts(self) -> frozenset[str]:
        return frozenset(self.opcode.split("."))

    @cached_property
    def size(self) -> int:
        bits = re.findall(r"\.(?:[bsuf]|bf)(\d+)(x2)?", self.opcode)[-1]
        count = re.search(r"\.v(\d)", self.opcode)
        return int(bits[0]) // 8 * (2 if bits[1] else 1) * int(count[1] if count else 1)


def lines_of(thread: dict[str, Any]) -> set[Line]:
    return {(each["file"], each["line"]) for each in thread["lines"]}


def kind_of(opcode: str, operands: list[str]) -> str:
    name, *parts = opcode.split(".")
    if opcode.startswith("bar.warp.sync"):
        return "syncwarp"
    if name in ("bar", "barrier"):
        plain = 3 if "red" in parts else 1
        is_whole = len(operands) == plain and not {"arrive", "cluster"} & set(parts)
        return "barrier" if is_whole else "protocol"
    if name in ("shfl", "vote", "match", "redux") and "sync" in parts:
        return "warp"
    if name in ("wmma", "mma", "ldmatrix", "stmatrix"):
        return "matrix"
    if opcode.startswith("cp.async") and "bulk" not in parts:
        if "mbarrier" in parts:
            return "protocol"
        return (
            "commit"
            if "commit_group" in parts
            else "drain"
            if "wait" in opcode
            else "access"
        )
    if name in ("membar", "fence"):
        return "fence"
    if name == "mbarrier":
        return "" if "try_wait" in parts or "test_wait" in parts else "protocol"
    if name in ("ld", "st", "atom", "red") and not {"param", "local", "const"} & set(
        parts
    ):
        return "access"
    return ""


class Prober:
    def __init__(self, ptx: str, scenario: dict[str, Any]) -> None:
        self.ptx, self.scenario = ptx, scenario
        self.sites: list[Site] = []
        self.wanted = set().union(*map(lines_of, scenario["threads"]))
        self.files = {
            number: PurePath(path).name
            for number, path in re.findall(r'\.file\s+(\d+)\s+"(.*)"', ptx)
        }
        self.variables = "\n".join(re.findall(r"\.(?:shared|global)\s+\.align.*", ptx))
        #: For each place, its line and those of the calls that it was last inlined into.
        self.chains: dict[tuple[str, ...], tuple[Line, ...]] = {}
        self.lines: tuple[Line, ...] = ()
        self.frame = Frame("", "")

    def log(
        self, site: Site, guard: str = "", value: str = "mov.u64 repro_v, 0;"
    ) -> str:
        """A record has the site, the thread's rank, its block, and a value."""
        self.sites.append(site)
        test = (
            f".and.u64 repro_p, repro_a, 0, {guard.strip()[1:]}"
            if guard
            else ".u64 repro_p, repro_a, 0"
        )
        return f"""{{ .reg .pred repro_p, repro_q; .reg .b64 repro_a, repro_v; .reg .b32 repro_r<6>;
ld.global.u64 repro_a, [repro_log]; setp.ne{test}; {value}
mov.u32 repro_r0, {MAX_RECORDS}; @repro_p atom.global.add.u32 repro_r0, [repro_count], 1;
setp.lt.u32 repro_p, repro_r0, {MAX_RECORDS}; mad.wide.u32 repro_a, repro_r0, 32, repro_a;
mov.u32 repro_r1, %tid.z; mov.u32 repro_r2, %ntid.y; mov.u32 repro_r3, %tid.y;
mad.lo.u32 repro_r1, repro_r1, repro_r2, repro_r3; mov.u32 repro_r2, %ntid.x; mov.u32 repro_r3, %tid.x;
mad.lo.u32 repro_r1, repro_r1, repro_r2, repro_r3; mov.u32 repro_r2, %ctaid.x;
mov.u32 repro_r3, %ctaid.z; mov.u32 repro_r4, %ctaid.y; mad.lo.u32 repro_r3, repro_r3, 65536, repro_r4;
mov.u32 repro_r0, {len(self.sites)}; @repro_p st.volatile.u64 [repro_a+16], repro_v;
@repro_p st.volatile.v4.u32 [repro_a], {{repro_r0, repro_r1, repro_r2, repro_r3}}; }}
"""

    def access(self, site: Site, guard: str, operands: str) -> str:
        found = ADDRESS.search(operands)
        # Its release counts as a fence after all earlier accesses.
        before = (
            self.log(Site("fence", site.opcode), guard)
            if site.has("release", "acq_rel")
            else ""
        )
        if (
            not found
            or self.wanted.isdisjoint(site.lines)
            or "cluster" in site.opcode.partition("::")[2]
        ):
            return before
        base, site.offset = found[1], int(found[2] or 0)
        if own := self.frame.variable(base):
            value = f"sub.s64 repro_v, {base}, %SP; add.s64 repro_v, repro_v, {site.offset - own.start};"
            return self.log(
                Site("local", site.opcode, site.lines, len(own)), guard, value
            )
        is_narrow = re.fullmatch(r"%r\d+", base)
        if (
            not is_narrow
            and not base.startswith("%rd")
            and not re.search(rf"\s{re.escape(base)}[\[;\s]", self.variables)
        ):
            return before
        value = f"{'cvt.u64.u32' if is_narrow else 'mov.u64'} repro_v, {base};"
        if not site.has("global", "shared", "shared::cta"):
            value += """isspacep.local repro_q, repro_v; @repro_q setp.ne.u32 repro_p, 0, 0;
isspacep.shared repro_q, repro_v; @repro_q cvta.to.shared.u64 repro_v, repro_v;"""
        return before + self.log(site, guard, value)

    @staticmethod
    def poisoned(text: str, guard: str, opcode: str, operands: list[str]) -> str:
        """A shuffle from a lane that takes no part gives the poison."""
        result, _, lane, limits, mask = operands
        source = {
            "up": "sub.u32 repro_j, repro_j, repro_b;",
            "down": "add.u32 repro_j, repro_j, repro_b;",
            "bfly": "xor.b32 repro_j, repro_j, repro_b;",
            "idx": f"mov.b32 repro_m, {limits}; shr.u32 repro_m, repro_m, 8; and.b32 repro_j, repro_j, repro_m;"
            "not.b32 repro_m, repro_m; and.b32 repro_b, repro_b, repro_m; or.b32 repro_j, repro_j, repro_b;",
        }[opcode.split(".")[2]]
        return f"""{{ .reg .pred repro_p, repro_q; .reg .b32 repro_j, repro_m, repro_b; mov.u32 repro_j, %laneid;
setp.ne.u32 repro_p, 0, 0; {guard}{opcode} repro_m|repro_p, repro_j, {lane}, {limits}, {mask};
mov.b32 repro_b, {lane}; and.b32 repro_b, repro_b, 31; {source}
setp.eq.u32 repro_q, 0, 0; {guard}vote.sync.ballot.b32 repro_m, repro_q, {mask}; and.b32 repro_m, repro_m, {mask};
shr.u32 repro_m, repro_m, repro_j; and.b32 repro_m, repro_m, 1; setp.eq.and.u32 repro_p, repro_m, 0, repro_p;
{text}
ld.global.b32 repro_b, [repro_poison]; @repro_p mov.b32 {result.split("|")[0]}, repro_b; }}"""

    @staticmethod
    def fill(symbol: str, size: str) -> str:
        """Each thread fills all of a shared array with the poison."""
        return f"""{{ .reg .pred repro_p; .reg .b32 repro_i, repro_n, repro_a, repro_b, repro_s;
mov.u32 repro_i, 0; mov.u32 repro_n, {size or "%dynamic_smem_size"}; ld.global.u32 repro_b, [repro_poison];
repro_next: setp.lt.u32 repro_p, repro_i, repro_n; mov.u32 repro_a, {symbol}; add.u32 repro_a, repro_a, repro_i;
@repro_p st.shared.u8 [repro_a], repro_b; shf.r.wrap.b32 repro_b, repro_b, repro_b, 8;
add.u32 repro_i, repro_i, 1; @repro_p bra repro_next; }}
"""

    def instruction(self, text: str) -> str:
        found = INSTRUCTION.fullmatch(text.strip())
        if not found:
            return text
        guard, opcode, rest = found[1] or "", found[2], found[3]
        operands = [each.strip() for each in rest.split(",")]
        self.frame.follow(opcode, operands)
        site = Site(kind_of(opcode, operands), opcode, self.lines)
        if site.has("async") and site.kind == "access":
            site.opcode += f".b{8 * int(operands[2])}"
        if site.kind == "drain":
            site.offset = int(operands[0] or -1)
        if site.kind == "matrix":
            site.kind = "warp"
            return self.log(site, guard, "mov.u64 repro_v, 0xffffffff;") + text
        if site.kind == "access":
            return self.access(site, guard, rest) + text
        if site.kind not in ("warp", "syncwarp"):
            return (self.log(site, guard) if site.kind else "") + text
        mask = f"mov.b32 repro_r5, {operands[-1]}; cvt.u64.u32 repro_v, repro_r5;"
        if (
            self.scenario["fault"] == "absent source"
            and site.has("shfl")
            and self.wanted & set(site.lines)
        ):
            text = self.poisoned(text, guard, opcode, operands)
        return self.log(site, guard, mask) + text

    def entry(self, body: str) -> str:
        """Ends the other blocks, and logs where the finding's shared array lies."""
        text = """{ .reg .pred repro_p, repro_q; .reg .b32 repro_r<4>; ld.global.u32 repro_r3, [repro_gate];
mov.u32 repro_r0, %ctaid.x; mov.u32 repro_r1, %ctaid.y; mov.u32 repro_r2, %ctaid.z; setp.eq.u32 repro_p, repro_r3, 0;
"""
        for x, y, z in self.scenario["blocks"]:
            text += f"""setp.eq.u32 repro_q, repro_r0, {x}; setp.eq.and.u32 repro_q, repro_r1, {y}, repro_q;
setp.eq.and.u32 repro_q, repro_r2, {z}, repro_q; or.pred repro_p, repro_p, repro_q;
"""
        text += "@!repro_p exit; }\n" + self.log(Site("start"))
        name = (self.scenario["element"] or {}).get("buffer")
        for bits, symbol, count in SHARED.findall(self.variables):
            size = (
                ""
                if count == "[]"
                else str(int(bits) // 8 * int(count.strip("[]") or 1))
            )
            if symbol in body and self.scenario["fault"] == "unwritten read":
                text += self.fill(symbol, size)
            if (
                name
                and symbol in body
                and (symbol == name or f"{len(name)}{name}" in symbol)
            ):
                own = int(size) if size else self.scenario["shared_bytes"] or 0
                text += self.log(
                    Site("array", offset=own), value=f"mov.u64 repro_v, {symbol};"
                )
        is_filled = self.scenario["fault"] == "unwritten read"
        return text + ("barrier.sync 0;" if is_filled else "")

    def locate(self, found: re.Match[str]) -> None:
        own, caller = found.groups()[:3], found.groups()[3:]
        outer = self.chains.get(caller, (self.line_of(caller),)) if found[4] else ()
        self.lines = self.chains[own] = (self.line_of(own), *outer)

    def line_of(self, place: tuple[str, ...]) -> Line:
        return self.files.get(place[0], ""), int(place[1])

    def function(self, text: str, is_kernel: bool) -> str:
        head, _, body = text.partition("\n{\n")
        out = [head, "{"]
        self.frame = Frame(body, self.ptx)
        for line in body.splitlines():
            code = line.split("//")[0].strip()
            if found := LOCATION.match(code):
                self.locate(found)
            if is_kernel and code and not code.startswith("."):
                out.append(self.entry(body))
                is_kernel = False
            # An asm statement may have several instructions on a line.
            statements = re.split(
                r"((?<![\w.%\[])(?:@!?%?\w+\s+)?[a-z][\w:]*\.[^;]*;)", code
            )
            out.append(
                line
                if code.startswith(".")
                else "".join(map(self.instruction, statements))
            )
        return "\n".join(out) + "\n"

    def run(self) -> str:
        name = re.findall(r"\w+", self.scenario["kernel"].split("<")[0])[-1]
        out = []
        for text in re.split(
            r"^(?=(?:\.\w+\s+)*\.(?:entry|func)\s)", self.ptx, flags=re.M
        ):
            first = text.partition("\n")[0]
            is_kernel = ".entry" in first and name in first and "5repro" not in first
            has_probes = "\n{\n" in text and (is_kernel or ".func" in first)
            out.append(self.function(text, is_kernel) if has_probes else text)
        # A device function of another file traps, so that the rest links.
        return ELSEWHERE.sub(r"\1 { trap; }", "".join(out))
