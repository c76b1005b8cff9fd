"""From a design to the constants that the kernels take."""

import math

from adaline import widths
from adaline.arithmetic import Cut, Limits, Rate, Rounding, cut
from adaline.delay import update_delay
from adaline.design import Design
from adaline.formats import SIGN, split_step
from adaline.rules import Arithmetic, Rule

_FLOAT_EPSILON_FLOOR = 2.0**-600  # only keeps 0/0 out of digital silence


def arithmetic_of(design: Design, layer: int = 0) -> Arithmetic:
    q = design.precision
    if q is None:
        unlimited = Limits(0, 0, False)
        return Arithmetic(
            bias=design.bias,
            input_one=1.0,
            output_one=1.0,
            dropped=0,
            net_padding=0,
            net_cut=Cut(0, 0, 0),
            output=unlimited,
            weight=unlimited,
            rounding=Rounding(0, 0),
            step=Rate(float(design.step), 0),
            max_shrink=design.max_shrink,
            longest_shift=0,
        )
    source = SIGN if layer else q.input
    rounding = Rounding.named(q.rounding)
    surplus = (q.coefficient * source).fraction - q.output.fraction
    # A later layer's inputs have no fraction bits to shift away.
    shift = widths.update_shift(design) - (q.input.fraction - source.fraction)
    if design.rule == "madaline-2":  # its step is divided by a power, in squared input words
        shift -= 2 * source.fraction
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
        step=Rate(split_step(design.step)[0], shift),
        max_shrink=design.max_shrink,
        longest_shift=min(widths.largest_update(design).bit_length() + 1, 62),
    )


def rule_of(design: Design) -> Rule:
    normalise = design.rule == "nlms"
    epsilon: float
    if design.precision is None:
        level_shift = (design.fan_in - 1).bit_length()
        epsilon = float(design.epsilon or _FLOAT_EPSILON_FLOOR)
    else:
        level_shift = widths.level_shift(design)
        epsilon = widths.epsilon_word(design) if normalise and not design.frozen else 1
    votes = design.rule == "madaline-1"
    return Rule(
        learns=design.learns_on_chip,
        perceptron=design.rule == "perceptron",
        sign_error=design.rule in ("sign-error", "sign-sign"),
        sign_data=design.rule in ("sign-data", "sign-sign"),
        leak=round(-math.log2(design.leak)) if design.leak else 0,
        normalise=normalise and not design.frozen,
        follow_level=design.epsilon is None,
        level_shift=level_shift,
        epsilon=epsilon,
        voters=design.units[0] if votes else 0,
        votes_needed=design.votes_needed if votes else 0,
        batched=design.batched,
        delay=update_delay(design),
    )
