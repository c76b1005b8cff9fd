"""`Bill`: a running estimate of a core's size, and the cost of the blocks that all cores share."""

import math
from dataclasses import dataclass

from adaline.design import Design
from adaline.formats import SIGN, Q, split_step
from adaline.spec import widths
from adaline.spec.mains import tuning_of
from adaline_hdl.blocks.arithmetic import is_sign, rounded_format
from adaline_hdl.blocks.complex_product import form_of
from adaline_hdl.blocks.regressor import lines_of
from adaline_hdl.blocks.update import doubled_format, doubles_products, gain_format
from adaline_hdl.fpga.devices import Device
from adaline_hdl.netlist.circuit import BLOCK_RAM_DEPTH
from adaline_hdl.ports import output_fields
from adaline_hdl.register_map import RegisterMap


@dataclass
class Bill:
    device: Device
    luts: float = 0
    flip_flops: float = 0
    multipliers: int = 0
    block_rams: int = 0

    def multiply(self, count: int, a: Q, b: Q) -> None:
        wide, narrow = sorted((a.bits, b.bits), reverse=True)
        if is_sign(a) or is_sign(b):
            self.luts += count * 3 * wide
        elif self.device.capacity and not self.device.capacity.multipliers:
            self.luts += count * 3 * wide * narrow
        else:
            ports = self.device.family.multiplier
            blocks = _pieces(wide, ports[0]) * _pieces(narrow, ports[1])
            self.multipliers += count * blocks
            self.luts += count * (blocks - 1) * (wide + narrow)

    def multiply_parts(self, design: Design, words: int, a: Q, b: Q) -> float:
        """For so many words of real or complex products. Returns the real products to a word."""
        if not design.is_complex:
            self.multiply(words, a, b)
            return 1
        pairs = form_of(a, b).pairs
        for left, right in pairs:
            self.multiply(words // 2, left.format(a), right.format(b))
        return len(pairs) / 2

    def store(self, count: int, depth: int, bits: int) -> None:
        family = self.device.family
        if depth >= BLOCK_RAM_DEPTH or (family.name == "ice40" and depth > 4):
            side_by_side = -(-bits // family.block_ram_width)
            self.block_rams += count * max(side_by_side, -(-depth * bits // family.block_ram_bits))
        else:
            self.luts += count * -(-depth // 16) * -(-bits // 4) * 6
            self.flip_flops += count * bits


def _pieces(bits: int, port: int) -> int:
    """Lower pieces are unsigned, and so a bit narrower. A last piece of one bit is plain logic."""
    return 1 + max(0, -(-(bits - port - 1) // (port - 1)))


def side_by_side(bill: Bill, design: Design, registered: bool) -> None:
    """A datapath with a multiplier for each weight, and the weights and inputs in registers."""
    q, units = design.fixed, design.layers[0][0] * design.weight_sets
    weights, inputs = units * design.fan_in, design.fan_in - design.bias
    squarers = sum(each.channels * min(each.taps, 2 * each.hop) for each in lines_of(design))
    datapath(bill, design, weights, units * inputs, design.parts * squarers, registered, queue=3)
    bill.flip_flops += design.parts * inputs * q.input.bits * (1 + design.guarded)
    if design.learns_on_chip:
        copied = registered or design.batched
        bill.flip_flops += weights * (q.weight.bits + q.coefficient.bits * copied)
    bill.luts += design.registers * 2 * weights * q.weight.bits


def datapath(
    bill: Bill,
    design: Design,
    terms: int,
    products: int,
    squarers: int,
    registered: bool,
    queue: int,
) -> None:
    """So many `terms` are summed and updated in a clock, and so many of them are `products`."""
    q, units = design.fixed, sum(units for units, _ in design.layers)
    term = q.coefficient * q.input
    total, saturates = term.sum_of(design.fan_in).bits, q.overflow == "saturate"
    real_terms = terms * bill.multiply_parts(design, products, q.coefficient, q.input)
    bill.luts += 30 + real_terms * (term.bits + 2)
    bill.luts += units * (total + q.output.bits * (2 + 2 * saturates))
    if design.is_complex:  # the sums of parts, which cost about as much as a third coefficient
        bill.luts += terms * q.coefficient.bits / 2
        bill.flip_flops += registered * terms * (q.coefficient.bits / 2 + q.input.bits)
    bill.luts += (design.weight_count - math.prod(design.layers[0])) * 2 * q.coefficient.bits
    if design.constellation:
        _decider(bill, design, registered)
    elif design.outputs > 1 or design.units:
        rivals = design.units[0] if design.learning_rule.votes else 1
        bill.luts += design.nets * rivals * 2 * q.output.bits
    beat = sum(field.count * field.format.bits for field in output_fields(design))
    bill.luts += beat * (queue - 1)
    bill.flip_flops += 10 + beat * queue + design.port_targets * q.output.bits
    if registered:
        bill.flip_flops += real_terms * 2 * term.bits + units * (total + 4 * q.output.bits)
    if design.bulk_delay:
        bill.store(design.port_inputs, design.bulk_delay, q.input.bits)
        bill.luts += design.port_inputs * q.input.bits + 2 * design.bulk_delay.bit_length()
    if design.hum:
        _oscillator(bill, design)
    if design.learns_on_chip:
        (_guard if design.guarded else _step)(bill, design, squarers)
        if design.guarded and not design.architecture.has_lanes:  # the candidate doesn't learn
            terms = products = 2 * design.fan_in
        _update(bill, design, terms, products, registered)
    if design.registers:
        bill.multiply(1, Q(16, 0), Q(16, 0))
        bill.luts += 350
        bill.flip_flops += 250
        gauges = len(RegisterMap(design).gauges)
        bill.luts += gauges * 5 * q.output.bits
        bill.flip_flops += gauges * (q.output.bits + 10)


def _decider(bill: Bill, design: Design, registered: bool) -> None:
    slicer, output = design.slicer, design.fixed.output
    axes = design.outputs * (1 if slicer.is_real else 2)
    comparisons = 10 if slicer.is_ring else len(slicer.thresholds)
    bill.luts += output.bits * (axes * comparisons + 3 * design.nets)
    bill.flip_flops += registered * design.nets * output.bits * (5 + 4 * slicer.is_ring)
    if design.detects_lock:
        bill.multiply(2 * axes, output, output)
        bill.luts += output.bits * (12 * axes + 6 * design.outputs)
        bill.flip_flops += output.bits * (12 * axes * registered + 2 * design.outputs)


def _oscillator(bill: Bill, design: Design) -> None:
    q, tuning = design.fixed, tuning_of(design)
    bill.store(design.inputs, 256, q.input.bits)
    bill.luts += design.harmonics * (tuning.phase_bits + 16 + 4 * q.input.bits)
    if tuning.reach:
        total = q.input.bits + q.output.bits + tuning.block_bits
        bill.multiply(2, q.input, q.output)
        bill.luts += 18 * total
        bill.flip_flops += 7 * total


def _guard(bill: Bill, design: Design, squarers: int) -> None:
    q = design.fixed
    bill.multiply(squarers * (1 if design.architecture.has_lanes else 2), q.input, q.input)
    bill.multiply(2 * (split_step(design.step)[0] > 1), q.output, Q(9, 0))
    bill.luts += 52 * (q.output.bits + design.guard_block.bit_length()) + 20 * q.input.bits + 300
    bill.flip_flops += 55 * q.output.bits + 10 * q.input.bits


def _step(bill: Bill, design: Design, squarers: int) -> None:
    q, normalises = design.fixed, design.learning_rule.has_epsilon
    if split_step(design.step)[0] > 1:
        bill.multiply(design.nets, widths.teaching_format(design), Q(9, 0))
    if not doubles_products(design):
        shifts = 5 if normalises else design.shrink_bits
        bill.luts += design.nets * gain_format(design).bits * shifts
    if normalises:
        bill.multiply(squarers, q.input, q.input)
        follows_targets = design.epsilon is None and not design.constellation
        bill.multiply(design.port_targets * follows_targets, q.output, q.output)
        bill.luts += (squarers + 12) * 2 * q.input.bits
        bill.flip_flops += 8 * q.input.bits


def _update(bill: Bill, design: Design, terms: int, products: int, registered: bool) -> None:
    q, gain, direction = design.fixed, gain_format(design), widths.direction_format(design)
    each = bill.multiply_parts(design, products, gain, direction)
    if doubles_products(design):
        gain = doubled_format(design, gain)
        bill.luts += products * 4 * (gain * direction).bits  # the shifter after it
    change = rounded_format(gain * direction, q.weight.fraction).bits
    if design.is_complex:  # each part is joined from two real products
        bill.luts += terms * (gain * direction).bits
        bill.flip_flops += registered * terms * each * (gain * direction).bits
    rounding = 0
    if q.rounding != "truncate":
        # Within one clock the weight's own adder rounds, and then spans the dropped bits too.
        rounding = max((gain * direction).fraction - q.weight.fraction, 0) + 4 + change * registered
    adders = 1 + 3 * bool(design.leak) + (q.overflow == "saturate") + design.batched
    bill.luts += terms * (
        rounding + adders * q.weight.bits + (direction is SIGN) * q.input.bits / 2
    )
    if registered:
        bill.flip_flops += terms * ((gain * direction).bits + change + gain.bits / 2)


def slowed(design: Design, mhz: float, weights: int) -> float:
    """A plain core's clock rate, less what this one loses with so many weights side by side."""
    q = design.fixed
    widest = max(q.input.bits, q.output.bits + design.max_shrink, q.coefficient.bits)
    if design.learning_rule.has_epsilon or design.leak or design.units or widest > 18:
        mhz *= 0.65  # longer stages: several DSP blocks to a product, or more than one adder
    return mhz / (1 + 0.1 * max(0, math.log2(weights / 16)))  # longer wires
