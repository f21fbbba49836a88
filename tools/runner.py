"""Runs cuda-tidy and reads its findings."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DEFAULT_PROGRAM = Path(__file__).resolve().parent.parent / "build/bin/cuda-tidy"
PARSE_ERROR = "clang-diagnostic-error"


class ToolError(Exception):
    """Ends a tool with this message and exit code 2."""


@dataclass(frozen=True, order=True)
class Finding:
    file: Path
    line: int
    column: int
    check: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message} [{self.check}]"


@dataclass(frozen=True)
class Run:
    findings: frozenset[Finding]
    parse_errors: frozenset[Finding]
    not_analysed: frozenset[Path]


def database_file(path: Path) -> Path:
    """The compile_commands.json that path is, or holds."""
    file = path / "compile_commands.json" if path.is_dir() else path
    if not file.is_file():
        raise ToolError(f"there is no compilation database at {file}")
    return file.resolve()


def lint(program: Path, database: Path, arguments: Sequence[str], folder: Path) -> Run:
    """Lints with a database, from within folder."""
    command = [str(program.absolute()), "-p", str(database.parent)]
    command += ["--output-format=json", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace"
        )
        report = json.loads(done.stdout)
    except OSError as error:
        raise ToolError(f"cannot run {program}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise ToolError(f"{program} gave no report:\n{done.stderr}") from error
    root = Path(report["root"])
    every = frozenset(
        Finding(root / f["file"], f["line"], f["column"], f["check"], f["message"])
        for f in report["findings"]
    )
    errors = frozenset(f for f in every if f.check == PARSE_ERROR)
    failed = frozenset(root / f["file"] for f in report["failures"])
    return Run(every - errors, errors, failed)


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """A tool's own arguments, and those after `--`, which are cuda-tidy's."""
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    return list(arguments[:cut]), list(arguments[cut + 1 :])
