"""One complex output that learns online, with four taps at a time in vector registers.

One pass over the weights applies a sample's update and takes the next sample's sum.
"""

from typing import Any, NamedTuple

import numpy as np

from adaline.engine.adc import Adc
from adaline.engine.arithmetic import Arithmetic, Complex, Cut, Vector, conjugate_product
from adaline.engine.compiling import inline, kernel
from adaline.engine.criterion import difference
from adaline.engine.decider import Decider, feed_back, judge, take_taps
from adaline.engine.intrinsics import window
from adaline.engine.lanes import aligned, like, of_width, store, total
from adaline.engine.layer import Layer, Loop
from adaline.engine.loop import Piece
from adaline.engine.regressor import DelayLine
from adaline.engine.step import Rate, Step, rate_for
from adaline.engine.tally import Counts
from adaline.engine.update import Update, adapt_complex, factor_of, gain_for, moved
from adaline.engine.weighted_sum import complex_term, complex_total, net_of
from adaline.spec import widths
from adaline.spec.core import CoreSpec
from adaline.spec.rules import is_sign
from adaline.stream import FREEZE

_WIDTH = 4
_BLOCK = 256  # samples whose inputs are split at a time
lanes_at, zeros = of_width(_WIDTH)


def suits_lanes(design: CoreSpec) -> bool:
    """Whether this kernel can run the design. `any_rule` takes the others."""
    if not design.is_complex or design.outputs > 1 or is_sign(design.learning_rule.data_factor):
        return False
    if design.frozen or design.batched or design.update_delay:
        return False
    if not (q := design.precision):
        return True
    # Words must be exact as floats. Rounding takes three more bits.
    largest_sum = 2 * design.fan_in * q.coefficient.min_word * q.input.min_word
    rounded = widths.largest_update(design), -q.weight.min_word, 1 / (design.leak or 1)
    return q.overflow != "wrap" and max(largest_sum, 8 * max(rounded)) <= 1 << 53


class Split(NamedTuple):
    """Room for the taps' weights and a block of inputs, each part in a vector of its own.

    The oldest taps are padding, which fills the first lanes. Their weights stay at 0.
    """

    w_re: Vector
    w_im: Vector
    x_re: Vector
    x_im: Vector
    used: Vector  # of the first lanes: 0 for padding, else 1
    padding: int

    @staticmethod
    def of(regressor: DelayLine) -> "Split":
        taps, advance = regressor.values // 2, regressor.stride // 2
        padding = -taps % _WIDTH
        w = aligned(np.zeros((2, padding + taps)))
        x: Vector = np.zeros((2, padding + taps + (_BLOCK + 1) * advance))
        return Split(w[0], w[1], x[0], x[1], (np.arange(_WIDTH) >= padding).astype(float), padding)


class _Lesson(NamedTuple):
    gain: Complex
    places: Cut
    leak: int


@inline
def _taps_at(re: Vector, im: Vector, start: int, q: Arithmetic) -> Complex:
    return like(lanes_at(re, start), q.input_one), like(lanes_at(im, start), q.input_one)


@inline
def _learn_and_sum(split: Split, before: int, now: int, lesson: _Lesson, q: Arithmetic) -> Complex:
    """Learn from the inputs that start at `before`, and sum those that start at `now`."""
    (w_re, w_im, x_re, x_im, used, _), (gain, places, leak) = split, lesson
    re = im = like(zeros(), q.input_one)
    x, i = _taps_at(x_re, x_im, before, q), 0
    x = x[0] * lanes_at(used, 0), x[1] * lanes_at(used, 0)
    while True:
        w, change = _taps_at(w_re, w_im, i, q), conjugate_product(x, gain)
        new_re, _ = moved(w[0], change[0], places, leak, q, None)
        new_im, _ = moved(w[1], change[1], places, leak, q, None)
        store(w_re, i, new_re)
        store(w_im, i, new_im)
        term = complex_term((new_re, new_im), _taps_at(x_re, x_im, now + i, q), q.dropped)
        re, im, i = re + term[0], im + term[1], i + _WIDTH
        if i >= len(w_re):
            return total(re), total(im)
        x = _taps_at(x_re, x_im, before + i, q)


