"""The textbook circuit: sum, quantize, compare and update, all in one clock."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec.guard import BACKGROUND, CANDIDATE
from adaline_hdl.blocks import decider, madaline, step, two_path, update
from adaline_hdl.blocks.arithmetic import product
from adaline_hdl.blocks.axil import Events, registers
from adaline_hdl.blocks.axis import Sample, flow_freely, receive
from adaline_hdl.blocks.complex_product import complex_products, factor
from adaline_hdl.blocks.gauges import gauges
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.regressor import delay_line, with_feedback
from adaline_hdl.blocks.result import Result, result_of
from adaline_hdl.blocks.weighted_sum import TOP_BITS, coefficients, times_input, weighted_sum
from adaline_hdl.blocks.weights import WeightBank, constant_weights
from adaline_hdl.cores.bill import Bill, side_by_side, slowed
from adaline_hdl.cores.protocol import Timing
from adaline_hdl.netlist import Circuit, Pipeline, Words, all_of, inline, variable


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    logic = Pipeline(circuit)
    sample = receive(circuit, design, host, max(design.taps, 1))
    valid, fed, locked = sample.valid[0], None, None
    if design.feedback_taps:
        fed = circuit.words("fed_back", design.fixed.input, design.nets)
        symbols = delay_line(
            Pipeline(circuit, valid), "past_symbol", fed, design.feedback_taps, True
        )
        sample = replace(sample, inputs=with_feedback(logic, design, sample.inputs, symbols))
    bank = WeightBank.declare(circuit, design) if sample.learns else None
    weights = bank.seen if bank else constant_weights(circuit, design)
    first_set = weights.part(0, design.layers[0][0] * design.fan_in)
    sums = _sums(logic, design, first_set, sample.inputs)
    result = result_of(logic, design, sums, sample.targets, sample.last, sample.known)
    flow_freely(circuit, design, sample, result)

    if bank and sample.learns:
        held = None
        if design.guarded:
            held = _learn_on_two_paths(logic, bank, sample, result, host)
        else:
            learns = logic.gated("learning", sample.learns, valid)
            errors, locked = decider.lesson_of(logic, design, result, sample.known, learns)
            _learn(logic, bank, sample, replace(result, errors=errors), host)
        if host:
            learning = all_of(valid, sample.learns[0])
            shown = gauges(Pipeline(circuit, valid), design, sample, result, held)
            events = Events(valid, learning, learning)
            registers(circuit, design, host, result, events, shown, locked)
    if fed and result.symbols and sample.known:
        decider.feed_back(logic, design, fed, result.symbols, sample.known, locked)

    return Timing(latency=2)


def _sums(logic: Pipeline, design: Design, weights: Words, inputs: Words) -> Words:
    q = design.fixed

    def summed(name: str, weights: Words, inputs: Words, one: int = 1) -> Words:
        return weighted_sum(logic, name, q, weights, inputs, design.bias, one)

    if not design.is_complex:
        return summed("sum", weights, inputs)
    if design.learns_on_chip and not design.batched:
        weights = coefficients(logic, q, weights, TOP_BITS)
    factors = factor(logic, weights, "c_i", design.outputs), factor(logic, inputs, "net")
    return complex_products(logic, "sum", factors, summed, design.outputs)


def _learn(
    logic: Pipeline, bank: WeightBank, sample: Sample, result: Result, host: Host | None
) -> None:
    design = bank.design
    assert sample.learns
    power = partial(step.input_power, logic, design, sample.inputs, sample.valid)
    boost = step.boost_of(logic, design, sample.targets, power)
    gains = update.gains(logic, design, result.errors, sample.shrink, boost)
    directions = update.directions(logic, design, sample.inputs)
    changes = None
    if design.is_complex:
        factors = (
            factor(logic, gains, "w_i", design.outputs),
            factor(logic, directions, "w_i", name="direction"),
        )
        changes = update.complex_changes(logic, factors, design.outputs, design.bias, design.fan_in)

    def change_of(unit: Any, i: Any) -> Any:
        if changes:
            return changes[unit * design.fan_in + i]
        return times_input(gains[unit], directions, i, design.bias)

    adapts = madaline.adapting_units(
        logic, design, result.nets, result.votes, sample.targets, sample.learns
    )
    exact = changes.format if changes else gains.format * directions.format
    own = _at_own_step(logic, design, change_of, exact, sample.shrink, boost)
    bank.learn(sample.valid[0], adapts, sample.last, *own, host)


def _learn_on_two_paths(
    logic: Pipeline, bank: WeightBank, sample: Sample, result: Result, host: Host | None
) -> Words:
    """Returns whether the guard holds the foreground."""
    design, x, bright_x, valid = bank.design, sample.inputs, sample.bright_inputs, sample.valid
    assert bright_x

    def sum_of(name: str, which: int, line: Words) -> Words:
        weights = bank.weights.part(which * design.fan_in, design.fan_in)
        return weighted_sum(logic, f"{name}_sum", design.fixed, weights, line, False)

    sums = sum_of("candidate", CANDIDATE, x), sum_of("background", BACKGROUND, bright_x)
    powers = (
        step.input_power(logic, design, x, valid).value,
        step.input_power(logic, design, bright_x, valid, "bright_").value,
    )
    lessons = two_path.lessons(logic, design, sample, result, sums, powers, valid[0])
    gains = update.gains(logic, design, lessons.errors, sample.shrink, lessons.boosts)

    def change_of(which: int, i: Any) -> Any:
        return product(gains[which], (bright_x if which == BACKGROUND else x)[i])

    exact = gains.format * x.format
    own = _at_own_step(logic, design, change_of, exact, sample.shrink, lessons.boosts)
    bank.learn(valid[0], lessons.adapts, None, *own, host, lessons.copies)
    return lessons.held


def _at_own_step(
    logic: Pipeline,
    design: Design,
    product_of: Callable[..., Any],
    exact: Q,
    shrink: Words | None,
    boost: Words | None,
) -> tuple[Callable[..., Any], Q]:
    """Each weight's change and its format, from the gain's product with its input."""
    if not update.doubles_products(design):
        return product_of, exact
    doublings = step.doublings(logic, design, shrink, boost)
    whole = update.doubled_format(design, exact)

    @inline
    def change_of(unit: Any, i: Any) -> Any:
        gain_product = variable(exact)
        gain_product[:] = product_of(unit, i)
        return update.doubled(whole, gain_product, doublings[unit])

    return change_of, whole


def cost(bill: Bill, design: Design) -> None:
    side_by_side(bill, design, registered=False)
    if design.fixed.overflow == "saturate":  # three subtractions, and the choice among them
        bill.luts += design.nets * 7.5 * design.fixed.output.bits


def clock_mhz(design: Design) -> float:
    # What lengthens the loop, in shares of a plain filter's.
    longer = 0.5 * design.guarded + 0.3 * design.is_complex + 0.7 * design.detects_lock
    if design.constellation:
        longer += 0.6 if design.slicer.is_ring else 0.3
    return slowed(design, 26, design.weight_sets * design.nets * design.fan_in) / (1 + longer)
