"""Widths and shifts that follow from a design, and the 64-bit limit on them."""

import math

from adaline.errors import InputError
from adaline.formats import SIGN, Q, split_step
from adaline.spec.constellations import LOCK_SHIFT
from adaline.spec.core import CoreSpec
from adaline.spec.guard import BELOW_TARGET, LONGEST_BRAKE
from adaline.spec.lookahead import largest_intermediate
from adaline.spec.mains import SHARE_BITS, tuning_of
from adaline.spec.rules import EPSILON_SHIFT, is_sign

_INT64_MAX = (1 << 63) - 1


def usual_coefficient_bits(design: CoreSpec, multiplier_bits: int | None = None) -> int:
    """To fit an 18-bit multiplier, which for a complex product takes the sum of two parts.

    Beside a narrower one, a little logic takes that sum's extra bit.
    """
    return min(18 - design.is_complex, multiplier_bits or 18)


def teaching_format(design: CoreSpec) -> Q:
    """The format of the update's first factor: the error, or its sign."""
    return SIGN if is_sign(design.learning_rule.error_factor) else design.fixed.output


def direction_format(design: CoreSpec) -> Q:
    """The format of the update's second factor: an input, or its sign."""
    return SIGN if is_sign(design.learning_rule.data_factor) else design.fixed.input


def update_shift(design: CoreSpec) -> int:
    """Places from mantissa · teaching word · direction word down to a weight word.

    A shrunken step and NLMS's normaliser add their own. Negative means a shift to the left.
    """
    product = teaching_format(design) * direction_format(design)
    shift = product.fraction + split_step(design.step)[1] - design.fixed.weight.fraction
    return shift - 2 * design.fixed.input.fraction if design.learning_rule.has_epsilon else shift


def gain_dropped_bits(design: CoreSpec) -> int:
    """Low bits that are rounded off the step's mantissa times the teaching word."""
    rule = design.learning_rule
    rounds = design.rounded_gain and design.precision and not is_sign(rule.error_factor)
    return (split_step(design.step)[0] - 1).bit_length() if rounds and rule.on_chip else 0


def largest_gain(design: CoreSpec) -> int:
    """The most that the step's mantissa times the teaching word can be."""
    mantissa = max(split_step(design.step)[0], 1 << gain_dropped_bits(design))
    return mantissa * -teaching_format(design).min_word


def largest_update(design: CoreSpec) -> int:
    """The most that an update can be before its shift."""
    return design.parts * largest_gain(design) * -direction_format(design).min_word


def level_shift(design: CoreSpec) -> int:
    """Places by which NLMS shifts a squared target left, to weigh as much as all inputs."""
    q = design.precision
    places = (design.fan_in - 1).bit_length() - 2 * round(math.log2(design.expected_gain))
    return places + 2 * (q.input.fraction - q.output.fraction) if q else places


def power_shift(design: CoreSpec) -> int:
    """Places by which NLMS shifts the inputs' power left, for a larger share of it in ε."""
    return EPSILON_SHIFT + round(math.log2(design.epsilon_share))


def epsilon_word(design: CoreSpec) -> int:
    """NLMS's constant ε, or the floor under its automatic one, in squared input words."""
    q = design.fixed.input
    if design.epsilon is not None:
        return max(1, round(design.epsilon * 4**q.fraction))
    return 1 if q.bipolar else 1 << (design.fan_in - 1).bit_length()


def largest_power(design: CoreSpec) -> int:
    """The most that the sum of the squared input words can be."""
    return design.parts * design.fan_in * design.fixed.input.min_word**2


def largest_level(design: CoreSpec) -> int:
    shift = level_shift(design)
    return (largest_power(design) << power_shift(design)) + (
        design.fixed.output.min_word**2 << max(shift, 0) >> max(-shift, 0)
    )


def normaliser_range(design: CoreSpec) -> range:
    """The exponents that NLMS's power-of-two normaliser can take, in squared input words."""
    least = epsilon_word(design)
    most = least + largest_power(design)
    if design.epsilon is None:
        most += largest_level(design) >> (BELOW_TARGET - 2 if design.guarded else EPSILON_SHIFT)
    return range((3 * least).bit_length() - 2, (3 * most).bit_length() - 1)


def check_widths(design: CoreSpec) -> None:
    """Refuse a design whose intermediates the model's 64-bit integers couldn't hold."""
    q, rule = design.fixed, design.learning_rule
    if rule.compared == "sign" and q.output.integer < 2:
        raise InputError(f"{q.output} can't hold the perceptron's +1: use Q3.n for the output")

    for layer, (_, fan_in) in enumerate(design.layers):
        source = SIGN if layer else q.input
        total = design.parts * fan_in * q.coefficient.min_word * source.min_word
        shift = (q.coefficient * source).fraction - q.output.fraction
        _require(_shifted(total, shift) - q.output.min_word, "the weighted sum", "coefficient bits")

    if design.constellation:  # the slicer's and the lock detector's products, and a symbol fed back
        places = max(LOCK_SHIFT + 1, q.input.fraction - q.output.fraction)
        _require(-q.output.min_word << places, "the slicer", "output bits")

    if design.frozen:
        return
    if design.blind:
        _require(4 * q.output.min_word**2, "the blind error", "output bits")
    if design.hum:
        places = max(tuning_of(design).block_bits, SHARE_BITS + 1)
        _require(
            2 * q.input.min_word * q.output.min_word << places, "the oscillator", "output bits"
        )
    if design.guarded:
        _require(-32 * design.guard_block * q.output.min_word, "the guard", "output bits")
    if design.architecture.looks_ahead:
        _require(largest_intermediate(design), "the look-ahead correction", "output bits")
    if rule.is_layered:
        _require(3 * largest_power(design), "Rule II's normaliser", "inputs")
    beat = design.samples_per_clock  # its changes are added before the weights are fitted
    gain, change = beat * largest_gain(design), beat * largest_update(design)
    least = update_shift(design) - design.guarded  # the background's step is doubled
    most = update_shift(design) + design.max_shrink + LONGEST_BRAKE * design.guarded
    if rule.has_epsilon:
        exponents = normaliser_range(design)
        _require(4 << exponents[-1], "NLMS's normaliser", "epsilon")
        if design.epsilon is None:
            _require(
                max(largest_level(design), q.output.min_word**2), "NLMS's level", "output bits"
            )
        # A small normaliser means small inputs, so a shift to the left meets no large product.
        reach = _shifted(2 * design.parts * gain, least + exponents[0] // 2)
        _require(reach, "the update", "weight bits")
        _require(_shifted(gain, least + exponents[0]), "the update", "weight bits")
        least, most = 0, max(0, most + exponents[-1])
    # Any shift past the product's own width gives the same word, so the model stops there.
    for shift in (least, min(most, change.bit_length() + 1)):
        _require(_shifted(change, shift) - q.weight.min_word, "the update", "output bits")


def _shifted(magnitude: int, shift: int) -> int:
    """The largest value met while rounding `shift` places off, or appending them if negative."""
    if shift > 62:
        return 1 << shift
    return magnitude + (1 << shift >> 1) if shift >= 0 else magnitude << -shift


def _require(magnitude: int, what: str, also: str) -> None:
    if magnitude > _INT64_MAX:
        excess = magnitude.bit_length() - 63
        raise InputError(
            f"{what} needs {64 + excess} bits, and the model has 64: "
            f"take {excess} from the input bits or {also}"
        )
