"""What cuda-tidy-clangd adds to clangd: headers' code, classes, actions,
completion and hover."""

import json
import os
import re
import time

import pytest
from delivery import (
    ALIASED,
    BUILD,
    CUDA_TIDY,
    FAULTY,
    MENDED,
    ROOT,
    run,
    write,
    write_database,
)
from lsp import PATIENCE, Client, apply_action

HELPERS = """\
#pragma once
__device__ inline void wait_for_all() { __syncthreads(); }
template <int Width> __device__ float warp_sum(float value) {
  for (int step = Width / 2; step > 0; step /= 2)
    value += __shfl_xor_sync(0xffffffff, value, step);
  return value;
}
struct Tile {
  float *cells;
  __device__ void put(float value) { cells[threadIdx.x] = value; }
};
"""
USER = """\
#include "helpers.cuh"
__global__ void waits(float *out) {
  if (threadIdx.x < 7)
    wait_for_all();
}
__global__ void sums(float *out) {
  if (threadIdx.x % 32 < 9)
    out[threadIdx.x] = warp_sum<32>(out[threadIdx.x]);
}
__global__ void races(float *out) {
  __shared__ float cells[64];
  Tile{cells}.put(out[threadIdx.x]);
  out[threadIdx.x] = cells[63 - threadIdx.x];
}
void start(float *out) { waits<<<1, 64>>>(out); sums<<<1, 64>>>(out); races<<<1, 64>>>(out); }
"""


def test_the_open_file_gets_the_commands_findings(editor, tmp_path):
    write(tmp_path, {"helpers.cuh": HELPERS, "a.cu": USER})
    report = json.loads(run(CUDA_TIDY, "--output-format=json", cwd=tmp_path, status=1))
    expected = sorted(each["check"] for each in report["findings"])
    assert expected == [
        "cuda-divergent-barrier",
        "cuda-divergent-warp-sync",
        "cuda-shared-race",
    ]
    assert sorted(each["code"] for each in editor.open(tmp_path / "a.cu")) == expected


def test_the_class_sets_the_severity_and_nothing_links_to_llvm(editor, tmp_path):
    hang = "__global__ void hang() { if (threadIdx.x == 3) __syncthreads(); __syncwarp(); }\n"
    write(tmp_path, {"a.cu": hang + ALIASED + FAULTY})
    found = editor.open(tmp_path / "a.cu")
    assert {each["code"]: each["severity"] for each in found} == {
        "cuda-divergent-barrier": 1,
        "cuda-restrict-aliasing": 2,
        "cuda-const-parameter": 3,
    }
    assert not [each for each in found if "codeDescription" in each]


@pytest.mark.parametrize(
    ("text", "title"), [(FAULTY, "Add const"), (ALIASED, "Drop __restrict__")]
)
def test_an_action_says_what_it_does(editor, tmp_path, text, title):
    write(tmp_path, {"a.cu": text})
    [finding] = editor.open(tmp_path / "a.cu")
    assert editor.actions(tmp_path / "a.cu", finding)[0]["title"] == title


def test_an_action_edits_a_header_only_as_it_was_checked(editor, tmp_path):
    kernel, _, launch = ALIASED.rstrip().rpartition("\n")
    header, file = tmp_path / "my kernel.cuh", tmp_path / "a.cu"
    write(
        tmp_path,
        {header.name: kernel, file.name: f'#include "{header.name}"\n{launch}'},
    )
    [finding] = editor.open(file)
    [action] = editor.actions(file, finding)
    assert action["title"] == "Drop __restrict__"
    mended = apply_action(kernel, header, action)
    assert mended.count("__restrict__") < 2

    editor.open(header)
    editor.change(header, "\n" + kernel)
    assert editor.actions(file, finding) == []
    header.write_text(mended)
    run(CUDA_TIDY, "--checks=-*,cuda-restrict-*", file, cwd=tmp_path)


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("atomicAd", "atomicAdd"),
        ("__shfl_x", "__shfl_xor_sync"),
        ("__syncw", "__syncwarp"),
    ],
)
def test_intrinsics_complete_without_an_include(editor, tmp_path, typed, wanted):
    write(tmp_path, {"a.cu": f"__global__ void k() {{\n{typed}\n}}\n"})
    editor.open(tmp_path / "a.cu")
    # clangd indexes the headers in the background.
    for _ in range(PATIENCE):
        items = editor.ask_at("completion", tmp_path / "a.cu", 1, len(typed))["items"]
        if items := [each for each in items if each["filterText"] == wanted]:
            break
        time.sleep(1)
    assert items
    assert not [each for each in items if each.get("additionalTextEdits")]


