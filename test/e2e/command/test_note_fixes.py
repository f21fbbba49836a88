"""A fix on a note is one that a careful engineer would make."""

import pytest

STAGES = """\
__global__ void k(int *out, const int *in, int n) {{
  __shared__ int a[64], b[64];
  int sum = 0;
  for (int tile = 0; tile < n; ++tile) {{
{}    for (int i = threadIdx.x; i < 64; i += 64) {{
      if (tile + 1 < n) {{
        a[i] = in[tile * 64 + i];
        b[i] = in[tile * 64 + i + 1];
      }}
    }}
    __syncthreads();
    sum += a[63 - threadIdx.x] * b[63 - threadIdx.x];
  }}
  out[threadIdx.x] = sum;
}}
void run(int *out, int *in, int n) {{ k<<<1, 64>>>(out, in, n); }}
""".format
EXCHANGE = """\
__global__ void k(int *p) {{
  __shared__ int s[64];
  s[threadIdx.x] = p[threadIdx.x];
{}{}
  for (int i = 0; i < 2; ++i) p[threadIdx.x] += s[63 - threadIdx.x];
}}
""".format
BARRIER = "  __syncthreads();\n"
STREAMS = "__global__ void k(int *p) {{ p[threadIdx.x] = 1; }}\ncudaStream_t side;\nvoid run(int *p, int *q) {{\n{}\n}}\n".format
CREATE = "cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);"
REAL = "__global__ void k(float *p) {{ p[threadIdx.x] = {}; }}\n".format
TILE = """\
__device__ float pair(const float &first) {{ return (&first)[0] + (&first)[1]; }}
__global__ void k(float *out) {{
  __shared__ float t[32][{}];
  const int x = threadIdx.x, y = threadIdx.y;
  {} = x;
  __syncthreads();
  out[y * 32 + x] = t[x][y]{};
}}
void run(float *out) {{ k<<<1, dim3(32, 32)>>>(out); }}
""".format

# The check, the text, and what it becomes.
FIXED = {
    "one-barrier-outermost": ("shared-race", STAGES(""), STAGES("  " + BARRIER)),
    **{
        f"barrier-above-{name}": (
            "shared-race",
            EXCHANGE("", lines),
            EXCHANGE(BARRIER, lines),
        )
        for name, lines in {
            "pragma": "#pragma unroll",
            "conditional-pragma": "#ifndef SMALL\n#pragma unroll\n#endif",
            "nolint": "  // NOLINTNEXTLINE(readability-*)",
        }.items()
    },
    "stream": (
        "stream-mismatch",
        *(
            STREAMS(
                f"cudaStream_t s; {CREATE}\nk<<<1, 32{more}>>>(p);\ncudaMemsetAsync(p, 0, 4, s);"
            )
            for more in ("", ", 0, s")
        ),
    ),
    "literal": ("double-promotion", REAL("*p * 0.3"), REAL("*p * 0.3f")),
    "padding": (
        "bank-conflict",
        TILE("32", "t[y][x]", ""),
        TILE("32 + 1", "t[y][x]", ""),
    ),
}
# The check, and a text with a finding of it that no fix mends.
LEFT = {
    "stream-not-yet-created": (
        "stream-mismatch",
        STREAMS(
            f"cudaStream_t s;\nk<<<1, 32>>>(p);\n{CREATE}\ncudaMemsetAsync(p, 0, 4, s);"
        ),
    ),
    "stream-of-other-work": (
        "stream-mismatch",
        STREAMS(
            f"cudaStream_t s; {CREATE}\ncudaMemsetAsync(p, 0, 4, side);\nk<<<1, 32>>>(p);\ncudaMemsetAsync(q, 0, 4, s);"
        ),
    ),
    "literal-too-small": ("double-promotion", REAL("*p * 1e-60 * 1e58")),
    "product-too-large": ("double-promotion", REAL("*p * 3e25 * 7e25 / 3e35")),
    "difference-too-fine": ("double-promotion", REAL("*p / (1 - 0.99999999)")),
    "rows-filled-as-one": ("bank-conflict", TILE("32", "t[0][y * 32 + x]", "")),
    "neighbour-by-reference": (
        "bank-conflict",
        TILE("32", "t[y][x]", " + pair(t[0][31])"),
    ),
}


def fix(project, check, text, status):
    project.write({"a.cu": text})
    checks = f"--checks=-*,cuda-{check}"
    return project.lint(checks, "--fix-notes", "--verbose", "a.cu", status=status)


@pytest.mark.parametrize("case", FIXED)
def test_the_fix(project, case):
    check, text, mended = FIXED[case]
    fix(project, check, text, status=0)
    assert project.read("a.cu") == mended


@pytest.mark.parametrize("case", LEFT)
def test_there_is_no_fix(project, case):
    check, text = LEFT[case]
    fix(project, check, text, status=1)
    assert project.read("a.cu") == text


def test_a_fix_that_would_add_a_finding_is_withheld(project):
    text = TILE("32", "t[y][x]", "").replace("dim3(32, 32)", "dim3(32, 32), 45056")
    said = fix(project, "bank-conflict", text, status=1).err
    assert "it would add a finding of cuda-launch-configuration" in said
    assert project.read("a.cu") == text


def test_a_fix_that_leaves_its_finding_is_withheld(project):
    """The loop needs a barrier before it, and another inside."""
    loop = "  for (int i = 1; i < 3; ++i) s[(threadIdx.x + 32 * i) % 64] += 1;\n"
    text = EXCHANGE(loop, BARRIER)
    said = fix(project, "shared-race", text, status=1).err
    assert "the finding would remain" in said
