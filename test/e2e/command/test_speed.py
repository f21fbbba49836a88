"""The cache and the shortcuts never change the answer."""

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
