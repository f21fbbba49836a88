"""Generated command lines give the preprocessor the same state as nvcc gives it."""

import json
import os
import random
import re
import shlex

import pytest

FOLDERS = ["one", "two", "three", "x/_deps/four"]
HEADERS = ["a.h", "b.h", "cub/version.cuh", "cuda_fp16.h"]
MACROS = ["A", "B", "FROM_a_h", "FROM_b_h", "FROM_cub_version_cuh", "FROM_cuda_fp16_h"]
OWN = [
    "__CUDA_ARCH__",
    "__CUDA_ARCH_LIST__",
    "__CUDACC_RDC__",
    "__CUDACC_EXTENDED_LAMBDA__",
    "__CUDACC_RELAXED_CONSTEXPR__",
    "__CUDACC_DEBUG__",
    "CUDA_API_PER_THREAD_DEFAULT_STREAM",
    "__cplusplus",
]
SHOW = "#define TEXT_(...) #__VA_ARGS__\n#define TEXT(...) TEXT_(__VA_ARGS__)\n"
INCLUDES = "".join(
    f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in HEADERS
)


def flag(rng):
    folder, macro, number = rng.choice(FOLDERS), rng.choice("AB"), rng.randrange(9)
    arch = rng.choice(["75", "80", "90", "90a"])
    return rng.choice(
        [
            [f"-I{folder}"],
            ["-I", f"{folder},{rng.choice(FOLDERS)}"],
            [f"--include-path={folder}"],
            ["-isystem", folder],
            ["-Xcompiler", f"-I{folder}"],
            [f"-D{macro}={number}"],
            ["--define-macro", f"A={number},B"],
            [f'-D{macro}=\\"v{number}\\"'],
            [f"-D{macro}=1\\,{number}"],
            [f"-U{macro}"],
            [f"-Xcompiler=-D{macro}=h{number},-Wall"],
            ["--compiler-options", f"-U{macro}"],
            [f"-arch=sm_{arch}"],
            ["-gencode", f"arch=compute_{arch},code=sm_{arch}"],
            [f"-std=c++{rng.choice([17, 20])}"],
            ["-rdc=true"],
            ["--extended-lambda"],
            ["--expt-relaxed-constexpr"],
            ["--default-stream", "per-thread"],
            ["-Werror", "cross-execution-space-call"],
            ["-G"],
        ]
    )


def device_passes(project, flags, environment):
    """The commands with which nvcc preprocesses for each architecture, the highest first."""
    steps = project.run("nvcc", "--dryrun", *flags, "-c", "a.cu", env=environment).err
    found = re.findall(r"^#\$ (\S*gcc .*-D__CUDA_ARCH__=(\d+).*) -o \S+", steps, re.M)
    found.sort(key=lambda each: (int(each[1]), "_FEAT_" in each[0]), reverse=True)
    return [command for command, _ in found]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "24"))))
def test_macros_and_headers(project, seed):
    rng = random.Random(seed)
    for folder in FOLDERS:
        for name in rng.sample(HEADERS, 2):
            macro = "FROM_" + re.sub(r"\W", "_", name)
            project.write({f"{folder}/{name}": f"#define {macro} {folder}\n"})
    flags = [word for _ in range(rng.randrange(3, 10)) for word in flag(rng)]
    environment = {**os.environ}
    for variable in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"):
        # nvcc refuses escaped quotes there.
        if '"' not in (text := " ".join(flag(rng))) and rng.random() < 0.3:
            environment[variable] = text
    if rng.random() < 0.5 and not any("\\" in word for word in flags):
        project.write({"flags.rsp": " ".join(flags)})
        flags = ["--options-file", "flags.rsp"]

    names = MACROS + OWN
    probes = "".join(f"probe TEXT({name})\n" for name in names)
    project.write({"a.cu": SHOW + INCLUDES + probes})
    command = device_passes(project, flags, environment)[0]
    values = re.findall(r"^probe (.*)$", project.run("sh", "-c", command).out, re.M)

    checks = "".join(
        f'static_assert(__builtin_strcmp(TEXT({name}), {value}) == 0, {value} " is not " TEXT({name}));\n'
        for name, value in zip(names, values, strict=True)
    )
    entry = {
        "directory": ".",
        "file": "a.cu",
        "command": shlex.join(["nvcc", *flags, "-c", "a.cu"]),
    }
    project.write(
        {"a.cu": SHOW + INCLUDES + checks, "compile_commands.json": json.dumps([entry])}
    )
    print(flags, command)
    project.lint("--no-cache", status=0, env=environment)
