"""Within one file, a fix is right without any proof, as the plugin and the editor need."""

import pytest
from project import kernel

GROUPS = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"


def reading(body):
    return f"__global__ void k(int *out, int *in) {{\n{body}\n}}\n"


def hoisting(value, before="", after="", parameters=""):
    return (
        f"struct Pair {{ int a, b; }};\n__device__ void f(int *data, int n{parameters}) {{\n{before}\n"
        f"for (int i = 0; i < n; ++i) {{\nint *__restrict__ p = {value};\n*p += 1;\n{after}\n}}\n}}\n"
    )


def indexing(offset, before=""):
    return f"__global__ void k(int *p, int w, int d) {{ {before} p[{offset}] = 0; }}\n"


def hoisting_from(definition, value):
    """The value is plain in the template, and changes in its instance."""
    function = hoisting(value, after="++*at;", parameters=", int *at, const T from")
    return (
        f"{definition}\n{function.replace('__device__', 'template <class T> __device__')}"
        "template __device__ void f(int *, int, int *, From);\n"
    )


def unrolling(pragma):
    return f"__global__ void k(int *p) {{\n#pragma {pragma}\nfor (int i = 0; i < 9; ++i) p[i] = 0;\n}}\n"


def by_reference(rest):
    return "__global__ void k(int *out, const int2 &v) { *out = v.x; }\n" + rest + "\n"


