"""Generated kernels compute the same on the host before and after their fixes."""

import os
import random
import re
from pathlib import Path

import pytest
from on_host import ATOMIC, results

START = """
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)
struct Pair { int a, b; };
struct Triple : Pair { int c; };
Pair everywhere;
// Each use of one gives another number.
struct Counter {
  int *next;
  __device__ operator int() const { return ++*next % 4; }
};
struct Scale {
  int *next;
  __device__ int operator*(unsigned n) const { return ++*next % 4 - n; }
  __device__ friend int *operator+(int *p, Scale s) { return p + ++*s.next % 4; }
};
struct Ticket { int v; __device__ Ticket(int &next) : v(next++) {} };
__device__ int load(const int *p) { return *p; }
__device__ int take(int *p) { return ++*p; }
#ifdef OTHER
__device__ int load(const int *p, int) { return -*p; }
#define GET(p) take(p)
#else
#define GET(p) load(p)
#endif
#define BUMP ++off
"""
LOCALS = "int off = 1; const int two = 2; Pair pair{1, 2}; const int &alias = pair.a; auto [a, b] = Pair{2, 3};"
OFFSETS = [
    "0",
    "n",
    "two",
    "off",
    "i",
    "alias",
    "pair.b",
    "a",
    "threadIdx.x",
    "Ticket(off).v",
    "sizeof(Pair)",
]
CHANGES = [
    "++off;",
    "++pair.a;",
    "pair.b += 2;",
    "++a;",
    "BUMP;",
    "take(&off);",
    "[&] { ++off; }();",
]
READS = [
    "in[{}]",
    "*(in + {})",
    "load(in + {})",
    "GET(in + {})",
    "take(in + {})",
    "[q = in + {}] {{ return ++*q; }}()",
    "((int *)in)[{}]",
]
PARTS = [
    "threadIdx.x",
    "(threadIdx.x - 1)",
    "(threadIdx.x + d)",
    "d",
    "left",
    "1",
    "-1u",
    "shifted",
    "step * threadIdx.x",
    "threadIdx.x * 2",
    "n",
]
# The type and the value of a template's `step`.
STEPS = [
    ("int", "1"),
    ("unsigned", "2u"),
    ("short", "short(3)"),
    ("Counter", "Counter{in + 90}"),
    ("Scale", "Scale{in + 90}"),
]
# What the host does before and after a launch, what it binds to `const Pair &box`,
# and what the kernel reads there.
BOXES = [
    ("Pair own{4, 5};", "", "own", "box.b"),
    ("const Pair own{4, 5};", "", "own", "box.a"),
    ("", "", "Pair{6, 7}", "box.a"),
    ("Triple own{{4, 5}, 6};", "", "own", "static_cast<const Triple &>(box).c"),
    ("Pair own[2] = {{4, 5}, {6, 7}};", "", "own[0]", "(&box)[1].a"),
    ("Pair own{4, 5}; cudaHostRegister(&own, 8, 0);", "own.a = 9;", "own", "box.a"),
    (
        "cudaHostRegister(&everywhere, 8, 0);",
        "everywhere.a = 9;",
        "everywhere",
        "box.a",
    ),
]
EXTRAS = [
    "if (threadIdx.x == 1) {\nconst auto tile = cg::tiled_partition<2>(block);\nout[40] += tile.thread_rank();\n}",
    "if (threadIdx.x == 1) {\nconst auto two = cg::this_thread_block();\nout[41] += two.thread_rank();\n}\nout[42] += two;",
    "{\nauto again = block;\nout[43] += again.thread_rank();\n}",
    "if (n > 5)\n#pragma GCC unroll 2\nfor (int j = 0; j < 4; ++j) out[44] += j;",
    "\n#pragma unroll2\nfor (int j = 0; j < 4; ++j) out[45] += j;",
    "int sums[8] = {};\nif (d < 0) for (int j = 0; j < 8; ++j) sums[j] += in[j];\nelse sums[0] = 1;\nout[46] += sums[0] + sums[7];",
    f"int old;\nasm({ATOMIC}(out + 47));\nout[48] += old;",
]
HOST_STEPS = [
    "cudaMemset(out + 50, 1, 4);",
    "if (n > 5) cudaMemset(out + 51, 1, 4); else cudaMemset(out + 52, 1, 4);",
    "for (int j = 0; j < n; ++j) cudaMemset(out + 53, j, 4);",
]
CONFIGURATION = """
Checks: -*,{}
CheckOptions: {{cuda-unchecked-launch.CheckMacro: CHECK, cuda-missing-unroll.Threshold: 1}}
"""
# Each check with a fix on its warning, and what that fix writes.
FIXES = {
    "const-parameter": r"const int \*in,",
    "divergent-group": r"tiled_partition.*\nif",
    "group-copy": r"&again",
    "index-overflow": r"static_cast<size_t>",
    "inline-ptx": r"asm volatile",
    "kernel-reference-parameter": r"const Pair box",
    "missing-unroll": r"#pragma unroll\n",
    "restrict-local": r"__restrict__.*\n(for|if)",
    "unchecked-call": r"CHECK\(cudaMemset",
    "unchecked-launch": r"CHECK\(cudaGetLastError",
    "unroll-pragma": r"#pragma unroll 2",
}