@inline
def _take_block(split: Split, block: Vector, advance: int) -> None:
    """It goes behind room for the sample before, from which the first pass learns nothing."""
    start, count = advance + split.padding, len(block) >> 1
    re, im = window(split.x_re, start, count), window(split.x_im, start, count)
    for i in range(count):
        re[i], im[i] = block[2 * i], block[2 * i + 1]


@inline
def _lesson(error: Complex, rate: Rate, update: Update, q: Arithmetic) -> _Lesson:
    re, places = gain_for(factor_of(error[0], update.error_factor), rate, q)
    im, _ = gain_for(factor_of(error[1], update.error_factor), rate, q)
    return _Lesson((re, im), places, update.leak)


@kernel
def complex_filter(
    piece: Piece,
    weights: Vector,
    level: Vector,
    step: Step,
    update: Update,
    q: Arithmetic,
    split: Split,
    decider: Decider | None,
) -> None:
    line, stride, targets, control, nets, errors = piece
    advance, padding = stride >> 1, split.padding
    taps = len(split.w_re) - padding
    others = weights.shape[1] - taps  # for feedback and the bias, which are too few for lanes
    other_w = window(weights[0], taps, others), window(weights[1], taps, others)
    other_x = window(line if decider is None else decider.x, 2 * taps, 2 * (others - q.bias))
    w_re, w_im = window(split.w_re, padding, taps), window(split.w_im, padding, taps)
    for i in range(padding):  # a run that diverged leaves NaN there
        split.w_re[i] = split.w_im[i] = 0
    for i in range(taps):
        w_re[i], w_im[i] = weights[0, i], weights[1, i]

    nothing = _Lesson((q.input_one * 0, q.input_one * 0), Cut(0, 0, 0), 0)
    for start in range(0, len(control), _BLOCK):
        count, lesson = min(_BLOCK, len(control) - start), nothing
        _take_block(split, window(line, start * stride, 2 * taps + (count - 1) * stride), advance)
        for k in range(count + 1):  # the last pass only learns
            before, now, (gain, places, leak) = k * advance, (k + 1) * advance, lesson
            if leak:  # asked here, so that the pass is also compiled without it
                re, im = _learn_and_sum(split, before, now, lesson, q)
            else:
                re, im = _learn_and_sum(split, before, now, _Lesson(gain, places, 0), q)
            if k == count:
                break
            n = start + k
            flags, d = window(control, n, 1)[0], window(targets, 2 * n, 2)
            if others:
                more = complex_total(other_w, other_x, q)
                re, im = re + more[0], im + more[1]
            net = net_of(re, q, None), net_of(im, q, None)
            x = window(line, n * stride, 2 * taps)
            if decider is None:
                rate = rate_for(flags, x, d, level, step, q)
                error = difference(d[0], net[0], q, None), difference(d[1], net[1], q, None)
                teaching = error
            else:
                if step.normalises and decider.feedback.values:
                    take_taps(decider, x)
                    x = decider.x
                rate = rate_for(flags, x, decider.no_targets, level, step, q)
                error, teaching = judge(decider, 0, flags, True, net, (d[0], d[1]), q, None)
            own_nets, own_errors = window(nets, 2 * n, 2), window(errors, 2 * n, 2)
            own_nets[0], own_nets[1] = net
            own_errors[0], own_errors[1] = error

            lesson = nothing if flags & FREEZE else _lesson(teaching, rate, update, q)
            if others:
                if not flags & FREEZE:
                    adapt_complex(other_w, other_x, teaching, rate, update, q, None)
                if decider is not None:
                    feed_back(decider)

    for i in range(taps):
        weights[0, i], weights[1, i] = w_re[i], w_im[i]


class ComplexLayer(Layer):
    """For a design that `suits_lanes`, with no tally."""

    def __init__(self, design: CoreSpec, index: int, counts: Counts) -> None:
        super().__init__(design, index, counts)
        self.split = Split.of(self.regressor)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.split = Split.of(self.regressor)

    def loop_for(self, samples: int, adc: Adc | None = None) -> Loop:
        state, rule = (self.memory.weights, self.memory.level), self.learning
        rest = rule.step, rule.update, self.arithmetic, self.split, self.decider
        return complex_filter, (*state, *rest)
