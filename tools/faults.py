"""Finds the places in CUDA source where a fault can be planted.

This reads text and shares nothing with the checks, so that a blind spot of
theirs is not also one of the measurement. No edit moves a line.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

NOT_CODE = re.compile(
    r"""//(?:\\\r?\n|[^\n])* | /\*.*?\*/ | "(?:\\.|[^"\\\n])*"
      | (?<!\w)'(?:\\.|[^'\\\n])*' | ^[ \t]*\#(?:\\\r?\n|[^\n])*""",
    re.S | re.M | re.X,
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.M)
CALL = re.compile(r"\b(\w+)\s*(?:<(?!<)[^;{}()]*?>\s*)?(?:<<<[^;{}]*?>>>\s*)?\(")
BODY = re.compile(r"\s*(?:const\s*)?(?:noexcept\s*)?\{")
KEYWORDS = {"if", "constexpr", "for", "while", "switch", "catch", "__launch_bounds__"}
RESTRICT = re.compile(r"\b(?:__restrict(?:__)?|(?:\w+_)?RESTRICT)\b")
CONST = re.compile(r"\bconst\b")
GROUP_REFERENCE = re.compile(
    r"\b(?:thread_block(?:_tile\s*<[^&]*>)?|(?:grid|cluster|coalesced|thread)_group)"
    r"\s*(?:const\s*)?(&)(?!&)"
)
BLOCK = re.compile(
    r"\b(\w+)\s*=\s*[\w:]*this_thread_block\b|\bthread_block\b[\s&]*(\w+)"
)
GLOBAL_INDEX = re.compile(
    r"\b(\w+)\s*=(?=[^;,]*\bblockIdx\b)(?=[^;,]*\bthreadIdx\b)[^;,]*"
)
SHARED_ARRAY = re.compile(r"\b__shared__\b[^;[{]*\[(\s*[^]\s][^]]*)\]")
ATOMIC_STATEMENT = re.compile(r"[;{})]\s*(atomic(Add|Min|Max))\s*\(")


def blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Piece:
    """A parameter or an argument."""

    start: int
    text: str

    @property
    def name(self) -> str:
        declarator = RESTRICT.sub("", re.split(r"[=\[]", self.text)[0])
        words = re.findall(r"\w+", declarator)
        return words[-1] if words else ""

    @property
    def is_pointer(self) -> bool:
        return self.text.count("*") == 1

    @property
    def pointee_const(self) -> re.Match[str] | None:
        return CONST.search(self.text.partition("*")[0]) if self.is_pointer else None


@dataclass(frozen=True)
class Call:
    """A name and a list in parentheses: a call, declaration or definition."""

    name: str
    pieces: list[Piece]
    # The text between the previous statement and the name.
    before: str
    body: str | None

    @property
    def key(self) -> tuple[str, int]:
        """What a call and its function have in common."""
        return self.name, len(self.pieces)


# Positions of two parameters: one that is written, and one that must not alias it.
Pairs = set[tuple[int, int]]


