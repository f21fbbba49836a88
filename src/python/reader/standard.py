"""Python's built-ins and standard library, as far as they make sources, flags and sizes.

The machine is taken to run Linux, with CUDA, and with no environment variable set.
"""

from __future__ import annotations

import ast
import glob
import itertools
import math
import os.path
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import arrays
import texts
from numerals import (
    Number,
    Ratio,
    Scalar,
    extreme,
    formula,
    is_integer,
    parts_of,
    plain,
    product,
    rounded_down,
    rounded_up,
)
from values import Abstract, Call, Library, Method, Unknown, Value, is_known

if TYPE_CHECKING:
    from interpreter import Interpreter

Model = Callable[[Call], Value]
MAX_ITEMS, MAX_FILE_BYTES = 256, 1 << 22
#: A file of one of these names beside the user's is not taken for the library.
LIBRARIES = ("cuda", "cupy", "numpy", "pycuda", "torch")
#: In a list: any number of unknown items.
MORE = Unknown("more")
CONSTANTS: dict[str, Value] = {
    "os.name": "posix",
    "os.curdir": ".",
    "os.path.curdir": ".",
    "os.sep": "/",
    "os.path.sep": "/",
    "sys.platform": "linux",
    "math.pi": math.pi,
    "torch.version.hip": None,
    "torch.utils.cpp_extension.ROCM_HOME": None,
    "torch.utils.cpp_extension.IS_HIP_EXTENSION": False,
    "torch.utils.cpp_extension.IS_WINDOWS": False,
    "torch.utils.cpp_extension.CUDA_HOME": "/usr/local/cuda",
    "cupy.cuda.runtime.is_hip": False,
    "cupy_backends.cuda.api.runtime.is_hip": False,
}
#: They are called if all of their arguments are known.
PURE: dict[str, Callable[..., Value]] = {
    **{
        each.__name__: each
        for each in (
            abs,
            all,
            any,
            bool,
            divmod,
            float,
            int,
            max,
            min,
            round,
            sorted,
            sum,
        )
    },
    **{
        f"math.{name}": getattr(math, name)
        for name in ("ceil", "floor", "gcd", "log", "log2", "prod", "sqrt")
    },
    **{
        f"os.path.{name}": getattr(os.path, name)
        for name in (
            "abspath",
            "basename",
            "dirname",
            "exists",
            "isdir",
            "isfile",
            "join",
            "normpath",
            "realpath",
            "relpath",
            "splitext",
        )
    },
    "glob.glob": glob.glob,
    "numpy.ceil": lambda value: float(math.ceil(value)),
    "os.getcwd": os.getcwd,
    "os.listdir": os.listdir,
    "pathlib.Path": Path,
    "pathlib.Path.cwd": Path.cwd,
    "platform.system": lambda: "Linux",
    "range": range,
    "torch.cuda.is_available": lambda: True,
}
PATH_FIELDS = ("name", "parent", "parents", "stem", "suffix")
PATH_METHODS = (
    "absolute",
    "as_posix",
    "exists",
    "glob",
    "is_dir",
    "is_file",
    "joinpath",
    "relative_to",
    "resolve",
    "rglob",
    "with_name",
    "with_suffix",
)
TEXT_METHODS = ("count", "endswith", "find", "isdigit", "lower", "startswith", "upper")


@dataclass(eq=False)
class File(Abstract):
    path: Path

    def read(self, _: Call) -> Value:
        if not self.path.is_file() or self.path.stat().st_size > MAX_FILE_BYTES:
            return Unknown()
        return texts.of_file(str(self.path.resolve()), self.path.read_bytes())

    def attribute(self, name: str) -> Value:
        return Method(self.read) if name == "read" else Unknown(name)


@dataclass(eq=False)
class Template(Abstract):
    text: str

    def attribute(self, name: str) -> Value:
        is_safe = name == "safe_substitute"
        return Method(
            lambda call: texts.with_template(
                self.text,
                call.get(0, default={}) | call.named,
                is_safe and not call.is_open,
            )
        )


@dataclass(eq=False)
class Range(Abstract):
    """One whose ends are not known."""

    start: Value
    stop: Value
    step: Value = 1


def constant(value: Value) -> Value:
    return CONSTANTS.get(value.path, value) if isinstance(value, Library) else value


