"""Writes a CUDA project of a given size, for the benchmark."""

import json
from pathlib import Path

HEADER = """\
#pragma once
#include <cooperative_groups.h>
#include <vector>
__device__ inline float blend(const float *__restrict__ in, int i) { return in[i] / 2; }
"""
FILL = """\
template <int N> __global__ void fill(float *out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = N;
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}
"""
STATEMENTS = (
    "  float v{n} = blend(in, i + {n}); sum += v{n};",
    "  if (i % {n} == 0) sum *= in[{n}];",
    "  for (int j = 0; j < count; ++j) sum += in[j + {n}];",
    "  tile[threadIdx.x] = sum; block.sync(); sum = tile[{n} % 64]; block.sync();",
)


def kernel(name: str, statements: int) -> str:
    """It has one finding: `in` could be const."""
    body = (STATEMENTS[n % len(STATEMENTS)].format(n=n + 1) for n in range(statements))
    return "\n".join(
        [
            f"__global__ void {name}(float *out, float *in, int count) {{",
            "  __shared__ float tile[64];",
            "  const auto block = cooperative_groups::this_thread_block();",
            "  const int i = threadIdx.x;",
            "  float sum = 0;",
            *body,
            "  out[i] = sum;",
            "}",
            f"cudaError_t run_{name}(float *out, float *in) {{",
            f"  {name}<<<1, 64>>>(out, in, 8);",
            "  return cudaGetLastError();",
            "}\n",
        ]
    )


def dispatch(count: int) -> str:
    """A host function that returns early after each launch and each checked call."""
    cases = "".join(
        f"  if (size == {n}) {{ fill<{n}><<<1, 64>>>(out); return; }}\n"
        "  if (cudaMemset(out, 0, 4) != cudaSuccess) return;\n"
        for n in range(count)
    )
    return f"{FILL}void run(float *out, int size) {{\n{cases}}}\n"


def call_tree(count: int) -> str:
    """Four levels of callers above a launch, with that many calls in each."""
    levels = "".join(
        f"void level{n + 1}(float *out, int size) {{ {f'level{n}(out, size); ' * count}}}\n"
        for n in range(4)
    )
    launch = "void level0(float *out, int size) { fill<0><<<1, size>>>(out); }\n"
    return FILL + launch + levels


def exported(index: int) -> str:
    """A wrapper that hands its pointers to restrict parameters."""
    return (
        f"__global__ void add{index}(float *__restrict__ to, const float *__restrict__ from)"
        " { to[threadIdx.x] += from[0]; }\n"
        f"void start{index}(float *to, float *from) {{ add{index}<<<1, 64>>>(to, from); }}\n"
    )


def caller(first: int, count: int) -> str:
    """Calls the wrappers of some files. The last call is faulty."""
    names = [f"start{index}" for index in range(first, first + count)]
    declared = "".join(f"void {name}(float *, float *);\n" for name in names)
    calls = "".join(f"  {name}(a, b);\n" for name in names)
    body = f"{calls}  {names[0]}(a, a);\n"
    return f"{declared}void app{first}(float *a, float *b) {{\n{body}}}\n"


def generate(
    folder: Path, files: int, kernels: int, statements: int, bystanders: int = 0
) -> None:
    """Each ten CUDA files have a caller in C++. A bystander is C++ that calls none."""
    (folder / "build").mkdir(parents=True)
    (folder / "common.cuh").write_text(HEADER)
    texts = {}
    for index in range(files):
        text = "".join(kernel(f"k{index}_{k}", statements) for k in range(kernels))
        texts[f"part{index}.cu"] = '#include "common.cuh"\n' + text + exported(index)
    for first in range(0, files - 9, 10):
        texts[f"app{first}.cpp"] = caller(first, 10)
    for index in range(bystanders):
        lines = (f"int f{index}_{n}(int x) {{ return x * {n}; }}\n" for n in range(200))
        texts[f"other{index}.cpp"] = "#include <vector>\n" + "".join(lines)
    entries = []
    for name, text in texts.items():
        (folder / name).write_text(text)
        compiler = ["nvcc", "-arch=sm_80"] if name.endswith(".cu") else ["c++"]
        arguments = [*compiler, "-c", name]
        entries.append({"directory": str(folder), "file": name, "arguments": arguments})
    (folder / "build/compile_commands.json").write_text(json.dumps(entries))
