"""A Python file, and where in it each character of a string literal is written."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator

from texts import Origin, Quoting, Text

OPENING = re.compile(r"""#[^\r\n]*|([A-Za-z]{0,2})('{3}|"{3}|'|")""")
ESCAPE = re.compile(
    r"\\(?:\r\n|[0-7]{1,3}|x\w{2}|u\w{4}|U\w{8}|N\{[^}]*\}|[\r\n\\'\"abfnrtv])"
)
FIELD_PART = re.compile(r"""[{}]|'[^'\n]*'|"[^"\n]*\"""")


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(data, path)
        encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        self.encoding = encoding.removesuffix("-sig")
        self.text = data.decode(encoding)
        mark = 3 * encoding.endswith("-sig")
        #: For each line, the offset of its first character and of its first byte.
        self.lines = [(0, mark)]
        for line in re.findall(r"[^\r\n]*(?:\r\n|\r|\n)", self.text):
            character, byte = self.lines[-1]
            self.lines.append((character + len(line), byte + self.size(line)))
        self.literals: dict[ast.AST, list[Text]] = {}

    def size(self, text: str) -> int:
        return len(text.encode(self.encoding))

    def offsets(self, line: int, column: int) -> tuple[int, int]:
        """The parser's columns count bytes of UTF-8, whatever the file has."""
        character, byte = self.lines[min(line, len(self.lines)) - 1]
        before = self.text[character : character + column].encode()[:column]
        text = before.decode(errors="ignore")
        return character + len(text), byte + self.size(text)

    def origin(self, node: ast.expr | ast.stmt) -> Origin:
        return Origin(self.path, self.offsets(node.lineno, node.col_offset)[1])

    def parts(self, node: ast.Constant | ast.JoinedStr) -> list[Text]:
        """The text of a literal; for an f-string, each text between its fields."""
        if node not in self.literals:
            values = [
                each.value.decode("latin-1")
                if isinstance(each.value, bytes)
                else str(each.value)
                for each in (node.values if isinstance(node, ast.JoinedStr) else [node])
                if isinstance(each, ast.Constant)
            ]
            written = list(self.characters(node))
            origins: list[Origin | None] = [origin for _, origin in written]
            # Before Python 3.12, a literal inside a field has no true position.
            if "".join(character for character, _ in written) != "".join(values):
                origins = [self.origin(node)] * sum(map(len, values))
            parts, start = [], 0
            for value in values:
                parts.append(Text(value, origins[start : start + len(value)]))
                start += len(value)
            self.literals[node] = parts
        return self.literals[node]

    def characters(self, node: ast.expr) -> Iterator[tuple[str, Origin]]:
        """Those of all the literals that stand side by side."""
        at, byte = self.offsets(node.lineno, node.col_offset)
        end = self.offsets(node.end_lineno or 1, node.end_col_offset or 0)[0]
        while opening := OPENING.search(self.text, at, end):
            byte += self.size(self.text[at : opening.end()])
            at = opening.end()
            if not opening[2]:
                continue
            prefix, quote = opening[1].lower(), opening[2]
            quoting = Quoting(byte, quote, "r" in prefix, "{}" * ("f" in prefix))
            while at < end and not self.text.startswith(quote, at):
                written, meant = self.next_character(at, quoting)
                size = (
                    1 if written < "\x80" and len(written) == 1 else self.size(written)
                )
                for index, character in enumerate(meant):
                    step = size // len(meant)
                    yield (
                        character,
                        Origin(self.path, byte + index * step, step, quoting),
                    )
                at, byte = at + len(written), byte + size
            at, byte = at + len(quote), byte + len(quote)

    def next_character(self, at: int, quoting: Quoting) -> tuple[str, str]:
        """What is written there, and what it stands for. A field stands for nothing."""
        first, pair = self.text[at], self.text[at : at + 2]
        if first == "\r":
            return pair if pair == "\r\n" else first, "\n"
        if first in quoting.doubled:
            return (pair, first) if pair == first * 2 else (self.field(at), "")
        if first == "\\" and quoting.is_raw and pair[1:] in "\\'\"":
            return pair, pair
        if (
            first == "\\"
            and not quoting.is_raw
            and (found := ESCAPE.match(self.text, at))
        ):
            escape = re.sub(r"\r\n?", "\n", found[0]).encode()
            return found[0], escape.decode("unicode_escape", errors="ignore")
        return first, first

    def field(self, start: int) -> str:
        depth = 0
        for part in FIELD_PART.finditer(self.text, start):
            depth += (part[0] == "{") - (part[0] == "}")
            if depth <= 0:
                return self.text[start : part.end()]
        return self.text[start:]
