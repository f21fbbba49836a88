"""Right kernels are proved for all sizes, and their near misses are not."""

import json

import pytest

QUESTIONS = ["barriers", "shared_races", "global_races", "bounds"]

# The body, the launch's sizes, and the lengths of `in` and `out`.
KERNELS = {
    "strided": (
        """for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
             out[i] += in[i];""",
        "m, 128",
        "n",
        "n",
    ),
    "reduce": (
        """__shared__ float s[256];
           int i = blockIdx.x * 256 + threadIdx.x;
           if (i < n) s[threadIdx.x] = in[i]; else s[threadIdx.x] = 0;
           __syncthreads();
           for (int k = blockDim.x / 2; k > 0; k >>= 1) {
             if (threadIdx.x < k) s[threadIdx.x] += s[threadIdx.x + k];
             __syncthreads();
           }
           if (threadIdx.x == 0) out[blockIdx.x] = s[0];""",
        "(n + 255) / 256, 256",
        "n",
        "((n + 255) / 256)",
    ),
    "transpose": (
        """int i = blockIdx.x * blockDim.x + threadIdx.x;
           if (i >= m * n) return;
           out[(i % n) * m + i / n] = in[i];""",
        "(m * n + 127) / 128, 128",
        "m * n",
        "m * n",
    ),
}

# Each fault needs a size or a thread that small runs need not have.
NEAR_MISSES = [
    ("strided", "out[i] +=", "out[i - i / 1000003] +=", "global_races"),
    ("strided", "in[i]", "in[i + i / 1000003]", "bounds"),
    (
        "strided",
        "blockDim.x * gridDim.x",
        "blockDim.x * min(gridDim.x, 77777u)",
        "global_races",
    ),
    (
        "reduce",
        "+ k];\n             __syncthreads();",
        "+ k];\n if (n / 7 * 3 != 300003) __syncthreads();",
        "shared_races",
    ),
    (
        "reduce",
        "else s[threadIdx.x] = 0;",
        "else if (n / 7 < 100001) s[threadIdx.x] = 0;",
        "shared_races",
    ),
    (
        "reduce",
        "__syncthreads();\n           for",
        "if (i / 7 != 100001) __syncthreads();\n for",
        "barriers",
    ),
    ("transpose", "* m + i / n", "* min(m, 7777) + i / n", "global_races"),
]


def program(name, before="", after=""):
    body, sizes, reads, writes = KERNELS[name]
    assert before in body
    return f"""\
__global__ void {name}(const float *in, float *out, int m, int n) {{
  {body.replace(before, after) if before else body}
}}
void run(int m, int n) {{
  float *in, *out;
  cudaMalloc(&in, sizeof(float) * {reads});
  cudaMalloc(&out, sizeof(float) * {writes});
  cudaMemset(in, 0, sizeof(float) * {reads});
  cudaMemset(out, 0, sizeof(float) * {writes});
  {name}<<<{sizes}>>>(in, out, m, n);
}}
"""


def only_kernel(project, source, status=0):
    project.write({"a.cu": source})
    run = project.lint("--prove", "--output-format=json", status=status)
    [kernel] = json.loads(run.out)["kernels"]
    return kernel


@pytest.mark.parametrize("name", KERNELS)
def test_a_right_kernel_is_proved(project, name):
    verdicts = only_kernel(project, program(name))["verdicts"]
    assert verdicts == dict.fromkeys(QUESTIONS, "proved")
    assert project.lint("--require-proof", status=0).out == ""


@pytest.mark.parametrize(("name", "before", "after", "question"), NEAR_MISSES)
def test_a_near_miss_is_not(project, name, before, after, question):
    project.write({"a.cu": program(name, before, after)})
    run = project.lint("--require-proof", "--output-format=json")
    [kernel] = json.loads(run.out)["kernels"]
    assert kernel["verdicts"][question] != "proved"


def test_a_premise_is_stated(project):
    kernel = only_kernel(
        project, "__global__ void k(int *p) { p[threadIdx.x] = threadIdx.x; }"
    )
    assert kernel["verdicts"]["global_races"] == "proved"
    [premise] = [each for each in kernel["reasons"] if each.startswith("global_races")]
    assert "proved if blockDim.y == 1" in premise and "gridDim.x == 1" in premise


EXCHANGE = """\
__device__ float out[32];
__global__ void exchange() {
  __shared__ float s[32];
  s[threadIdx.x] = 1;
  __syncwarp();
  out[threadIdx.x] = s[31 - threadIdx.x];
}
void run() { exchange<<<1, 32>>>(); }
"""


def test_what_is_left_is_listed_and_fails_nothing(project):
    project.write({"a.cu": EXCHANGE})
    assert (
        "shared_races: not proved, as the read of 's' on line 6 may meet the write of 's' on line 4"
        in project.lint("--prove", status=0).out
    )
    assert "not proved" not in project.lint("--kernels", status=0).out
    assert "unproved" not in project.lint("--checks=cuda-unproved", status=0).out


def test_a_required_proof_fails_the_run_unless_it_is_waived(project):
    project.write({"a.cu": EXCHANGE})
    run = project.lint("--require-proof", "--fail-on=fault")
    assert "'exchange' is not proved for shared_races" in run.out
    project.lint("--require-proof", "--write-baseline=accepted", status=0)
    assert project.lint("--require-proof", "--baseline=accepted", status=0).out == ""
    project.write(
        {"a.cu": EXCHANGE.replace("() {", "() { // NOLINT(cuda-unproved)", 1)}
    )
    assert project.lint("--require-proof", status=0).out == ""


