"""The cache and the shortcuts never change the answer."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from project import ALIASING, CONST, fixed, kernel

PUT = "__device__ void put(int *__restrict__ to, const int *__restrict__ from) { *to = *from; }\n"


@pytest.fixture
def cached(project, tmp_path):
    """Three files that share a header, and a function that lints them."""
    header = "#pragma once\n#ifndef OFF\n" + kernel() + "#endif\n"
    project.write({"second/k.cuh": header, "first/other.h": ""})
    project.write({f"{name}.cu": "#include <k.cuh>\n" for name in "abc"})
    project.database([(f"{name}.cu", "nvcc -Ifirst -Isecond") for name in "abc"])

    def lint(*arguments, **options):
        return project.lint(f"--cache-dir={tmp_path}/cache", *arguments, **options)

    assert lint().findings == [f"second/k.cuh:3:{CONST}"]
    return lint


def test_only_what_changed_is_parsed_again(project, cached):
    assert "3 from the cache" in cached().err
    assert "cache" not in cached("--no-cache").err
    project.write({"a.cu": "#include <k.cuh>\n" + kernel("a")})
    run = cached()
    assert len(run.findings) == 2 and "2 from the cache" in run.err


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"second/k.cuh": "#pragma once\n" + fixed()}, []),
        ({"first/k.cuh": "#pragma once\n"}, []),
        ({"first/stdio.h": "#define OFF\n#include_next <stdio.h>\n"}, []),
        ({".clang-tidy": f"Checks: -{CONST}"}, []),
        ({}, ["--extra-arg=-DOFF"]),
    ],
    ids=["header", "shadow", "shadow-in-prelude", "configuration", "flags"],
)
def test_what_makes_an_entry_stale(project, cached, files, arguments):
    project.write(files)
    cached(*arguments, status=0)


@pytest.mark.parametrize("pattern", ["llvmcache-*", "*.pch"])
def test_damage_is_only_a_miss(project, cached, tmp_path, pattern):
    entries = list((tmp_path / "cache").glob(pattern))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-100])
    project.write({"a.cu": "#include <k.cuh>\n\n"})
    assert cached().findings == [f"second/k.cuh:3:{CONST}"]


def test_the_cache_serves_a_checkout_in_another_place(project, cached, tmp_path):
    project.commit()
    cached()
    shutil.copytree(project.root, tmp_path / "elsewhere", copy_function=shutil.copy)
    run = cached(cwd=tmp_path / "elsewhere")
    assert run.findings == [f"second/k.cuh:3:{CONST}"]
    assert "3 from the cache" in run.err


def test_concurrent_runs_under_a_size_bound(cached, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: cached("--cache-size=1", "--extra-arg=-DX"), range(3))
    assert {run.out for run in runs} == {
        cached("--cache-size=1", "--extra-arg=-DY").out
    }
    assert (
        sum(path.stat().st_size for path in (tmp_path / "cache").iterdir()) <= 1 << 20
    )


def test_a_functor_that_only_thrust_instantiates(project):
    project.write(
        {
            "a.cu": "#include <thrust/execution_policy.h>\n#include <thrust/for_each.h>\n"
            + PUT
            + "struct F { template <class T> __device__ void operator()(T &x) { put(&x, &x); } };\n"
            "void run(int *p) { thrust::for_each(thrust::device, p, p + 9, F{}); }\n"
        }
    )
    quick = project.lint()
    assert quick.findings == [f"a.cu:4:{ALIASING}"]
    assert quick.out == project.lint("--no-shortcuts").out


def test_an_operator_that_a_library_finds_for_its_own_type(project):
    project.write(
        {
            "lib/sum.h": "template <class T> __device__ T twice(T x) { return x + x; }\n",
            "a.cu": "#include <sum.h>\n"
            + PUT
            + "template <class T> __device__ T operator+(T a, T) { put(&a.x, &a.x); return a; }\n"
            "__global__ void run(int2 *p) { *p = twice(*p); }\n",
        }
    )
    assert project.lint("--", "-isystem", "lib").findings == [f"a.cu:3:{ALIASING}"]


@pytest.mark.parametrize(("header", "built"), [("cub/cub.cuh", 1), ("vector", 0)])
def test_an_edited_file_precompiles_only_large_headers(
    project, tmp_path, header, built
):
    counts = []
    for edit in range(4):
        project.write({"a.cu": f"#include <{header}>\n" + "\n" * edit + kernel()})
        run = project.lint(f"--cache-dir={tmp_path}/cache")
        assert run.findings == [f"a.cu:{edit + 2}:{CONST}"]
        counts.append(len(list((tmp_path / "cache").glob("*.pch"))))
    assert counts == [1, 1, 1 + built, 1 + built]


def test_the_environment_is_part_of_the_key(project):
    project.write({"on/c.h": "", "off/c.h": "#define OFF\n"})
    project.write({"a.cu": f"#include <c.h>\n#ifndef OFF\n{kernel()}#endif\n"})
    for variable in ("CPATH", "CPLUS_INCLUDE_PATH"):
        for folder, status in (("off", 0), ("on", 1)):
            environment = {**os.environ, variable: str(project.root / folder)}
            project.lint("a.cu", status=status, env=environment)


def test_a_result_never_names_another_checkout(project):
    for copy in "xy":
        project.write(
            {f"{copy}/k.h": kernel(), f"{copy}/lib/a.cu": '#include "../k.h"\n'}
        )
        project.run("git", "init", "-q", f"{copy}/lib")
    project.lint(cwd=project.root / "x/lib")
    project.lint("--fix", status=0, cwd=project.root / "y/lib")
    assert (project.read("x/k.h"), project.read("y/k.h")) == (kernel(), fixed())


ORDERS = {
    "guard": {
        "outer.h": '#ifndef OUTER\n#define OUTER\n#include "inner.h"\n#endif\n',
        "inner.h": "#pragma once\n#ifdef OUTER\n#define ON 1\n#endif\n",
    },
    "guard-in-library": {
        "outer.h": "#ifndef OUTER\n#define OUTER\n#include <inner.h>\n#endif\n",
        "lib/inner.h": "#pragma once\n#if defined(OUTER)\n#define ON 1\n#endif\n",
    },
    "macro-for-library": {
        "outer.h": "#pragma once\nint n;\n#define WANTED 1\n#include <inner.h>\n",
        "lib/inner.h": "#pragma once\n#if WANTED\n#define ON 1\n#endif\n",
    },
    "macro-in-a-leading-header": {
        "outer.h": '#pragma once\n#define WANTED 1\n#include "mid.h"\n',
        "mid.h": "#pragma once\n#include <inner.h>\n",
        "lib/inner.h": "#pragma once\n#if WANTED\n#define ON 1\n#endif\n",
    },
    "test-before-library": {
        "outer.h": "#ifndef LIMIT\n#define ON 1\n#endif\n#include <inner.h>\n",
        "lib/inner.h": "#pragma once\n#define LIMIT 8\n",
    },
    "library-that-needs-code": {
        "outer.h": "using Real = float;\n#include <inner.h>\n",
        "lib/inner.h": "#pragma once\nextern Real scale;\n#define ON 1\n",
    },
    "library-decides-an-include": {
        "outer.h": '#pragma once\n#include <inner.h>\n#ifndef SLOW\n#include "off.h"\n#endif\n'
        "#ifndef ON\n#define ON 1\n#endif\n",
        "off.h": "#pragma once\n#define ON 0\n",
        "lib/inner.h": "#pragma once\n#define SLOW\n",
    },
    "cycle": {
        "outer.h": '#pragma once\n#include "inner.h"\n#ifndef ON\n#define ON 0\n#endif\n',
        "inner.h": '#pragma once\n#include "outer.h"\n#ifndef ON\n#define ON 1\n#endif\n',
    },
}


@pytest.mark.parametrize("case", ORDERS)
def test_shortcuts_keep_the_order_of_headers(project, case):
    source = f'#include "outer.h"\n#if ON\n{kernel()}#endif\n'
    project.write({**ORDERS[case], **{f"{name}.cu": source for name in "abc"}})
    assert len(project.lint("--", "-isystem", "lib").findings) == 3


def test_files_share_a_library_wherever_they_include_it(project, tmp_path):
    def layers():
        return [each.read_bytes() for each in (tmp_path / "cache").glob("*.pch")]

    starts = ["", "#define TILE 8\n", "int n;\n#include <two.h>\n"]
    project.write({"lib/one.h": "#pragma once\nint of_one();\n", "lib/two.h": ""})
    for name, start in zip("abc", starts, strict=True):
        project.write({f"{name}.cu": f"{start}#include <one.h>\n{kernel(name)}"})
    arguments = [f"--cache-dir={tmp_path}/cache", "--", "-isystem", "lib"]
    assert len(project.lint(*arguments).findings) == 3
    first = layers()
    assert sum(b"of_one" in each for each in first) == 1
    project.write({"c.cu": project.read("c.cu") + kernel("d")})
    assert len(project.lint("c.cu", *arguments).findings) == 2
    assert len(layers()) == len(first)


def test_a_header_that_configures_a_library_is_shared(project, tmp_path):
    project.write(
        {
            "lib/lib.h": "#pragma once\n#ifdef LIB_FAST\nint fast();\n#endif\n",
            "common.h": "#pragma once\n#define LIB_FAST\n#include <lib.h>\n"
            "inline int of_common() { return fast(); }\n",
        }
    )
    for name in "abc":
        project.write({f"{name}.cu": f'#include "common.h"\n{kernel(name)}'})
    run = project.lint(f"--cache-dir={tmp_path}/cache", "--", "-isystem", "lib")
    assert len(run.findings) == 3
    layers = (tmp_path / "cache").glob("*.pch")
    assert sum(b"of_common" in each.read_bytes() for each in layers) == 1


# What one of clang-tidy's own checks must see, and where it then has a finding.
STOCK = {
    "bugprone-exception-escape": (
        "#include <lib.h>\nvoid f() noexcept { fails(); }\n",
        "a.cu:2",
    ),
    "bugprone-macro-parentheses": ('#include <lib.h>\n#include "own.h"\n', "own.h:2"),
    "readability-redundant-declaration": (
        "#include <lib.h>\nint early();\nint late();\n#include <late.h>\n",
        "a.cu:2",
    ),
}


def write_stock_project(project, source):
    library = "#pragma once\nint early();\ninline void fails() { throw 1; }\n"
    project.write({"lib/lib.h": library, "lib/late.h": "#pragma once\nint late();\n"})
    project.write({"own.h": "#pragma once\n#define TWICE(x) x * 2\n"})
    project.write({f"{name}.cu": source for name in "abc"})


@pytest.mark.parametrize("check", STOCK)
def test_stock_checks_share_leading_libraries(project, tmp_path, check):
    source, place = STOCK[check]
    write_stock_project(project, source)
    arguments = [f"--cache-dir={tmp_path}/cache", "--", "-isystem", "lib"]
    # This leaves layers without bodies in the cache.
    project.lint(*arguments, status=0)
    before = set((tmp_path / "cache").glob("*.pch"))
    found = project.lint(f"--checks={check}", *arguments).findings
    assert [each for each in found if each[0] not in "bc"] == [f"{place}:{check}"]
    added = set((tmp_path / "cache").glob("*.pch")) - before
    assert any(b"fails" in each.read_bytes() for each in added)


def test_stock_checks_see_a_forced_header(project):
    write_stock_project(project, "")
    check = "bugprone-macro-parentheses"
    run = project.lint(f"--checks={check}", "--", "-include", "own.h")
    assert run.findings == [f"own.h:2:{check}"]


def test_a_repair_reaches_a_shared_header(project):
    box = "template <class T> __device__ int get(T b) { return b.at<1>(0); }\n"
    use = "struct B { template <int> __device__ int at(int i) { return i; } };\n"
    use += "__global__ void k(int *p, int *q) { *p = get(B()) + *q; }\n"
    project.write({"box.h": "#pragma once\n" + box})
    project.write({f"{name}.cu": '#include "box.h"\n' + use for name in "abc"})
    assert project.lint().findings == [f"{name}.cu:3:{CONST}" for name in "abc"]


def test_the_repairs_of_a_header_are_remembered_while_it_is_unchanged(
    project, tmp_path
):
    box = "template <class T> __device__ int get(T b) { return b.at<1>(0); }\n"
    use = "struct B { template <int> __device__ int at(int i) { return i; } };\n"
    use += "__global__ void k(int *p, int *q) { *p = get(B()) + *q; }\n"
    project.write({f"{name}.cu": '#include "box.h"\n' + use for name in "ab"})

    def is_repaired(file, header):
        project.write({"box.h": header})
        run = project.lint(file, "--verbose", f"--cache-dir={tmp_path}/cache")
        assert run.findings == [f"{file}:3:{CONST}"]
        return "round of repairs" in run.err

    assert is_repaired("a.cu", box)
    assert not is_repaired("b.cu", box)
    assert is_repaired("b.cu", "\n" + box)


def layers_with(folder, name):
    return sum(name in each.read_bytes() for each in folder.glob("*.pch"))


def test_a_library_is_precompiled_once_for_any_folders_and_targets(project, tmp_path):
    project.write({"lib/one.h": "#pragma once\nint of_one();\n"})
    commands = []
    for name in "abcd":
        source = f"#include <one.h>\n#include <own.h>\n#if ON && {name}_EXPORTS\n{kernel(name)}#endif\n"
        project.write({f"{name}.cu": source, f"{name}/own.h": "#define ON 1\n"})
        commands.append((f"{name}.cu", f"nvcc -isystem lib -I{name} -D{name}_EXPORTS"))
    project.database(commands)
    cache = tmp_path / "cache"
    assert (
        len(project.lint("a.cu", "b.cu", "c.cu", f"--cache-dir={cache}").findings) == 3
    )
    before = set(cache.glob("*.pch"))
    assert len(project.lint(f"--cache-dir={cache}").findings) == 4
    assert set(cache.glob("*.pch")) == before
    assert layers_with(cache, b"of_one") == 1


@pytest.mark.parametrize(
    ("library", "flags", "files"),
    [
        ("#include <set.h>", "", {"own/set.h": "#define ON 1\n"}),
        ("#include <lib/set.h>", "", {"own/lib/set.h": "#define ON 1\n"}),
        ("#if __has_include(<on.h>)\n#define ON 1\n#endif", "", {"own/on.h": ""}),
        ("", "", {"own/stdlib.h": "#include_next <stdlib.h>\n#define ON 1\n"}),
        ("#ifdef one_EXPORTS\n#define ON 1\n#endif", "-Done_EXPORTS", {}),
    ],
)
def test_a_projects_flags_may_change_a_library(
    project, tmp_path, library, flags, files
):
    source = f"#include <one.h>\n#if ON\n{kernel()}#endif\n"
    project.write({f"{name}.cu": source for name in "abc"})
    project.write({"lib/one.h": f"#pragma once\n{library}\n", "own/lib/other.h": ""})
    project.write({"lib/set.h": "", "lib/lib/set.h": ""})
    arguments = [f"--cache-dir={tmp_path}/cache", "--", "-isystem", "lib", "-Iown"]
    project.lint(*arguments, status=0)
    project.write(files)
    assert len(project.lint(*arguments, *flags.split()).findings) == 3


@pytest.mark.parametrize(
    ("test", "is_shared"),
    [
        ("#ifdef USE_GPU", True),
        ("#if defined(USE_GPU) && !defined(_WIN32)", True),
        ("#ifndef USE_GPU\n#elif defined(UNKNOWN) || defined(__CUDACC__)", True),
        ("#if defined(USE_GPU) && defined(UNKNOWN)", False),
        ("#if defined(USE_GPU) == 0", False),
        ("#ifdef UNKNOWN\n#include <absent.h>\n#else", True),
        ("#ifndef CUDART_VERSION", False),
        ("#undef USE_GPU\n#ifdef USE_GPU", False),
    ],
)
def test_a_header_under_a_test_of_the_command_line_is_shared(
    project, tmp_path, test, is_shared
):
    project.write({"lib/one.h": "#pragma once\nint of_one();\n"})
    project.write(
        {f"{name}.cu": f"{test}\n#include <one.h>\n#endif\n" for name in "abc"}
    )
    cache = tmp_path / "cache"
    project.lint(f"--cache-dir={cache}", "--", "-isystem", "lib", "-DUSE_GPU", status=0)
    assert layers_with(cache, b"of_one") == is_shared


def test_the_fast_path_knows_the_macros(project):
    loop = "for (int i = 0; i < 9; ++i) p[i] = 0;"
    body = f"constexpr int Factor = 3;\n#pragma unroll Factor\n{loop}"
    project.write({"a.cu": f"__global__ void k(int *p) {{\n{body}\n}}\n"})
    assert "shortcuts" not in project.lint("--verbose", status=0).err


def test_a_second_parse_that_succeeds_fails_the_tests(project):
    # With shortcuts, `pick` is looked up after the project has added an overload.
    library = "int pick(long);\ntemplate <class T> int use(T) { return pick(0); }\n"
    source = "#include <lib.h>\nint pick(short);\nstruct Own {};\nint n = use(Own{});\n"
    project.write({"lib/lib.h": library, "a.cu": source})
    run = project.lint("a.cu", "--", "-isystem", "lib", status=2)
    assert "parsed only without shortcuts" in run.err
    environment = {**os.environ}
    del environment["CUDA_TIDY_FAIL_ON_RETRY"]
    project.lint(
        "--no-cache", "a.cu", "--", "-isystem", "lib", status=0, env=environment
    )
