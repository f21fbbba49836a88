"""The shapes and element types of NumPy's, CuPy's, PyCUDA's and PyTorch's arrays."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from numerals import Scalar, compute, is_integer, product
from values import Abstract, Call, Library, Method, Unknown, Value

Model = Callable[[Call], Value]
Shape = tuple[Value, ...]
DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|bfloat16|complex(64|128)")
ALIASES = {
    **dict.fromkeys(["float", "double", "d", "f8"], "float64"),
    **dict.fromkeys(["single", "f", "f4"], "float32"),
    **dict.fromkeys(
        ["int", "int_", "intp", "long", "longlong", "l", "q", "i8"], "int64"
    ),
    **dict.fromkeys(["intc", "i", "i4"], "int32"),
    **dict.fromkeys(["uintp", "L", "Q", "u8"], "uint64"),
    **dict.fromkeys(["uintc", "I", "u4"], "uint32"),
    **{
        "half": "float16",
        "e": "float16",
        "bool_": "bool",
        "complex": "complex128",
        "B": "uint8",
    },
}
#: Functions and methods whose result has the shape of their first argument.
ELEMENTWISE = re.compile(
    "abs|clamp|clip|clone|copy|cos|cumsum|dropout|exp|log|sin|sqrt|tanh|tri[lu]"
    "|(batch|group|instance|layer)_norm|normalize|(log_)?softmax|softplus|sigmoid"
    "|(e|ge|leaky_re|re|se|si)lu|relu6|hardswish|hardtanh|mish"
)
#: Those that give the same array, as far as a kernel can tell.
IDENTITIES = (
    "contiguous",
    "cuda",
    "detach",
    "requires_grad_",
    "normal_",
    "uniform_",
    "zero_",
    "fill_",
)


def dtype_of(value: Value) -> str | None:
    """NumPy's name for a type, which is given as a name, a letter or a library's constant."""
    if isinstance(value, Library) and value.root == "torch":
        value = {"float": "float32", "int": "int32"}.get(value.last, value.last)
    elif isinstance(value, Library):
        value = value.last if value.root in ("numpy", "cupy", value.last) else None
    name = ALIASES.get(value, value) if isinstance(value, str) else ""
    return str(name) if DTYPE.fullmatch(name) else None


def bytes_of(dtype: str) -> int:
    return int(re.sub(r"\D", "", dtype) or 8) // 8


def shape_of(value: Value) -> Shape | None:
    """An unknown value alone may be a whole shape."""
    if isinstance(value, tuple | list):
        return (
            tuple(value)
            if all(
                is_integer(each) and getattr(each, "name", "") != "more"
                for each in value
            )
            else None
        )
    return (
        (value,)
        if is_integer(value) and (not isinstance(value, Unknown) or value.is_int)
        else None
    )


def sizes_in(call: Call) -> Shape | None:
    """`zeros(2, 3)` or `zeros((2, 3))`."""
    return (
        None
        if call.is_open
        else shape_of(
            call.arguments if len(call.arguments) > 1 else call.get(0, "size")
        )
    )


@dataclass(eq=False)
class Array(Abstract):
    #: Each is None if it is not known.
    shape: Shape | None = None
    dtype: str | None = None
    library: str = "cupy"
    #: Whether it may be a part of a larger array, or have gaps.
    is_view: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        #: It answers what is not known.
        self.rest = Unknown()

    def made(self, shape: Shape | None, is_view: bool = False) -> Array:
        return Array(shape, self.dtype, self.library, is_view)

    def converted(self, dtype: Value) -> Array:
        return Array(self.shape, dtype_of(dtype), self.library)

    def reshaped(self, call: Call) -> Array:
        shape = sizes_in(call)
        if shape and -1 in shape:
            others = product([each for each in shape if each != -1])
            rest = compute(ast.FloorDiv, self.count(), others)
            shape = tuple(rest if each == -1 else each for each in shape)
        return (
            self.made(shape, self.is_view) if shape else Array(None, None, self.library)
        )

    def flattened(self, start: int = 0, end: int = -1) -> Array:
        if self.shape is None:
            return self.made(None)
        end = end % len(self.shape) + 1
        return self.made(
            (*self.shape[:start], product(self.shape[start:end]), *self.shape[end:])
        )

    def permuted(self, order: Value) -> Array:
        return self.made(
            self.shape and tuple(self.shape[each] for each in order), is_view=True
        )

    def swapped(self, call: Call) -> Array:
        order = list(range(len(self.shape or ())))
        first, second = call.get(0, default=0), call.get(1, default=1)
        order[first], order[second] = order[second], order[first]
        return self.permuted(order)

    def with_axis(self, axis: int) -> Array:
        shape = list(self.shape or ())
        shape.insert(axis % (len(shape) + 1), 1)
        return self.made(self.shape and tuple(shape), self.is_view)

    def count(self) -> Value:
        if self.shape is not None:
            return product(self.shape)
        return (
            self.rest.measure("numel()", "numel")
            if self.library == "torch"
            else self.rest.attribute("size")
        )

    def methods(self) -> dict[str, Model]:
        shape = self.shape or ()
        return {
            "astype": lambda call: self.converted(call.get(0, "dtype")),
            "data_ptr": lambda _: self,
            "dim": lambda _: self.attribute("ndim"),
            "flatten": lambda call: self.flattened(
                call.get(0, "start_dim", 0), call.get(1, "end_dim", -1)
            ),
            "numel": lambda _: self.count(),
            "ravel": lambda _: self.flattened(),
            "reshape": self.reshaped,
            "to": lambda call: (
                self
                if set(call.named) <= {"device"}
                and not any(map(may_be_dtype, call.arguments))
                else self.converted(call.get(0, "dtype"))
            ),
            "view": self.reshaped if self.library == "torch" else lambda _: Array(),
        } | (
            {}
            if self.library != "torch" or self.shape is None
            else {
                "permute": lambda call: self.permuted(sizes_in(call)),
                "size": lambda call: (
                    shape if call.get(0, "dim") is None else shape[call.get(0, "dim")]
                ),
                "t": self.swapped,
                "transpose": self.swapped,
                "unsqueeze": lambda call: self.with_axis(call.get(0, "dim")),
            }
        )

    def attribute(self, name: str) -> Value:
        self.rest.name = self.name
        if name in ("data", "ptr", "gpudata"):
            return self
        if name in IDENTITIES or ELEMENTWISE.fullmatch(name):
            return Method(
                lambda _: self if name in IDENTITIES else self.made(self.shape)
            )
        if method := self.methods().get(name):
            return Method(method)
        if self.library == "torch" and (dtype := dtype_of(Library(f"torch.{name}"))):
            return Method(lambda _: self.converted(dtype))
        if name == "size" and self.library != "torch":
            return self.count()
        if self.dtype and name in ("dtype", "itemsize", "nbytes"):
            size = bytes_of(self.dtype)
            return {
                "dtype": Library(f"numpy.{self.dtype}"),
                "itemsize": size,
                "nbytes": product([self.count(), size]),
            }[name]
        if self.shape is not None and name in ("shape", "ndim", "T"):
            return {
                "shape": self.shape,
                "ndim": len(self.shape),
                "T": self.made(self.shape[::-1], is_view=True),
            }[name]
        return self.rest.attribute(name)

    def item(self, index: Value) -> Value:
        if not isinstance(index, slice) and not (
            isinstance(index, int) and len(self.shape or ()) > 1
        ):
            return Unknown()
        return self.made(
            self.shape[1:] if self.shape and isinstance(index, int) else None,
            is_view=True,
        )


def may_be_dtype(value: Value) -> bool:
    return (
        bool(dtype_of(value))
        or (isinstance(value, Unknown) and "device" not in value.name)
        or isinstance(value, Array)
    )


def operate(kind: type, left: Value, right: Value) -> Value:
    """Broadcasts. The type is kept only where no promotion can change it."""
    array = left if isinstance(left, Array) else right
    others = [each for each in (left, right) if not isinstance(each, int | float)]
    if not all(isinstance(each, Array) and each.shape is not None for each in others):
        return Unknown()
    is_kept = {each.dtype for each in others} == {array.dtype} and "float" in (
        array.dtype or ""
    )
    if kind is ast.MatMult:
        shape = (
            (*left.shape[:-1], right.shape[-1])
            if len(left.shape) >= len(right.shape) >= 2
            else None
        )
    else:
        axes = zip_longest(*(each.shape[::-1] for each in others), fillvalue=1)
        shape = tuple(sizes[-1] if sizes[0] == 1 else sizes[0] for sizes in axes)[::-1]
    return Array(shape, array.dtype if is_kept else None, array.library)


def create(name: Library, call: Call) -> Array:
    is_torch, kind = name.root == "torch", name.last
    position = (
        None if is_torch or kind.startswith("rand") else 2 if kind == "full" else 1
    )
    default = None if kind == "full" else "float32" if is_torch else "float64"
    is_spread = kind != "full" and (is_torch or kind in ("rand", "randn"))
    shape = (
        sizes_in(call)
        if is_spread
        else shape_of(call.get(0, "shape", call.named.get("size")))
    )
    made = Array(shape, dtype_of(call.get(position, "dtype", default)), name.root)
    # If it is an integer, it is the count. If not, nothing else is computed from it.
    if (
        shape is None
        and not is_spread
        and type(size := call.get(0, "shape")) is Unknown
    ):
        made.rest.fields["size"] = size
    return made


def like(name: Library, call: Call) -> Value:
    """Also for a copy to the device, and a conversion."""
    model = call.get(0)
    dtype = call.get(1 if "array" in name.last else None, "dtype")
    if isinstance(model, tuple | list) and all(
        isinstance(each, int | float) for each in model
    ):
        model = Array(
            (len(model),),
            "int64" if all(isinstance(each, int) for each in model) else None,
        )
    old = model if isinstance(model, Array) else Array()
    made = Array(
        None if "shape" in call.named else old.shape,
        old.dtype if dtype is None else dtype_of(dtype),
        name.root,
    )
    # Its sizes are those of the model.
    made.rest = (
        old.rest
        if isinstance(model, Array)
        else model
        if isinstance(model, Unknown)
        else made.rest
    )
    return made


def counted(name: Library, call: Call) -> Array:
    is_whole = all(
        isinstance(each, int) or getattr(each, "is_int", False)
        for each in call.arguments
    )
    dtype = dtype_of(call.get(3, "dtype", "int64" if is_whole else None))
    return Array(
        (call.get(0),) if len(call.arguments) == 1 and is_whole else None,
        dtype,
        name.root,
    )


def drawn(name: Library, call: Call) -> Array:
    size = call.named.get(
        "size",
        next((each for each in call.arguments if isinstance(each, tuple | list)), None),
    )
    return Array(shape_of(size), dtype_of(call.get(None, "dtype", "int64")), name.root)


def model_of(name: Library) -> Model | None:
    kind = name.last
    letter = {"c_float": "f", "c_int": "i", "c_uint": "I"}.get(kind, kind[2:])
    if name.root == "ctypes" and (own := dtype_of(letter)):
        return lambda call: Scalar(own, call.get(0))
    if name.root not in ("numpy", "cupy", "torch", "pycuda"):
        return None
    if name.root != "torch" and (dtype := dtype_of(name)):
        return lambda call: (
            call.get(0).converted(dtype)
            if isinstance(call.get(0), Array)
            else Scalar(dtype, call.get(0))
        )
    if kind == "dtype":
        return lambda call: (
            Library(f"numpy.{dtype}") if (dtype := dtype_of(call.get(0))) else Unknown()
        )
    if kind in (
        "empty",
        "zeros",
        "ones",
        "full",
        "rand",
        "randn",
        "random",
        "GPUArray",
    ):
        return partial(create, name)
    if kind.endswith("_like") or kind in (
        "array",
        "asarray",
        "ascontiguousarray",
        "to_gpu",
        "to_device",
        "In",
        "Out",
        "InOut",
    ):
        return partial(like, name)
    if kind in ("mem_alloc", "alloc"):
        return lambda call: Array((call.get(0),), "uint8", name.root)
    if kind == "randint":
        return partial(drawn, name)
    if kind == "arange":
        return partial(counted, name)
    if kind in ("matmul", "mm", "bmm"):
        return lambda call: operate(ast.MatMult, call.get(0), call.get(1))
    if name.root == "torch" and (
        ELEMENTWISE.fullmatch(kind) or kind in ("flatten", "transpose")
    ):
        return lambda call: (
            call.get(0)
            .attribute(kind)
            .call(Call(call.run, call.node, call.arguments[1:], call.named))
        )
    return None
