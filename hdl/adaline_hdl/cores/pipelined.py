"""A register after every multiplier and adder: a sample a clock, with updates that arrive late."""

from functools import partial
from typing import Any

from adaline.design import Design
from adaline.formats import split_step
from adaline_hdl.blocks import decider, step, update
from adaline_hdl.blocks.axil import Events, registers
from adaline_hdl.blocks.axis import Sample, flow_in_step, receive
from adaline_hdl.blocks.complex_product import Factor, Mix, complex_products, factor, mixed
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.regressor import hop_of, inputs_at
from adaline_hdl.blocks.result import Result, result_of
from adaline_hdl.blocks.weighted_sum import (
    SUM,
    TERMS,
    TOP_BITS,
    adder_tree,
    coefficients,
    products,
)
from adaline_hdl.blocks.weights import WeightBank, constant_weights
from adaline_hdl.cores.bill import Bill, side_by_side, slowed
from adaline_hdl.cores.protocol import Timing
from adaline_hdl.netlist import Circuit, Pipeline, Words, all_of

# Multipliers per copy of the gain. One register can't reach a row of DSP blocks in time.
_SHARED_BY = 2
_COPY = "[c_i] A copy, so that a weight's adder needn't sit beside its multiplier."


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    core = PipelinedCore(circuit, design, host)
    pipe, sample = core.pipe, core.sample
    inputs, sums = core.weighted_sums(stage=1)
    result = result_of(pipe, design, sums, sample.targets, sample.last, sample.known)
    errors, boost, locked = result.errors, None, None
    if core.learning:
        errors, locked = decider.lesson_of(pipe, design, result, sample.known, core.learning)
        power = partial(step.input_power, pipe, design, inputs, sample.valid)
        boost = step.boost_of(pipe, design, sample.targets, power)
    return core.finish(result, errors, boost, locked)


def cost(bill: Bill, design: Design) -> None:
    side_by_side(bill, design, registered=True)
    if design.learns_on_chip:  # the inputs wait for their error
        line, stages = design.signal_inputs * (design.taps > 1), design.fan_in.bit_length() + 6
        bill.flip_flops += (
            design.parts * line + stages * design.port_inputs
        ) * design.fixed.input.bits
    if design.is_complex:  # each multiplier has its own copies of its factors
        bill.flip_flops += (4 + 2 * design.outputs) * design.signal_inputs * design.fixed.input.bits


def clock_mhz(design: Design) -> float:
    # A complex gain's parts are added in the same clock as any multiplier for the step.
    crowded = design.is_complex and split_step(design.step)[0] > 1
    return slowed(design, 95 if crowded else 130, design.nets * design.fan_in)