def maybe_dropped(rng, statement):
    return f"\n#ifdef OTHER\n{statement}\n#endif\n" if rng.random() < 0.3 else statement


def make_loop(rng):
    """A loop or a branch with a restrict local."""
    offset = " + ".join(rng.sample([*OFFSETS, "step"], rng.choice([1, 1, 2])))
    offset = "step" if "step" in offset or rng.random() < 0.1 else offset
    inside = [f"int *__restrict__ p = out + {offset};"]
    if rng.random() < 0.2:
        inside.insert(0, rng.choice(["const int two = 5;", "const int n = i;"]))
    inside.append(f"*p += {rng.choice(READS).format(rng.choice(['i', 'n']))};")
    inside += [
        maybe_dropped(rng, each) for each in rng.sample(CHANGES, rng.randrange(3))
    ]
    head = rng.choice(
        ["for (int i = 0; i < n; ++i)", "if (int i = threadIdx.x + 1; i < n)"]
    )
    return f"{head} {{\n{chr(10).join(inside)}\n}}"


def make_offset(rng):
    index = " + ".join(rng.sample(["blockIdx.x * n", rng.choice(PARTS)], 2))
    copy = maybe_dropped(rng, "++*copy;") if rng.random() < 0.2 else ""
    return (
        "auto *copy = in + 5;\nconst unsigned left = threadIdx.x - 1, shifted = threadIdx.x + d;\n"
        f"{copy}\n*at = *at + ({index}) + (*copy & 1);"
    )


def make_kernel(rng, name):
    """A kernel, and the host function that launches each of its instances."""
    before, after, box, read = rng.choice(BOXES)
    body = rng.choice(
        [
            make_loop(rng),
            make_offset(rng),
            f"{make_loop(rng)}\n{make_offset(rng)}",
            f"const auto block = cg::this_thread_block();\n{rng.choice(EXTRAS)}",
        ]
    )
    is_template = rng.random() < 0.5
    launches = "".join(
        f"{{\n{before}\n{name}{f'<{kind}>' * is_template} <<<blocks, 2>>>"
        f"(out, in, at, n, d, {step}, {box});\n{after}\n(void)cudaDeviceSynchronize();\n}}\n"
        for kind, step in (rng.sample(STEPS, 2) if is_template else STEPS[:1])
    )
    return (
        f"{'template <class T> ' * is_template}__global__ void {name}(int *out, int *in, "
        f"const int **at, int n, int d, const {'T' if is_template else 'int'} step, const Pair &box) {{\n"
        f"{LOCALS}\n{body}\n{f'out[60] += {read};' * (rng.random() < 0.5)}\n}}\n"
        f"void run_{name}(int *out, int *in, const int **at, int n, int d) {{\n"
        f"const int blocks = out[0];\n{rng.choice(HOST_STEPS)}\n{launches}}}\n"
    )


def test_every_fix_on_a_warning_takes_part():
    readme = (Path(__file__).parents[3] / "README.md").read_text()
    fixed = re.findall(r"^\| \[cuda-([\w-]+).* `--fix` \|$", readme, re.M)
    assert set(fixed) == set(FIXES)


@pytest.mark.parametrize("fixer", ["command", "plugin"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
def test_fixes_keep_what_is_computed(project, seed, fixer):
    rng = random.Random(seed)
    names = [f"k{n}" for n in range(200)]
    source = START + "".join(make_kernel(rng, name) for name in names)
    checks = ",".join(f"cuda-{check}" for check in FIXES)
    project.write({"a.cu": source, ".clang-tidy": CONFIGURATION.format(checks)})

    def both():
        starts = [f"run_{name}" for name in names]
        return [results(project, starts, flags) for flags in ([], ["-DOTHER"])]

    before = both()
    (project.lint if fixer == "command" else project.plugin)("--fix", "a.cu")
    assert both() == before
    # Withholding everything would pass too.
    for check, made in FIXES.items():
        count = len(re.findall(made, project.read("a.cu")))
        assert count > len(re.findall(made, source)), check
