"""Generates kernels of one warp with one access each, for test_costs.py.

To measure them again on a GPU, with nvcc and Nsight Compute on PATH:

    python3 cost_patterns.py > cost_counters.json
"""

import csv
import json
import random
import subprocess
import tempfile
from pathlib import Path

COUNT = 240
TYPES = ["char", "short", "float", "float", "double", "float4"]
BLOCKS = [(32, 1), (32, 1), (16, 2), (8, 4), (4, 8)]
STRIDES = [1, 2, 3, 4, 5, 8, 12, 16, 17, 24, 32, 33, 48, 64, 66]
INDICES = [
    "{a} * x + {b} * y",
    "{a} * x + {b} * y + {c}",
    "x / {p} * {a} + y * {b}",
    "x % {p} * {a} + y",
    "{a} * x + (x ^ {c}) + {p} * y",
    "{a} * y + (x ^ y) * {p}",
    "(31 - x) * {a} + y / 2",
    "(x * x + y) % {b} * {p}",
]
GUARDS = ["true"] * 5 + ["x < 3", "x % 2 == 0", "x + y > 2"]
COUNTERS = {
    "shared": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum",
    "global": "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum",
}
MATRIX = (
    'asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{%0, %1, %2, %3}}, [%4];"'
    ' : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)'
    ' : "r"((unsigned)__cvta_generic_to_shared((int4 *)pool + {index})));'
)


def pattern(number):
    """Returns a kernel on one line, its launch, its space and its operation."""
    pick = random.Random(number).choice
    index = pick(INDICES).format(
        a=pick(STRIDES), b=pick(STRIDES), c=pick([1, 3, 5, 7]), p=pick([2, 4, 8])
    )
    kind, block, guard = pick(TYPES), pick(BLOCKS), pick(GUARDS)
    space, operation = pick(["shared", "shared", "global"]), pick(["ld", "ld", "st"])
    cell = f"(({kind} *){'pool' if space == 'shared' else 'p'})[{index}]"
    if number % 20 == 0:
        kind, space, operation = "int4", "shared", "ldsm"
        body = "int4 v; " + MATRIX.format(index=index) + " p[0] = v;"
    elif operation == "st":
        body = f"if ({guard}) {cell} = v; __syncthreads();"
    else:
        body = f"if ({guard}) p[0] = {cell};"
    value = "" if operation == "ldsm" else f", {kind} v"
    kernel = (
        f'extern "C" __global__ void k{number}({kind} *p{value}) '
        f"{{ const int x = threadIdx.x, y = threadIdx.y; {body} }}"
    )
    launch = (
        f"k{number}<<<1, dim3{block}, 48000>>>(({kind} *)p{', {}' if value else ''});"
    )
    return kernel, launch, space, operation


PATTERNS = [pattern(number) for number in range(COUNT)]
SOURCE = "\n".join(
    [
        "extern __shared__ __align__(128) char pool[];",
        *(kernel for kernel, *_ in PATTERNS),
        "int main() { void *p; cudaMalloc(&p, 1 << 20);",
        *(launch for _, launch, *_ in PATTERNS),
        "return cudaDeviceSynchronize(); }\n",
    ]
)


def counter(space, operation):
    if operation == "ldsm":
        return "sm__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ldsm.sum"
    return COUNTERS[space].format(operation)


def measure():
    names = [counter(space, operation) for *_, space, operation in PATTERNS]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.cu").write_text(SOURCE)
        subprocess.run(["nvcc", "-arch=native", "a.cu"], cwd=folder, check=True)
        command = ["ncu", "--csv", "--metrics", ",".join(set(names)), "./a.out"]
        output = subprocess.check_output(command, cwd=folder, text=True)
    rows = csv.DictReader(line for line in output.splitlines() if line[:1] == '"')
    values = {(r["Kernel Name"], r["Metric Name"]): r["Metric Value"] for r in rows}
    return [int(float(values[f"k{n}", name])) for n, name in enumerate(names)]


if __name__ == "__main__":
    print(json.dumps(measure()))
