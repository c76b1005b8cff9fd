"""Vector operations that Numba lacks. A tuple's length is known while compiling, so those on
tuples unroll, and their floats stay in registers.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument


@intrinsic
def window(typing: Any, vector: Any, start: Any, length: Any) -> Any:
    """`vector[start : start + length]`, without the clamping that slows a short filter by 25%."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(vector)(context, builder, arguments[0])
        view.data = builder.gep(view.data, [arguments[1]])
        view.shape, view.nitems = cgutils.pack_array(builder, [arguments[2]]), arguments[2]
        return view._getvalue()

    return vector(vector, types.intp, types.intp), generate


@intrinsic
def prefetch(typing: Any, vector: Any, index: Any) -> Any:
    """Ask for an item to be brought into the cache. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(vector)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        settings = [cgutils.int32_t(value) for value in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(each.type for each in settings)])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, *settings])

    return types.void(vector, types.intp), generate


FUSED = ["contract"]  # a product and a sum may become one instruction


@intrinsic
def tuple_at(typing: Any, vector: Any, start: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(vector)(context, builder, arguments[0]).data
        first = builder.gep(data, [arguments[1]])
        items = [builder.load(cgutils.gep(builder, first, i)) for i in range(len(like))]
        return context.make_tuple(builder, like, items)

    return like(vector, types.intp, like), generate


@intrinsic
def put_tuple(typing: Any, vector: Any, items: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(vector)(context, builder, arguments[0]).data
        for i, item in enumerate(cgutils.unpack_tuple(builder, arguments[1])):
            builder.store(item, cgutils.gep(builder, data, i))

    return types.void(vector, items), generate


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    """Summed as a tree, which is done sooner than a chain."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def total(terms: list[Any]) -> Any:
            if len(terms) == 1:
                return terms[0]
            return builder.fadd(total(terms[::2]), total(terms[1::2]), flags=FUSED)

        pairs = zip(*(cgutils.unpack_tuple(builder, items) for items in arguments), strict=True)
        return total([builder.fmul(a, b, flags=FUSED) for a, b in pairs])

    return types.float64(left, right), generate


@intrinsic
def plus_scaled(typing: Any, base: Any, gain: Any, direction: Any) -> Any:
    """base + gain · direction"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(
            *(cgutils.unpack_tuple(builder, items) for items in arguments[::2]), strict=True
        )
        items = [
            builder.fadd(a, builder.fmul(arguments[1], b, flags=FUSED), flags=FUSED)
            for a, b in pairs
        ]
        return context.make_tuple(builder, base, items)

    return base(base, types.float64, direction), generate


@intrinsic
def staircase(typing: Any, thresholds: Any, entries: Any, value: Any) -> Any:
    """The entry after the last of the rising thresholds that the value reaches, with no branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bounds, steps = (cgutils.unpack_tuple(builder, items) for items in arguments[:2])
        compare = builder.fcmp_ordered if value == types.float64 else builder.icmp_signed

        def among(low: int, high: int) -> Any:
            if low == high:
                return steps[low]
            middle = (low + high) // 2
            reached = compare(">=", arguments[2], bounds[middle])
            return builder.select(reached, among(middle + 1, high), among(low, middle))

        return among(0, len(bounds))

    return entries.dtype(thresholds, entries, value), generate
