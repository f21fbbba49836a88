"""The shapes of the weights and results of PyTorch's common layers."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from arrays import Array, Model, Shape, shape_of
from numerals import compute
from values import Abstract, Call, Library, Method, Unknown, Value

SAME_SHAPE = re.compile(
    r"(Batch|Instance|Layer|Group)Norm.*|Dropout.*|.*LU6?|Identity|Sigmoid|Tanh|Softmax|Softplus|Mish|Hard.*"
)
CONVOLUTION = ("in_channels", "out_channels", "kernel_size", "stride", "padding")
DEFAULTS = {
    "stride": 1,
    "padding": 0,
    "output_padding": 0,
    "dilation": 1,
    "groups": 1,
    "bias": True,
}


@dataclass(eq=False)
class Layer(Abstract):
    fields: dict[str, Value]
    #: From the shape of its input.
    result: Model

    def attribute(self, name: str) -> Value:
        if name in ("cuda", "to"):
            return Method(lambda _: self)
        return self.fields.setdefault(name, Unknown(name))

    def call(self, call: Call) -> Value:
        given = call.get(0)
        if not isinstance(given, Array) or given.shape is None:
            return Unknown()
        return given.made(self.result(call.given(*given.shape)))


def weights(*shape: Value) -> Array:
    return Array(shape_of(shape), "float32", "torch")


def spread(value: Value, axes: int) -> Shape:
    """Nothing is known of an axis unless its number is."""
    sizes = (value,) * axes if isinstance(value, int) else value
    return (
        tuple(sizes)
        if isinstance(sizes, tuple | list)
        else tuple(Unknown() for _ in range(axes))
    )


def sliding(
    fields: dict[str, Value], axes: int, is_transposed: bool, channels: Value
) -> Model:
    keys = ("kernel_size", "stride", "padding", "dilation", "output_padding")
    fields |= {key: spread(fields[key], axes) for key in keys}

    def size(
        old: int, kernel: int, stride: int, padding: int, dilation: int, extra: int
    ) -> int:
        reach = dilation * (kernel - 1) + 1 - 2 * padding
        return (
            (old - 1) * stride + reach + extra
            if is_transposed
            else (old - reach) // stride + 1
        )

    def result(call: Call) -> Shape:
        sizes = map(size, call.arguments[-axes:], *(fields[key] for key in keys))
        return (
            *call.arguments[: -axes - 1],
            channels or call.arguments[-axes - 1],
            *sizes,
        )

    return result


def convolution(axes: int, is_transposed: bool, call: Call) -> Layer:
    rest = (
        ("output_padding", "groups", "bias", "dilation")
        if is_transposed
        else ("dilation", "groups", "bias")
    )
    fields: dict[str, Value] = DEFAULTS | {
        key: call.get(index, key, DEFAULTS.get(key))
        for index, key in enumerate(CONVOLUTION + rest)
    }
    result = sliding(fields, axes, is_transposed, fields["out_channels"])
    inner, outer = [fields[key] for key in CONVOLUTION[:2]][
        :: -1 if is_transposed else 1
    ]
    fields["weight"] = weights(
        outer, compute(ast.FloorDiv, inner, fields["groups"]), *fields["kernel_size"]
    )
    return Layer(fields | bias_of(fields["bias"], fields["out_channels"]), result)


def bias_of(has_bias: Value, size: Value) -> dict[str, Value]:
    return {
        "bias": weights(size)
        if has_bias is True
        else None
        if has_bias is False
        else Unknown("bias")
    }


def pool(axes: int, call: Call) -> Value:
    kernel = call.get(0, "kernel_size")
    fields = DEFAULTS | {
        "kernel_size": kernel,
        "stride": call.get(1, "stride") or kernel,
        "padding": call.get(2, "padding", 0),
    }
    is_plain = len(call.arguments) <= 3 and set(call.named) <= {
        "kernel_size",
        "stride",
        "padding",
    }
    return Layer({}, sliding(fields, axes, False, None)) if is_plain else Unknown()


def linear(call: Call) -> Layer:
    inner, outer = call.get(0, "in_features"), call.get(1, "out_features")
    fields = {
        "in_features": inner,
        "out_features": outer,
        "weight": weights(outer, inner),
    }
    return Layer(
        fields | bias_of(call.get(2, "bias", True), outer),
        lambda given: (*given.arguments[:-1], outer),
    )


def same_shape(kind: str, call: Call) -> Layer:
    size = (
        call.get(1, "num_channels")
        if kind == "GroupNorm"
        else call.get(0, "num_features", call.named.get("normalized_shape"))
    )
    names = [
        "weight",
        "bias",
        *["running_mean", "running_var"] * kind.startswith("Batch"),
    ]
    has_weights = re.match("Batch|Group|Layer", kind) and not {
        "affine",
        "elementwise_affine",
        "bias",
    } & set(call.named)
    fields = {
        name: Array(shape_of(size), "float32", "torch") for name in names if has_weights
    }
    return Layer(fields, lambda given: tuple(given.arguments))


def sequence(call: Call) -> Value:
    def apply(given: Call) -> Value:
        value = given.get(0)
        for layer in call.arguments:
            value = given.run.call(layer, given.given(value))
        return value

    return Unknown() if call.is_open else Method(apply)


def model_of(name: Library) -> Model | None:
    if not name.path.startswith("torch.nn."):
        return None
    if found := re.fullmatch(r"Conv(Transpose)?(\d)d", name.last):
        return lambda call: convolution(int(found[2]), bool(found[1]), call)
    if pooled := re.fullmatch(r"(?:Max|Avg)Pool(\d)d", name.last):
        return lambda call: pool(int(pooled[1]), call)
    if name.last != "GLU" and SAME_SHAPE.fullmatch(name.last):
        return lambda call: same_shape(name.last, call)
    models: dict[str, Model] = {
        "Linear": linear,
        "Sequential": sequence,
        "Parameter": lambda call: call.get(0, "data"),
    }
    lists: dict[str, Model] = dict.fromkeys(
        ["ModuleList", "ParameterList"], lambda call: call.get(0, default=[])
    )
    return (models | lists).get(name.last)
