"""The judge of a reproducer's log confirms a fault, and not its mended twin."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[3] / "src/reproduce/harness"))
from judge import Judge, Record, Run  # noqa: E402
from probes import Site  # noqa: E402

HERE, ELSEWHERE = (("a.cu", 5),), (("a.cu", 9),)
GLOBAL = 1 << 40
KINDS = {"bar": "barrier", "membar": "fence", "shfl": "warp", "syncwarp": "syncwarp"}


def step(opcode, rank, value=0, block=0, lines=HERE):
    site = Site(KINDS.get(opcode.split(".")[0], "access"), opcode, lines)
    return Record(site, (block, 0, 0), rank, value)


def verdict(fault, records, status="cudaSuccess", **more):
    lines = [{"file": "a.cu", "line": 5}]
    threads = [
        {"block": [0, 0, 0], "thread": [x, 0, 0], "lines": lines, "does": "writes"}
        for x in (0, 1)
    ]
    scenario = {
        "fault": fault,
        "threads": threads,
        "block": [2, 1, 1],
        "cluster": [1, 1, 1],
        "polls": False,
    }
    return Judge(
        scenario | more, Run(status, buffers={"out": GLOBAL}, records=records)
    ).verdict()


WRITE, READ = step("st.shared.u32", 0, 8), step("ld.shared.u32", 1, 8)
BARRIER = [step("bar.sync", 0), step("bar.sync", 1)]
PUT, GET = step("st.global.u32", 0, GLOBAL), step("ld.global.u32", 0, GLOBAL, block=1)


def updates(opcode):
    return [step(opcode, 0, GLOBAL, block) for block in (0, 1)]


@pytest.mark.parametrize(
    ("fault", "wrong", "right"),
    [
        ("shared race", [WRITE, READ, *BARRIER], [WRITE, *BARRIER, READ]),
        (
            "shared race",
            [WRITE, READ],
            [WRITE, step("syncwarp", 0, 3), step("syncwarp", 1, 3), READ],
        ),
        ("shared race", [WRITE, READ], [WRITE, READ._replace(value=12)]),
        (
            "shared race",
            [WRITE, READ],
            [WRITE, step("ld.shared.u32", 1, 8, lines=ELSEWHERE)],
        ),
        ("shared race", [WRITE, READ], [WRITE, READ._replace(block=(1, 0, 0))]),
        (
            "global race",
            [PUT, step("membar.cta", 0), GET],
            [PUT, step("membar.gl", 0), GET],
        ),
        (
            "global race",
            updates("atom.global.cta.add.u32"),
            updates("atom.global.add.u32"),
        ),
        ("skipped barrier", BARRIER[:1], BARRIER),
        ("absent lane", [step("shfl.sync", 0, 3)], [step("shfl.sync", 0, 1)]),
        ("caller not in mask", [step("shfl.sync", 1, 1)], [step("shfl.sync", 1, 3)]),
        (
            "misaligned",
            [step("ld.global.v4.f32", 0, GLOBAL + 4)],
            [step("ld.global.v4.f32", 0, GLOBAL)],
        ),
    ],
)
def test_twins(fault, wrong, right):
    assert verdict(fault, wrong)
    assert verdict(fault, right) is None


def test_an_overrun_is_at_the_scenarios_element():
    element = {"buffer": "out", "space": "global", "offset": 400, "bytes": 4}
    assert "byte 400 of 'out'" in verdict(
        "overrun", [PUT._replace(value=GLOBAL + 400)], element=element
    )
    assert (
        verdict("overrun", [PUT._replace(value=GLOBAL + 396)], element=element) is None
    )


def test_a_log_that_was_cut_off_shows_no_skipped_barrier():
    assert (
        verdict("skipped barrier", BARRIER[:1], status="cudaErrorIllegalAddress")
        is None
    )


def test_a_hang_counts_unless_the_kernel_may_poll_for_a_block_that_does_not_run():
    assert verdict("miscount", [], status="hang") == "the kernel hangs"
    assert verdict("miscount", [], status="hang", polls=True) is None
    assert verdict("miscount", []) is None
