"""`Lanes`: sixteen floats that a kernel keeps in vector registers, and works on all at once."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from adaline.engine.intrinsics import FUSED, intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
Lanes = Any


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _picked(builder: Any, lanes: Any, order: list[int]) -> Any:
    """Lane `WIDTH` is a zero."""
    indices = ir.VectorType(cgutils.int32_t, WIDTH)(order)
    return builder.shuffle_vector(lanes, _VECTOR(None), indices)


@intrinsic
def zeros(typing: Any) -> Any:
    return _LANES(), lambda *_: _VECTOR(None)


def _address(context: Any, builder: Any, kind: Any, vector: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, vector).data
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


@intrinsic
def lanes_at(typing: Any, vector: Any, start: Any) -> Any:
    """`vector[start : start + WIDTH]`. Nothing checks that the vector is that long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, vector, *arguments), align=8)

    return _LANES(vector, types.intp), generate


@intrinsic
def store(typing: Any, vector: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, vector, *arguments[:2]), align=8)

    return types.void(vector, types.intp, lanes), generate


@intrinsic
def plus_times(typing: Any, base: Any, factor: Any, lanes: Any) -> Any:
    """base + factor · lanes"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = builder.insert_element(_VECTOR(None), arguments[1], cgutils.int32_t(0))
        product = builder.fmul(_picked(builder, one, [0] * WIDTH), arguments[2], flags=FUSED)
        return builder.fadd(arguments[0], product, flags=FUSED)

    return _LANES(base, types.float64, lanes), generate


@intrinsic
def first(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], cgutils.int32_t(0))

    return types.float64(lanes), generate


@intrinsic
def rest(typing: Any, lanes: Any) -> Any:
    """All but the first, and then a zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _picked(builder, arguments[0], [*range(1, WIDTH + 1)])

    return _LANES(lanes), generate
