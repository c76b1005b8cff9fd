"""One complex output that learns online, with four taps at a time in vector registers.

One pass over the weights applies a sample's update and takes the next sample's sum.
"""

from typing import NamedTuple

import numpy as np

from adaline.engine.arithmetic import Arithmetic, Complex, Cut, Vector, append, conjugate_product
from adaline.engine.compiling import inline, kernel
from adaline.engine.criterion import difference
from adaline.engine.decider import Decider, feed_back, judge, take_taps
from adaline.engine.intrinsics import window
from adaline.engine.lanes import FACTOR_BITS, aligned, of_width, store, total
from adaline.engine.loop import Piece
from adaline.engine.step import Rate, Step, rate_for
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
    if not design.is_complex or design.outputs > 1 or is_sign(design.learning_rule.data_factor):
        return False
    q = design.precision
    factors = (widths.largest_gain(design), -q.input.min_word, -q.coefficient.min_word) if q else ()
    return all(factor <= 1 << FACTOR_BITS - 1 for factor in factors)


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
    def of(taps: int, advance: int, dtype: type) -> "Split":
        padding = -taps % _WIDTH
        w = aligned(np.zeros((2, padding + taps), dtype))
        x: Vector = np.zeros((2, padding + taps + (_BLOCK + 1) * advance), dtype)
        return Split(w[0], w[1], x[0], x[1], (np.arange(_WIDTH) >= padding).astype(dtype), padding)


class _Lesson(NamedTuple):
    gain: Complex
    appended: int
    places: Cut
    leak: int


@inline
def _learn_and_sum(split: Split, before: int, now: int, lesson: _Lesson, q: Arithmetic) -> Complex:
    """Learn from the inputs that start at `before`, and sum those that start at `now`."""
    w_re, w_im, x_re, x_im, used, _ = split
    (gain_re, gain_im), appended, places, leak = lesson
    re = im = zeros(used)
    x = lanes_at(x_re, before) * lanes_at(used, 0), lanes_at(x_im, before) * lanes_at(used, 0)
    i = 0
    while True:
        change = conjugate_product(x, (gain_re, gain_im))
        new_re, _ = moved(lanes_at(w_re, i), append(change[0], appended), places, leak, q, None)
        new_im, _ = moved(lanes_at(w_im, i), append(change[1], appended), places, leak, q, None)
        store(w_re, i, new_re)
        store(w_im, i, new_im)
        x = lanes_at(x_re, now + i), lanes_at(x_im, now + i)
        term = complex_term((new_re, new_im), x, q.dropped)
        re, im = re + term[0], im + term[1]
        i += _WIDTH
        if i >= len(w_re):
            return total(re), total(im)
        x = lanes_at(x_re, before + i), lanes_at(x_im, before + i)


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
    other_x = (
        window(level, 0, 0)
        if decider is None
        else window(decider.x, 2 * taps, decider.feedback.values)
    )
    for i in range(taps):
        split.w_re[padding + i], split.w_im[padding + i] = weights[0, i], weights[1, i]

    zero = split.used[0] * 0
    nothing = _Lesson((zero, zero), 0, Cut(0, 0, 0), 0)
    for start in range(0, len(control), _BLOCK):
        count, lesson = min(_BLOCK, len(control) - start), nothing
        block = window(line, start * stride, 2 * taps + (count - 1) * stride)
        x_re, x_im = (
            window(split.x_re, advance + padding, 0),
            window(split.x_im, advance + padding, 0),
        )
        for i in range(len(block) >> 1):
            x_re[i], x_im[i] = block[2 * i], block[2 * i + 1]

        for k in range(count + 1):
            re, im = _learn_and_sum(split, k * advance, (k + 1) * advance, lesson, q)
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
                if step.normalises:
                    take_taps(decider, window(x, 0, len(decider.x)))
                rate = rate_for(flags, decider.x, decider.no_targets, level, step, q)
                error, teaching = judge(decider, 0, flags, net, (d[0], d[1]), q, None)
            own_nets, own_errors = window(nets, 2 * n, 2), window(errors, 2 * n, 2)
            own_nets[0], own_nets[1] = net
            own_errors[0], own_errors[1] = error

            lesson = nothing
            if not flags & FREEZE:
                narrow = Rate(rate.factor, max(rate.shift, 0))
                gain_re, places = gain_for(factor_of(teaching[0], update.error_factor), narrow, q)
                gain_im, _ = gain_for(factor_of(teaching[1], update.error_factor), narrow, q)
                lesson = _Lesson((gain_re, gain_im), narrow.shift - rate.shift, places, update.leak)
                if others:
                    adapt_complex(other_w, other_x, teaching, rate, update, q, None)
            if decider is not None:
                feed_back(decider)

    for i in range(taps):
        weights[0, i], weights[1, i] = split.w_re[padding + i], split.w_im[padding + i]
