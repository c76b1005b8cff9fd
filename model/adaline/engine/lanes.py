"""`Lanes`: a few floats that a kernel keeps in vector registers, and works on all at once.

They take `+`, `-`, `*`, `min` and `max`, with lanes or a number on the right, so the stages'
helpers serve them too. `WordLanes` are floats that stand for words. They are exact up to 53 bits,
and processors multiply, round and compare them faster than 64-bit integers.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from adaline.engine.intrinsics import FUSED, intrinsic

Lanes = Any
_CACHE_LINE = 64  # bytes


class _LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"{type(self).__name__}({width})")


class FloatLanes(_LanesType):
    pass


class WordLanes(_LanesType):
    pass


@extending.register_model(FloatLanes)
@extending.register_model(WordLanes)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.DoubleType(), kind.width))


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no vector load or store straddles two."""
    space = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(space.data)) % _CACHE_LINE
    copy = space[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


def of_width(width: int) -> tuple[Any, Any]:
    """`lanes_at` and `zeros`, for so many floats."""
    kind = FloatLanes(width)

    @intrinsic
    def lanes_at(typing: Any, vector: Any, start: Any) -> Any:
        """`vector[start : start + width]`. Nothing checks that the vector is that long."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, vector, kind, *arguments)
            return _widened(builder, builder.load(address, align=vector.dtype.bitwidth // 8))

        return kind(vector, types.intp), generate

    @intrinsic
    def zeros(typing: Any) -> Any:
        return kind(), lambda context, *_: context.get_constant_null(kind)

    return lanes_at, zeros


@intrinsic
def like(typing: Any, lanes: Any, number: Any) -> Any:
    """The same lanes, which stand for words if the number is one."""
    kind = WordLanes if isinstance(number, types.Integer) else FloatLanes
    return kind(lanes.width)(lanes, number), lambda *given: given[-1][0]


def _address(context: Any, builder: Any, kind: Any, lanes: Any, vector: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, vector).data
    stored = ir.VectorType(context.get_value_type(kind.dtype), lanes.width)
    return builder.bitcast(builder.gep(data, [start]), stored.as_pointer())


def _widened(builder: Any, loaded: Any) -> Any:
    wide = ir.VectorType(ir.DoubleType(), loaded.type.count)
    return loaded if loaded.type == wide else builder.fpext(loaded, wide)


@intrinsic
def leading(typing: Any, lanes: Any, vector: Any, start: Any, count: Any) -> Any:
    """As many lanes, of `vector[start : start + count]` and then zeros. No more is read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, vector, lanes, *arguments[1:3])
        indices = ir.VectorType(cgutils.intp_t, lanes.width)
        counts = builder.insert_element(indices(None), arguments[3], cgutils.int32_t(0))
        counts = _picked(builder, counts, [0] * lanes.width)
        mask = builder.icmp_signed("<", indices([*range(lanes.width)]), counts)
        bits = vector.dtype.bitwidth
        stored = ir.VectorType(context.get_value_type(vector.dtype), lanes.width)
        given = [address, cgutils.int32_t(bits // 8), mask, stored(None)]
        kind = ir.FunctionType(stored, [each.type for each in given])
        name = f"llvm.masked.load.v{lanes.width}f{bits}.p0"
        load = cgutils.get_or_insert_function(builder.module, kind, name)
        return _widened(builder, builder.call(load, given))

    return lanes(lanes, vector, types.intp, types.intp), generate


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

    return types.float64(lanes), generate


@intrinsic
def rest(typing: Any, lanes: Any) -> Any:
    """All but the first, and then a zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _picked(builder, arguments[0], [*range(1, lanes.width + 1)])

    return lanes(lanes), generate


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """Their sum: a float, or a word."""
    number = types.int64 if isinstance(lanes, WordLanes) else types.float64

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while half := sums.type.count // 2:
            halves = (_picked(builder, sums, [*range(at, at + half)]) for at in (0, half))
            sums = builder.fadd(*halves, flags=FUSED)
        only = builder.extract_element(sums, cgutils.int32_t(0))
        return context.cast(builder, only, types.float64, number)

    return number(lanes), generate


@intrinsic
def totals(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Of four sets of four float lanes: a lane for each one's sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def paired(left: Any, right: Any, *orders: list[int]) -> Any:
            indices = map(ir.VectorType(cgutils.int32_t, 4), orders)
            return builder.fadd(*(builder.shuffle_vector(left, right, each) for each in indices))

        halves = (paired(*arguments[at : at + 2], [0, 4, 2, 6], [1, 5, 3, 7]) for at in (0, 2))
        return paired(*halves, [0, 1, 4, 5], [2, 3, 6, 7])

    return a(a, b, c, d), generate


def _rounding(name: str) -> Any:
    @intrinsic
    def rounded(typing: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
            call = f"llvm.{name}.v{lanes.width}f64"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, call), arguments
            )

        return lanes(lanes), generate

    return rounded


floor, nearest_even = _rounding("floor"), _rounding("rint")


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @extending.type_callable(operation)
    def result(typing: Any) -> Any:
        return lambda lanes, other: lanes if isinstance(lanes, _LanesType) else None

    @extending.lower_builtin(operation, _LanesType, types.Any)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other_kind, (lanes, other) = signature.args[1], arguments
        if not isinstance(other_kind, _LanesType):
            number = context.cast(builder, other, other_kind, types.float64)
            one = builder.insert_element(lanes.type(None), number, cgutils.int32_t(0))
            other = _picked(builder, one, [0] * lanes.type.count)
        return instruction(builder, lanes, other)


for _adding in operator.add, operator.iadd:
    _define(_adding, lambda builder, a, b: builder.fadd(a, b, flags=FUSED))
for _taking in operator.sub, operator.isub:
    _define(_taking, lambda builder, a, b: builder.fsub(a, b, flags=FUSED))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSED))
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
