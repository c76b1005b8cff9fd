"""The ADALINE and its learning rules, each written once for floats and for words."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from adaline.arithmetic import (
    Cut,
    Limits,
    Number,
    Rate,
    Rounding,
    append,
    cut,
    doubled,
    drop,
    fit,
    halved,
    normalised,
    round_off,
    sgn,
    share_of,
    shrunk,
)
from adaline.compiling import inline
from adaline.stream import SHRINK_SHIFT
from adaline.tally import ERROR, NET, WEIGHT, Counts, file_notes, new_notes, noted
from adaline.widths import EPSILON_SHIFT, INPUT_DECAY_SHIFT, TARGET_DECAY_SHIFT

Vector = NDArray[Any]


class Arithmetic(NamedTuple):
    """A layer's constants. A float layer uses only those typed Number."""

    bias: bool
    input_one: Number  # the bias's input
    output_one: Number
    dropped: int  # weight bits below the coefficient
    net_padding: int  # places that the sum lacks of the output format
    net_cut: Cut
    output: Limits
    weight: Limits
    rounding: Rounding
    step: Rate
    max_shrink: int
    longest_shift: int  # any update is zero, or −1 if truncated, by this many places


class Rule(NamedTuple):
    """How a rule departs from plain LMS."""

    learns: bool
    perceptron: bool
    sign_error: bool
    sign_data: bool
    leak: int  # places; 0 for none
    normalise: bool
    follow_level: bool
    level_shift: int
    epsilon: Number
    voters: int  # Rule I: units per output; else 0
    votes_needed: int
    batched: bool
    delay: int


@inline
def weighted_sum(w: Vector, x: Vector, q: Arithmetic, counts: Counts) -> Number:
    """net = w·x + bias"""
    total = drop(w[len(x)], q.dropped) * q.input_one if q.bias else 0
    for i in range(len(x)):
        total += drop(w[i], q.dropped) * x[i]
    exact = append(total, q.net_padding)
    rounded = round_off(exact, q.net_cut)
    net = fit(rounded, q.output)
    file_notes(
        counts, NET, noted(new_notes(counts), exact, q.net_cut.places, rounded, rounded, net)
    )
    return net


@inline
def error_of(target: Number, output: Number, q: Arithmetic, counts: Counts) -> Number:
    exact = target - output
    error = fit(exact, q.output)
    file_notes(counts, ERROR, noted(new_notes(counts), exact, 0, exact, exact, error))
    return error


@inline
def rate_for(control: int, q: Arithmetic) -> Rate:
    """The step, halved as often as the sample's TUSER says."""
    return shrunk(q.step.factor, q.step.shift, (control >> SHRINK_SHIFT) & q.max_shrink)


@inline
def adapt(
    w: Vector,
    x: Vector,
    error: Number,
    rate: Rate,
    q: Arithmetic,
    sign_data: bool,
    leak: int,
    counts: Counts,
) -> None:
    """The delta rule: w += step · error · x"""
    gain = append(rate.factor, max(-rate.shift, 0)) * error
    places = cut(min(max(rate.shift, 0), q.longest_shift), q.rounding)
    notes = new_notes(counts)
    for i in range(len(x)):
        w[i], notes = _moved(
            w[i], gain * (sgn(x[i]) if sign_data else x[i]), places, leak, q, notes
        )
    if q.bias:
        i = len(x)
        w[i], notes = _moved(
            w[i], gain if sign_data else gain * q.input_one, places, leak, q, notes
        )
    file_notes(counts, WEIGHT, notes)


@inline
def _moved(
    weight: Number, update: Number, places: Cut, leak: int, q: Arithmetic, notes: Any
) -> tuple[Number, Any]:
    change = round_off(update, places)
    wanted = weight + change
    if leak:
        wanted -= share_of(weight, cut(leak, q.rounding))
    kept = fit(wanted, q.weight)
    return kept, noted(notes, update, places.places, change, wanted, kept)


@inline
def power_of(x: Vector, q: Arithmetic) -> Number:
    power = q.input_one * q.input_one if q.bias else 0
    for i in range(len(x)):
        power += x[i] * x[i]
    return power


@inline
def nlms_rate(rate: Rate, power: Number, targets: Vector, level: Vector, rule: Rule) -> Rate:
    """step / (power + ε). ε follows the inputs' and the target's peaks, which `level` holds."""
    epsilon = rule.epsilon
    if rule.follow_level:
        loudest = targets[0] * targets[0]
        for output in range(1, len(targets)):
            loudest = max(loudest, targets[output] * targets[output])
        loudest = doubled(loudest, rule.level_shift)
        level[0] = max(power, level[0] - halved(level[0], INPUT_DECAY_SHIFT))
        level[1] = max(loudest, level[1] - halved(level[1], TARGET_DECAY_SHIFT))
        epsilon += halved(level[0] + level[1], EPSILON_SHIFT)
    return normalised(power + epsilon, rate)


@inline
def least_disturbed(nets: Vector, target: Number, votes_needed: int) -> int:
    """Rule I: the wrong unit nearest zero, or −1 if the vote is right."""
    ayes, nearest = 0, -1
    for unit in range(len(nets)):
        ayes += nets[unit] >= 0
        wrong = (nets[unit] >= 0) != (target >= 0)
        if wrong and (nearest < 0 or abs(nets[unit]) < abs(nets[nearest])):
            nearest = unit
    return -1 if (ayes >= votes_needed) == (target >= 0) else nearest