class PipelinedCore:
    """The two ends of the learning loop. `lookahead` puts its correction between them."""

    def __init__(self, circuit: Circuit, design: Design, host: Host | None) -> None:
        self.design, self.host = design, host
        self.pipe = Pipeline(circuit, circuit.wire("advance"))
        self.sample: Sample = receive(circuit, design, host)
        self.bank = WeightBank.declare(circuit, design) if design.learns_on_chip else None
        self.learning = self.sample.learns and self._while_valid("learning", self.sample.learns)
        self.read_stage = 0

    def weighted_sums(self, stage: int) -> tuple[Words, Words]:
        """The input vector at this stage, where it meets the coefficients, and the sums."""
        design, pipe, bank = self.design, self.pipe, self.bank
        self.read_stage = stage + design.is_complex  # see `_as_factor`
        inputs = self._inputs_at("line", stage)
        logic = Pipeline(pipe.circuit)
        if bank is None:
            seen = constant_weights(pipe.circuit, design)
        elif design.batched:
            seen = bank.seen
        else:
            # A complex coefficient's mixes take the place of that copy.
            through, about = (logic, TOP_BITS) if design.is_complex else (pipe, _COPY)
            seen = coefficients(through, design.fixed, bank.seen, about).at_stage(None)

        def summed(name: str, seen: Words, inputs: Words, one: int = 1) -> Words:
            term, radix = name.replace("sum", "term"), design.architecture.tree_radix
            terms = products(pipe, term, seen, inputs, design.bias, TERMS, one=one)
            return adder_tree(pipe, name, terms, design.outputs, SUM, radix)

        if not design.is_complex:
            return inputs, summed("sum", seen, inputs)
        weights = factor(pipe if bank else logic, seen, "c_i", design.outputs)
        factors = weights, self._as_factor("line", inputs)
        return inputs, complex_products(pipe, "sum", factors, summed, design.outputs)

    def finish(
        self, result: Result, errors: Words, boost: Words | None = None, locked: Words | None = None
    ) -> Timing:
        """Learn from the errors, and send the result."""
        design, pipe, sample = self.design, self.pipe, self.sample
        result_stage, result = result.aligned(pipe)
        valid = pipe.delay(sample.valid, result_stage)
        update_stage = delay = 0
        if self.bank and self.learning:
            update_stage, learning = self._learn(self.bank, self.learning, errors, boost)
            # One more stage loads the weights, and the next copies them.
            delay = 0 if design.batched else update_stage + 1 - self.read_stage
            if self.host:
                events = Events(
                    result=all_of(pipe.enable, valid[0]),
                    update_due=all_of(pipe.enable, self.learning[0]),
                    update_done=all_of(pipe.enable, learning[0]),
                )
                registers(pipe.circuit, design, self.host, result, events, locked=locked)
        assert delay == design.update_delay, f"the model's delay must be {delay}"
        stages = max(result_stage, update_stage)
        flow_in_step(pipe, design, result, valid, stages)
        return Timing(result_stage + 2, update_delay=delay, drains=True, tlast_clocks=stages)

    def _learn(
        self, bank: WeightBank, learning: Words, errors: Words, boost: Words | None
    ) -> tuple[int, Words]:
        design, pipe, sample = self.design, self.pipe, self.sample
        exact = self._exact_changes(errors, boost)
        changes = update.rounded_changes(pipe, design, exact, sample.shrink, boost)
        last = self._while_valid("ending", sample.last) if design.batched else None
        stage, (changes, learning, last) = pipe.align(changes, learning, last)

        def change_of(unit: Any, i: Any) -> Any:
            return changes[unit * design.fan_in + i]

        bank.learn(pipe.enable, learning, last, change_of, changes.format, self.host)
        return stage, learning

    def _exact_changes(self, errors: Words, boost: Words | None) -> Words:
        design, pipe = self.design, self.pipe
        stage, (errors, shrink, boost) = pipe.align(errors, self.sample.shrink, boost)

        def directions_at(stage: int) -> Words:
            return update.directions(pipe, design, self._inputs_at("late_line", stage))

        if not design.is_complex:
            copies = -(-design.fan_in // _SHARED_BY)
            gains = update.gains(pipe, design, errors, shrink, boost, copies)
            factors = gains, directions_at(stage + 1)
            return products(pipe, "exact_change", *factors, design.bias, update.CHANGES, _SHARED_BY)

        # The gain's stage mixes its parts too, and has a copy of that for each multiplier.
        gains = update.gains(Pipeline(pipe.circuit), design, errors, shrink, boost, design.fan_in)

        def mixed_gains(mix: Mix) -> Words:
            pipe.circuit.duplicates.append(mixed(pipe, "gain", gains, mix, "w_i", design.outputs))
            return pipe.circuit.duplicates[-1]

        both = Factor(gains.format, mixed_gains), self._as_factor("late_line", directions_at(stage))
        return update.complex_changes(pipe, both, design.outputs, design.bias, shared_by=1)

    def _inputs_at(self, name: str, stage: int, newest: Words | None = None) -> Words:
        sample, design = self.sample, self.design
        newest = newest or sample.inputs
        return inputs_at(self.pipe, name, newest, sample.valid, design.taps, stage, hop_of(design))

    def _as_factor(self, name: str, line: Words) -> Factor:
        """The line's mixes, a stage later.

        Parts are added once, on their way into a line of their own, and not at each tap.
        """
        assert line.stage is not None
        pipe, stage, count = self.pipe, line.stage, line.count // 2

        def line_of(mix: Mix) -> Words:
            if not mix.adds:
                return line.part(mix.im * count, count)
            arriving = pipe.delay(self.sample.inputs, stage - 1)
            newest = mixed(Pipeline(pipe.circuit), f"into_{name}", arriving, mix, "input")
            return self._inputs_at(f"{name}_{mix.name}", stage, newest)

        def copied(mix: Mix) -> Words:
            about = "[input] A copy beside each multiplier, as the next tap's may be far away."
            return pipe.copy(f"{name}_{mix.name}_copy", line_of(mix), about)

        return Factor(line.format, copied)

    def _while_valid(self, name: str, flag: Words) -> Words:
        return self.pipe.gated(name, self.sample.valid, flag[0])