@dataclass
class Source:
    path: Path
    text: str

    @cached_property
    def code(self) -> str:
        """The text with comments, literals and directives blanked."""
        return NOT_CODE.sub(lambda match: blank(match[0]), self.text)

    @cached_property
    def closers(self) -> dict[int, int]:
        """The offset of each opening bracket's partner."""
        closers: dict[int, int] = {}
        stacks: dict[str, list[int]] = {")": [], "]": [], "}": []}
        for match in re.finditer(r"[][(){}]", self.code):
            if match[0] not in stacks:
                stacks[")]}"["([{".index(match[0])]].append(match.start())
            elif stacks[match[0]]:
                closers[stacks[match[0]].pop()] = match.start()
        return closers

    def split(self, start: int, end: int) -> list[Piece]:
        """Splits at the commas that are outside brackets."""
        pieces, at, angles = [], start, 0
        while at <= end:
            if at == end or (self.code[at] == "," and not angles):
                pieces.append(Piece(start, self.code[start:at]))
                start = at + 1
            elif self.code[at] == "<":
                angles += bool(re.match(r"\w<[^<][^;]*>", self.code[at - 1 : end]))
            elif self.code[at] == ">" and self.code[at - 1] != "-":
                angles = max(angles - 1, 0)
            at = self.closers.get(at, at) + 1
        return pieces

    @cached_property
    def calls(self) -> list[Call]:
        calls = []
        for match in CALL.finditer(self.code):
            end = self.closers.get(match.end() - 1)
            if end is None or match[1] in KEYWORDS:
                continue
            lead = self.code[max(match.start() - 400, 0) : match.start()]
            body = None
            if brace := BODY.match(self.code, end + 1):
                body = self.code[brace.end() : self.closers.get(brace.end() - 1)]
            pieces = self.split(match.end(), end)
            calls.append(Call(match[1], pieces, re.split("[;{}]", lead)[-1], body))
        return calls

    @property
    def definitions(self) -> list[Call]:
        return [call for call in self.calls if call.body is not None]

    @cached_property
    def restrictions(self) -> list[tuple[Call, Pairs]]:
        """Each definition, with its pairs of parameters that must not alias."""
        return [(each, set(conflicts(each))) for each in self.definitions]

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def lines_up_to(self, edit: Edit) -> range:
        """From the start of its statement."""
        end = max(self.code.rfind(mark, 0, edit.start) for mark in ";{}") + 1
        start = edit.start - len(self.code[end : edit.start].lstrip())
        return range(self.line_of(start), self.line_of(edit.start) + 1)

    def edited(self, edits: list[Edit]) -> str:
        text = self.text
        for edit in sorted(edits, key=lambda edit: -edit.start):
            breaks = "\n" * self.text.count("\n", edit.start, edit.end)
            text = text[: edit.start] + edit.text + breaks + text[edit.end :]
        return text


# A fault is a list of edits, and is reported at the first.
Faults = Iterator[list[Edit]]


def writes(body: str, name: str) -> bool:
    index = r"\[(?:[^][]|\[[^][]*\])*\]"
    target = rf"(?:\b{name}\s*{index}(?:\.\w+)?|[;{{)]\s*\*\s*{name}\b)"
    atomic = rf"\batomic\w+\s*\(\s*&?\s*{name}\b"
    return bool(re.search(rf"{target}\s*[-+*/|&^]?=(?!=)|{atomic}", body))


def conflicts(function: Call) -> Iterator[tuple[int, int]]:
    """Pairs of parameters, one written and one used, that must not alias."""
    body = function.body or ""
    pointers = [(i, p) for i, p in enumerate(function.pieces) if p.is_pointer]
    for i, written in pointers:
        if written.pointee_const or not writes(body, written.name):
            continue
        for j, used in pointers:
            restricted = RESTRICT.search(written.text + "," + used.text)
            if i != j and restricted and re.search(rf"\b{used.name}\b", body):
                yield i, j


def pass_twice(call: Call, pairs: Pairs) -> Faults:
    if call.body is not None or re.search(r"\b(?:void|__device__)\b", call.before):
        return
    for i, j in sorted(pairs):
        text, victim = " ".join(call.pieces[i].text.split()), call.pieces[j]
        if text not in ("nullptr", "NULL", "0", " ".join(victim.text.split())):
            start = victim.start + len(victim.text) - len(victim.text.lstrip())
            yield [Edit(start, victim.start + len(victim.text.rstrip()), text)]


def alias_argument(source: Source, visible: list[Source]) -> Faults:
    callees: dict[tuple[str, int], Pairs] = {}
    for function, pairs in (r for each in visible for r in each.restrictions):
        # A pair must conflict in every overload that the call may mean.
        callees[function.key] = callees.get(function.key, pairs) & pairs
    for call in source.calls:
        yield from pass_twice(call, callees.get(call.key, set()))


def edit_parameter(
    source: Source, function: Call, find: Callable[[Piece], tuple[int, int] | None]
) -> Faults:
    """For each parameter, deletes what find gives, in the prototypes too."""
    prototypes = [
        call for call in source.calls if call.body is None and call.key == function.key
    ]
    for index, parameter in enumerate(function.pieces):
        if find(parameter):
            pieces = [each.pieces[index] for each in (function, *prototypes)]
            spans = [(piece.start, find(piece)) for piece in pieces]
            yield [Edit(at + span[0], at + span[1], " ") for at, span in spans if span]


def strip_const(source: Source, _: list[Source]) -> Faults:
    for kernel in source.definitions:
        if "__global__" not in kernel.before:
            continue
        yield from edit_parameter(
            source, kernel, lambda p: (c := p.pointee_const) and c.span()
        )


def pass_group_by_value(source: Source, _: list[Source]) -> Faults:
    for function in source.definitions:
        yield from edit_parameter(
            source,
            function,
            lambda p: (g := GROUP_REFERENCE.search(p.text)) and g.span(1),
        )


