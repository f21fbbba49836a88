"""A scratch copy of a project, with a compilation database of its own."""

import json
import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from faults import INCLUDE, Source
from runner import ToolError

# Keeps every byte, whatever the real encoding is.
ENCODING = "latin-1"
OPTIONS_FILE = re.compile(r"(?:--options-file=|-optf=|@)(.+)")


def inline_options(arguments: list[str], folder: Path) -> Iterator[str]:
    """Reads options files in, as the paths in them have to move too."""
    rest = iter(arguments)
    for argument in rest:
        if argument in ("--options-file", "-optf"):
            argument = "@" + next(rest, "")
        match = OPTIONS_FILE.fullmatch(argument)
        if match and (folder / match[1]).is_file():
            yield from shlex.split((folder / match[1]).read_text())
        else:
            yield argument


class Scratch:
    def __init__(self, project: Path, database: Path, folder: Path) -> None:
        self.root = folder.resolve() / "copy" / project.resolve().name
        self.database = folder.resolve() / "compile_commands.json"
        skipped = shutil.ignore_patterns(".git", "*.o", "*.a", "*.so")
        shutil.copytree(project, self.root, symlinks=True, ignore=skipped)
        # The whole checkout is the project, as it was with its real .git.
        (self.root / ".git").mkdir()
        self._headers: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(self.root.rglob("*")):
            if self._owns(path):
                self._headers[path.name].append(path)
        self._sources: dict[Path, Source] = {}
        self._includes: dict[Path, list[Path]] = {}
        # The CUDA files of the database, and its C and C++ files.
        self.units, self.plain_units = self._move_database(project, database)

    def _owns(self, path: Path) -> bool:
        """A link may lead back to the original, which is never edited."""
        return path.is_file() and path.resolve().is_relative_to(self.root)

    def _move_database(
        self, project: Path, database: Path
    ) -> tuple[list[Source], list[Source]]:
        spellings = {os.path.abspath(project), str(project.resolve())}
        old = re.compile(f"(?:{'|'.join(map(re.escape, spellings))})(?![\\w.-])")

        def move(text: str) -> str:
            return old.sub(lambda _: str(self.root), text)

        entries = []
        units: set[Path] = set()
        plain: set[Path] = set()
        try:
            for entry in json.loads(database.read_text(encoding="utf-8-sig")):
                folder = Path(entry["directory"])
                line = entry.get("arguments") or shlex.split(entry["command"])
                line = [move(each) for each in inline_options(line, folder)]
                file = Path(move(os.path.normpath(folder / entry["file"])))
                moved = {"directory": move(str(folder)), "file": str(file)}
                entries.append({**moved, "arguments": line})
                is_cuda = file.suffix.lower() == ".cu" or "cu" in line
                if self._owns(file):
                    (units if is_cuda else plain).add(file.resolve())
        except (ValueError, KeyError, TypeError) as error:
            raise ToolError(
                f"{database} is no compilation database: {error}"
            ) from error
        if not units:
            raise ToolError(f"{database} lists no CUDA file under {project}")
        self.database.write_text(json.dumps(entries))
        return (
            [self.source(path) for path in sorted(units)],
            [self.source(path) for path in sorted(plain - units)],
        )

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(path, path.read_bytes().decode(ENCODING))
        return self._sources[path]

    def _included(self, source: Source) -> Iterator[Path]:
        """Takes, of the files that an #include may name, the nearest."""
        for name in INCLUDE.findall(source.text):
            tail = "/" + name.rpartition("../")[2].removeprefix("./")
            paths = [p for p in self._headers[Path(name).name] if str(p).endswith(tail)]
            if paths:
                yield max(
                    paths, key=lambda p: len(os.path.commonpath([p, source.path]))
                ).resolve()

    def visible_from(self, source: Source) -> list[Source]:
        """The file and the project's headers that it includes, at any depth."""
        found, seen = [source], {source.path}
        for each in found:
            if each.path not in self._includes:
                self._includes[each.path] = list(self._included(each))
            for path in self._includes[each.path]:
                if path not in seen:
                    seen.add(path)
                    found.append(self.source(path))
        return found
