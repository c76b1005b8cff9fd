"""How far an update goes: the step, halved on demand, and for NLMS divided without a divider."""

from collections.abc import Callable
from typing import Any, NamedTuple, assert_never

from adaline.design import Design
from adaline.formats import Q, split_step, step_text
from adaline.spec import rules, widths
from adaline.spec.guard import LONGEST_BRAKE
from adaline_hdl.blocks.arithmetic import halved, product, rounded
from adaline_hdl.blocks.regressor import lines_of
from adaline_hdl.blocks.weighted_sum import adder_tree, products
from adaline_hdl.netlist import Pipeline, Unsigned, Wire, Words, inline, note, variable

SQUARES, POWER = "[norm] Each x_i^2.", "[norm] The sum of x_i^2."


class Power(NamedTuple):
    """Σx², as a core has it."""

    value: Words
    valid: Words
    lacks_bias: bool


def step_times_format(design: Design, value: Q) -> Q:
    """The exact format of μ·value, for every shrink of the step."""
    mantissa, shift = split_step(design.step)
    integer = value.integer + (mantissa - 1).bit_length() - shift
    return Q(integer, value.fraction + shift + design.max_shrink)


@inline
def step_times(design: Design, value: Wire, shrink: Any) -> Any:
    """μ·2**−shrink·value. A constant power-of-two step is only a matter of format."""
    if split_step(design.step)[0] == 1 and not design.max_shrink:
        return value
    else:
        stepped = variable(step_times_format(design, value.format))
        stepped[:] = times_mantissa(design, value)
        return at_own_step(design, stepped, shrink) if design.max_shrink else stepped


@inline
def at_own_step(design: Design, least: Wire, shrink: Any, boost: Any = 0) -> Any:
    """A value at the least step, in a variable that has room for it at this sample's."""
    note("The format suits the least step, so any larger one shifts left.")
    places = variable(doublings_format(design))
    _count_doublings(design, places, shrink, boost)
    return least << places


@inline
def times_mantissa(design: Design, value: Wire) -> Any:
    mantissa = split_step(design.step)[0]
    if mantissa == 1:
        return value
    else:
        note(f"The step is {mantissa} times a power of two.")
        step_mantissa = variable(Q(mantissa.bit_length() + 1, 0))
        step_mantissa[:] = mantissa
        return product(value, step_mantissa)


@inline
def _count_doublings(design: Design, places: Wire, shrink: Any, boost: Any) -> None:
    places[:] = boost
    if design.max_shrink:
        places[:] = places + design.max_shrink - shrink


def doublings(pipe: Pipeline, design: Design, shrink: Words | None, boost: Words | None) -> Words:
    count_format = doublings_format(design)

    @pipe.stage("doublings", count_format, boost.count if boost else 1, shrink, boost)
    def counts(unit: Any, shrink: Words | None, boost: Words | None) -> Any:
        """[w_i] How many times this sample's step is larger than the least, in doublings."""
        places = variable(count_format)
        _count_doublings(design, places, shrink[0] if shrink else 0, boost[unit] if boost else 0)
        return places

    return counts


def doublings_format(design: Design) -> Unsigned:
    return Unsigned.below(most_doublings(design) + 1)


def most_doublings(design: Design) -> int:
    return design.max_shrink + most_boosts(design)


def most_boosts(design: Design) -> int:
    """How many times the normaliser, and any brake, can double the step from its least."""
    if not design.learning_rule.has_epsilon:
        return 0
    return len(widths.normaliser_range(design)) - 1 + (LONGEST_BRAKE + 1) * design.guarded


def least_exponent(design: Design) -> int:
    """With no boost, the step is worth 2 to this power times as much."""
    if not design.learning_rule.has_epsilon:
        return 0
    braked = LONGEST_BRAKE * design.guarded
    return 2 * design.fixed.input.fraction - widths.normaliser_range(design)[-1] - braked


def boost_of(
    pipe: Pipeline, design: Design, targets: Words, measure: Callable[[], Power]
) -> Words | None:
    """How often each sample's step is doubled from its least. None if it is constant."""
    match kind := design.learning_rule.step:
        case "constant":
            return None
        case "normalised":
            return _normaliser(pipe, design, targets, *measure())
        case "guarded":
            raise AssertionError("each of its paths has a boost of its own: see `two_path`")
    assert_never(kind)


def input_power(pipe: Pipeline, design: Design, inputs: Words, valid: Words, of: str = "") -> Power:
    """A filter needs only the samples that enter and leave its line. `of` begins each name."""
    if not power_slides(design):
        squares = products(pipe, f"{of}square", inputs, inputs, False, SQUARES)
        return Power(adder_tree(pipe, f"{of}power", squares, 1, POWER), valid, design.bias)
    ends = end_powers(pipe, design, inputs, of)
    power_format = (inputs.format * inputs.format).sum_of(inputs.count)

    @pipe.running(f"{of}staying_power", power_format, 1, valid, ends)
    def staying(_: Any, before: Words, ends: Words) -> Any:
        """[norm] A sliding sum: the power of the samples that stay for the next one."""
        return before[0] + ends[0] - ends[1]

    @pipe.stage(f"{of}power", power_format, 1, staying, ends)
    def power(_: Any, staying: Words, ends: Words) -> Any:
        """[norm] The sum of x_i^2, the bias aside."""
        return staying[0] + ends[1]

    return Power(power, valid, design.bias)


