"""Strings that know where each of their characters is written."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Quoting(NamedTuple):
    """How new text must be written into a literal."""

    #: The offset of the literal's first character.
    literal: int
    quote: str
    is_raw: bool
    #: The characters that are written twice, once for each time that they are listed.
    doubled: str
    #: What dedent() takes from each line.
    margin: str = ""


class Origin(NamedTuple):
    file: str
    #: In bytes.
    start: int
    length: int = 0
    #: None where no fix can be written.
    quoting: Quoting | None = None
    #: Whether it belongs to the C++ that stands for a launch from Python.
    is_launcher: bool = False


class Text(str):
    #: None for a character that was computed, such as a digit of a number.
    origins: list[Origin | None]
    #: What requoted() has made of it, since each path asks again.
    requotings: dict[tuple[str, str], Text]

    def __new__(cls, value: str, origins: list[Origin | None]) -> Text:
        made = super().__new__(cls, value)
        made.origins, made.requotings = origins, {}
        return made


def origins_of(text: str) -> list[Origin | None]:
    return text.origins if isinstance(text, Text) else [None] * len(text)


def placed(text: str, origin: Origin) -> Text:
    return Text(text, [origin] * len(text))


def of_file(path: str, data: bytes) -> Text:
    text = data.decode(errors="surrogateescape")
    origins: list[Origin | None] = []
    start = 0
    for character in text:
        length = len(character.encode(errors="surrogateescape"))
        origins.append(Origin(path, start, length))
        start += length
    return Text(text, origins)


def join(parts: Iterable[str], separator: str = "") -> Text:
    pieces = [piece for part in parts for piece in (separator, part)][1:]
    return Text(
        "".join(pieces), [each for piece in pieces for each in origins_of(piece)]
    )


def cut(text: str, start: int, end: int | None = None) -> Text:
    return Text(text[start:end], origins_of(text)[start:end])


def requoted(text: str, doubled: str = "", margin: str = "") -> Text:
    known = getattr(text, "requotings", {})
    if (doubled, margin) in known:
        return Text(text, known[doubled, margin].origins)
    changed: dict[Quoting, Quoting] = {}
    origins = list(origins_of(text))
    for index, each in enumerate(origins):
        if each and (old := each.quoting):
            if old not in changed:
                changed[old] = old._replace(
                    doubled=old.doubled + doubled, margin=old.margin + margin
                )
            origins[index] = Origin(each.file, each.start, each.length, changed[old])
    known[doubled, margin] = Text(text, origins)
    return Text(text, origins)


def substitute(
    text: str, pattern: str, value_of: Callable[[re.Match[str]], str], doubled: str = ""
) -> Text:
    """Replaces each match. One of a doubled character stands for that character."""
    text = requoted(text, doubled) if doubled else text
    parts: list[str] = []
    start = 0
    for found in re.finditer(pattern, text):
        parts.append(cut(text, start, found.start()))
        first, last = (
            (origins_of(cut(text, *found.span())) or [None])[0],
            origins_of(text)[found.end() - 1],
        )
        if found[0] in [each * 2 for each in doubled]:
            both = (
                first
                and last
                and first._replace(length=last.start + last.length - first.start)
            )
            parts.append(Text(found[0][0], [both]))
        else:
            parts.append(value_of(found))
        start = found.end()
    return join([*parts, cut(text, start)])


def written(value: Any, form: str = "") -> str:
    """As format() gives it. It raises TypeError for a value that is not known."""
    if not isinstance(value, str | int | float | None):
        raise TypeError(value)
    return value if isinstance(value, str) and not form else format(value, form)


def with_format(text: str, arguments: list[Any], named: dict[str, Any]) -> Text:
    following = iter(arguments)

    def value_of(found: re.Match[str]) -> str:
        key = found[1]
        value = (
            next(following)
            if not key
            else arguments[int(key)]
            if key.isdigit()
            else named[key]
        )
        return written(value, found[2] or "")

    return substitute(
        text, r"\{\{|\}\}|\{([^{}:]*?)(?:!s)?(?::([^{}]*))?\}", value_of, "{}"
    )


def with_percent(text: str, values: Any) -> Text:
    following = iter(values if isinstance(values, tuple) else [values])

    def value_of(found: re.Match[str]) -> str:
        value = values[found[1]] if found[1] else next(following)
        plain = written(value)
        return plain if found[2] == "s" else str(f"%{found[2]}" % value)

    return substitute(
        text, r"%%|%(?:\((\w+)\))?([-#0 +]*\d*(?:\.\d+)?[a-zA-Z])", value_of, "%"
    )


def with_template(text: str, named: dict[str, Any], is_safe: bool) -> Text:
    def value_of(found: re.Match[str]) -> str:
        key = found[1] or found[2]
        return (
            cut(text, *found.span())
            if is_safe and key not in named
            else written(named[key])
        )

    return substitute(text, r"\$\$|\$(\w+)|\$\{(\w+)\}", value_of, "$")


def dedent(text: str) -> Text:
    lines = zip(
        pieces(text, text.split("\n")), textwrap.dedent(text).split("\n"), strict=True
    )
    parts, margin, start = [], "", 0
    for old, new in lines:
        margin = old[: len(old) - len(new)] if new else margin
        parts.append(cut(text, start + len(old) - len(new), start + len(old) + 1))
        start += len(old) + 1
    return requoted(join(parts), margin=margin)


def pieces(text: str, parts: list[str]) -> list[Text]:
    """Finds again what split() or strip() has made of a text."""
    found, start = [], 0
    for part in parts:
        start = text.index(part, start)
        found.append(cut(text, start, start + len(part)))
        start += len(part)
    return found
