"""Every marked line is reported, and no other."""

import os
import subprocess

import pytest
from marked import HERE, SOURCES, config, copy, expected, found, headers, lint, lint_all


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return lint_all(tmp_path_factory.mktemp("marked"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_marks(source, findings):
    assert findings[source.stem] == expected(source) != set()


def test_every_check_has_a_file_and_a_page():
    listing = (HERE / "../../checks/Checks.def").read_text()
    names = [part.split('"')[0] for part in listing.split('"cuda-')[1:]]
    assert names == sorted(names)
    for name in names:
        assert name in headers(HERE / f"{name}.cu", "checks")[0].split(",")
        assert (HERE / f"../../docs/checks/cuda-{name}.md").is_file()


@pytest.mark.parametrize(
    "name",
    [
        "divergent-barrier",
        "restrict-aliasing",
        "shared-race",
        "group-copy",
        "solved-inputs",
        "stand-ins",
    ],
)
def test_plugin_agrees(name, tmp_path):
    source = copy(HERE / f"{name}.cu", tmp_path)
    assert lint(source, f"--export-compile-commands={tmp_path}").returncode == 0
    plugin = os.environ["CUDA_TIDY_PLUGIN"]
    run = subprocess.run(
        [
            os.environ["CLANG_TIDY"],
            "--load",
            plugin,
            "-p",
            tmp_path,
            config(source),
            source,
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    assert found(run.stdout) == expected(source), run.stdout + run.stderr


def notes(name, tmp_path):
    output = lint(copy(HERE / "cases" / f"{name}.cu", tmp_path)).stdout
    return [
        (int(line.split(":")[1]), line.split(": note: ")[1])
        for line in output.splitlines()
        if ": note: " in line
    ]


def test_notes_lead_from_the_barrier_to_the_thread_index(tmp_path):
    *steps, (_, verdict) = notes("barrier-in-warp-specialised-role", tmp_path)
    assert verdict.startswith("this often works")
    assert steps == [
        (8, "this condition differs within the block"),
        (3, "it depends on threadIdx.x"),
        (
            8,
            "no launch is visible; assuming blocks of 256 threads, thread 128 skips it",
        ),
        (8, "this happens unless its blocks have 128 threads, which nothing checks"),
    ]


def test_notes_lead_down_to_the_restrict_parameters(tmp_path):
    assert notes("restrict-residual-through-params-struct", tmp_path)[:3] == [
        (26, "they are handed on here"),
        (11, "'carry' is declared restrict here"),
        (12, "'carry_out' is declared restrict here"),
    ]


def test_notes_name_two_threads_that_collide(tmp_path):
    first, second, *_ = notes("race-staging-overwritten-next-step", tmp_path)
    assert first == (9, "thread 0 writes it here")
    assert second == (11, "thread 32 reads it here, in the previous iteration")


def test_stock_check_covers_const_locals(tmp_path):
    source = tmp_path / "local.cu"
    source.write_text(
        "// checks: const-parameter\n"
        "__global__ void k(int *p) {\n  int tx = threadIdx.x;\n  p[tx] = 0;\n}\n"
    )
    output = lint(source, "--checks=misc-const-correctness").stdout
    assert "local.cu:3:3: warning: variable 'tx'" in output
