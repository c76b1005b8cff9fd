"""The textbook circuit: sum, quantize, compare and update, all in one clock."""

from functools import partial
from typing import Any

from adaline.design import Design
from adaline.spec.guard import BACKGROUND, CANDIDATE
from adaline_hdl.blocks import madaline, step, two_path, update
from adaline_hdl.blocks.arithmetic import product
from adaline_hdl.blocks.axil import Events, registers
from adaline_hdl.blocks.axis import Sample, flow_freely, receive
from adaline_hdl.blocks.gauges import gauges
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.result import Result, result_of
from adaline_hdl.blocks.weighted_sum import times_input, weighted_sum
from adaline_hdl.blocks.weights import WeightBank, constant_weights
from adaline_hdl.cores.bill import Bill, side_by_side, slowed
from adaline_hdl.cores.protocol import Timing
from adaline_hdl.netlist import Circuit, Pipeline, Words, all_of


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    logic = Pipeline(circuit)
    sample = receive(circuit, design, host, max(design.taps, 1))
    bank = WeightBank.declare(circuit, design) if sample.learns else None
    weights = bank.seen if bank else constant_weights(circuit, design)
    first_set = weights.part(0, design.layers[0][0] * design.fan_in)
    sums = weighted_sum(logic, "sum", design.fixed, first_set, sample.inputs, design.bias)
    result = result_of(logic, design, sums, sample.targets, sample.last)
    flow_freely(circuit, design, sample, result)

    if bank and sample.learns:
        valid, held = sample.valid[0], None
        if design.guarded:
            held = _learn_on_two_paths(logic, bank, sample, result, host)
        else:
            _learn(logic, bank, sample, result, host)
        if host:
            learning = all_of(valid, sample.learns[0])
            shown = gauges(Pipeline(circuit, valid), design, sample, result, held)
            registers(circuit, design, host, result, Events(valid, learning, learning), shown)

    return Timing(latency=2)


def _learn(
    logic: Pipeline, bank: WeightBank, sample: Sample, result: Result, host: Host | None
) -> None:
    design = bank.design
    assert sample.learns
    power = partial(step.input_power, logic, design, sample.inputs, sample.valid)
    boost = step.boost_of(logic, design, sample.targets, power)
    gains = update.gains(logic, design, result.errors, sample.shrink, boost)
    directions = update.directions(logic, design, sample.inputs)

    def change_of(unit: Any, i: Any) -> Any:
        return times_input(gains[unit], directions, i, design.bias)

    adapts = madaline.adapting_units(
        logic, design, result.nets, result.votes, sample.targets, sample.learns
    )
    change_format = gains.format * directions.format
    bank.learn(sample.valid[0], adapts, sample.last, change_of, change_format, host)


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

    change_format = gains.format * x.format
    bank.learn(valid[0], lessons.adapts, None, change_of, change_format, host, lessons.copies)
    return lessons.held


def cost(bill: Bill, design: Design) -> None:
    side_by_side(bill, design, registered=False)
    if design.fixed.overflow == "saturate":  # three subtractions, and the choice among them
        bill.luts += design.nets * 12 * design.fixed.output.bits


def clock_mhz(design: Design) -> float:
    return slowed(design, 26, design.weight_sets * design.nets * design.fan_in) / (
        1 + design.guarded / 2
    )
