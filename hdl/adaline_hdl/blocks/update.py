"""The LMS update and its variants: w = fit(w + round(μ·error·x)).

A step that NLMS or TUSER varies is its least value, doubled so many times. Doubling the gain takes
one shifter, but can make it too wide for a DSP block. Then each product is doubled instead.
"""

from collections.abc import Callable
from typing import Any, assert_never

from adaline.design import Design
from adaline.formats import SIGN, Q, split_step
from adaline.spec import widths
from adaline.spec.rules import Factor
from adaline_hdl.blocks import step
from adaline_hdl.blocks.arithmetic import (
    ScaledSign,
    fits,
    fitted,
    is_sign,
    plus_rounded,
    rounded,
    rounded_format,
    signum,
)
from adaline_hdl.blocks.complex_product import Factor as ComplexFactor
from adaline_hdl.blocks.complex_product import complex_products
from adaline_hdl.blocks.weighted_sum import products, round_all
from adaline_hdl.netlist import Pipeline, Wire, Words, inline, note, variable
from adaline_hdl.netlist.wires import scaled

CHANGES = "[w_i] Each weight's exact change: the gain times its input's factor."
_BLOCK_BITS = 17  # of a gain, that each DSP block takes in every family, and in a complex product


def doubles_products(design: Design) -> bool:
    """Whether the gain stays at the least step, because that saves DSP blocks."""
    least = _least_gain_format(design).bits
    blocks = [-(-bits // _BLOCK_BITS) for bits in (least, least + step.most_doublings(design))]
    return blocks[0] < blocks[1] and not is_sign(widths.direction_format(design))


def gain_format(design: Design) -> Q:
    """Of the factor that meets each input."""
    least = _least_gain_format(design)
    if doubles_products(design):
        return least
    whole = doubled_format(design, least)
    is_bare = is_sign(widths.teaching_format(design)) and whole.bits == SIGN.bits
    return ScaledSign(whole.integer, whole.fraction) if is_bare else whole


def doubled_format(design: Design, least: Q) -> Q:
    return Q(least.integer + step.most_doublings(design), least.fraction)


def _least_gain_format(design: Design) -> Q:
    exact = step.step_times_format(design, widths.teaching_format(design))
    least = Q(exact.integer - design.max_shrink, exact.fraction - widths.gain_dropped_bits(design))
    return scaled(least, step.least_exponent(design))


def gains(
    pipe: Pipeline,
    design: Design,
    errors: Words,
    shrink: Words | None,
    boost: Words | None,
    copies: int = 1,
) -> Words:
    """Each unit's μ·error, the factor that all its weights' changes share, so many times over.

    If the design `doubles_products`, μ is the least step.
    """
    teaching, factor = widths.teaching_format(design), _factor(design.learning_rule.error_factor)
    if doubles_products(design):
        shrink = boost = None

    @pipe.stage("gain", gain_format(design), (errors.count, copies), errors, shrink, boost)
    def results(unit: Any, _: Any, errors: Words, shrink: Words | None, boost: Words | None) -> Any:
        """[w_i] The step times the error's factor. A power of two only moves the binary point."""
        error = errors[unit]
        if factor:
            error = variable(teaching, "error_factor")
            error[:] = factor(errors[unit])
        if shrink or boost:
            stepped = variable(gain_format(design))
            stepped[:] = _least_gain(design, error)
            return step.at_own_step(
                design, stepped, shrink[0] if shrink else 0, boost[unit] if boost else 0
            )
        else:
            return _least_gain(design, error)

    if copies > 1 and pipe.registered:
        pipe.circuit.duplicates.append(results)
    return results


@inline
def _least_gain(design: Design, error: Wire) -> Any:
    dropped = widths.gain_dropped_bits(design)
    if dropped:
        exact_gain = variable(Q(error.format.bits, dropped))
        exact_gain[:] = step.times_mantissa(design, error)
        return rounded(exact_gain, 0, design.fixed.rounding)
    else:
        return step.times_mantissa(design, error)


@inline
def doubled(whole: Q, least: Wire, doublings: Wire) -> Any:
    """A change at the least step, brought to the sample's own."""
    widened = variable(whole, "least_change")
    widened[:] = least
    return widened << doublings


def rounded_changes(
    pipe: Pipeline, design: Design, exact: Words, shrink: Words | None, boost: Words | None
) -> Words:
    """In one stage, from the products of `gains` to what each weight is to add."""
    q = design.fixed
    if not doubles_products(design):
        return round_all(pipe, "change", exact, q.weight.fraction, q.rounding, "w_i")
    assert exact.stage
    whole = doubled_format(design, exact.format)
    early = pipe.delay(step.doublings(pipe, design, shrink, boost), exact.stage - 1)

    @pipe.stage("own_doublings", early.format, exact.count, early)
    def copies(_: Any, early: Words) -> Any:
        """[w_i] A copy beside each shifter."""
        return early[0]

    pipe.circuit.duplicates.append(copies)

    @pipe.stage("change", rounded_format(whole, q.weight.fraction), exact.count, exact, copies)
    def changes(i: Any, exact: Words, doublings: Words) -> Any:
        """[w_i] Each product, brought from the least step to the sample's own, and rounded."""
        whole_change = variable(whole)
        whole_change[:] = doubled(whole, exact[i], doublings[i])
        return rounded(whole_change, q.weight.fraction, q.rounding)

    return changes


def directions(pipe: Pipeline, design: Design, inputs: Words) -> Words:
    """What the gain multiplies: the inputs, or a function of each."""
    kind = design.learning_rule.data_factor
    if (factor := _factor(kind)) is None:
        return inputs
    result_format = widths.direction_format(design)

    @Pipeline(pipe.circuit).stage(f"input_{kind}", result_format, inputs.count, inputs)
    def results(i: Any, inputs: Words) -> Any:
        """[w_i] The factor that the update takes from each input."""
        return factor(inputs[i])

    return results


def complex_changes(
    pipe: Pipeline,
    factors: tuple[ComplexFactor, ComplexFactor],
    outputs: int,
    bias: bool,
    shared_by: int,
) -> Words:
    """gain·conj(direction), exactly. Each gain serves `shared_by` directions in a row."""

    def multiply(name: str, gains: Words, directions: Words, one: int) -> Words:
        return products(pipe, name, gains, directions, bias, CHANGES, shared_by, one)

    return complex_products(pipe, "exact_change", factors, multiply, outputs, conjugate=True)


def _factor(kind: Factor) -> Callable[[Wire], Any] | None:
    """The logic between a value and the update's product, if there is any."""
    match kind:
        case "value":
            return None
        case "sign":
            return signum
    assert_never(kind)


@inline
def updated(design: Design, weight: Wire, change: Wire, overflowed: Wire | None) -> Any:
    """fit(weight + round(change)), less the leak."""
    q = design.fixed
    unfitted = variable(q.weight + rounded_format(change.format, q.weight.fraction))
    unfitted[:] = plus_rounded(weight, change, q.rounding)
    if design.leak:
        note("The leak only ever pulls toward zero, so it needs no further bit.")
        share = weight.scaled(-split_step(design.samples_per_clock * design.leak)[1])
        leaked = variable(rounded_format(share.format, q.weight.fraction))
        leaked[:] = rounded(share, q.weight.fraction, q.rounding)
        unfitted[:] = unfitted - leaked
    if overflowed is not None and not fits(unfitted, q.weight):
        overflowed[:] = True
    return fitted(unfitted, q.weight, q.overflow)