def items_of(value: Value) -> list[Value] | None:
    """None if it is not known how many there are, or if a range is long."""
    if not isinstance(value, tuple | list | dict | range | str) or (
        isinstance(value, range | str) and value[MAX_ITEMS:]
    ):
        return None
    return None if any(each is MORE for each in value) else list(value)


def any_item(value: Value, run: Interpreter) -> Value:
    if not isinstance(value, range | Range):
        return Unknown()
    item = Unknown(is_int=True, is_free=True)
    if not isinstance(value.step, int) or value.step > 0:
        run.assume(formula("{} <= {} && {} < {}", value.start, item, item, value.stop))
    else:
        run.assume(formula("{} < {} && {} <= {}", value.stop, item, item, value.start))
    if value.step != 1:
        run.assume(formula("({} - {}) % {} == 0", item, value.start, value.step))
    return item


def extend(items: list[Value], more: Value, run: Interpreter) -> None:
    items += more if isinstance(more, tuple | list) else [MORE]
    items += [MORE] * bool(run.open_loops)


def entry(table: dict[Value, Value], key: Value, call: Call) -> Value:
    """An unknown key may be any of the table's."""
    key = arrays.dtype_of(key) or key if isinstance(key, Library) else key
    known = {
        arrays.dtype_of(each) or each if isinstance(each, Library) else each: value
        for each, value in table.items()
    }
    if key in known or is_known(key) or not known:
        return known[key]
    *others, last = known
    for index, each in enumerate(others):
        if call.run.decide(call.run.compare(ast.Eq, key, each), (call.node, index)):
            return known[each]
    call.run.assume(call.run.compare(ast.Eq, key, last))
    return known[last]


def pure(function: Callable[..., Value], call: Call) -> Value:
    if call.is_open or not is_known([call.arguments, call.named]):
        return Unknown()
    if any(isinstance(each, range) and each[MAX_ITEMS:] for each in call.arguments):
        return Unknown()
    value = function(*call.arguments, **call.named)
    return value if is_known(value) else sorted(value)


def text_method(text: str, name: str, call: Call) -> Value:
    if name in ("encode", "decode"):
        return text
    if name == "format":
        return texts.with_format(text, call.arguments, call.named)
    if name == "join":
        return (
            Unknown()
            if (items := items_of(call.get(0))) is None
            else texts.join(items, text)
        )
    if name == "replace" and len(call.arguments) == 2 and call.get(0):
        return texts.substitute(
            text, re.escape(call.get(0)), lambda _: texts.written(call.get(1))
        )
    if name in ("strip", "lstrip", "rstrip"):
        return texts.pieces(text, [getattr(text, name)(*call.arguments)])[0]
    if name in ("split", "splitlines"):
        return texts.pieces(text, getattr(text, name)(*call.arguments))
    return pure(getattr(text, name), call) if name in TEXT_METHODS else Unknown()


def list_method(items: list[Value], name: str, call: Call) -> Value:
    if name in ("append", "extend"):
        return extend(
            items, [call.get(0)] if name == "append" else call.get(0), call.run
        )
    return (
        getattr(items, name)(*call.arguments)
        if name in ("copy", "insert", "pop", "remove", "reverse")
        else Unknown()
    )


def dict_method(table: dict[Value, Value], name: str, call: Call) -> Value:
    if name in ("items", "keys", "values"):
        return list(getattr(table, name)())
    if name == "get" and not is_known(call.get(0)) and table:
        return entry(table, call.get(0), call)
    return (
        getattr(table, name)(*call.arguments, **call.named)
        if name in ("copy", "get", "pop", "setdefault", "update")
        else Unknown()
    )


def attribute(owner: Value, name: str) -> Value:
    if isinstance(owner, str):
        return Method(partial(text_method, owner, name))
    if isinstance(owner, list):
        return Method(partial(list_method, owner, name))
    if isinstance(owner, dict):
        return Method(partial(dict_method, owner, name))
    if isinstance(owner, Path) and name == "read_text":
        return Method(File(owner).read)
    if isinstance(owner, Path) and name in PATH_FIELDS:
        return getattr(owner, name)
    if (isinstance(owner, Path) and name in PATH_METHODS) or name == "bit_length":
        return Method(partial(pure, getattr(owner, name)))
    return Unknown(name)