def test_a_launch_may_rest_on_a_load_through_its_callers_parameter(project):
    source = """\
__global__ void fill(int *p, int n) { if (threadIdx.x < n) p[threadIdx.x] = n; }
void run(int, int, int, int, int, int, const int *sizes) {
  int *p;
  cudaMalloc(&p, sizes[0] * sizeof(int));
  fill<<<1, 64>>>(p, sizes[0]);
}
"""
    assert only_kernel(project, source)["verdicts"]["bounds"] == "proved"


def reasons_of(kernel, question):
    return [each for each in kernel["reasons"] if each.startswith(question)]


def test_overflow_is_ruled_out_or_is_a_premise(project):
    source = program("strided")
    for size, is_premise in ("1000", False), ("2147483600", True), ("n", True):
        launched = source.replace(
            "m, 128>>>(in, out, m, n)", f"8, 128>>>(in, out, m, {size})"
        )
        kernel = only_kernel(project, launched.replace("* n)", f"* {size})"))
        assert kernel["verdicts"]["global_races"] == "proved"
        premise = "global_races: proved if no index overflows"
        assert reasons_of(kernel, "global_races") == [premise] * is_premise


def test_printing_a_text_touches_no_memory_of_the_kernels(project):
    source = program(
        "strided", "out[i] += in[i];", 'if (out[i]++) printf("%d in %s", i, __func__);'
    )
    kernel = only_kernel(project, "#include <cstdio>\n" + source)
    assert kernel["verdicts"] == dict.fromkeys(QUESTIONS, "proved")


MIDDLE_BLOCK = """\
__device__ float out[1000 * 64];
__global__ void fill() {
  out[blockIdx.x * 64 + threadIdx.x - blockIdx.x / 500 * (1 - blockIdx.x / 501)] = threadIdx.x;
}
void run() { fill<<<1000, 64>>>(); }
"""


def test_a_counterexample_that_replays_is_a_fault(project):
    project.write({"a.cu": MIDDLE_BLOCK})
    project.lint(status=0)
    out = project.lint("--prove").out
    assert "(fault) [cuda-global-race]" in out
    assert "block 499" in out and "block 500" in out


def test_a_counterexample_on_a_size_that_nothing_shows_is_a_condition(project):
    source = program("strided", "out[i] +=", "out[i - i / 30011] +=")
    kernel = only_kernel(project, source.replace("m, 128", "(n + 127) / 128, 128"))
    assert kernel["verdicts"]["global_races"] == "conditional"
    assert "values such as n = 30" in reasons_of(kernel, "global_races")[0]


def test_a_counterexample_on_a_remainder_that_is_provided_for_is_a_fault(project):
    source = """\
__global__ void tail(float *out, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) out[i - (n % 256 * 3 == 51 && i == n - 1)] = i;
}
void run(float *out, int n) { tail<<<(n + 255) / 256, 256>>>(out, n); }
"""
    kernel = only_kernel(project, source, status=1)
    assert kernel["verdicts"]["global_races"] == "fault"


def test_a_counterexample_on_loaded_rows_is_a_condition(project):
    source = """\
__global__ void add_rows(float *table, const float *in, const int *rows) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  table[rows[i / 768] * 768 + i % 768] += in[i];
}
void run(float *table, const float *in, const int *rows) {
  add_rows<<<2400, 32>>>(table, in, rows);
}
"""
    kernel = only_kernel(project, source)
    assert kernel["verdicts"]["global_races"] == "conditional"
    assert "its data allows it" in reasons_of(kernel, "global_races")[0]


def test_a_counterexample_that_does_not_replay_is_no_finding(project):
    kernel = only_kernel(project, EXCHANGE)
    assert kernel["verdicts"]["shared_races"] == "tested"


def test_each_step_of_a_proof_prints(project):
    project.write({"a.cu": MIDDLE_BLOCK})
    out = project.lint("--prove", "--dump-trace=fill", status=0).out
    assert "ruled out: the write of 'out' on line 3 may be out of bounds" in out
    assert "open: the write of 'out' on line 3 may meet the same of another" in out
    assert "in block 500" in out


def test_an_edit_costs_only_the_kernels_that_it_touches(project, tmp_path):
    cache = tmp_path / "verdicts"
    racy = program("reduce", "__syncthreads();\n           for", "for")
    other = program("transpose").replace("run(", "other(")

    def lint(source, *options):
        project.write({"a.cu": source})
        before = set(cache.glob("*"))
        run = project.lint("--output-format=json", f"--cache-dir={cache}", *options)
        return json.loads(run.out), len(set(cache.glob("*")) - before)

    lint(racy + other)
    moved = "// Two lines\n// more.\n" + other + racy
    report, new_entries = lint(moved)
    assert new_entries == 0
    assert report == lint(moved, "--no-cache")[0]
    assert lint(moved.replace("k > 0", "k > 1"))[1] > 0


def test_encoding_long_terms_has_a_budget(project):
    """Each store's bounds are trivial for Z3, but its guard is long to encode."""
    total = " + ".join(f"table[{i}]" for i in range(200))
    stores = "".join(f"hit[{i}] = 1;\n" for i in range(20))
    source = f"""\
__device__ int table[200], hit[20];
__global__ void mark() {{ if ({total} > 0) {{ {stores} }} }}
void run() {{ mark<<<1, 1>>>(); }}
"""
    project.write({"a.cu": source})
    for effort, verdict in (1, "tested"), (16, "proved"):
        run = project.lint("--output-format=json", f"--effort={effort}", status=0)
        assert json.loads(run.out)["kernels"][0]["verdicts"]["bounds"] == verdict
