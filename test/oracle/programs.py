"""Random CUDA programs, each a kernel with its launches, in several spellings."""

import random
import re
from dataclasses import dataclass

LARGEST = 6
# In the forms, `me` is the thread's rank, `all` the block's size, `round` a loop's
# counter, `size` the kernel's argument, and # a small constant.
PERMUTATIONS = [
    "me",
    "me",
    "mirror(me)",
    "(me + #) % all",
    "threadIdx.x * blockDim.y + threadIdx.y",
    "shifted<#>(me, all)",
    "me ^ 2",
    "me / 4 * 4 + turn[me % 4]",
    "(me + round) % all",
    "me + 128 * (round & 1)",
]
OTHERS = [
    "threadIdx.x",
    "threadIdx.y * 16 + threadIdx.x",
    "me + size * #",
    "me * size % 131",
    "me / size",
    "min(me, 60)",
    "(int)(me * 0.75f)",
    "me * 0x5000000u >> 24",
    "cell.row * 8 + cell.column",
    "cell.column * 16 + cell.row",
    "turn[size % 4] * me",
    "2 * me + round",
]
IN_GRID = ["rank"] * 4 + [
    "me",
    "blockIdx.x * all + mirror(me)",
    "rank + size",
    "rank ^ 32",
]
UNIFORM = [
    "size > 2",
    "size == #",
    "size % 2 == 0",
    "round == 1",
    "blockIdx.x == 0",
    "blockDim.y > 1",
]
IN_WARP = ["me < 32", "me / 32 == 1", "me < 32 * size"]
VARYING = [
    "me < #",
    "me == #",
    "threadIdx.y == 0",
    "threadIdx.x < 8",
    "turn[me % 4] == 0",
    "me < size",
]
DISGUISED = ["cell.row < 64", "mirror(me) >= 0", "me < 64 * size", "turn[me % 4] < 4"]
STORES = ["@ = total;", "@ = total + me;", "@ += total;"]
WARP_OPERATIONS = [
    "total += __shfl_xor_sync(0xffffffff, total, 1);",
    "total += __shfl_sync(0xffffffff, total, #);",
    "total += __ballot_sync(0xffffffff, me % # == 0);",
    "__syncwarp();",
]
SHAPES = ["32, 1", "64, 1", "128, 1", "32, 2", "16, 4", "8, 4", "16, 6"]

SHARED_CODE = """\
struct Cell { int row, column; };
struct View {
POINTER data; int first;
__device__ REFERENCE at(int index) const { return data[first + index]; }
};
template <int By> __device__ int shifted(int index, int count) { return (index + By) % count; }
"""
CONTEXT = """\
const int all = blockDim.x * blockDim.y, me = threadIdx.y * blockDim.x + threadIdx.x;
const int rank = blockIdx.x * all + me, round = 0;
const int turn[4] = {TURN};
const Cell cell = {me / 8, me % 8};
const View upper = {near, 16};
const auto mirror = [&](int index) { return all - 1 - index; };
"""
MEMORY = "POINTER far, POINTER flag, POINTER near, POINTER sparse"


@dataclass(frozen=True)
class Branch:
    test: str
    then: tuple
    otherwise: tuple = ()


@dataclass(frozen=True)
class Repeat:
    count: str
    body: tuple


@dataclass(frozen=True)
class Spelling:
    """Changes to a program's text that leave what it does."""

    renames: bool = False
    extracts_helpers: bool = False
    swaps_arms: bool = False
    reverses_launches: bool = False

    def of(self, statements):
        return "".join(map(self._one, statements))

    def _one(self, statement):
        match statement:
            case Branch(test, then, otherwise) if self.swaps_arms:
                return f"if (!({test})) {{\n{self.of(otherwise)}}} else {{\n{self.of(then)}}}\n"
            case Branch(test, then, otherwise):
                rest = f" else {{\n{self.of(otherwise)}}}" if otherwise else ""
                return f"if ({test}) {{\n{self.of(then)}}}{rest}\n"
            case Repeat(count, body):
                return f"for (int round = 0; round < {count}; ++round) {{\n{self.of(body)}}}\n"
        return statement + "\n"


@dataclass(frozen=True)
class Program:
    name: str
    turn: str
    filled: str
    body: tuple
    launches: tuple

    def _text(self, spelling):
        context = CONTEXT.replace("TURN", self.turn)
        parts = [spelling.of([each]) for each in self.body]
        helpers = ""
        if spelling.extracts_helpers:
            for number, part in enumerate(parts):
                helpers += f"__device__ void part{number}({MEMORY}, int size, unsigned &total) {{\n{context}{part}}}\n"
                parts[number] = f"part{number}(far, flag, near, sparse, size, total);\n"
        launches = self.launches[:: -1 if spelling.reverses_launches else 1]
        return f"""\
namespace {self.name} {{
{helpers}__global__ void kernel(POINTER far, POINTER flag, int size) {{
SHARED(near, 256);
SHARED(sparse, 128);
{context}unsigned total = rank + 1000;
for (int i = me; i < 256; i += all) near[i] = i;
if ({self.filled}) sparse[me] = me;
__syncthreads();
{"".join(parts)}__syncthreads();
far[768 + rank] = total + near[me];
}}
void run(int size) {{
if (size < 1 || size > {LARGEST}) return;
{"".join(launches)}}}
}}
"""

    def native(self):
        return self._text(Spelling())

    def cuda(self, spelling):
        text = self._text(spelling)
        if spelling.renames:
            text = re.sub(
                r"\b(me|all|size|total|near|far|flag|round)\b", r"the_\1_1", text
            )
        return text


