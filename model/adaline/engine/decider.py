"""An equalizer's criterion: it learns from a known symbol, from its decision, or blind."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import (
    Arithmetic,
    Cut,
    Limits,
    Number,
    Rounding,
    Vector,
    append,
    cut,
    fit,
    halved,
    round_off,
    share_of,
)
from adaline.engine.compiling import inline
from adaline.engine.criterion import difference
from adaline.engine.quantizer import Slicer, as_outputs, nearest_codes
from adaline.engine.tally import Counts
from adaline.formats import Precision
from adaline.spec.constellations import LOCK_LOST, LOCK_SHIFT, LOCK_WON, SQUARE_CEILING
from adaline.spec.core import CoreSpec
from adaline.stream import FREEZE, KNOWN


class Blind(NamedTuple):
    """The blind error's constants, and the lock detector's."""

    detects_lock: bool
    halvings: Cut
    product: Cut  # from the product of two outputs to one
    dispersion: Number
    ceiling: Number
    largest_miss: Number
    won: Number
    lost: Number

    @staticmethod
    def of(design: CoreSpec, q: Precision) -> "Blind":
        slicer, rounding = design.slicer, Rounding.named(q.rounding)
        constants = slicer.dispersion, SQUARE_CEILING, slicer.largest_miss
        dispersion, ceiling, miss = as_outputs(design, constants).tolist()
        cuts = cut(design.blind_halvings, rounding), cut(q.output.fraction, rounding)
        bounds = (bound * slicer.misses * miss for bound in (LOCK_WON, LOCK_LOST))
        return Blind(design.detects_lock, *cuts, dispersion, ceiling, miss, *bounds)


class Feedback(NamedTuple):
    """How a symbol becomes an input."""

    values: int  # at the end of x
    padding: int
    cut: Cut
    limits: Limits

    @staticmethod
    def of(design: CoreSpec, q: Precision) -> "Feedback":
        surplus = q.output.fraction - q.input.fraction
        places = max(-surplus, 0), cut(max(surplus, 0), Rounding.named(q.rounding))
        return Feedback(design.fed_back * design.parts, *places, Limits.of(q.input, q.overflow))


class Decider(NamedTuple):
    slicer: Slicer
    levels: Vector  # of each code, from the lowest
    tracking_halvings: Cut
    blind: Blind
    feedback: Feedback
    no_targets: Vector  # for NLMS, whose ε leaves them out
    x: Vector  # with feedback: the taps, and then the symbols, oldest first
    symbols: Vector  # the latest, as inputs
    # One of each for each output.
    locked: NDArray[np.bool_]
    miss_sums: Vector
    blind_samples: NDArray[np.int64]

    @staticmethod
    def of(design: CoreSpec, dtype: type) -> "Decider":
        q, top = design.precision or Precision(), design.slicer.top_code  # float uses none of q
        blind = Blind.of(design, q)
        return Decider(
            slicer=Slicer.of(design),
            levels=as_outputs(design, [*map(design.slicer.level, range(-top, top + 1))]),
            tracking_halvings=cut(design.tracking_halvings, Rounding.named(q.rounding)),
            blind=blind,
            feedback=Feedback.of(design, q),
            no_targets=np.zeros(1, dtype),
            x=np.zeros((design.fan_in - design.bias) * design.parts, dtype),
            symbols=np.zeros(design.nets, dtype),
            locked=np.ones(design.outputs, np.bool_),
            miss_sums=np.full(design.outputs, blind.won, dtype),
            blind_samples=np.zeros(design.outputs, np.int64),
        )

    def writable(self) -> "Decider":
        copies: Any = (each.copy() if isinstance(each, np.ndarray) else each for each in self)
        return Decider(*copies)


@inline
def take_taps(decider: Decider, x: Vector) -> None:
    """Into `decider.x`, where the symbols that are fed back follow them."""
    for i in range(len(x) - decider.feedback.values):
        decider.x[i] = x[i]


@inline
def feed_back(decider: Decider) -> None:
    x, count = decider.x, len(decider.symbols)
    if decider.feedback.values:
        for i in range(len(x) - decider.feedback.values, len(x) - count):
            x[i] = x[i + count]
        for i in range(count):
            x[len(x) - count + i] = decider.symbols[i]


@inline
def judge(
    decider: Decider,
    control: int,
    nets: Vector,
    targets: Vector,
    errors: Vector,
    teaching: Vector,
    q: Arithmetic,
    counts: Counts,
) -> None:
    """Fill in the results' errors, those to `teach` the weights, and the symbols to feed back."""
    slicer, blind, top = decider.slicer, decider.blind, len(decider.levels) >> 1
    known, detects = control & KNOWN, blind.detects_lock and not control & FREEZE
    for output in range(len(decider.locked)):
        first, locked = output * slicer.parts, decider.locked[output]
        re, im = nets[first], nets[first + slicer.parts - 1]
        codes, misses = nearest_codes(slicer, re, im), blind.won - blind.won
        for part in range(slicer.parts):
            unit = first + part
            net, level = nets[unit], decider.levels[top + (codes[1] if part else codes[0])]
            symbol = targets[unit] if known else level
            errors[unit] = error = difference(symbol, net, q, counts)
            has_levels = not (part and slicer.is_real)
            gap = _gap(re * re + im * im if slicer.is_ring else net * net, blind)
            if known:
                teaching[unit] = error
            elif locked:
                teaching[unit] = share_of(error, decider.tracking_halvings)
            else:
                pull = fit(round_off(net * gap, blind.product), q.output) if has_levels else error
                teaching[unit] = share_of(pull, blind.halvings)
            decider.symbols[unit] = _as_input(symbol, decider.feedback) if known or locked else 0
            if has_levels and not (part and slicer.is_ring):
                misses += min(abs(gap if slicer.is_ring else error), blind.largest_miss)
        if detects:
            total = decider.miss_sums[output]
            decider.locked[output] = total <= (blind.lost if locked else blind.won)
            decider.miss_sums[output] = total + misses - halved(total, LOCK_SHIFT)
            decider.blind_samples[output] += not (known or locked)


@inline
def _gap(square: Number, blind: Blind) -> Number:
    return blind.dispersion - min(round_off(square, blind.product), blind.ceiling)


@inline
def _as_input(symbol: Number, feedback: Feedback) -> Number:
    return fit(round_off(append(symbol, feedback.padding), feedback.cut), feedback.limits)