def power_slides(design: Design) -> bool:
    """Whether a sliding sum takes fewer squares than the whole line."""
    lines = lines_of(design)[0]
    return lines.taps > 2 * lines.hop


def end_powers(pipe: Pipeline, design: Design, inputs: Words, of: str = "") -> Words:
    square_format, kinds = inputs.format * inputs.format, lines_of(design)
    ends_format = square_format.sum_of(
        design.parts * sum(each.channels * each.hop for each in kinds)
    )

    @pipe.stage(f"{of}end_power", ends_format, 2, inputs)
    def ends(end: Any, inputs: Words) -> Any:
        """[norm] The power of the newest samples (0), and of the oldest (1)."""
        one_square = variable(square_format)
        total = variable(ends_format)
        total[:] = 0
        for part in range(design.parts):
            for lines in kinds:
                first = part * (inputs.count // design.parts) + lines.first
                for channel in range(lines.channels):
                    for age in range(lines.hop):
                        tap = end * (lines.taps - lines.hop) + age
                        x = inputs[first + channel * lines.taps + tap]
                        one_square[:] = product(x, x)
                        total[:] = total + one_square
        return total

    return ends


def _normaliser(
    pipe: Pipeline, design: Design, targets: Words, power: Words, valid: Words, add_bias: bool
) -> Words:
    """How many halvings the normaliser is below the largest that it can be."""
    fraction = power.format.fraction
    one = 1 << fraction if add_bias else 0
    exponents = widths.normaliser_range(design)
    tripled_format = Q(exponents[-1] + 3 - fraction, fraction)
    level = _levels(pipe, design, power, targets, valid, one) if design.epsilon is None else None

    @pipe.stage("divisor", tripled_format, 1, power, level)
    def divisor(_: Any, power: Words, level: Words | None) -> Any:
        """[norm] The sum of x_i^2, plus epsilon."""
        total = variable(tripled_format)
        note(f"Epsilon's constant part is {widths.epsilon_word(design)}, and the bias adds {one}.")
        total[:] = widths.epsilon_word(design) + one
        if level:
            peak_sum = variable(level.format)
            peak_sum[:] = level[0] + level[1]
            total[:] = total + halved(peak_sum, rules.EPSILON_SHIFT)
        return total + power[0]

    @pipe.stage("boost", Unsigned.below(len(exponents)), 1, divisor)
    def boost(_: Any, divisor: Words) -> Any:
        """[norm] How many halvings the norm is below the largest that it can be."""
        note("Three times the divisor has its top bit one place above the nearest power of two.")
        tripled = variable(tripled_format)
        tripled[:] = divisor[0] + divisor[0] + divisor[0]
        halvings = variable(Unsigned.below(len(exponents)))
        for exponent in exponents:
            if tripled[exponent + 1]:
                halvings[:] = exponents[-1] - exponent
        return halvings

    return boost


def _levels(
    pipe: Pipeline, design: Design, power: Words, targets: Words, valid: Words, one: int
) -> Words:
    fraction = power.format.fraction
    level_format = Q(widths.largest_level(design).bit_length() + 1 - fraction, fraction)
    square_format = targets.format * targets.format

    @inline
    def target_power(targets: Words) -> Any:
        one_square = variable(square_format)
        largest = variable(square_format)
        largest[:] = 0
        for j in range(targets.count):
            one_square[:] = targets[j] * targets[j]
            if targets.count == 1 or one_square > largest:
                largest[:] = one_square
        places = widths.level_shift(design) + square_format.fraction - fraction
        return rounded(largest.scaled(places), fraction, "truncate")

    heard = None if design.constellation else targets  # an equalizer's is often not known

    @pipe.running("level", level_format, 2, valid, power, heard)
    def levels(which: Any, before: Words, power: Words, targets: Words | None) -> Any:
        """[norm] The fading peaks of the inputs' power (0) and the target's (1), for epsilon."""
        present = variable(level_format)
        faded = variable(level_format)
        if which == 0:
            note(f"The bias's input adds {one}.")
            present[:] = one
            present[:] = present + power[0]
            if widths.power_shift(design):
                note(f"Epsilon takes {step_text(design.epsilon_share)} of this peak.")
                present[:] = present << widths.power_shift(design)
            faded[:] = before[0] - halved(before[0], rules.INPUT_DECAY_SHIFT)
        else:
            present[:] = target_power(targets) if targets else 0
            faded[:] = before[1] - halved(before[1], rules.TARGET_DECAY_SHIFT) if targets else 0
        if present > faded:
            return present
        else:
            return faded

    return levels