def test_hover_shows_the_cost_of_an_access(editor, tmp_path):
    text = """\
__global__ void kernel(float *out) {
  __shared__ float tile[32][32];
  /* größe */ out[threadIdx.x] = tile[threadIdx.x][0];
}
void start(float *out) { kernel<<<1, 32>>>(out); }
"""
    write(tmp_path, {"a.cu": text})
    editor.open(tmp_path / "a.cu")

    def hover(line, word):
        at = text.splitlines()[line].index(word)
        return editor.ask_at("hover", tmp_path / "a.cu", line, at)["contents"]["value"]

    assert "float tile[32][32]" in hover(2, "tile")
    assert hover(2, "tile").endswith("32 wavefronts a request, where 1 would do")
    assert hover(2, "out").endswith("A warp writes 'out': 4 sectors a request")
    assert "wavefronts" not in hover(1, "tile")
    for line in (0, 4):
        assert hover(line, "kernel").endswith("Contract: writes `out[0, 32)`")
    assert "Verdicts: barriers: proved; shared_races: " in hover(0, "kernel")


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 1), ("utf-16", 2)])
def test_hover_counts_columns_as_the_client_does(tmp_path, encoding, width):
    start = "/* 一行に一つの要素を書く 🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂 */ "
    text = f"__global__ void k(int *p) {{\n{start}p[0] = 1;\n}}\n"
    write(tmp_path, {"a.cu": text + "void run(int *p) { k<<<1, 32>>>(p); }\n"})
    editor = Client(BUILD / "bin/cuda-tidy-clangd", tmp_path, encoding)
    editor.open(tmp_path / "a.cu")
    column = len(start.encode(encoding + "-le" * (width == 2))) // width
    hover = editor.ask_at("hover", tmp_path / "a.cu", 1, column)
    editor.close()
    assert "A warp writes 'p'" in hover["contents"]["value"]


def test_hover_shows_the_spaces(editor, tmp_path):
    text = """\
__global__ void kernel() {
  __shared__ int tile[8];
}
template <class T> __device__ T helper(T x) { return x; }
"""
    write(tmp_path, {"a.cu": text})
    editor.open(tmp_path / "a.cu")

    def hover(line, character):
        return editor.ask_at("hover", tmp_path / "a.cu", line, character)["contents"][
            "value"
        ]

    assert "__global__ void kernel()" in hover(0, 18)
    assert "__shared__ int tile[8]" in hover(1, 18)
    assert "thread_local" not in hover(1, 18)
    assert "__device__ T helper(T x)" in hover(3, 34)


@pytest.mark.parametrize(
    "place", ["database", ".clang-tidy", "both", "compile_flags.txt"]
)
def test_flags_are_written_once(editor, tmp_path, place):
    write(tmp_path, {"src/a.cu": f"#ifdef ON\n{FAULTY}#endif\n"})
    if place in ("database", "both"):
        write_database(tmp_path, "-DON" if place == "database" else "-DOTHER")
    if place == "database":
        (tmp_path / "build").rename(tmp_path / "build-release")
    elif place == "compile_flags.txt":
        write(tmp_path, {place: "-Xcompiler=-DON\n"})
    else:
        write(tmp_path, {".clang-tidy": "ExtraArgs: [-Xcompiler=-DON]"})
    assert "[cuda-const-parameter]" in run(CUDA_TIDY, cwd=tmp_path, status=1)
    assert [each["code"] for each in editor.open(tmp_path / "src/a.cu")] == [
        "cuda-const-parameter"
    ]


def test_neovim_with_the_documented_settings(tmp_path):
    [settings] = re.findall(
        r"```lua\n(.*?)```", (ROOT / "docs/editor.md").read_text(), re.S
    )
    session = f"""\
vim.cmd.edit("a.cu")
assert(vim.wait({PATIENCE}000, function() return #vim.diagnostic.get(0) > 0 end))
local found = vim.diagnostic.get(0)[1]
io.stdout:write(found.code, " ", vim.diagnostic.severity[found.severity])
vim.api.nvim_win_set_cursor(0, {{found.lnum + 1, found.col}})
vim.lsp.buf.code_action({{apply = true, filter = function(a) return a.title == "Add const" end}})
assert(vim.wait({PATIENCE}000, function() return #vim.diagnostic.get(0) == 0 end))
vim.cmd.write()
"""
    write(tmp_path, {"a.cu": FAULTY, "init.lua": settings, "session.lua": session})
    env = {
        **os.environ,
        "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
        "XDG_STATE_HOME": str(tmp_path),
    }
    said = run(
        "nvim", "-n", "-u", "init.lua", "-l", "session.lua", cwd=tmp_path, env=env
    )
    assert said == "cuda-const-parameter INFO"
    assert (tmp_path / "a.cu").read_text() == MENDED
