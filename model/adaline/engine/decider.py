"""An equalizer's criterion: it learns from a known symbol, from its decision, or blind."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import (
    Arithmetic,
    Complex,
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
from adaline.engine.quantizer import Slicer, as_outputs, nearest_in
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
    tracking_halvings: Cut
    blind: Blind
    feedback: Feedback
    no_targets: Vector  # for NLMS, whose ε leaves them out
    x: Vector  # with feedback: the taps, and then the symbols, oldest first
    symbols: Vector  # the latest, as inputs
    # One of each for each output.
    locked: NDArray[np.bool_]
    locked_for_beat: NDArray[np.bool_]  # as it was when this beat began
    miss_sums: Vector
    blind_samples: NDArray[np.int64]

    @staticmethod
    def of(design: CoreSpec, dtype: type) -> "Decider":
        q = design.precision or Precision()  # float uses none of q
        blind = Blind.of(design, q)
        return Decider(
            slicer=Slicer.of(design),
            tracking_halvings=cut(design.tracking_halvings, Rounding.named(q.rounding)),
            blind=blind,
            feedback=Feedback.of(design, q),
            no_targets=np.zeros(1, dtype),
            x=np.zeros((design.fan_in - design.bias) * design.parts, dtype),
            symbols=np.zeros(design.nets, dtype),
            locked=np.ones(design.outputs, np.bool_),
            locked_for_beat=np.ones(design.outputs, np.bool_),
            miss_sums=np.full(design.outputs, blind.won, dtype),
            blind_samples=np.zeros(design.outputs, np.int64),
        )

    def writable(self) -> "Decider":
        copies: Any = (each.copy() if isinstance(each, np.ndarray) else each for each in self)
        return Decider(*copies)


@inline
def take_taps(decider: Decider, x: Vector) -> None:
    """Into `decider.x`, where the symbols that are fed back follow them."""
    for i in range(len(decider.x) - decider.feedback.values):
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
    output: int,
    control: int,
    begins_beat: bool,
    net: Complex,
    target: Complex,
    q: Arithmetic,
    counts: Counts,
) -> tuple[Complex, Complex]:
    """One output's error, and the error to learn from. A real value's second part is 0."""
    slicer, blind = decider.slicer, decider.blind
    known = control & KNOWN
    locked = decider.locked[output] if begins_beat else decider.locked_for_beat[output]
    decider.locked_for_beat[output] = locked
    symbol = target if known else nearest_in(slicer.levels, slicer, net[0], net[1])
    re = difference(symbol[0], net[0], q, counts)
    im = difference(symbol[1], net[1], q, counts) if slicer.parts > 1 else net[1]

    if known:
        teaching = re, im
    elif locked:
        teaching = share_of(re, decider.tracking_halvings), share_of(im, decider.tracking_halvings)
    else:
        gaps = _gaps(net, slicer.is_ring, blind)
        re_pull = fit(round_off(net[0] * gaps[0], blind.product), q.output)
        im_pull = fit(round_off(net[1] * gaps[1], blind.product), q.output)
        im_pull = im if slicer.is_real else im_pull
        teaching = share_of(re_pull, blind.halvings), share_of(im_pull, blind.halvings)

    if decider.feedback.values:
        for part in range(slicer.parts):
            value = _as_input(symbol[1] if part else symbol[0], decider.feedback)
            decider.symbols[output * slicer.parts + part] = value if known or locked else 0
    if blind.detects_lock and begins_beat and not control & FREEZE:
        misses = min(
            abs(_gaps(net, slicer.is_ring, blind)[0] if slicer.is_ring else re), blind.largest_miss
        )
        if not (slicer.is_ring or slicer.is_real):
            misses += min(abs(im), blind.largest_miss)
        total = decider.miss_sums[output]
        decider.locked[output] = total <= (blind.lost if locked else blind.won)
        decider.miss_sums[output] = total + misses - halved(total, LOCK_SHIFT)
        decider.blind_samples[output] += not (known or locked)
    return (re, im), teaching


@inline
def _gaps(net: Complex, is_ring: bool, blind: Blind) -> Complex:
    """How far each part's square, or on the ring their sum, falls short of the dispersion."""
    re, im = net[0] * net[0], net[1] * net[1]
    re, im = (re + im, re + im) if is_ring else (re, im)
    return (
        blind.dispersion - min(round_off(re, blind.product), blind.ceiling),
        blind.dispersion - min(round_off(im, blind.product), blind.ceiling),
    )


@inline
def _as_input(symbol: Number, feedback: Feedback) -> Number:
    return fit(round_off(append(symbol, feedback.padding), feedback.cut), feedback.limits)
