"""Finds the CUDA that Python files build. It never imports or runs them.

The standard input lists the files as JSON: `[{"path": ..., "hex": ...}]`. The standard
output has an object for each; src/project/Python.cpp reads it.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Hashable
from dataclasses import asdict
from typing import Any

from launchers import with_launchers
from programs import Program
from reading import Reading
from sources import Source
from texts import Origin, origins_of


def described(text: str, site: Origin) -> dict[str, Any]:
    """The text, in pieces. The bytes of an exact piece are those of its file."""
    pieces: list[dict[str, Any]] = []
    last, offset = site, 0
    for character, own in zip(text, origins_of(text), strict=True):
        size = 1 if character < "\x80" else len(character.encode(errors="replace"))
        origin = own or Origin(last.file, last.start + last.length)
        is_exact = origin.length == size
        follows = (
            origin.start == last.start + last.length
            and origin[3:] == last[3:]
            and origin.file == last.file
        )
        if (
            pieces
            and follows
            and (
                is_exact
                and pieces[-1]["exact"]
                or origin.length == pieces[-1]["length"] == 0
            )
        ):
            pieces[-1]["length"] += origin.length
        else:
            quoting = origin.quoting and origin.quoting._asdict()
            pieces.append(
                origin._asdict()
                | {"offset": offset, "exact": is_exact, "quoting": quoting}
            )
        last, offset = origin, offset + size
    return {"text": text.encode(errors="replace").decode(), "pieces": pieces}


def files_of(program: Program) -> dict[str, Any]:
    parts = [
        described(with_launchers(each, program.site), program.site)
        | {"name": each.suffix, "flags": each.flags}
        for each in program.parts
    ]
    headers = [
        described(text, program.site) | {"name": name, "flags": []}
        for name, text in program.headers.items()
    ]
    return {"package": program.package, "parts": parts, "headers": headers}


def read(path: str, data: bytes, known: dict[Hashable, Program]) -> dict[str, Any]:
    try:
        reading = Reading(Source(path, data), known)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return {
            "error": f"Python {sys.version_info[0]}.{sys.version_info[1]} cannot parse it: {error}"
        }
    # Relative paths count from the file, as they do when setup.py is run.
    if os.path.isdir(os.path.dirname(path)):
        os.chdir(os.path.dirname(path))
    reading.read()
    return {
        "programs": reading.programs,
        "extensions": [asdict(each) for each in reading.extensions],
        "gaps": [
            {"file": site.file, "start": site.start, "reason": reason}
            for site, reason in reading.gaps
        ],
    }


def main() -> None:
    known: dict[Hashable, Program] = {}
    files = [
        read(each["path"], bytes.fromhex(each["hex"]), known)
        for each in json.load(sys.stdin)
    ]
    print(json.dumps(files, default=files_of))


main()
