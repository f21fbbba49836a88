"""Holds what the checks' pages say about generated code to the installed nvcc."""

import re
import subprocess

import pytest
from marked import found, lint

TWICE = "b[threadIdx.x] += a[threadIdx.x]; b[threadIdx.x] += a[threadIdx.x];"
LOCALS = "const float *__restrict__ a = p; float *__restrict__ b = q;"
FILL = "for (int i = 0; i < {}; ++i) p[i * 32 + threadIdx.x] = i;"


def nvcc(folder, source, *options):
    (folder / "probe.cu").write_text(source)
    command = ["nvcc", "-arch=sm_90", *options, "probe.cu", "-o", "out"]
    return subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True
    )


def kernels(folder, sources, before=""):
    """Compiles `PREFIX(PARAMETERS) { BODY }` kernels, and returns the PTX of each."""
    text = before + "".join(
        f'\nextern "C" {prefix} __global__ void {name}({parameters}) {{\n{body}\n}}'
        for name, (prefix, parameters, body) in sources.items()
    )
    nvcc(folder, text, "-ptx")
    parts = re.split(r"\.entry (\w+)", (folder / "out").read_text())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_only_some_places_honour_restrict(tmp_path):
    plain = "float *p, float *q, int n"
    ptx = kernels(
        tmp_path,
        {
            "plain": ("", "float *a, float *b", TWICE),
            "constant": ("", "const float *a, float *b", TWICE),
            "parameters": ("", "float *__restrict__ a, float *__restrict__ b", TWICE),
            "members": ("", "Job j", TWICE.replace("a[", "j.a[").replace("b[", "j.b[")),
            "top": ("", plain, LOCALS + TWICE),
            "branch": ("", plain, f"if (threadIdx.x < n) {{ {LOCALS} {TWICE} }}"),
        },
        "struct Job { const float *__restrict__ a; float *__restrict__ b; };",
    )
    optimised = {name for name, text in ptx.items() if text.count("ld.global") == 2}
    assert optimised == {"parameters", "top"}
    assert {name for name, text in ptx.items() if "ld.global.nc" in text} == optimised


def test_only_nvccs_pragma_unrolls(tmp_path):
    parameters = "float *p, int n"
    requests = {
        "unasked": "",
        "asked": "#pragma unroll",
        "gcc": "#pragma GCC unroll 256",
        "clang": "#pragma clang loop unroll(full)",
        "never": "#pragma nounroll",
        "misspelt": "#pragma unrol",
        "misplaced": "#pragma unroll\n;",
    }
    sources = {
        name: ("", parameters, f"{request}\n{FILL.format(256)}")
        for name, request in requests.items()
    }
    attribute = '__attribute__((optimize("unroll-loops")))'
    sources["attribute"] = (attribute, parameters, FILL.format(256))
    sources["open"] = ("", parameters, FILL.format("n"))
    sources["open_asked"] = ("", parameters, "#pragma unroll\n" + FILL.format("n"))
    stores = {
        name: text.count("st.global")
        for name, text in kernels(tmp_path, sources).items()
    }
    assert stores.pop("asked") == 256
    assert stores.pop("open_asked") == stores.pop("open")
    assert set(stores.values()) == {stores["unasked"]}
    assert 1 < stores["unasked"] < 256


@pytest.mark.parametrize(
    ("term", "unrolled", "rolled"),
    [("powf(p[k * N + i], r[i])", 12, 48), ("logf(p[k * N + i])", 48, 128)],
)
def test_missing_unroll_agrees_with_ptxas(term, unrolled, rolled, tmp_path):
    source = "// checks: missing-unroll\n"
    for count in (unrolled, rolled):
        source += f"""extern "C" __global__ void k{count}(float *p, int n) {{
          constexpr int N = {count}; float r[N] = {{}};
          for (int k = 0; k < n; ++k) for (int i = 0; i < N; ++i) r[i] += {term};
          #pragma unroll
          for (int i = 0; i < N; ++i) p[i] = r[i];
        }}\n"""

    def frames(text):
        report = nvcc(tmp_path, text, "-cubin", "-Xptxas", "-v").stderr
        sizes = re.findall(r"for k(\d+)\n\s*(\d+) bytes stack frame", report)
        return {int(count): int(size) for count, size in sizes}

    assert frames(source) == {unrolled: 0, rolled: 4 * rolled}
    assert found(lint(tmp_path / "probe.cu").stdout) == {(10, "missing-unroll")}
    lint(tmp_path / "probe.cu", "--fix")
    assert frames((tmp_path / "probe.cu").read_text()) == {unrolled: 0, rolled: 0}
