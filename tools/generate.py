"""Writes a CUDA project of a given size, for the benchmark."""

import json
from pathlib import Path

HEADER = """\
#pragma once
#include <cooperative_groups.h>
#include <vector>
__device__ inline float blend(const float *__restrict__ in, int i) { return in[i] / 2; }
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


def generate(folder: Path, files: int, kernels: int, statements: int) -> None:
    (folder / "build").mkdir(parents=True)
    (folder / "common.cuh").write_text(HEADER)
    entries = []
    for index in range(files):
        name = f"part{index}.cu"
        text = "".join(kernel(f"k{index}_{k}", statements) for k in range(kernels))
        (folder / name).write_text('#include "common.cuh"\n' + text)
        arguments = ["nvcc", "-arch=sm_80", "-c", name]
        entries.append({"directory": str(folder), "file": name, "arguments": arguments})
    (folder / "build/compile_commands.json").write_text(json.dumps(entries))
