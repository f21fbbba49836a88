#!/usr/bin/env python3
"""Times cuda-tidy against stock clang-tidy with the plugin, on any project.

Both get the same checks, pass and number of jobs. The project is copied, so
that files can be edited. Without one, a project is generated.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from generate import call_tree, dispatch, generate
from runner import DEFAULT_PROGRAM, ToolError, database_file
from scratch import Scratch

# How often each sampled file is edited and linted.
EDITS = 4
FINDING = re.compile(
    r"^(.+?):(\d+:\d+): (?:warning|error): (.*?)"
    r"(?: \((?:fault|hazard|advice)\))? \[(cuda-[a-z-]+)",
    re.M,
)
LINKING = re.compile(r"linking took ([\d.]+) s")


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float
    findings: frozenset[tuple[str, ...]]
    # The wall seconds of the link step, which --verbose gives.
    linking: float = 0
    has_errors: bool = False


def measure(command: Sequence[object], folder: Path) -> Cost:
    """The peak is that of the largest process."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command], cwd=folder, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in (0, 1):
        raise ToolError(f"{command[0]} failed:\n{text[-2000:]}")
    found = frozenset(
        (str((folder / file).resolve()), *rest) for file, *rest in FINDING.findall(text)
    )
    cpu, linking = usage.ru_utime + usage.ru_stime, LINKING.findall(text)
    peak, broken = usage.ru_maxrss / 1024, "[clang-diagnostic-error]" in text
    return Cost(wall, cpu, peak, found, sum(map(float, linking)), broken)


def time_in_checks(profiles: Path) -> float:
    """The seconds that clang-tidy's profiles give for all checks."""
    return sum(
        float(seconds)
        for file in profiles.iterdir()
        for name, seconds in json.loads(file.read_text())["profile"].items()
        if name.endswith(".wall")
    )


def list_differences(cold: Cost, other: Cost, name: str) -> None:
    different = sorted(cold.findings ^ other.findings)
    print(f"Findings: {len(cold.findings)}; different {name}: {len(different)}")
    for finding in different:
        print("  only", "here" if finding in cold.findings else name, *finding)


def compare(label: str, ours: Cost, peer: Cost) -> None:
    print(
        f"| {label} | {ours.wall:.2f} | {peer.wall:.2f} | {peer.wall / ours.wall:.1f} "
        f"| {ours.cpu:.2f} | {peer.cpu:.2f} | {peer.cpu / ours.cpu:.1f} |",
        flush=True,
    )


def mean(costs: Sequence[Cost]) -> Cost:
    wall = statistics.mean(cost.wall for cost in costs)
    return Cost(wall, statistics.mean(cost.cpu for cost in costs), 0, frozenset())


