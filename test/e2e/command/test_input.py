"""Files as people have them, and bad input."""

import json
import os
import signal
import subprocess
import time

import pytest
from project import CONST, CUDA_TIDY, fixed, kernel

FORMS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "latin-1": lambda text: "/* déjà */".encode("latin-1") + text,
    "gbk": lambda text: "/* 内核 */".encode("gbk") + text,
    "no-last-newline": lambda text: text.rstrip(),
    "tabs": lambda text: text.replace(b" {", b"\t{"),
}
# Nobody writes to this pipe.
HANGING = '#include "pipe"\n'
DOUBLINGS = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(30))
HUGE = "#define A0 1,\n" + DOUBLINGS + "int all[] = {A30};\n"


@pytest.mark.parametrize("form", FORMS)
def test_a_fix_keeps_every_other_byte(project, form):
    project.write({"a.cu": FORMS[form]((kernel("a") + kernel("b")).encode())})
    assert project.lint("--fix", status=0).findings == [
        f"a.cu:{n}:{CONST}" for n in (1, 2)
    ]
    assert (project.root / "a.cu").read_bytes() == FORMS[form](
        (fixed("a") + fixed("b")).encode()
    )


def test_names_and_entries(project):
    files = ["B.CU", "c.cpp", "é ü/a.cu"]
    project.write(dict.fromkeys([*files, "host.cpp"], kernel()))
    entries = [(file, "ccache nvcc -x cu") for file in [*files, files[0], "gone.cu"]]
    project.database([*entries, ("host.cpp", "g++")])
    link = project.root.parent / "link"
    link.symlink_to(project.root)
    run = project.lint(cwd=link, env={**os.environ, "PWD": str(link)})
    assert run.findings == [f"{file}:1:{CONST}" for file in files]
    assert "gone.cu" in run.err and "in 3 files" in run.err


def database(command):
    return json.dumps([{"directory": ".", "file": "a.cu", "command": command}])


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"compile_commands.json": "[{"}, [], "is not a compilation database"),
        ({"compile_commands.json": "[" * 100000}, [], "nested too deeply"),
        ({".clang-tidy": "Checks: [a"}, [], "is not a clang-tidy configuration"),
        ({".clang-tidy": "Checks: cuda-const-paramter"}, [], f"did you mean '{CONST}'"),
        ({".clang-tidy": f"CheckOptions: {{{CONST}.No: 1}}"}, [], "unknown option"),
        (
            {".clang-tidy": "CheckOptions: {misc-unused-parameters.StrictMode: maybe}"},
            ["--checks=misc-unused-parameters"],
            "'maybe'",
        ),
        ({"base.json": "{"}, ["--baseline=base.json"], "base.json"),
        ({}, ["--checks=nothing"], "unknown check 'nothing'"),
        ({}, ["--checks=-*"], "no checks are on"),
        ({}, ["--explain=nothing"], "unknown check"),
        ({}, ["--header-filter=("], "not a regular expression"),
        ({}, ["--output-format=xml"], "xml"),
        ({}, ["--shard=3/2"], "K/N"),
        ({}, ["--cuda-path=."], "no CUDA Toolkit headers"),
        ({}, ["-p", "nowhere"], "CMAKE_EXPORT_COMPILE_COMMANDS"),
        ({}, ["b.cu"], "no file or folder 'b.cu'"),
        ({"empty/x.txt": ""}, ["empty"], "found no CUDA files"),
        ({"a.cu": '#include "gone.h"\n'}, [], "'gone.h' file not found"),
        ({"a.cu": b"\x7fELF\0\0\0\0"}, [], "binary file"),
        ({"a.cu": kernel().encode("utf-16")}, [], "UTF-16"),
        ({"a.cu": kernel().encode("utf-16-be")}, [], "UTF-16"),
        ({"a.cu": "int x = " + "(" * 5000}, [], "nesting level"),
        (
            {
                "compile_commands.json": database("nvcc -optf a.rsp a.cu"),
                "a.rsp": "-optf a.rsp",
            },
            [],
            "includes itself",
        ),
    ],
)
def test_bad_input_is_named(project, files, arguments, message):
    project.write({"a.cu": fixed(), **files})
    assert message in project.lint(*arguments, status=2).err


def test_no_shell_and_no_compiler_is_run(project):
    project.write(
        {
            "a.cu": kernel(),
            "nvcc": "#!/bin/sh\ntouch ran\n",
            "compile_commands.json": database(
                "./nvcc -ccbin ./nvcc '$(touch ran)' a.cu; touch ran"
            ),
        }
    )
    (project.root / "nvcc").chmod(0o755)
    project.lint()
    assert not (project.root / "ran").exists()


def test_what_did_parse_is_reported(project):
    project.write({"a.cu": "void broken() { unknown(); }\n" + kernel()})
    run = project.lint(status=2)
    assert run.findings == ["a.cu:1:clang-diagnostic-error", f"a.cu:2:{CONST}"]
    assert "a.cu: use of undeclared identifier 'unknown'" in run.err
    project.lint("--allow-parse-errors")


@pytest.mark.parametrize(
    ("text", "flag", "message"),
    [
        ("#pragma clang __debug crash\n", "--quiet", "crashed"),
        (HANGING, "--timeout=15", "--timeout"),
        (
            HUGE,
            "--memory-limit=200",
            "--memory-limit",
        ),
    ],
    ids=["crash", "hang", "memory"],
)
def test_a_failing_worker_costs_only_its_file(project, text, flag, message):
    project.write({"a.cu": text, "b.cu": kernel()})
    os.mkfifo(project.root / "pipe")
    run = project.lint(flag, "--allow-parse-errors", status=2)
    assert run.findings == [f"b.cu:1:{CONST}"]
    assert "a.cu" in run.err and message in run.err


def test_ctrl_c_leaves_no_worker_and_no_file(project, tmp_path):
    project.write({"a.cu": HANGING})
    os.mkfifo(project.root / "pipe")
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    with subprocess.Popen(
        [CUDA_TIDY, "--no-cache"],
        cwd=project.root,
        env={**os.environ, "TMPDIR": str(temporary)},
        start_new_session=True,
    ) as process:
        while subprocess.run(
            ["pgrep", "-P", str(process.pid)], capture_output=True
        ).returncode:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert list(temporary.iterdir()) == []
