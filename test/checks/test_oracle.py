"""Holds the analyses to a plain interpreter, on generated kernels and launches.

No finding may lack a real fault, and most real faults must be found.
"""

import os
import random
from collections import defaultdict
from dataclasses import dataclass, field

import pytest
from marked import found, lint

KERNELS = 60
CELLS = 512
# Each is valid in C++ and, with `/` doubled, in Python. None is negative.
INDICES = [
    "t",
    "t",
    "t + {c}",
    "t * 2",
    "t * 2 + 1",
    "t ^ {c}",
    "t % {c}",
    "t / 2",
    "255 - t",
    "t + 128 * (k % 2)",
    "t + k",
    "(t + {c}) % n",
    "{c}",
]
CONDITIONS = [
    "t < {c}",
    "t < n",
    "t == {c}",
    "t % 2 == 0",
    "t / 32 == 1",
    "t + k * 32 < n",
    "k == 2",
    "n > {c}",
    "t < 256",
]
LOOPS = [("0", "{c}", "1"), ("0", "n", "32"), ("t", "n", "64"), ("t", "256", "128")]


@dataclass
class Statement:
    kind: str
    operands: tuple = ()
    body: list = field(default_factory=list)
    line: int = 0


def generate(rng, depth=0, in_loop=False):
    def pick(forms):
        return rng.choice(forms).format(c=rng.choice([1, 2, 3, 8, 16, 33, 100]))

    block = []
    for _ in range(rng.randint(2, 4) if depth == 0 else rng.randint(1, 3)):
        kinds = ["write", "read", "barrier", "barrier"]
        kinds += ["if"] * (depth < 2) + ["for"] * (depth < 2 and not in_loop)
        kind = rng.choice(kinds)
        if kind == "if":
            body = generate(rng, depth + 1, in_loop)
            block.append(Statement(kind, (pick(CONDITIONS),), body))
        elif kind == "for":
            bounds = tuple(pick([form]) for form in rng.choice(LOOPS))
            block.append(Statement(kind, bounds, generate(rng, depth + 1, True)))
        else:
            block.append(Statement(kind, (pick(INDICES),)))
    return block


def write(block, lines):
    forms = {
        "write": "s[{0}] = t;",
        "read": "out[t] += s[{0}];",
        "barrier": "__syncthreads();",
        "if": "if ({0}) {{",
        "for": "for (int k = {0}; k < {1}; k += {2}) {{",
    }
    for statement in block:
        lines.append(forms[statement.kind].format(*statement.operands))
        statement.line = len(lines)
        if statement.body:
            write(statement.body, lines)
            lines.append("}")


def run(block, names, turn=0):
    """Yields one thread's events: kind, line, and element or loop iteration."""
    for statement in block:
        values = [eval(text.replace("/", "//"), names) for text in statement.operands]
        if statement.kind == "if":
            yield from run(statement.body if values[0] else [], names, turn)
        elif statement.kind == "for":
            for count, k in enumerate(range(*values)):
                yield from run(statement.body, {**names, "k": k}, count)
        elif statement.kind == "barrier":
            yield "barrier", statement.line, turn
        else:
            yield statement.kind, statement.line, values[0]


def faults(block, threads, n):
    """The lines of divergent barriers, and the lines of accesses that race."""
    arrivals, accesses = defaultdict(set), defaultdict(set)
    runs = [list(run(block, {"t": t, "n": n, "k": 0})) for t in range(threads)]
    for thread, events in enumerate(runs):
        for kind, line, turn in events:
            if kind == "barrier":
                arrivals[line, turn].add(thread)
    partial = {key for key, present in arrivals.items() if len(present) < threads}
    for thread, events in enumerate(runs):
        epoch = 0
        for kind, line, value in events:
            if kind != "barrier":
                accesses[epoch, value].add((thread, kind, line))
            elif (line, value) not in partial:
                epoch += 1
    racing = {
        line
        for group in accesses.values()
        for thread, kind, line in group
        if any(t != thread and "write" in (kind, other) for t, other, _ in group)
    }
    return {line for line, _ in partial}, racing


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "5"))))
def test_findings_are_real_faults(seed, tmp_path):
    rng = random.Random(seed)
    lines = ["// checks: divergent-barrier,shared-race"]
    truth = []
    for number in range(KERNELS):
        block = generate(rng)
        threads, n = rng.choice([32, 48, 64, 128]), rng.choice([20, 64, 100, 128])
        lines.append(f"__global__ void k{number}(int *out, int n) {{")
        lines.append(f"__shared__ int s[{CELLS}]; const int t = threadIdx.x, k = 0;")
        write(block, lines)
        lines.append(f"}} void r{number}(int *out) {{")
        lines.append(f"k{number}<<<1, {threads}>>>(out, {n}); }}")
        truth.append(faults(block, threads, n))
    source = tmp_path / "generated.cu"
    source.write_text("\n".join(lines) + "\n")
    reported = defaultdict(set)
    for line, check in found(lint(source).stdout):
        reported[check].add(line)

    barriers, races = reported["divergent-barrier"], reported["shared-race"]
    assert barriers <= {line for divergent, _ in truth for line in divergent}
    assert races <= {line for _, racing in truth for line in racing}

    # What follows a divergent barrier is undefined, so its races do not count.
    caught = [
        bool(divergent & barriers if divergent else racing & races)
        for divergent, racing in truth
        if divergent or racing
    ]
    print(f"found {sum(caught)} of {len(caught)} faulty kernels")
    assert sum(caught) >= 0.9 * len(caught) > 0
