"""How far an update goes: the design's step, halved on demand, and for NLMS normalised."""

from typing import NamedTuple, assert_never

from numba import types

from adaline.engine.arithmetic import (
    Arithmetic,
    Number,
    Vector,
    doubled,
    half_to_the,
    halved,
    in_float,
    octave,
)
from adaline.engine.compiling import inline, unless
from adaline.engine.intrinsics import dot
from adaline.formats import split_step
from adaline.spec import widths
from adaline.spec.core import CoreSpec
from adaline.spec.rules import (
    EPSILON_SHIFT,
    FLOAT_EPSILON_FLOOR,
    INPUT_DECAY_SHIFT,
    TARGET_DECAY_SHIFT,
)
from adaline.stream import SHRINK_SHIFT


class Rate(NamedTuple):
    """One sample's step: factor · 2**−shift for words, and the factor alone for floats."""

    factor: Number
    shift: int


class Step(NamedTuple):
    rate: Rate
    max_shrink: int
    normalises: bool
    follows_level: bool
    level_shift: int
    power_shift: int
    epsilon: Number

    @staticmethod
    def of(design: CoreSpec, layer: int) -> "Step":
        q, rule = design.precision, design.learning_rule
        match rule.step:
            case "constant":
                normalises = False
            case "normalised" | "guarded":
                normalises = design.learns_on_chip
            case _:
                assert_never(rule.step)
        shifts = max(widths.level_shift(design), -63), widths.power_shift(design)
        choices = design.max_shrink, normalises, design.epsilon is None, *shifts
        if q is None:
            epsilon = float(design.epsilon or FLOAT_EPSILON_FLOOR)
            return Step(Rate(design.step, 0), *choices, epsilon)
        shift = widths.update_shift(design)
        if rule.is_layered:
            # Its step is divided by a power, and a later layer's inputs have no fraction bits.
            shift -= q.input.fraction if layer else 2 * q.input.fraction
        rate, floor = Rate(split_step(design.step)[0], shift), 1
        if normalises:
            floor = widths.epsilon_word(design)
        return Step(rate, *choices, floor)


@inline
def rate_for(
    control: int, x: Vector, targets: Vector, level: Vector, step: Step, q: Arithmetic
) -> Rate:
    """For NLMS, step / (power + ε). ε follows the inputs' and the target's peaks, in `level`."""
    rate = scheduled(control, step)
    if not step.normalises:
        return rate
    power, epsilon = power_of(x, q), step.epsilon
    if step.follows_level:
        loudest = targets[0] * targets[0]
        for output in range(1, len(targets)):
            loudest = max(loudest, targets[output] * targets[output])
        loudest = doubled(loudest, step.level_shift)
        strongest = doubled(power, step.power_shift)
        level[0] = max(strongest, level[0] - halved(level[0], INPUT_DECAY_SHIFT))
        level[1] = max(loudest, level[1] - halved(level[1], TARGET_DECAY_SHIFT))
        epsilon += halved(level[0] + level[1], EPSILON_SHIFT)
    return normalised(power + epsilon, rate)


@inline
def scheduled(control: int, step: Step) -> Rate:
    """The step, halved as often as the sample's TUSER says."""
    return slowed(step.rate.factor, step.rate.shift, (control >> SHRINK_SHIFT) & step.max_shrink)


@unless(types.UniTuple, lambda x, q: dot(x, x))
def power_of(x: Vector, q: Arithmetic) -> Number:
    power = q.input_one * q.input_one if q.bias else 0
    for i in range(len(x)):
        power += x[i] * x[i]
    return power


@in_float(lambda factor, shift, places: Rate(factor * half_to_the(places), 0))
def slowed(factor: Number, shift: int, places: int) -> Rate:
    """A rate, halved so many times."""
    return Rate(factor, shift + places)


@in_float(lambda norm, rate: Rate(rate.factor / norm, 0))
def normalised(norm: Number, rate: Rate) -> Rate:
    """Words are divided by a power of two, which takes no divider."""
    return slowed(rate.factor, rate.shift, nearest_octave(norm))


@inline
def nearest_octave(norm: Number) -> int:
    """⌊log₂(1.5·norm)⌋"""
    return octave(3 * norm) - 1