def as_native(text):
    return text.replace("POINTER", "Pointer").replace("REFERENCE", "Reference")


def as_cuda(text):
    text = text.replace("POINTER", "unsigned *").replace("REFERENCE", "unsigned &")
    text = re.sub(r"SHARED\((\w+), (\d+)\)", r"__shared__ unsigned \1[\2]", text)
    text = re.sub(
        r"ALLOCATE\((\w+), (\d+)\)",
        r"unsigned *\1; cudaMalloc(&\1, 4 * \2); cudaMemset(\1, 0, 4 * \2)",
        text,
    )
    return re.sub(r"LAUNCH\((\d+), (\d+, \d+), ", r"kernel<<<\1, dim3(\2)>>>(", text)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, forms):
        constant = self.random.choice([1, 2, 3, 5, 19])
        return self.random.choice(forms).replace("#", str(constant))

    def chance(self, share):
        return self.random.random() < share

    def access(self):
        index = self.pick(OTHERS if self.chance(0.2) else PERMUTATIONS)
        if self.chance(0.08):
            return f"total += sparse[({index}) % 128];"
        if self.chance(0.08):
            return f"atomicAdd(near + ({index}), total);"
        place = self.pick(
            [f"near[{index}]"] * 3
            + [f"upper.at({index})", f"far[{self.pick(IN_GRID)}]"]
        )
        return self.pick(STORES + ["total += @;"] * 2).replace("@", place)

    def barrier(self):
        if self.chance(0.6):
            return ("__syncthreads();",)
        if self.chance(0.5):
            return (Branch(self.pick(DISGUISED + UNIFORM), ("__syncthreads();",)),)
        operation = self.pick(WARP_OPERATIONS)
        if self.chance(0.5):
            operation = Branch(self.pick(IN_WARP * 2 + VARYING), (operation,))
        return (operation, "__syncthreads();") if self.chance(0.6) else (operation,)

    def handoff(self):
        """Block 0 hands data to block 1. Any one of its steps may be missing."""

        def step(text):
            return (text,) if self.chance(0.85) else ()

        signal = (*step("__threadfence();"), "atomicExch(flag, 1);")
        wait = ("while (atomicOr(flag, 0) == 0) {}", "__threadfence();")
        produce = (
            "far[512 + me] = total;",
            *step("__syncthreads();"),
            Branch("me == 0", signal),
        )
        consume = (
            Branch("me == 0", wait),
            *step("__syncthreads();"),
            "total += far[512 + mirror(me)];",
        )
        return Branch("blockIdx.x == 0", produce, consume)

    def block(self, depth, in_loop):
        statements = []
        for _ in range(self.random.randint(2, 3) if depth == 0 else 1):
            if depth < 2 and not in_loop and self.chance(0.25):
                count = self.pick(["2", "3", "20", "size"])
                statements.append(Repeat(count, self.block(depth + 1, True)))
            elif depth < 2 and self.chance(0.25):
                arms = [self.block(depth + 1, in_loop) for _ in range(2)]
                statements.append(Branch(self.pick(UNIFORM + DISGUISED), *arms))
            else:
                access = self.access()
                if self.chance(0.25):
                    access = Branch(self.pick(VARYING + UNIFORM), (access,))
                statements += [access, *self.barrier()]
        return tuple(statements)

    def launch(self):
        size = self.pick(["size", "size", "1", "4"])
        shape = f"{self.pick('122')}, {self.pick(SHAPES)}"
        return f"{{ ALLOCATE(far, 1024); ALLOCATE(flag, 1); LAUNCH({shape}, far, flag, {size}); }}\n"

    def program(self, name):
        turn = self.random.sample(range(4), 4)
        if self.chance(0.2):
            turn[3] = turn[0]
        body = self.block(0, False) + ((self.handoff(),) if self.chance(0.25) else ())
        return Program(
            name,
            ", ".join(map(str, turn)),
            self.pick(["true", "true", "me < 48", "me % 2 == 0"]),
            body,
            tuple(self.launch() for _ in range(self.random.randint(1, 3))),
        )


def generate(seed, count):
    return [Writer(f"{seed} {k}").program(f"p{k}") for k in range(count)]
