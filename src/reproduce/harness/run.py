"""Builds a reproducer, runs it, and says whether the GPU shows its finding.

The last line begins with CONFIRMED, NOT SHOWN or CANNOT RUN, and the exit code is then
0, 1 or 2. It needs nvcc on PATH, and uses compute-sanitizer if that is there too.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from judge import Judge, Run, read_log
from probes import Prober, Site, lines_of

FOLDER = Path(__file__).resolve().parents[1]
BUILD_SECONDS, RUN_SECONDS = 900, 40
POISONS = ("0", "0x4B3C2D1E", "0xCB3C2D1F")
TOOLS = {"shared race": "racecheck", "overrun": "memcheck", "misaligned": "memcheck"}


class CannotRun(Exception):
    pass


def call(
    command: list[str], seconds: int, work: Path, **variables: str
) -> tuple[int, str]:
    """A command that takes too long is ended, with all that it has started."""
    with subprocess.Popen(
        command,
        cwd=work,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as child:
        try:
            output = child.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            output = child.communicate()[0]
        return child.returncode, output


def architecture(wanted: list[str], work: Path) -> str:
    """That of the first GPU; without one, the project's."""
    own = ""
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
        found = re.match(r"(\d+)\.(\d)", call(query, RUN_SECONDS, work)[1])
        own = found[1] + found[2] if found else ""
    named = [each for each in wanted if re.fullmatch(r"\d+[af]?", each)]
    return next(
        (each for each in named if each.rstrip("af") == own),
        own or (named or ["90"])[-1],
    )


def flags_of(scenario: dict[str, Any], work: Path) -> list[str]:
    """nvcc hands its arguments to a shell, so folders get plain names."""
    project, (x, y, z) = scenario["build"], scenario["block"]
    own = architecture(project["architectures"], work)
    flags = [
        f"-gencode=arch=compute_{own},code=sm_{own}",
        # An optimised build keeps local arrays in registers.
        "-G" if (scenario["element"] or {}).get("space") == "local" else "-lineinfo",
        "-w",
    ]
    flags += ["--extended-lambda", "--expt-relaxed-constexpr", "-Xcompiler=-fno-pie"]
    flags += [
        "-std=c++20" if re.search("2[0a3b]", project["standard"]) else "-std=c++17"
    ]
    flags += ["-rdc=true"] * project["relocatable"]
    flags += [f"-maxrregcount={min(255, 512 // -(-x * y * z // 128) // 8 * 8)}"]
    for flag, key in (("-I", "includes"), ("-isystem", "system_includes")):
        for number, folder in enumerate(project[key]):
            (work / f"{key}{number}").symlink_to(FOLDER / folder)
            flags += [flag, f"{key}{number}"]
    (work / "folder").symlink_to(FOLDER)
    # The user's host code never runs, so what it calls may be missing.
    flags += ["-Xcompiler=-ffunction-sections", "-Xlinker=--gc-sections"]
    return [*flags, "-Xcompiler=-no-pie", "-Xlinker=--unresolved-symbols=ignore-all"]


def build(scenario: dict[str, Any], work: Path) -> list[Site]:
    """Takes nvcc's own steps, and adds the probes before ptxas."""
    if not shutil.which("nvcc"):
        raise CannotRun("nvcc is not on PATH")
    command = [
        "nvcc",
        *flags_of(scenario, work),
        "folder/reproducer.cu",
        "-o",
        "reproducer",
    ]
    status, plan = call([*command, "--dryrun", "--keep"], RUN_SECONDS, work)
    steps = [line[3:] for line in plan.splitlines() if line.startswith("#$ ")]
    if status != 0:
        raise CannotRun(f"nvcc refuses the flags: {plan.strip()}")
    variables: dict[str, str] = {}
    sites: list[Site] = []
    for step in steps:
        if setting := re.match(r"(\w+)=(.*)", step):
            variables[setting[1]] = setting[2]
            continue
        if step.startswith("ptxas"):
            ptx = work / re.findall(r'"([^"]*\.ptx)"', step)[0]
            prober = Prober(ptx.read_text(errors="replace"), scenario)
            ptx.write_text(prober.run())
            sites = prober.sites
        status, output = call(["sh", "-c", step], BUILD_SECONDS, work, **variables)
        if status != 0 and not step.startswith("rm "):
            print(output)
            first = re.search(r".*(?:error|fatal).*", output)
            raise CannotRun(
                f"it does not build: {first[0].strip() if first else step.split()[0]}"
            )
    return sites


