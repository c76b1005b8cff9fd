"""Rounding, overflow and scaling, for kernels. Given floats, each step is exact or left out."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

from adaline.engine.compiling import inline, unless
from adaline.engine.lanes import FloatLanes, Lanes, WordLanes, floor, nearest_even
from adaline.formats import SIGN, Q
from adaline.spec.core import CoreSpec
from adaline.spec.widths import gain_dropped_bits, largest_update

Number = Any  # an int64 word in fixed point, else a float64
Complex = tuple[Number, Number]  # the real part first
Vector = NDArray[Any]

in_float = functools.partial(unless, (types.Float, FloatLanes))
in_word_lanes = functools.partial(unless, WordLanes)
_WIDEST = np.iinfo(np.int64).max
_unchanged: Callable[..., Any] = lambda value, how: value  # noqa: E731


class Rounding(NamedTuple):
    """A rounding mode as two bits, so that no loop has to branch on it."""

    nearest: int
    to_even: int

    @staticmethod
    def named(name: str) -> "Rounding":
        return Rounding(int(name != "truncate"), int(name == "half-even"))


class Cut(NamedTuple):
    """How to round `places` bits off a word."""

    places: int
    offset: int
    to_even: int


class Limits(NamedTuple):
    """A format's range, and what becomes of a word outside it."""

    low: int
    high: int
    wraps: bool

    @staticmethod
    def of(q: Q, overflow: str) -> "Limits":
        return Limits(q.min_word, q.max_word, overflow == "wrap")


class Arithmetic(NamedTuple):
    """A layer's formats, as its kernels need them. A float layer uses only the first three."""

    bias: bool
    input_one: Number = 1.0  # the bias's input
    output_one: Number = 1.0
    dropped: int = 0  # weight bits below the coefficient
    net_padding: int = 0  # places that the sum lacks of the output format
    net_cut: Cut = Cut(0, 0, 0)
    output: Limits = Limits(0, 0, False)
    weight: Limits = Limits(0, 0, False)
    rounding: Rounding = Rounding(0, 0)
    longest_shift: int = 0  # any update is zero, or −1 if truncated, by this many places
    gain_cut: Cut = Cut(0, 0, 0)

    @staticmethod
    def of(design: CoreSpec, layer: int) -> "Arithmetic":
        q = design.precision
        if q is None:
            return Arithmetic(design.bias)
        source, rounding = SIGN if layer else q.input, Rounding.named(q.rounding)
        surplus = (q.coefficient * source).fraction - q.output.fraction
        return Arithmetic(
            bias=design.bias,
            input_one=1 << source.fraction,
            output_one=1 << q.output.fraction,
            dropped=q.weight.fraction - q.coefficient.fraction,
            net_padding=max(-surplus, 0),
            net_cut=cut(max(surplus, 0), rounding),
            output=Limits.of(q.output, q.overflow),
            weight=Limits.of(q.weight, q.overflow),
            rounding=rounding,
            longest_shift=min(largest_update(design).bit_length() + 1, 62),
            gain_cut=cut(gain_dropped_bits(design), rounding),
        )


FLOAT = Arithmetic(bias=False)


@inline
def unbounded(q: Arithmetic) -> Arithmetic:
    """For weights that have more changes to take before they are fitted."""
    return Arithmetic(*q[:7], Limits(-_WIDEST, _WIDEST, False), *q[8:])


@inline
def cut(places: int, rounding: Rounding) -> Cut:
    half = (rounding.nearest << places) >> 1
    to_even = rounding.to_even if places else 0
    return Cut(places, half - to_even, to_even)


@inline
def product(a: Complex, b: Complex) -> Complex:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@inline
def conjugate_product(a: Complex, b: Complex) -> Complex:
    """conj(a) · b"""
    return a[0] * b[0] + a[1] * b[1], a[0] * b[1] - a[1] * b[0]


def _round_lanes(value: Lanes, how: Cut) -> Lanes:
    # Rounding down is rounding to the nearest from a half lower. Only half-even leaves a tie.
    scale = half_to_the(how.places)
    return nearest_even(value * scale + ((how.offset + (1 + how.to_even) / 2) * scale - 0.5))


@in_float(_unchanged)
@in_word_lanes(_round_lanes)
def round_off(value: Number, how: Cut) -> Number:
    # Just under a half, plus the last bit kept, carries a tie upward only from an odd word.
    return (value + how.offset + ((value >> how.places) & how.to_even)) >> how.places


@in_float(lambda value, how: value * half_to_the(how.places))
def share_of(value: Number, how: Cut) -> Number:
    """value / 2**places, rounded."""
    return round_off(value, how)


@in_float(_unchanged)
@in_word_lanes(lambda value, places: floor(value * half_to_the(places)))
def drop(value: Number, places: int) -> Number:
    return value >> places


@in_float(_unchanged)
def append(value: Number, places: int) -> Number:
    return value << places


@in_float(_unchanged)
@in_word_lanes(lambda value, limits: min(max(value, limits.low), limits.high))  # they never wrap
def fit(value: Number, limits: Limits) -> Number:
    if limits.wraps:
        return ((value - limits.low) & (limits.high - limits.low)) + limits.low
    return min(max(value, limits.low), limits.high)


@inline
def half_to_the(places: int) -> float:
    """2**−places, made from its bits, as a division takes several times as long."""
    return np.int64(1023 - places << 52).view(np.float64)


@in_float(lambda value, places: value * half_to_the(places))
def halved(value: Number, places: int) -> Number:
    return value >> places


@in_float(lambda value, places: value * half_to_the(-places))
def doubled(value: Number, places: int) -> Number:
    """Times 2**places. With a negative count, words are rounded down."""
    return value << places if places >= 0 else value >> -places


@in_float(lambda value: (np.float64(value).view(np.int64) >> 52) - 1023)
def octave(value: Number) -> int:
    """⌊log₂ value⌋, of a value that isn't negative. A word of 0 counts as 1."""
    return 63 - leading_zeros(value | 1)  # type: ignore[call-arg]


# Choosing 1.0 or 0.0 instead compiles to a masked load, which at some addresses stalls AMD's Zen 5.
@in_float(lambda value: math.copysign(np.ceil(min(abs(value), 1.0)), value))
def sgn(value: Number) -> Number:
    return min(max(value, -1), 1)