class Benchmark:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder = args, folder
        self.program: Path = args.program.absolute()

    def ask(self, *arguments: object) -> str:
        command = [str(word) for word in (self.program, *arguments)]
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def against_peer(self, project: Path, database: Path) -> None:
        copy = Scratch(project, database, self.folder)
        ours = [self.program, "-p", self.folder, f"-j{self.args.jobs}"]
        ours += [f"--cache-dir={self.folder}/cache", "--config={}"]
        ours += ["--allow-parse-errors"]
        listed = map(str.split, self.ask("--list-checks", "--config={}").splitlines())
        checks = ",".join(words[0] for words in listed if words[1] == "on")
        exported = self.folder / "exported"
        self.ask("-p", self.folder, f"--export-compile-commands={exported}")
        peer = [self.args.clang_tidy, "-p", exported, "--quiet", "--header-filter=.*"]
        peer += ["--load", self.ask("--print-plugin-path").strip()]
        # Naming cuda-index-overflow would turn all of it on.
        options = {"cuda-index-overflow.AnySize": "false"}
        config = {"Checks": f"-*,{checks}", "CheckOptions": options}
        peer += [f"--config={json.dumps(config)}"]
        profiles = self.folder / "profiles"
        profiled = [
            *peer,
            "--enable-check-profile",
            f"--store-check-profile={profiles}",
        ]
        files = [unit.path for unit in copy.units]

        start = time.perf_counter()
        with ThreadPoolExecutor(self.args.jobs) as pool:
            each = list(
                pool.map(lambda file: measure([*profiled, file], copy.root), files)
            )
        whole = Cost(
            time.perf_counter() - start,
            sum(cost.cpu for cost in each),
            max(cost.peak_mb for cost in each),
            frozenset(finding for cost in each for finding in cost.findings),
        )
        cold = measure([*ours, "--verbose"], copy.root)
        print("| Run | Wall s | Peer's | Ratio | CPU s | Peer's | Ratio |")
        print("|---|---|---|---|---|---|---|")
        compare(f"cold, {len(files)} files", cold, whole)
        compare("nothing changed", measure(ours, copy.root), whole)

        sample = files[:: max(len(files) // self.args.edits, 1)]
        edits: list[list[Cost]] = [[] for _ in range(EDITS)]
        alone = []
        for file in sample:
            for costs in edits:
                file.write_bytes(file.read_bytes() + b"\n// An edit.\n")
                costs.append(measure([*ours, file], copy.root))
            alone.append(measure([*peer, file], copy.root))
        for number, costs in enumerate(edits, 1):
            compare(
                f"edit {number}, mean of {len(sample)} files", mean(costs), mean(alone)
            )
        ratios = sorted(
            peer.wall / ours.wall for ours, peer in zip(edits[0], alone, strict=True)
        )
        print(
            f"\nThe first edit's ratio, by file: {ratios[0]:.1f} to {ratios[-1]:.1f}, median {statistics.median(ratios):.1f}"
        )

        checking = time_in_checks(profiles)
        parsing = sum(cost.wall for cost in each) - checking
        share = (checking + cold.linking) / parsing
        print(f"Checks: {checking:.1f} s. Linking: {cold.linking:.2f} s")
        print(f"Both, as a share of the peer's parsing: {share:.1%}")
        broken = sum(cost.has_errors for cost in each)
        print(f"Files that the peer parsed only in part: {broken}")
        print(f"Peak memory: {cold.peak_mb:.0f} MB; the peer's: {whole.peak_mb:.0f} MB")
        list_differences(cold, whole, "for the peer")

    def scaling(self) -> None:
        """The sizes are large enough that the headers do not hide the growth."""
        print("| Ten times the | From | CPU s | Then | Ratio |\n|---|---|---|---|---|")
        shapes = {"early returns": dispatch, "calls": call_tree}
        starts = {"files": 20, "kernels": 200, "statements": 400}
        for name, size in {**starts, "early returns": 200, "calls": 30}.items():
            seconds = []
            for count in (size, 10 * size):
                project = self.folder / f"{name}-{count}"
                if name in shapes:
                    project.mkdir()
                    (project / "host.cu").write_text(shapes[name](count))
                else:
                    sizes = {"files": 1, "kernels": 1, "statements": 10, name: count}
                    generate(project, **sizes)
                seconds.append(measure([self.program, "--no-cache"], project).cpu)
            small, large = seconds
            print(
                f"| {name} | {size} | {small:.2f} | {large:.2f} | {large / small:.1f} |"
            )

    def linking(self) -> None:
        """Times programs whose callers are in other files than their kernels."""
        print("| CUDA files | C++ files | Cold s | Link s | Unchanged s | Peak MB |")
        print("|---|---|---|---|---|---|")
        for files, bystanders in (20, 0), (200, 0), (2000, 0), (50, 5000):
            project = self.folder / f"program-{files}"
            generate(project, files, kernels=2, statements=10, bystanders=bystanders)
            command = [self.program, "--verbose", f"--cache-dir={project}-cache"]
            cold, again = measure(command, project), measure(command, project)
            across = [each for each in cold.findings if each[0].endswith(".cpp")]
            if len(across) != files // 10 or again.findings != cold.findings:
                raise ToolError(f"{len(across)} findings across files in {project}")
            print(
                f"| {files} | {files // 10 + bystanders} | {cold.wall:.1f} "
                f"| {cold.linking:.2f} | {again.wall:.2f} | {cold.peak_mb:.0f} |",
                flush=True,
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "project", nargs="?", type=Path, help="the project's top folder"
    )
    parser.add_argument("-p", type=Path, help="its database (default: PROJECT/build)")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--edits", type=int, default=8, help="how many files to edit")
    parser.add_argument("--scaling", action="store_true", help="time growth instead")
    parser.add_argument("--linking", action="store_true", help="time linking instead")
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--clang-tidy", default="clang-tidy-22")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        benchmark = Benchmark(args, Path(temporary).resolve())
        try:
            if args.scaling or args.linking:
                (benchmark.scaling if args.scaling else benchmark.linking)()
                return 0
            project = args.project or benchmark.folder / "generated"
            if not args.project:
                generate(project, files=40, kernels=10, statements=20)
            benchmark.against_peer(project, database_file(args.p or project / "build"))
        except (ToolError, OSError, subprocess.CalledProcessError) as error:
            print(f"benchmark: {error}", file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