def launch(work: Path, sites: list[Site], **variables: str) -> Run:
    status, output = call(["./reproducer"], RUN_SECONDS, work, **variables)
    run = Run()
    for key, value in re.findall(r"^repro (\w+) (.*)", output, re.M):
        if key == "cannot":
            raise CannotRun(value)
        if key == "buffer":
            address, name = value.split(" ", 1)
            run.buffers[name] = int(address)
        run.status = value if key == "status" else run.status
        run.digests = tuple(value.split()) if key == "hash" else run.digests
    if not run.status:
        raise CannotRun(
            "the time is up"
            if status == -signal.SIGKILL
            else f"the program ends with {status}"
        )
    if "REPRO_LOG" in variables:
        run.records = read_log((work / variables["REPRO_LOG"]).read_bytes(), sites)
    return run


def sanitize(scenario: dict[str, Any], work: Path) -> str | None:
    """A report counts if it names a line of each of the finding's accesses."""
    tool = TOOLS.get(scenario["fault"])
    if not tool or not shutil.which("compute-sanitizer"):
        return None
    command = ["compute-sanitizer", "--tool", tool, "--show-backtrace", "device"]
    command += ["--padding", "64"] if tool == "memcheck" else []
    output = call([*command, "./reproducer"], RUN_SECONDS, work, REPRO_EXACT="1")[1]
    for report in re.split(r"^=+ *$", output, flags=re.M):
        named = {
            (file, int(line)) for file, line in re.findall(r"([^\s/]+):(\d+)", report)
        }
        is_own = (
            "misaligned" in report
            if scenario["fault"] == "misaligned"
            else "misaligned" not in report
        )
        if is_own and all(named & lines_of(each) for each in scenario["threads"]):
            print(report.strip())
            return f"compute-sanitizer's {tool} reports it at these lines"
    return None


def compare_poisons(work: Path) -> str | None:
    """Runs with one poison must agree, or else the kernel varies by itself.

    Atomic sums of floats do, so their exponents are compared too.
    """
    runs = {
        poison: [launch(work, [], REPRO_POISON=poison) for _ in range(3)]
        for poison in POISONS
    }
    for digest in (0, 1):
        results = {
            poison: {(each.status, each.digests[digest]) for each in own}
            for poison, own in runs.items()
        }
        for poison, own in results.items():
            if len(own) == len(results["0"]) == 1 and own != results["0"]:
                return f"the result changes when the undefined value is {poison} in place of 0"
    return None


def show(scenario: dict[str, Any], work: Path) -> tuple[int, str]:
    sites = build(scenario, work)
    run = launch(work, sites, REPRO_LOG="log")
    if (
        scenario["fault"] in ("unwritten read", "absent source")
        and run.status != "hang"
    ):
        shown = compare_poisons(work)
    else:
        shown = (run.status != "hang" and sanitize(scenario, work)) or Judge(
            scenario, run
        ).verdict()
    if shown:
        return 0, f"CONFIRMED: {shown}"
    ending = {"cudaSuccess": "ends", "hang": "hangs"}.get(
        run.status, f"stops with {run.status}"
    )
    return (
        1,
        f"NOT SHOWN: the kernel {ending}, and shows no {scenario['fault']} at these lines",
    )


def main() -> int:
    scenario = json.loads((FOLDER / "scenario.json").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as work:
        try:
            status, last = show(scenario, Path(work))
        except CannotRun as why:
            status, last = 2, f"CANNOT RUN: {why}"
    print(last)
    return status


if __name__ == "__main__":
    sys.exit(main())
