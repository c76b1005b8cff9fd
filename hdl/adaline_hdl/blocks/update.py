"""The LMS update and its variants: w = fit(w + round(μ·error·x))."""

from collections.abc import Callable
from typing import Any, assert_never

from adaline.design import Design
from adaline.formats import Q, split_step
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
from adaline_hdl.blocks.weighted_sum import products
from adaline_hdl.netlist import Pipeline, Wire, Words, inline, note, variable
from adaline_hdl.netlist.wires import scaled

CHANGES = "[w_i] Each weight's exact change: the gain times its input's factor."


def gain_format(design: Design) -> Q:
    teaching, boosts = widths.teaching_format(design), step.most_boosts(design)
    plain = step.step_times_format(design, teaching, boosts)
    if is_sign(teaching) and plain.bits == teaching.bits:
        return ScaledSign(plain.integer, plain.fraction)
    return scaled(plain, step.least_exponent(design))


def least_gain_format(design: Design) -> Q:
    whole = gain_format(design)
    return Q(whole.integer - step.most_doublings(design), whole.fraction)


def gains(
    pipe: Pipeline,
    design: Design,
    errors: Words,
    shrink: Words | None,
    boost: Words | None,
    copies: int = 1,
) -> Words:
    """Each unit's μ·error, the factor that all its weights' changes share, so many times over."""
    teaching, boosts = widths.teaching_format(design), step.most_boosts(design)
    factor = _factor(design.learning_rule.error_factor)

    @pipe.stage("gain", gain_format(design), (errors.count, copies), errors, shrink, boost)
    def results(unit: Any, _: Any, errors: Words, shrink: Words | None, boost: Words | None) -> Any:
        """[w_i] The step times the error's factor. A power of two only moves the binary point."""
        error = errors[unit]
        if factor:
            error = variable(teaching, "error_factor")
            error[:] = factor(errors[unit])
        return step.step_times(
            design, error, shrink[0] if shrink else 0, boost[unit] if boost else 0, boosts
        )

    if copies > 1 and pipe.registered:
        pipe.circuit.duplicates.append(results)
    return results


def least_gains(pipe: Pipeline, design: Design, errors: Words) -> Words:
    """`gains` at the least step, for a core that doubles each change after its multiplier."""
    factor = _factor(design.learning_rule.error_factor)
    if split_step(design.step)[0] == 1:  # mere wiring, which needs no register
        pipe = Pipeline(pipe.circuit)

    @pipe.stage("least_gain", least_gain_format(design), errors.count, errors)
    def results(unit: Any, errors: Words) -> Any:
        """[w_i] The least step times the error's factor."""
        error = variable(widths.teaching_format(design), "error_factor")
        error[:] = factor(errors[unit]) if factor else errors[unit]
        return step.times_mantissa(design, error)

    return results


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
        share = weight.scaled(-split_step(design.leak)[1])
        leaked = variable(rounded_format(share.format, q.weight.fraction))
        leaked[:] = rounded(share, q.weight.fraction, q.rounding)
        unfitted[:] = unfitted - leaked
    if overflowed is not None and not fits(unfitted, q.weight):
        overflowed[:] = True
    return fitted(unfitted, q.weight, q.overflow)
