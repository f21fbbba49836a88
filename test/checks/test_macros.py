"""A macro around a call, or behind its name, neither hides a finding nor makes one."""

import re

import pytest
from marked import SOURCES, expected, lint_all

# Comments, strings and directives are single tokens, and so stay as they are.
TOKEN = re.compile(r'//.*|"(?:\\.|[^"\\])*"|^ *#(?:\\\n|.)*|\w+|\n|.', re.M)
NO_CALLS = re.compile(
    r"if|for|while|switch|return|constexpr|operator|[A-Z_\d]+|__\w+__"
)
TOOLKIT = re.compile(r"cu[a-z]*[A-Z]\w+|atomic[A-Z]\w+|__[a-z]\w*[a-z]")


def calls(tokens):
    """Yields the index of each call's name, and that of its closing parenthesis."""
    opened, braces = [], 0
    for index, token in enumerate(tokens):
        braces += (token == "{") - (token == "}")
        if token == "(":
            opened.append(index - 1)
        elif token == ")":
            name = opened.pop()
            if (
                braces
                and tokens[name].isidentifier()
                and not NO_CALLS.fullmatch(tokens[name])
            ):
                yield name, index


def wrap(text):
    """`f(x)` becomes `WRAPPED(f(x))`."""
    tokens = TOKEN.findall(text)
    for name, end in list(calls(tokens)):
        tokens[name] = "WRAPPED(" + tokens[name]
        tokens[end] += ")"
    return "".join(tokens)


def rename(text):
    """`cudaFree(p)` becomes `API_cudaFree(p)`, as the toolkit's own macros have it."""
    tokens = TOKEN.findall(text)
    for name, _ in list(calls(tokens)):
        if TOOLKIT.fullmatch(tokens[name]):
            tokens[name] = "API_" + tokens[name]
    return "".join(tokens)


@pytest.fixture(scope="module", params=[wrap, rename])
def findings(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("macros")
    edited = "".join(request.param(path.read_text()) for path in SOURCES)
    assert len(re.findall(r"WRAPPED|API_", edited)) > 500
    names = sorted(set(re.findall(r"\bAPI_(\w+)", edited)))
    header = folder / "macros.h"
    header.write_text(
        "#define WRAPPED(...) __VA_ARGS__\n" + f'#include "{folder}/api.h"\n'
    )
    (folder / "api.h").write_text(
        "#pragma GCC system_header\n"
        + "".join(f"#define API_{name} {name}\n" for name in names)
    )
    return lint_all(folder, request.param, ["-include", str(header)])


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_the_findings_are_the_same(source, findings):
    assert findings[source.stem] == expected(source)