LAUNCH = "void run(int *out) { k<<<1, 1>>>(out, int2{}); }\n"
UNCHANGED = {
    "field": kernel() + "struct Plan { void (*run)(int *, int *) = copy; };\n",
    "default-argument": kernel() + "void time(void (*)(int *, int *) = copy);\n",
    "decltype": kernel() + "using Kernel = decltype(&copy);\n",
    "named-like-the-runtime": kernel()
    + "void cudaTime(void (*)(int *, int *));\nvoid f() { cudaTime(copy); }\n",
    "dropped-definition": f"#if __CUDA_ARCH__ >= 700\n{kernel()}#else\n{kernel()}#endif\n",
    "unused-macro": kernel() + "#define DECLARE __global__ void copy(int *, int *)\n",
    "mangled": kernel() + 'const char *name = "_Z4copyPiS_";\n',
    "shared-auto": reading("auto to = out + 1, from = in + 1;\n*to = *from;"),
    "type-of-a-copy": reading("auto *q = in;\ndecltype(q) r = out;\n*r = *q;"),
    "init-capture": reading("*out = *in;\n[q = in] { *q = 0; }();"),
    "dropped-write-through-copy": reading(
        "auto *q = in;\n*out = *q;\n#ifdef X\n*q = 0;\n#endif"
    ),
    "dropped-write-through-macro": "#define CLEAR *in = 0\n"
    + reading("*out = *in;\n#ifdef X\nCLEAR;\n#endif"),
    "other-definition-of-macro": "#ifndef X\n#define GET(p) *(p)\n#else\n#define GET(p) atomicExch(p, 0)\n#endif\n"
    + reading("*out = GET(in);"),
    "member-specialisation": GROUPS
    + "template <class T> struct S { __device__ void m(cg::thread_block b) { b.sync(); } };\n"
    + "template <> __device__ void S<int>::m(cg::thread_block b) { b.sync(); }\n",
    "group-as-output": GROUPS
    + "__device__ int split(cg::coalesced_group all, cg::coalesced_group *part) {\n"
    + "  *part = cg::tiled_partition(all, 4);\n  return all.size();\n}\n",
    "local-tile-size": GROUPS
    + "__global__ void k(int *p) {\nconst auto b = cg::this_thread_block();\nif (threadIdx.x < 64) {\n"
    + "constexpr int N = 64;\nauto t = cg::tiled_partition<N>(b);\n*p = t.thread_rank();\n}\n}\n",
    "hoist-reference": hoisting(
        "data + at", "const int &at = c.a;", "++c.a;", ", Pair &c"
    ),
    "hoist-binding": hoisting("data + a", "auto [a, b] = c;", "++a;", ", Pair c"),
    "hoist-constructor": "__device__ int count;\nstruct Next { int v; __device__ Next() : v(count++) {} };\n"
    + hoisting("data + Next().v"),
    "hoist-dropped-write": hoisting(
        "data + at", "int at = 0;", "#ifdef X\n++at;\n#endif"
    ),
    "hoist-over-pragma": hoisting(
        "data", "#ifndef __CUDA_ARCH__\n#pragma omp simd\n#endif"
    ),
    "hoist-over-macro": "#define HINT\n" + hoisting("data", "HINT"),
    "hoist-hides-global": "__device__ int p;\n#define COUNT ++p\n"
    + hoisting("data", after="}\n{ COUNT;"),
    "halo": indexing("blockIdx.x * w + (threadIdx.x - 1)"),
    "signed-halo": indexing("threadIdx.x + d + blockIdx.x * w"),
    "halo-in-variable": indexing(
        "blockIdx.x * w + left", "unsigned left = threadIdx.x - 1;"
    ),
    "hash": indexing("blockIdx.x * 2654435761u + w * blockIdx.y"),
    "reference-never-launched": by_reference(""),
    "reference-through-wrapper": by_reference(
        LAUNCH + "void wrap(int *out, const int2 &v) { k<<<1, 1>>>(out, v); }"
    ),
    "reference-in-graph": by_reference(LAUNCH + "void *node = (void *)k;"),
    "reference-in-dropped-launch": by_reference(
        LAUNCH
        + "#ifdef X\nvoid other(int *out, int2 *d) { k<<<1, 1>>>(out, *d); }\n#endif"
    ),
    "hoist-overloaded-operator": hoisting_from(
        "struct From { int *p, *at; __device__ int *operator+(int n) const { return p + *at + n; } };",
        "from + 0",
    ),
    "hoist-conversion": hoisting_from(
        "struct From { int *at; __device__ operator int() const { return *at; } };",
        "data + from",
    ),
    "hoist-reference-member": hoisting_from(
        "struct From { int *p, &at; };", "from.p + from.at"
    ),
    "hoist-above-an-older-name": "__global__ void k(int *data, int n) {\nint *const mine = data + threadIdx.x;\n"
    "data[threadIdx.x] = 1;\nif (n) {\nint *__restrict__ p = mine;\n*p += 1;\n}\n}\n",
    "hoist-silenced": hoisting("data + n").replace(
        "int *__restrict__", "// NOLINTNEXTLINE\nint *__restrict__"
    ),
    "unsigned-with-an-offset": indexing(
        "blockIdx.x * w + x", "unsigned x = threadIdx.x + d;"
    ),
    "unsigned-that-steps-down": indexing(
        "blockIdx.x * w + x", "unsigned x = threadIdx.x; --x;"
    ),
    "factor-that-may-be-real": "template <class T> __global__ void k(int *p, int w, T step) { p[size_t(blockIdx.x * w + step * threadIdx.x)] = 0; }\n"
    "template __global__ void k(int *, int, int);\n",
    "reference-in-an-argument-array": by_reference(
        "void run(int *out) { int2 v{}, *at = &v; void *list[] = {&out, &at}; cudaLaunchKernel((void *)k, 1, 1, list, 0, 0); }"
    ),
    "reference-to-registered-memory": by_reference(
        "void run(int *out) { int2 v{}; cudaHostRegister(&v, 8, 0); k<<<1, 1>>>(out, v); v.x = 1; }"
    ),
    "reference-to-a-global": by_reference(
        "int2 shared_with_host;\nvoid run(int *out) { k<<<1, 1>>>(out, shared_with_host); }"
    ),
    "reference-to-a-base": by_reference(
        "struct More : int2 { int z; };\nvoid run(int *out) { More v{}; k<<<1, 1>>>(out, v); }"
    ),
    "reference-to-an-element": by_reference(
        "void run(int *out) { int2 v[4] = {}; k<<<1, 1>>>(out, v[0]); }"
    ),
    "count-or-letter": unrolling("unrol1"),
    "two-pragmas": unrolling("unroll 2\n#pragma GCC unroll 4"),
    "ambiguous-pragma": unrolling("noroll"),
}
# The text, and what the fixed one has.
CHANGED = {
    "opposite-pragma": (unrolling("NoUnroll"), "#pragma unroll 1\n"),
    "swapped-letters": (unrolling("unorll"), "#pragma unroll\n"),
    "count-without-a-space": (unrolling("unroll1"), "#pragma unroll 1\n"),
    "unnamed-default": (
        GROUPS + "__device__ void f(cg::thread_block = cg::this_thread_block());\n"
        "__device__ void f(cg::thread_block b) { b.sync(); }\n",
        "(const cg::thread_block & = ",
    ),
    "friend": (
        "template <class T> class Box { T x; template <class U> friend __global__ void k(U *o, Box<U> *b); };\n"
        "template <class U> __global__ void k(U *o, Box<U> *b) { *o = b->x; }\n"
        "void run(int *o, Box<int> *b, char *c, Box<char> *d) { k<<<1, 1>>>(o, b); k<<<1, 1>>>(c, d); }\n",
        "k(U *o, const Box<U> *b); };",
    ),
    "launch-in-dropped-code": (
        kernel() + "#ifdef X\nvoid run(int *p) { copy<<<1, 1>>>(p, p); }\n#endif\n",
        "const int *in",
    ),
    "macro-that-only-loads": (
        "#ifndef X\n#define GET(p) *(p)\n#else\n#define GET(p) __ldg(p)\n#endif\n"
        + reading("*out = GET(in);"),
        "const int *in",
    ),
    "hoist": (
        hoisting("data + n").replace("\n*p", "\n  *p"),
        "n;\nfor (int i = 0; i < n; ++i) {\n  *p",
    ),
    "signed-offset": (
        indexing("blockIdx.x * w + d"),
        "static_cast<size_t>(blockIdx.x) * w + d",
    ),
    "reference-to-host": (by_reference(LAUNCH), "const int2 v"),
}


def fix(project, text):
    project.write({"a.cu": text})
    project.plugin("--checks=-*,cuda-*,-cuda-unchecked-launch", "--fix", "a.cu")
    return project.read("a.cu")


@pytest.mark.parametrize("case", UNCHANGED)
def test_there_is_no_fix(project, case):
    assert fix(project, UNCHANGED[case]) == UNCHANGED[case]


@pytest.mark.parametrize("case", CHANGED)
def test_the_near_miss_is_fixed(project, case):
    text, part = CHANGED[case]
    assert part in fix(project, text)
    project.run("nvcc", "-std=c++17", "-ptx", "a.cu")
