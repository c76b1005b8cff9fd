"""The delta rule and its kin, written once for floats and for words."""

import math
from typing import Any, NamedTuple, assert_never

from adaline.engine.arithmetic import (
    Arithmetic,
    Complex,
    Cut,
    Number,
    Vector,
    append,
    conjugate_product,
    cut,
    fit,
    round_off,
    sgn,
    share_of,
)
from adaline.engine.compiling import inline
from adaline.engine.step import Rate
from adaline.engine.tally import WEIGHT, Counts, file_notes, new_notes, noted
from adaline.spec.core import CoreSpec
from adaline.spec.rules import Factor

_VALUE, _SIGN = range(2)


class Update(NamedTuple):
    error_factor: int
    data_factor: int
    leak: int  # places; 0 for none

    @staticmethod
    def of(design: CoreSpec) -> "Update":
        rule = design.learning_rule
        leak = round(-math.log2(design.samples_per_clock * design.leak or 1))  # once a beat
        return Update(_code(rule.error_factor), _code(rule.data_factor), leak)


DELTA_RULE = Update(_VALUE, _VALUE, 0)


def _code(factor: Factor) -> int:
    match factor:
        case "value":
            return _VALUE
        case "sign":
            return _SIGN
    assert_never(factor)


@inline
def factor_of(value: Number, code: int) -> Number:
    return sgn(value) if code == _SIGN else value


@inline
def adapt(
    w: Vector, x: Vector, error: Number, rate: Rate, update: Update, q: Arithmetic, counts: Counts
) -> None:
    """w += step · error · x"""
    gain, places = gain_for(factor_of(error, update.error_factor), rate, q)
    notes, data, leak = new_notes(counts), update.data_factor, update.leak
    for i in range(len(x)):
        w[i], notes = moved(w[i], gain * factor_of(x[i], data), places, leak, q, notes)
    if q.bias:
        i = len(x)
        w[i], notes = moved(w[i], gain * factor_of(q.input_one, data), places, leak, q, notes)
    file_notes(counts, WEIGHT, notes)


@inline
def adapt_complex(
    w: tuple[Vector, Vector],
    x: Vector,
    error: Complex,
    rate: Rate,
    update: Update,
    q: Arithmetic,
    counts: Counts,
) -> None:
    """w += step · error · conj(x). The values of x lie part by part."""
    re, places = gain_for(factor_of(error[0], update.error_factor), rate, q)
    im, _ = gain_for(factor_of(error[1], update.error_factor), rate, q)
    (w_re, w_im), notes, data, leak = w, new_notes(counts), update.data_factor, update.leak
    taps = len(x) >> 1
    for i in range(taps):
        value = factor_of(x[2 * i], data), factor_of(x[2 * i + 1], data)
        change = conjugate_product(value, (re, im))
        w_re[i], notes = moved(w_re[i], change[0], places, leak, q, notes)
        w_im[i], notes = moved(w_im[i], change[1], places, leak, q, notes)
    if q.bias:
        one = factor_of(q.input_one, data)
        w_re[taps], notes = moved(w_re[taps], re * one, places, leak, q, notes)
        w_im[taps], notes = moved(w_im[taps], im * one, places, leak, q, notes)
    file_notes(counts, WEIGHT, notes)


@inline
def gain_for(error: Number, rate: Rate, q: Arithmetic) -> tuple[Number, Cut]:
    """What multiplies each input, and how that product is rounded into a weight."""
    gain = round_off(rate.factor * error, q.gain_cut)
    gain = append(gain, q.gain_cut.places + max(-rate.shift, 0))
    return gain, cut(min(max(rate.shift, 0), q.longest_shift), q.rounding)


@inline
def moved(
    weight: Number, update: Number, places: Cut, leak: int, q: Arithmetic, notes: Any
) -> tuple[Number, Any]:
    change = round_off(update, places)
    wanted = weight + change
    if leak:
        wanted -= share_of(weight, cut(leak, q.rounding))
    kept = fit(wanted, q.weight)
    return kept, noted(notes, update, places.places, change, wanted, kept)
