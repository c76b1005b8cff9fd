"""Rounding, saturation and multiplication of single words, as logic inside a process."""

from typing import Any

from adaline.formats import SIGN, Q
from adaline_hdl.netlist import FLAG, Wire, inline, variable


def rounded_format(source: Q, fraction: int) -> Q:
    """The format that holds any value of `source` once it is rounded to `fraction` bits."""
    carry = fraction < source.fraction
    return Q(max(source.integer, 1 - fraction) + carry, fraction)


@inline
def rounded(value: Wire, fraction: int, rounding: str) -> Any:
    """Drop bits below `fraction`, or append zeros up to it."""
    bits = value.format.bits
    dropped = min(value.format.fraction - fraction, bits)
    if dropped < 0:
        wide = variable(rounded_format(value.format, fraction))
        wide[:] = value
        return wide << -dropped
    elif dropped == 0 or rounding == "truncate":
        return value >> min(dropped, bits - 1)
    else:
        kept = min(dropped, bits - 1)
        past_half = dropped > 1 and value[dropped - 1 :] != 0
        up = variable(SIGN)
        if value[dropped - 1] and (rounding == "half-up" or value[kept] or past_half):
            up[:] = 1
        else:
            up[:] = 0
        return (value >> kept) + up


@inline
def note_overflow(value: Wire, target: Q, overflowed: Wire) -> None:
    """Set the flag variable `overflowed` if the value is outside the target's range."""
    if value.format.bits > target.bits:
        # It fits when these bits are all copies of its sign, which takes no comparator.
        top = variable(Q(value.format.bits - target.bits + 1, 0))
        top[:] = value >> (target.bits - 1)
        if top != 0 and top != -1:
            overflowed[:] = True


@inline
def fitted(value: Wire, target: Q, overflow: str) -> Any:
    """Saturate or wrap into the target's range."""
    if value.format.bits <= target.bits:
        return value
    elif overflow == "wrap":
        return value[target.bits :].signed()
    else:
        outside = variable(FLAG)
        outside[:] = False
        note_overflow(value, target, outside)
        if not outside:
            return value
        elif value < 0:
            return target.min_word
        else:
            return target.max_word


def is_sign(format: Q) -> bool:
    """Whether words of this format are only ever −1, 0 or +1. A user's Q2.0 can be −2."""
    return format is SIGN or format.bipolar


@inline
def product(a: Wire, b: Wire) -> Any:
    """a·b. A factor that is only a sign costs no multiplier."""
    if is_sign(a.format) or is_sign(b.format):
        sign = b if is_sign(b.format) else a
        wide = variable(a.format * b.format)
        wide[:] = a if sign is b else b
        if sign < 0:
            return 0 - wide
        elif sign[0]:
            return wide
        else:
            return 0
    else:
        return a * b


@inline
def times_one(a: Wire, one: Q) -> Any:
    """a·1 in the format of a product: the bias's input, which may be past its format's range."""
    return rounded(a, a.format.fraction + one.fraction, "truncate")


@inline
def signum(value: Wire) -> Any:
    if value < 0:
        return -1
    elif value != 0:
        return 1
    else:
        return 0
