"""Generated kernels compute the same on the host before and after their fixes."""

import os
import random
import re

import pytest

# Each thread runs by itself. An index is recorded, so a wild one does no harm.
HOST = """
#include <cstddef>
#include <cstdio>
#define __global__
#define __device__
struct Index { unsigned x; } threadIdx, blockIdx;
#include "a.cu"
int main() {
  for (blockIdx.x = 1; blockIdx.x < 3; ++blockIdx.x)
    for (threadIdx.x = 0; threadIdx.x < 2; ++threadIdx.x) {
#define RUN(k) { \\
      int out[99] = {}, in[99]; const int *at = in; \\
      for (int i = 0; i < 99; ++i) in[i] = i * i; \\
      k(out, in, &at, 3, -1); \\
      unsigned long sum = at - in; \\
      for (int i = 0; i < 99; ++i) sum = sum * 31 + out[i] * 7 + in[i]; \\
      printf(#k " %lu\\n", sum); }
      CALLS
    }
}
"""
START = """
struct Pair { int a, b; };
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
]


def maybe_dropped(rng, statement):
    return f"\n#ifdef OTHER\n{statement}\n#endif\n" if rng.random() < 0.3 else statement


def make_kernel(rng, name):
    offset = " + ".join(rng.sample(OFFSETS, rng.choice([1, 1, 2])))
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
    index = " + ".join(rng.sample(["blockIdx.x * n", rng.choice(PARTS)], 2))
    copy = maybe_dropped(rng, "++*copy;") if rng.random() < 0.2 else ""
    return (
        f"__global__ void {name}(int *out, int *in, const int **at, int n, int d) {{\n"
        f"{LOCALS}\nauto *copy = in + 5;\nconst unsigned left = threadIdx.x - 1;\n"
        f"{head} {{\n{chr(10).join(inside)}\n}}\n{copy}\n*at = *at + ({index}) + (*copy & 1);\n}}\n"
    )


@pytest.mark.parametrize("fixer", ["command", "plugin"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
def test_fixes_keep_what_is_computed(project, seed, fixer):
    rng = random.Random(seed)
    names = [f"k{n}" for n in range(80)]
    source = START + "".join(make_kernel(rng, name) for name in names)
    calls = " ".join(f"RUN({name})" for name in names)
    project.write({"a.cu": source, "host/main.txt": HOST.replace("CALLS", calls)})

    def results():
        for flags in ([], ["-DOTHER"]):
            project.run(
                "g++", "-std=c++17", "-w", "-I.", *flags, "-xc++", "host/main.txt"
            )
            yield project.run("./a.out").out.splitlines()

    before = list(results())
    checks = "--checks=-*,cuda-const-parameter,cuda-restrict-local,cuda-index-overflow"
    (project.lint if fixer == "command" else project.plugin)(checks, "--fix", "a.cu")
    assert list(results()) == before
    # Withholding everything would pass too.
    for made in (r"const int \*in,", r"__restrict__.*\n(for|if)", "static_cast"):
        assert len(re.findall(made, project.read("a.cu"))) >= 5, made
