"""The textbook circuit: sum, quantize, compare and update, all in one clock."""

from typing import Any

from adaline.design import Design
from adaline_hdl.blocks import update
from adaline_hdl.blocks.handshake import flow_freely, receive
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.normaliser import input_power, normaliser
from adaline_hdl.blocks.outcome import outcome_of
from adaline_hdl.blocks.registers import Events, registers
from adaline_hdl.blocks.weighted_sum import times_input, weighted_sum
from adaline_hdl.blocks.weights import WeightBank, constant_weights
from adaline_hdl.cores.timing import Timing
from adaline_hdl.netlist import Circuit, Pipeline, all_of


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    logic = Pipeline(circuit)
    sample = receive(circuit, design, host, max(design.taps, 1))
    bank = WeightBank.declare(circuit, design) if sample.learns else None
    weights = bank.seen if bank else constant_weights(circuit, design)
    sums = weighted_sum(logic, "sum", design.fixed, weights, sample.inputs, design.bias)
    outcome = outcome_of(logic, design, sums, sample.targets, sample.last)
    flow_freely(circuit, design, sample, outcome)

    if bank and sample.learns:
        boost = None
        if design.rule == "nlms":
            power = input_power(logic, design, sample.inputs, sample.valid)
            boost = normaliser(logic, design, power, sample.targets, sample.valid, design.bias)
        gains = update.gains(logic, design, outcome.errors, sample.shrink, boost)
        directions = update.directions(logic, design, sample.inputs)

        def change_of(unit: Any, i: Any) -> Any:
            return times_input(gains[unit], directions, i, design.bias)

        adapts = update.adapting_units(
            logic, design, outcome.nets, outcome.votes, sample.targets, sample.learns
        )
        change_format = gains.format * directions.format
        bank.learn(sample.valid[0], adapts, sample.last, change_of, change_format, host)
        if host:
            learning = all_of(sample.valid[0], sample.learns[0])
            registers(circuit, design, host, outcome, Events(sample.valid[0], learning, learning))

    return Timing(latency=2)
