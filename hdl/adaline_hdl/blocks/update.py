"""The LMS update and its variants: w = fit(w + round(μ·error·x))."""

from typing import Any

from adaline import widths
from adaline.design import Design
from adaline.formats import SIGN, Q, split_step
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
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Wire, Words, inline, variable
from adaline_hdl.netlist.wires import scaled


def step_times_format(design: Design, value: Q, boosts: int = 0) -> Q:
    """The exact format of μ·value, for every shrink of the step and up to `boosts` doublings."""
    mantissa, shift = split_step(design.step)
    integer = value.integer + (mantissa - 1).bit_length() - shift + boosts
    return Q(integer, value.fraction + shift + design.max_shrink)


@inline
def step_times(design: Design, value: Wire, shrink: Any, boost: Any = 0, boosts: int = 0) -> Any:
    """μ·2**(boost − shrink)·value. A constant power-of-two step is only a matter of format."""
    mantissa = split_step(design.step)[0]
    if mantissa == 1 and not design.max_shrink and not boosts:
        return value
    else:
        wide = variable(step_times_format(design, value.format, boosts))
        if mantissa == 1:
            wide[:] = value
        else:
            factor = variable(Q(mantissa.bit_length() + 1, 0))
            factor[:] = mantissa
            wide[:] = value * factor
        if design.max_shrink or boosts:
            places = variable(Unsigned.below(design.max_shrink + boosts + 1))
            places[:] = boost
            if design.max_shrink:
                places[:] = places + design.max_shrink - shrink
            return wide << places
        else:
            return wide


def _boosts(design: Design) -> int:
    """How many times NLMS's normaliser can be halved from its largest."""
    return len(widths.normaliser_range(design)) - 1 if design.rule == "nlms" else 0


def gain_format(design: Design) -> Q:
    teaching = widths.teaching_format(design)
    plain = step_times_format(design, teaching, _boosts(design))
    if is_sign(teaching) and plain.bits == teaching.bits:
        return ScaledSign(plain.integer, plain.fraction)
    if design.rule != "nlms":
        return plain
    return scaled(plain, 2 * design.fixed.input.fraction - widths.normaliser_range(design)[-1])


def gains(
    pipe: Pipeline,
    design: Design,
    errors: Words,
    shrink: Words | None,
    boost: Words | None,
    copies: int = 1,
) -> Words:
    """Each unit's μ·error, the factor that all its weights' changes share, so many times over."""
    teaching, boosts = widths.teaching_format(design), _boosts(design)

    @pipe.stage("gain", gain_format(design), (errors.count, copies), errors, shrink, boost)
    def results(unit: Any, _: Any, errors: Words, shrink: Words | None, boost: Words | None) -> Any:
        """Step times error."""
        error = errors[unit]
        if is_sign(teaching):
            error = variable(SIGN)
            error[:] = signum(errors[unit])
        return step_times(
            design, error, shrink[0] if shrink else 0, boost[0] if boost else 0, boosts
        )

    if copies > 1:
        pipe.circuit.duplicates.append(results)
    return results


def directions(pipe: Pipeline, design: Design, inputs: Words) -> Words:
    """What the gain multiplies: the inputs, or their signs."""
    if widths.direction_format(design) is not SIGN:
        return inputs

    @Pipeline(pipe.circuit).stage("input_sign", SIGN, inputs.count, inputs)
    def input_signs(i: Any, inputs: Words) -> Any:
        return signum(inputs[i])

    return input_signs


@inline
def updated(design: Design, weight: Wire, change: Wire, overflowed: Wire | None) -> Any:
    """fit(weight + round(change)), less the leak."""
    q = design.fixed
    total = variable(q.weight + rounded_format(change.format, q.weight.fraction))
    total[:] = plus_rounded(weight, change, q.rounding)
    if design.leak:
        # A leak only ever pulls toward zero, so it needs no further bit.
        share = weight.scaled(-split_step(design.leak)[1])
        leaked = variable(rounded_format(share.format, q.weight.fraction))
        leaked[:] = rounded(share, q.weight.fraction, q.rounding)
        total[:] = total - leaked
    if overflowed is not None and not fits(total, q.weight):
        overflowed[:] = True
    return fitted(total, q.weight, q.overflow)


def adapting_units(
    pipe: Pipeline, design: Design, nets: Words, votes: Words | None, targets: Words, learns: Words
) -> Words:
    """Which units learn from a sample that isn't frozen: all, or those that Rule I picks."""
    return _nearest_wrong_units(pipe, design, nets, votes, targets, learns) if votes else learns


def _nearest_wrong_units(
    pipe: Pipeline, design: Design, nets: Words, votes: Words, targets: Words, learns: Words
) -> Words:
    voters = design.units[0]

    @pipe.stage("adapts", FLAG, (design.outputs, voters), nets, votes, targets, learns)
    def adapts(j: Any, unit: Any, nets: Words, votes: Words, targets: Words, learns: Words) -> Any:
        """In a wrong vote, the wrong unit whose net is nearest zero."""
        net = nets[j * voters + unit]
        wants_plus = not targets[j] < 0
        chosen = variable(FLAG)
        if wants_plus:
            chosen[:] = learns[0] and votes[j] < 0 and net < 0
        else:
            chosen[:] = learns[0] and not votes[j] < 0 and not net < 0
        for k in range(voters):
            rival = nets[j * voters + k]
            if wants_plus:
                if rival < 0 and (rival > net or (rival == net and k < unit)):
                    chosen[:] = False
            elif not rival < 0 and (rival < net or (rival == net and k < unit)):
                chosen[:] = False
        return chosen

    return adapts