def barriers(source: Source) -> Iterator[re.Match[str]]:
    """The statements that synchronise a block."""
    names = sorted({a or b for a, b in BLOCK.findall(source.code)})
    block = "(?:" + "|".join([r"[\w:]*this_thread_block\(\)", *names]) + ")"
    return re.finditer(
        rf"(?<![\w:.>])(?:__syncthreads\s*\(\s*\)|{block}\.sync\(\)"
        rf"|(?:\w+::)?sync\(\s*{block}\s*\))\s*;",
        source.code,
    )


def wrap_barrier(source: Source, _: list[Source]) -> Faults:
    for match in barriers(source):
        statement = " ".join(match[0].split())
        yield [Edit(*match.span(), f"{{ if (threadIdx.x % 2 == 0) {statement} }}")]


def remove_barrier(source: Source, _: list[Source]) -> Faults:
    for match in barriers(source):
        yield [Edit(*match.span(), ";")]


def drop_guard(source: Source, _: list[Source]) -> Faults:
    """Makes `if (i < n)` or `if (i >= n) return` pass, for a global index."""
    for match in GLOBAL_INDEX.finditer(source.code):
        test = re.compile(rf"\bif\s*\(\s*({match[1]}\s*(<|>=)\s*[\w.]+)\s*\)")
        end = source.code.find("\n}", match.end())
        if guard := test.search(source.code, match.end(), end):
            yield [Edit(*guard.span(1), "true" if guard[2] == "<" else "false")]


def shrink_array(source: Source, _: list[Source]) -> Faults:
    for match in SHARED_ARRAY.finditer(source.code):
        yield [Edit(*match.span(1), f"({' '.join(match[1].split())}) / 2")]


def make_atomic_plain(source: Source, _: list[Source]) -> Faults:
    for match in ATOMIC_STATEMENT.finditer(source.code):
        end = source.closers.get(match.end() - 1, match.end())
        pieces = [" ".join(p.text.split()) for p in source.split(match.end(), end)]
        if len(pieces) == 2:
            target, value = f"*({pieces[0]})", pieces[1]
            update = (
                f"{target} += {value}"
                if match[2] == "Add"
                else f"{target} = {match[2].lower()}({target}, {value})"
            )
            yield [Edit(match.start(1), end + 1, update)]


def drop_calls(names: str) -> Callable[[Source, list[Source]], Faults]:
    """Deletes each statement that only calls a function with such a name."""
    owner = r"(?:[\w:]+(?:\[[^];]*\]|\(\))*(?:\.|->))*[\w:]*?"
    call = re.compile(
        rf"(?:[;{{}})]|\belse)\s*({owner}(?:{names})\w*\s*(?:<[^;()]*>)?\s*\()"
    )

    def find(source: Source, _: list[Source]) -> Faults:
        for match in call.finditer(source.code):
            end = source.closers.get(match.end() - 1, match.end()) + 1
            if source.code[end:].lstrip().startswith(";"):
                yield [Edit(match.start(1), end, "(void)0")]

    return find


@dataclass(frozen=True)
class Kind:
    # As for --checks.
    check: str
    # Takes a file, and the files whose functions it can call.
    find: Callable[[Source, list[Source]], Faults]


PIPELINES = "cuda-shared-race,cuda-barrier-count"
KINDS = {
    "alias-argument": Kind("cuda-restrict-aliasing", alias_argument),
    "strip-const": Kind("cuda-const-parameter", strip_const),
    "group-by-value": Kind("cuda-group-copy", pass_group_by_value),
    "wrap-barrier": Kind("cuda-divergent-barrier", wrap_barrier),
    "remove-barrier": Kind("cuda-shared-race", remove_barrier),
    "drop-guard": Kind("cuda-out-of-bounds", drop_guard),
    "shrink-array": Kind("cuda-out-of-bounds", shrink_array),
    "plain-atomic": Kind("cuda-global-race,cuda-shared-race", make_atomic_plain),
    "drop-wait": Kind(PIPELINES, drop_calls("wait|acquire|NamedBarrier::sync")),
    "drop-arrive": Kind(PIPELINES, drop_calls("(?<!warpgroup_)arrive|release|commit")),
    "drop-fence": Kind(PIPELINES, drop_calls("store_fence|fence_(?:proxy|view)_async")),
}
