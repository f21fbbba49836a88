"""Every call for memory, streams, events and graphs has a row in the host's model."""

import re
import shutil
from pathlib import Path

import pytest

TABLE = Path(__file__).resolve().parents[2] / "src/models/Runtime.def"
GROUPS = re.compile(r"_(MEM|MEMORY\w*|MEMOP|MALLOC_ASYNC|STREAM|EVENT|GRAPH)$")


def rows():
    names = set()
    for strings, kind in re.findall(
        r'CALLS\(((?:\s*"[^"]*")+),\s*C::(\w+)', TABLE.read_text()
    ):
        for name in strings.replace('"', " ").split():
            forms = (
                [name[2:]] if name.startswith("::") else ["cuda" + name, "cu" + name]
            )
            names.update(forms)
            if kind in ("Copy", "Fill", "Work"):
                names.update(form + "Async" for form in forms)
    return names


def calls(header):
    """The functions in those groups of a header's own documentation."""
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    text = next(toolkit.glob(f"**/include/{header}")).read_text()
    for group, body in re.findall(r"\\defgroup (\w+)(.*?)/\*\* @\} \*/", text, re.S):
        if GROUPS.search(group) and "TENSOR" not in group:
            code = re.sub(r"/\*.*?\*/", "", "/*" + body, flags=re.S)
            yield from re.findall(r"CUDA(?:RT)?API\s+(\w+?)(?:_v\d)?\s*\(", code)


@pytest.mark.parametrize("header", ["cuda_runtime_api.h", "cuda.h"])
def test_no_call_lacks_a_row(header):
    declared = set(calls(header))
    assert len(declared) > 150
    assert sorted(declared - rows()) == []