def to_int(value: Value) -> Value:
    if isinstance(value, Ratio):
        value = rounded_down(value)
    if isinstance(plain(value), int | float):
        return int(plain(value))
    if isinstance(value, arrays.Array):
        return value
    return (
        Number(parts_of(value), is_int=True)
        if is_integer(value)
        else Unknown(is_int=True)
    )


def length(value: Value) -> Value:
    if isinstance(value, arrays.Array | Unknown) and not hasattr(value, "array"):
        return (
            value.attribute("shape").item(0)
            if isinstance(value.attribute("shape"), Abstract)
            else value.attribute("shape")[0]
        )
    return (
        len(value)
        if isinstance(value, str) or items_of(value) is not None
        else Unknown(is_int=True)
    )


def is_instance(call: Call) -> Value:
    kinds = {
        "int": int,
        "float": float,
        "str": str,
        "tuple": tuple,
        "list": list,
        "dict": dict,
    }
    wanted = call.get(1) if isinstance(call.get(1), tuple) else (call.get(1),)
    if isinstance(call.get(0), Abstract):
        return Unknown()
    return any(
        isinstance(call.get(0), kinds.get(getattr(each, "path", ""), ()))
        for each in wanted
    )


def listed(function: Callable[..., Value]) -> Model:
    """For a function of sequences whose items need not be known."""
    return lambda call: function(
        *(
            items_of(each) if not isinstance(each, int) else each
            for each in call.arguments
        )
    )


def operands(call: Call) -> list[Value]:
    return call.arguments if len(call.arguments) > 1 else list(call.get(0))


#: For arguments that are not all known, or whose origins must be kept.
MODELS: dict[str, Model] = {
    "abs": lambda call: formula("{} < 0 ? -{} : {}", *call.arguments * 3),
    "dict": lambda call: dict(call.get(0, default={}), **call.named),
    "enumerate": listed(lambda *each: list(enumerate(*each))),
    "functools.partial": lambda first: Method(
        lambda call: call.run.call(
            first.get(0),
            Call(
                call.run,
                call.node,
                first.arguments[1:] + call.arguments,
                first.named | call.named,
                call.is_open,
            ),
        )
    ),
    "getattr": lambda call: call.get(0).attribute(call.get(1) + ""),
    "int": lambda call: to_int(call.get(0)),
    "isinstance": is_instance,
    "itertools.product": listed(
        lambda *each: list(itertools.islice(itertools.product(*each), 1 << 12))
    ),
    "len": lambda call: length(call.get(0)),
    "list": lambda call: (
        list(call.get(0)) if isinstance(call.get(0), list) else listed(list)(call)
    ),
    "math.ceil": lambda call: to_int(rounded_up(call.get(0))),
    "math.floor": lambda call: to_int(rounded_down(call.get(0))),
    "math.prod": lambda call: product(call.get(0)),
    "max": lambda call: extreme(">", operands(call)),
    "min": lambda call: extreme("<", operands(call)),
    "numpy.ceil": lambda call: rounded_up(call.get(0)),
    "numpy.prod": lambda call: Scalar("int64", product(call.get(0))),
    "open": lambda call: File(Path(call.get(0, "file"))),
    "os.environ.get": lambda call: call.get(1, "default"),
    "os.getenv": lambda call: call.get(1, "default"),
    "range": lambda call: (
        Range(*call.arguments) if len(call.arguments) > 1 else Range(0, call.get(0))
    ),
    "reversed": listed(lambda items: items[::-1]),
    "str": lambda call: (
        str(call.get(0))
        if isinstance(call.get(0), Path)
        else texts.written(call.get(0))
    ),
    "string.Template": lambda call: Template(call.get(0)),
    "textwrap.dedent": lambda call: texts.dedent(call.get(0)),
    "tuple": listed(tuple),
    "zip": listed(lambda *each: list(zip(*each, strict=False))),
}


def model_of(name: Library) -> Model | None:
    def either(call: Call) -> Value:
        numbers = Call(
            call.run,
            call.node,
            list(map(plain, call.arguments)),
            call.named,
            call.is_open,
        )
        if name.path in PURE and is_known([numbers.arguments, call.named]):
            value = pure(PURE[name.path], numbers)
            is_numpy = (
                name.path in ("abs", "max", "min")
                and numbers.arguments != call.arguments
            )
            return Scalar(type(value).__name__, value) if is_numpy else value
        return MODELS[name.path](call) if name.path in MODELS else Unknown()

    return either if name.path in PURE or name.path in MODELS else None
