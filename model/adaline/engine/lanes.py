"""`Lanes`: a few floats or words that a kernel keeps in vector registers, and works on all at once.

They take the usual operators, also with a number, so the stages' helpers serve them too.
A product of words reads only the low `FACTOR_BITS` of each, as processors have no fast wider one.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from adaline.engine.intrinsics import FUSED, intrinsic

FACTOR_BITS = 32
_CACHE_LINE = 64  # bytes
Lanes = Any


class _LanesType(types.Type):
    def __init__(self, number: Any, width: int) -> None:
        self.number, self.width = number, width
        super().__init__(f"Lanes({number}, {width})")


class FloatLanes(_LanesType):
    pass


class _WordLanes(_LanesType):
    pass


@extending.register_model(FloatLanes)
@extending.register_model(_WordLanes)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        number = manager.lookup(kind.number).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.width))


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no vector load or store straddles two."""
    space = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE
    copy = space[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


def of_width(width: int) -> tuple[Any, Any]:
    """`lanes_at` and `zeros`, for so many of a vector's kind of number."""

    def kind_of(vector: Any) -> Any:
        return (FloatLanes if vector.dtype == types.float64 else _WordLanes)(vector.dtype, width)

    @intrinsic
    def lanes_at(typing: Any, vector: Any, start: Any) -> Any:
        """`vector[start : start + width]`. Nothing checks that the vector is that long."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, vector, kind_of(vector), *arguments)
            return builder.load(address, align=8)

        return kind_of(vector)(vector, types.intp), generate

    @intrinsic
    def zeros(typing: Any, vector: Any) -> Any:
        return kind_of(vector)(vector), lambda context, *_: context.get_constant_null(
            kind_of(vector)
        )

    return lanes_at, zeros


def _address(context: Any, builder: Any, kind: Any, lanes: Any, vector: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, vector).data
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(lanes).as_pointer())


def _picked(builder: Any, lanes: Any, order: list[int]) -> Any:
    """The lane after the last is a zero."""
    indices = ir.VectorType(cgutils.int32_t, len(order))(order)
    return builder.shuffle_vector(lanes, lanes.type(None), indices)


@intrinsic
def store(typing: Any, vector: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, vector, lanes, *arguments[:2])
        builder.store(arguments[2], address, align=8)

    return types.void(vector, types.intp, lanes), generate


@intrinsic
def first(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], cgutils.int32_t(0))

    return lanes.number(lanes), generate


@intrinsic
def rest(typing: Any, lanes: Any) -> Any:
    """All but the first, and then a zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _picked(builder, arguments[0], [*range(1, lanes.width + 1)])

    return lanes(lanes), generate


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, add = arguments[0], _OPERATIONS[operator.add][type(lanes)]
        while half := sums.type.count // 2:
            halves = (_picked(builder, sums, [*range(at, at + half)]) for at in (0, half))
            sums = add(builder, *halves)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return lanes.number(lanes), generate


def _narrow_product(builder: Any, *factors: Any) -> Any:
    spare = factors[0].type([64 - FACTOR_BITS] * factors[0].type.count)
    return builder.mul(*(builder.ashr(builder.shl(each, spare), spare) for each in factors))


def _fused(instruction: Any) -> Any:
    return lambda builder, a, b: instruction(builder, a, b, flags=FUSED)


def _chosen_by(comparison: str) -> Any:
    return lambda builder, a, b: builder.select(builder.icmp_signed(comparison, a, b), a, b)


_OPERATIONS: dict[Callable[..., Any], dict[type, Any]] = {
    operator.add: {_WordLanes: ir.IRBuilder.add, FloatLanes: _fused(ir.IRBuilder.fadd)},
    operator.sub: {_WordLanes: ir.IRBuilder.sub, FloatLanes: _fused(ir.IRBuilder.fsub)},
    operator.mul: {_WordLanes: _narrow_product, FloatLanes: _fused(ir.IRBuilder.fmul)},
    operator.and_: {_WordLanes: ir.IRBuilder.and_},
    operator.lshift: {_WordLanes: ir.IRBuilder.shl},
    operator.rshift: {_WordLanes: ir.IRBuilder.ashr},
    min: {_WordLanes: _chosen_by("<")},
    max: {_WordLanes: _chosen_by(">")},
}
_OPERATIONS |= {operator.iadd: _OPERATIONS[operator.add], operator.isub: _OPERATIONS[operator.sub]}


def _register(operation: Callable[..., Any], instructions: dict[type, Any]) -> None:
    """For lanes on the left, and lanes or a number on the right."""

    @extending.type_callable(operation)
    def result(typing: Any) -> Any:
        return lambda lanes, other: lanes if type(lanes) in instructions else None

    @extending.lower_builtin(operation, _LanesType, types.Any)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (kind, other_kind), (lanes, other) = signature.args, arguments
        if other_kind != kind:
            number = context.cast(builder, other, other_kind, kind.number)
            one = builder.insert_element(lanes.type(None), number, cgutils.int32_t(0))
            other = _picked(builder, one, [0] * kind.width)
        return instructions[type(kind)](builder, lanes, other)


for _operation in _OPERATIONS.items():
    _register(*_operation)
