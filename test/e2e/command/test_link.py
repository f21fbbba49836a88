"""Findings that need several files of a program."""

import json

import pytest
from project import ALIASING, build

BARRIER = "cuda-divergent-barrier"
KERNEL = """\
__global__ void shift(float *__restrict__ to, const float *__restrict__ from) {
  to[threadIdx.x] = from[threadIdx.x + 1];
}
"""
LAUNCH = KERNEL + (
    "void launch(float *to, const float *from) { shift<<<1, 32>>>(to, from); }\n"
)
HARMLESS = LAUNCH.replace("__restrict__", "")
DECLARED = "void launch(float *to, const float *from);\n"
CALLER = DECLARED + "void in_place(float *a) { launch(a, a); }\n"
HALVES = """\
__global__ void halves(float *io) {
  if (threadIdx.x < 128)
    __syncthreads();
  __syncthreads();
  io[threadIdx.x] = 0;
}
"""


@pytest.fixture
def lint(project, tmp_path):
    def run(*arguments, **options):
        return project.lint(f"--cache-dir={tmp_path}/cache", *arguments, **options)

    return run


# In each, the first line of app.cpp's body is the fault, and the second is sound.
WAYS = {
    "function": (DECLARED, "", "launch({})"),
    "wrapper-in-another-file": (
        "void layer(const float *in, float *out);",
        "void layer(const float *in, float *out) { launch(out, in); }",
        "layer({})",
    ),
    "inline-wrapper": (
        "inline void layer(float *out, float *in) { launch(out, in); }",
        "",
        "layer({})",
    ),
    "macro": ("#define LAYER(out, in) launch(out, in)", "", "LAYER({})"),
    "template": (
        "template <class T> void layer(T *out, T *in);",
        "template <class T> void layer(T *out, T *in) { launch(out, in); }\n"
        "template void layer(float *, float *);",
        "layer({})",
    ),
    "constructor": (
        "struct Pass { Pass(float *out, float *in); };",
        "Pass::Pass(float *out, float *in) { launch(out, in); }",
        "Pass({})",
    ),
    "fields": (
        "namespace nn { struct Layer { float *out, *in; void run(); }; }",
        "void nn::Layer::run() { launch(out, in); }",
        "nn::Layer{{{}}}.run()",
    ),
    "virtual": (
        "struct Engine { virtual void apply(float *out, float *in) = 0; };\n"
        "Engine &engine();",
        "struct Gpu : Engine { void apply(float *out, float *in) override; };\n"
        "void Gpu::apply(float *out, float *in) { launch(out, in); }",
        "engine().apply({})",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_promise_reaches_a_caller_in_plain_cpp(project, way):
    header, middle, call = WAYS[way]
    body = f"{call.format('a, a')};\n{call.format('a, b')};\n"
    build(
        project,
        {
            "api.h": f"{DECLARED}{header}\n",
            "kernel.cu": LAUNCH,
            "middle.cpp": f'#include "api.h"\n{middle}\n',
            "app.cpp": f'#include "api.h"\nvoid app(float *a, float *b) {{\n{body}}}\n',
        },
    )
    run = project.lint()
    assert run.findings == [f"app.cpp:3:{ALIASING}"]
    assert "kernel.cu:1:43: note: 'to' is declared restrict here" in run.out


def test_a_promise_passes_through_many_files(project):
    files = {"kernel.cu": LAUNCH.replace("launch", "step0")}
    for n in range(12):
        files[f"step{n}.{'cu' if n % 3 else 'cpp'}"] = (
            f"void step{n}(float *, const float *);\n"
            f"void step{n + 1}(float *a, const float *b) {{ step{n}(a, b); }}\n"
        )
    files["app.cpp"] = CALLER.replace("launch", "step12")
    build(project, files)
    run = project.lint()
    assert run.findings == [f"app.cpp:2:{ALIASING}"]
    assert run.out.count("they are handed on here") == 13


def test_a_caller_in_c(project):
    exported = LAUNCH.replace("void launch", 'extern "C" void launch')
    build(project, {"kernel.cu": exported, "app.c": CALLER})
    assert project.lint().findings == [f"app.c:2:{ALIASING}"]


def test_files_that_call_each_other(project):
    ping = """\
void pong(float *a, const float *b, int n);
void ping(float *a, const float *b, int n) { if (n) pong(a, b, n - 1); launch(a, b); }
"""
    pong = """\
void ping(float *a, const float *b, int n);
void pong(float *a, const float *b, int n) { ping(a, b, n); }
void app(float *a) { pong(a, a, 3); }
"""
    build(project, {"ping.cu": LAUNCH + ping, "pong.cpp": pong})
    assert project.lint().findings == [f"pong.cpp:3:{ALIASING}"]


def test_the_sizes_and_tests_of_other_files_count(project):
    kernel = """\
__global__ void copy(float *__restrict__ to, const float *__restrict__ from, int n) {
  if (threadIdx.x < n) to[threadIdx.x] = from[threadIdx.x];
}
void launch(float *to, const float *from, int n) { copy<<<1, 64>>>(to, from, n); }
void careful(float *to, const float *from) { if (to != from) launch(to, from, 64); }
"""
    app = """\
void launch(float *to, const float *from, int n);
void careful(float *to, const float *from);
void apart(float *a) { launch(a, a + 32, 32); }
void tested(float *a) { careful(a, a); }
void overlapping(float *a) { launch(a, a + 16, 32); }
"""
    build(project, {"kernel.cu": kernel, "app.cpp": app})
    assert project.lint().findings == [f"app.cpp:5:{ALIASING}"]


def test_a_body_elsewhere_clears_a_declaration(project):
    declared = "void add(float *__restrict__ a, float *__restrict__ b, float *sum)"
    build(
        project,
        {
            "add.cu": declared + " { *sum = *a + *b; }\n",
            "app.cu": declared
            + ";\nvoid twice(float *x, float *y) { add(x, x, y); }\n",
        },
    )
    assert project.lint("--no-link").findings == [f"app.cu:2:{ALIASING}"]
    project.lint(status=0)


def test_a_virtual_call_goes_only_where_it_can(project):
    header = """\
struct Engine { virtual void apply(float *out, float *in) = 0; };
struct Gpu : Engine { void apply(float *out, float *in) override; };
struct Full : Engine { virtual void twice(float *) = 0; };
struct Cpu : Full { void apply(float *, float *) override, twice(float *) override; };
Engine &engine();
"""
    gpu = "void Gpu::apply(float *out, float *in) { launch(out, in); }\n"
    cpu = "void Cpu::apply(float *out, float *in) { *out = *in; }\n"
    twice = "void Cpu::twice(float *a) { engine().apply(a, a); }\n"
    app = """\
void any(Engine &e, float *a) { e.apply(a, a); }
void on_the_cpu(Cpu &e, float *a) { e.apply(a, a); }
void exact(float *a) { Cpu made; Engine &e = made; e.apply(a, a); }
"""
    files = {"gpu.cu": LAUNCH + gpu, "cpu.cpp": cpu, "t.cpp": twice, "app.cpp": app}
    files = {name: '#include "api.h"\n' + text for name, text in files.items()}
    build(project, {"api.h": header, **files})
    run = project.lint()
    assert run.findings == [f"app.cpp:2:{ALIASING}"]
    assert "the virtual call can go to 'Gpu::apply'" in run.out


def test_cpp_files_that_reach_no_kernel_are_not_parsed(project):
    others = {
        f"other{n}.cpp": f"// launch(a, a)\n#error parsed\nint other{n}() {{ return 0; }}\n"
        for n in range(20)
    }
    build(project, {"kernel.cu": LAUNCH, "app.cpp": CALLER, **others})
    run = project.lint()
    assert "linked with 1 C++ file" in run.err and "other" not in run.err


def test_nolint_works_in_a_cpp_file(project):
    quiet = CALLER.replace("}\n", f"}} // NOLINT({ALIASING})\n")
    build(project, {"kernel.cu": LAUNCH, "app.cpp": quiet})
    project.lint(status=0)


@pytest.mark.parametrize(("threads", "status"), [(128, 0), (256, 1)])
def test_a_block_size_comes_from_a_caller(project, threads, status):
    start = "void start(float *io, int threads) { halves<<<1, threads>>>(io); }\n"
    app = (
        f"void start(float *, int);\nvoid app(float *io) {{ start(io, {threads}); }}\n"
    )
    build(project, {"kernel.cu": HALVES + start, "app.cpp": app})
    run = project.lint(status=status)
    assert run.findings == [f"kernel.cu:3:{BARRIER}"] * status
    assert ("256 threads" in run.out) == bool(status)


@pytest.mark.parametrize(("threads", "status"), [(128, 0), (192, 1)])
def test_a_launch_in_another_file_replaces_the_guess(project, threads, status):
    app = f"__global__ void halves(float *);\nvoid app(float *io) {{ halves<<<1, {threads}>>>(io); }}\n"
    build(project, {"kernel.cu": HALVES, "app.cu": app})
    run = project.lint(status=status)
    assert ("192 threads" in run.out) == bool(status)
    assert "no launch is visible" not in run.out
    assert "no launch is visible" in project.lint("--no-link").out


@pytest.mark.parametrize(
    ("limits", "status", "again"),
    [((200, 200), 1, 1), ((128, 200), 1, 2), ((128, 128), 0, 2)],
)
def test_a_finding_in_a_header_stands_if_one_file_keeps_it(
    project, lint, limits, status, again
):
    files = {"halves.cuh": "static " + HALVES}
    app = ""
    for name, limit in zip("ab", limits, strict=True):
        start = f"void {name}(float *io, int n)"
        files[f"{name}.cu"] = (
            f'#include "halves.cuh"\n{start} {{ halves<<<1, n>>>(io); }}\n'
        )
        app += f"{start};\nvoid to_{name}(float *io, int n) {{ if (n <= {limit}) {name}(io, n); }}\n"
    build(project, {**files, "app.cpp": app})
    run = lint("--verbose", status=status)
    assert run.findings == [f"halves.cuh:3:{BARRIER}"] * status
    assert f"analysed {again} file" in run.err


def test_collectives_in_other_files(project):
    inner = """\
#include <cooperative_groups.h>
__device__ void wait_if(bool asked) { if (asked) __syncthreads(); }
__device__ int next(int x) { return __shfl_down_sync(~0u, x, 1); }
__device__ void wait_for_all() { cooperative_groups::this_grid().sync(); }
"""
    outer = """\
__device__ void wait_if(bool), wait_for_all();
__device__ void wait() { wait_if(true); }
__global__ void phases() { wait_for_all(); }
"""
    app = """\
__device__ void wait(), wait_if(bool);
__device__ int next(int);
__global__ void phases();
__global__ void ragged() { if (threadIdx.x < 40) wait(); __syncthreads(); }
__global__ void unasked() { if (threadIdx.x < 40) wait_if(false); __syncthreads(); }
__global__ void few(int *x) { if (threadIdx.x < 8) x[threadIdx.x] = next(1); __syncthreads(); }
__global__ void ordered(int *x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1; wait(); x[threadIdx.x] = tile[63 - threadIdx.x];
}
void app(int *x) {
  ragged<<<1, 64>>>(); unasked<<<1, 64>>>(); few<<<1, 64>>>(x); ordered<<<1, 64>>>(x);
  phases<<<2, 64>>>();
  cudaLaunchCooperativeKernel((void *)phases, 2, 64, nullptr);
}
"""
    build(project, {"inner.cu": inner, "outer.cu": outer, "app.cu": app}, "-rdc=true")
    run = project.lint()
    assert run.findings == [
        f"app.cu:4:{BARRIER}",
        "app.cu:6:cuda-divergent-warp-sync",
        "app.cu:13:cuda-cooperative-launch",
    ]
    assert "inner.cu:2:" in run.out and "inner.cu:4:" in run.out


DEVICE_LIBRARY = """\
struct Span { int *cells; int count; __device__ int &at(int i) const; };
__device__ int &Span::at(int i) const { return cells[i % count]; }
__device__ int slot(int divisor) { return threadIdx.x / divisor; }
__device__ void halve(int &index, bool does) { if (does) index /= 2; }
__device__ void fill(int *row, int count, int step) {
  for (int i = threadIdx.x; i < count; i += step) row[i] = i + threadIdx.x;
}
__device__ int first_above(int limit) {
  for (int i = 0; i < 100; ++i) if (i * i > limit) return i;
  return -1;
}
__device__ void count(int *total, bool atomically) {
  if (atomically) atomicAdd(total, 1); else *total += 1;
}
__device__ int mirror(int value, bool waits) {
  __shared__ int cells[64];
  cells[threadIdx.x] = value;
  __syncthreads();
  value = cells[63 - threadIdx.x];
  if (waits) __syncthreads();
  return value;
}
__device__ int nested(int *p, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) sum += p[i];
  return sum;
}
"""
DEVICE_HEADER = """\
struct Span { int *cells; int count; __device__ int &at(int i) const; };
__device__ int slot(int), first_above(int), mirror(int, bool), nested(int *, int);
__device__ void halve(int &, bool), fill(int *, int, int), count(int *, bool);
"""
# Each body is right with the first value for `$`, and races with the second.
DEVICE_CALLS = [
    ("p[slot($)] = threadIdx.x;", "1", "2"),
    ("Span{p, $}.at(threadIdx.x) = threadIdx.x;", "64", "48"),
    ("int i = threadIdx.x; halve(i, $); p[i] = threadIdx.x;", "false", "true"),
    ("fill(p, 200, $);", "64", "32"),
    ("p[threadIdx.x % (8 * first_above($))] = threadIdx.x;", "50", "40"),
    ("count(p, $);", "true", "false"),
    (
        "for (int i = 0; i < 3; ++i) p[threadIdx.x] = mirror(i + threadIdx.x, $);",
        "true",
        "false",
    ),
    ("for (int i = 0; i < 2; ++i) p[$ + threadIdx.x] = nested(p, 8) + 1;", "8", "7"),
]


@pytest.mark.parametrize("is_faulty", [False, True])
def test_device_functions_in_other_files_are_followed(project, is_faulty):
    kernels = "".join(
        f"__global__ void k{n}(int *p) {{ {body.replace('$', values[is_faulty])} }}"
        f" void run{n}(int *p) {{ k{n}<<<1, 64>>>(p); }}\n"
        for n, (body, *values) in enumerate(DEVICE_CALLS)
    )
    files = {"library.cu": DEVICE_LIBRARY, "app.cu": DEVICE_HEADER + kernels}
    build(project, files, "-rdc=true")
    run = project.lint(
        "--checks=-*,cuda-*-race",
        "--strict",
        "--output-format=json",
        status=int(is_faulty),
    )
    findings = json.loads(run.out)["findings"]
    assert [(each["file"], each["line"]) for each in findings] == [
        ("app.cu", 4 + n) for n in range(len(DEVICE_CALLS) * is_faulty)
    ]
    if is_faulty:
        assert ("library.cu", 6) in [
            (n["file"], n["line"]) for n in findings[3]["notes"]
        ]
    assert (
        "1 conditional, 7 undecided"
        in project.lint("--no-link", "--checks=-*,cuda-*-race", status=0).err
    )


MAIN = CALLER + "int main() {}\n"


def test_programs_in_folders_of_their_own_are_not_mixed_up(project):
    build(
        project,
        {
            "one/kernel.cu": HARMLESS,
            "one/main.cpp": MAIN,
            "two/kernel.cu": LAUNCH,
            "two/main.cpp": MAIN,
        },
    )
    assert project.lint().findings == [f"two/main.cpp:2:{ALIASING}"]


def test_cmake_targets_tell_programs_apart(project):
    lists = """\
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(two CXX CUDA)
add_executable(one one.cpp harmless.cu)
add_executable(two two.cpp strict.cu)
"""
    project.write({"CMakeLists.txt": lists, "one.cpp": MAIN, "two.cpp": MAIN})
    project.write({"harmless.cu": HARMLESS, "strict.cu": LAUNCH})
    project.run("cmake", "-GNinja", "-Bbuild", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    assert project.lint().findings == [f"two.cpp:2:{ALIASING}"]


def test_a_definition_in_another_program_is_not_taken(project):
    build(project, {"tool.cu": LAUNCH + "int main() {}\n", "app.cu": MAIN})
    project.lint(status=0)


def test_a_static_function_is_not_taken(project):
    hidden = LAUNCH.replace("void launch", "static void launch")
    build(project, {"kernel.cu": hidden, "app.cu": CALLER})
    project.lint(status=0)


def test_rival_definitions_are_named_and_not_guessed(project):
    build(project, {"a.cu": LAUNCH, "b.cu": HARMLESS, "app.cu": CALLER})
    assert "did not follow the calls of 'launch'" in project.lint(status=0).err


def test_visible_launches_justify_no_fix_of_an_exported_kernel(project):
    kernel = "__global__ void add(float *to, const float *from)"
    files = {
        "kernel.cu": kernel + " { to[threadIdx.x] += from[threadIdx.x]; }\n",
        "app.cu": kernel + ";\nvoid app() { float *a, *b;\n"
        "cudaMalloc(&a, 128); cudaMalloc(&b, 128); add<<<1, 32>>>(a, b); }\n",
    }
    build(project, files)
    project.lint("--checks=cuda-missing-restrict", "--fix-notes", status=0)
    assert {name: project.read(name) for name in files} == files


def test_no_link_and_the_plugin_take_each_file_alone(project):
    build(project, {"kernel.cu": LAUNCH, "app.cu": CALLER})
    assert project.lint().findings == [f"app.cu:2:{ALIASING}"]
    project.lint("--no-link", status=0)
    assert project.plugin("--checks=-*,cuda-*", "app.cu").findings == []


def test_files_that_are_named_before_flags_are_linked(project):
    project.write({"kernel.cu": LAUNCH, "app.cu": CALLER})
    run = project.lint("kernel.cu", "app.cu", "--", "-arch=sm_90")
    assert run.findings == [f"app.cu:2:{ALIASING}"]


def test_one_file_takes_the_summaries_of_the_cache(project, lint):
    build(project, {"kernel.cu": LAUNCH, "app.cu": CALLER, "apart.cu": HALVES})
    lacking = "the cache has no current summary of kernel.cu;"
    assert lacking in lint("app.cu", status=0).err
    lint()
    project.write({"app.cu": "\n" + CALLER})
    run = lint("app.cu")
    assert run.findings == [f"app.cu:3:{ALIASING}"] and lacking not in run.err
    lint("kernel.cu", status=0)
    project.write({"kernel.cu": HARMLESS})
    assert lacking in lint("app.cu", status=0).err


def test_a_cpp_file_can_be_named(project, lint):
    app = "#ifdef __CUDACC__\n#error not its command\n#endif\n" + CALLER
    build(project, {"kernel.cu": LAUNCH, "app.cpp": app})
    assert "no current summary of kernel.cu" in lint("app.cpp", status=0).err
    lint()
    assert lint("app.cpp").findings == [f"app.cpp:5:{ALIASING}"]


def test_one_file_takes_the_launches_of_its_callers(project, lint):
    start = "void start(float *io, int threads) { halves<<<1, threads>>>(io); }\n"
    app = "void start(float *, int);\nvoid app(float *io) { start(io, 128); }\n"
    build(project, {"kernel.cu": HALVES + start, "app.cpp": app})
    assert "no current summary of app.cpp" in lint("kernel.cu").err
    lint(status=0)
    assert "summary" not in lint("kernel.cu", status=0).err


@pytest.mark.parametrize("caller", ["app.cu", "app.cpp"])
def test_changed_since_shows_what_a_change_causes_elsewhere(project, caller):
    old = {
        name: text.replace("launch", "old")
        .replace("shift", "s")
        .replace("in_place", "i")
        for name, text in {"old_kernel.cu": LAUNCH, "old_app.cu": CALLER}.items()
    }
    build(project, {"kernel.cu": HARMLESS, caller: CALLER, **old})
    project.commit()
    project.write({"kernel.cu": LAUNCH})
    assert project.lint("--changed-since=HEAD").findings == [f"{caller}:2:{ALIASING}"]


def test_changed_since_takes_a_changed_cpp_file(project):
    build(project, {"kernel.cu": LAUNCH, "app.cpp": DECLARED})
    project.commit()
    project.write({"app.cpp": CALLER})
    assert project.lint("--changed-since=HEAD").findings == [f"app.cpp:2:{ALIASING}"]


def test_changed_since_shows_a_kernel_that_a_new_launch_breaks(project):
    app = "__global__ void halves(float *);\nvoid app(float *io) { halves<<<1, 128>>>(io); }\n"
    build(project, {"kernel.cu": HALVES, "app.cu": app})
    project.commit()
    project.write({"app.cu": app.replace("128", "256")})
    assert project.lint("--changed-since=HEAD").findings == [f"kernel.cu:3:{BARRIER}"]


@pytest.fixture
def spread(project):
    """A program with three findings across files. Returns them."""
    launch = "__global__ void halves(float *);\nvoid go(float *io) { halves<<<1, 192>>>(io); }\n"
    files = {"kernel.cu": LAUNCH, "halves.cu": HALVES, "go.cu": launch}
    build(project, {**files, "a.cu": CALLER, "b.cpp": CALLER.replace("in_", "on_")})
    return [f"a.cu:2:{ALIASING}", f"b.cpp:2:{ALIASING}", f"halves.cu:3:{BARRIER}"]


def test_shards_add_up(project, spread):
    runs = [
        project.lint(f"--shard={k}/3", "--no-cache", "--fail-on=fault", status=None)
        for k in (1, 2, 3)
    ]
    assert sorted(each for run in runs for each in run.findings) == spread


def test_shards_write_summaries_that_a_merge_finishes(project, spread, tmp_path):
    for k in (1, 2):
        shard = [f"--shard={k}/2", "--no-cache", f"--write-summaries={tmp_path}/s"]
        assert "--merge" in project.lint(*shard, status=None).err
    merged = project.lint("--no-cache", f"--merge={tmp_path}/s")
    assert merged.findings == spread and "4 from the cache" in merged.err
    assert merged.out == project.lint().out


def test_a_merge_analyses_what_no_shard_wrote(project, spread, tmp_path):
    project.lint("--shard=1/2", f"--write-summaries={tmp_path}/s", status=None)
    assert project.lint("--no-cache", f"--merge={tmp_path}/s").findings == spread
    assert "there is no folder" in project.lint("--merge=nowhere", status=2).err


def test_an_edit_relinks_only_what_depends_on_it(project, spread, lint):
    assert "analysed 3 files again" in lint("--verbose").err
    assert "again" not in lint("--verbose").err
    project.write({"go.cu": project.read("go.cu").replace("192", "128")})
    run = lint("--verbose")
    assert run.findings == spread[:2] and "analysed 1 file again" in run.err
    project.write({"kernel.cu": "\n" + LAUNCH})
    run = lint("--verbose")
    assert "kernel.cu:2:43: note" in run.out and "analysed 2 files again" in run.err


def test_a_damaged_summary_is_a_miss(spread, lint, tmp_path):
    whole = lint().out
    for entry in (tmp_path / "cache").glob("llvmcache-*"):
        if entry.suffix != ".pch":
            data = entry.read_bytes()
            entry.write_bytes(data[:-40] + b"\xff" * 8 + data[-32:])
    assert lint().out == whole


def test_a_baseline_accepts_findings_across_files(project, spread):
    project.lint("--write-baseline=b.json", status=0)
    assert len(json.loads(project.read("b.json"))["findings"]) == len(spread)
    project.lint("--baseline=b.json", status=0)


def test_a_race_in_a_kernel_that_launches_another(project):
    nested = """\
__global__ void child(int *x) { x[threadIdx.x] = 0; }
__global__ void parent(int *x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  x[threadIdx.x] = tile[63 - threadIdx.x];
  if (threadIdx.x == 0)
    child<<<1, 64>>>(x + 64);
}
void app(int *x) { parent<<<1, 64>>>(x); }
"""
    build(project, {"nested.cu": nested}, "-rdc=true")
    run = project.lint()
    assert run.findings == ["nested.cu:5:cuda-shared-race"]
    assert "could not" not in run.err
