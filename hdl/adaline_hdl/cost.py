"""An instant estimate of a core's size, for choosing between designs without synthesising each."""

from dataclasses import dataclass

from adaline import widths
from adaline.delay import update_delay
from adaline.design import Design
from adaline.formats import SIGN, Q, split_step
from adaline.lookahead_form import corrected_format, form_of
from adaline_hdl.blocks.arithmetic import is_sign, rounded_format
from adaline_hdl.blocks.sweep import rows_per_unit
from adaline_hdl.blocks.update import gain_format
from adaline_hdl.devices import Device, Resources, device_named
from adaline_hdl.netlist.circuit import BLOCK_RAM_DEPTH
from adaline_hdl.ports import output_fields

Cost = Resources


def estimate(design: Design, device: str = "ecp5-85k") -> Cost:
    """Counts the bits of each adder, selector, register and multiplier that the core has."""
    bill = _Bill(device_named(device))
    folded = design.arch == "folded"
    at_once = design.lanes if folded else design.layers[0][0] * design.fan_in
    multiplying = at_once if folded else design.layers[0][0] * design.signal_inputs
    _weighted_sums(bill, design, at_once, multiplying)
    _results(bill, design)
    if design.learns_on_chip:
        _updates(bill, design, at_once, multiplying)
    (_folded_storage if folded else _parallel_storage)(bill, design)
    if design.arch == "lookahead":
        _correction(bill, design)
    if design.registers:
        weights = 0 if folded else at_once * design.fixed.weight.bits
        bill.multiply(1, Q(16, 0), Q(16, 0))
        bill.luts += 350 + 2 * weights
        bill.flip_flops += 250
    return Cost(round(bill.luts), round(bill.flip_flops), bill.multipliers, bill.block_rams)


@dataclass
class _Bill:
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


def _weighted_sums(bill: _Bill, design: Design, at_once: int, multiplying: int) -> None:
    q = design.fixed
    term = (q.coefficient * q.input).bits
    bill.multiply(multiplying, q.coefficient, q.input)
    bill.luts += at_once * (term + 2)
    if design.arch != "direct":
        bill.flip_flops += at_once * 2 * term
    for units, fan_in in design.layers[1:]:
        bill.luts += units * fan_in * 2 * q.coefficient.bits


def _results(bill: _Bill, design: Design) -> None:
    q, units = design.fixed, sum(units for units, _ in design.layers)
    total = (q.coefficient * q.input).sum_of(design.fan_in).bits
    saturates = q.overflow == "saturate"
    bill.luts += 30 + units * (total + q.output.bits * (2 + 2 * saturates))
    if design.arch == "direct" and saturates:  # three subtractions, and the choice among them
        bill.luts += design.nets * 12 * q.output.bits
    if design.outputs > 1 or design.units:
        rivals = design.units[0] if design.rule == "madaline-1" else 1
        bill.luts += design.nets * rivals * 2 * q.output.bits
    beat = 2 * design.nets * q.output.bits + output_fields(design)[-1].format.bits
    depth = 1 if design.arch == "folded" else 3
    bill.luts += beat * (depth - 1)
    bill.flip_flops += 10 + beat * depth + design.outputs * q.output.bits
    if design.arch != "direct":
        bill.flip_flops += units * (total + 4 * q.output.bits)


def _updates(bill: _Bill, design: Design, at_once: int, multiplying: int) -> None:
    q, gain, direction = design.fixed, gain_format(design), widths.direction_format(design)
    change = rounded_format(gain * direction, q.weight.fraction).bits
    gains = design.nets
    bill.multiply(multiplying, gain, direction)
    rounding = 0
    if q.rounding != "truncate":
        # `direct` rounds in the weight's own adder, which then spans the dropped bits too.
        dropped = max((gain * direction).fraction - q.weight.fraction, 0)
        rounding = dropped + 4 + (0 if design.arch == "direct" else change)
    adders = 1 + 3 * bool(design.leak) + (q.overflow == "saturate") + design.batched
    bill.luts += at_once * (rounding + adders * q.weight.bits)
    if design.arch != "direct":
        bill.flip_flops += at_once * ((gain * direction).bits + change + gain.bits / 2)
    if split_step(design.step)[0] > 1:
        bill.multiply(gains, widths.teaching_format(design), Q(9, 0))
    if design.shrink_bits or design.rule == "nlms":
        bill.luts += gains * gain.bits * (5 if design.rule == "nlms" else design.shrink_bits)
    if design.rule == "nlms":
        squarers = (
            design.lanes if design.arch == "folded" else design.inputs * min(design.taps or 1, 2)
        )
        bill.multiply(squarers, q.input, q.input)
        bill.multiply(design.outputs * (design.epsilon is None), q.output, q.output)
        bill.luts += (squarers + 12) * 2 * q.input.bits
        bill.flip_flops += 8 * q.input.bits
    if direction is SIGN:
        bill.luts += at_once * q.input.bits / 2


def _parallel_storage(bill: _Bill, design: Design) -> None:
    q, count = design.fixed, design.nets * design.fan_in
    line = design.signal_inputs * q.input.bits
    pipelined = design.arch != "direct"
    bill.flip_flops += line
    if design.learns_on_chip:
        bill.flip_flops += count * (
            q.weight.bits + q.coefficient.bits * (pipelined or design.batched)
        )
    if pipelined and design.learns_on_chip:
        stages = design.fan_in.bit_length() + 6
        bill.flip_flops += line * (design.taps > 1) + stages * design.inputs * q.input.bits


def _folded_storage(bill: _Bill, design: Design) -> None:
    q, lanes, units = design.fixed, design.lanes, design.layers[0][0]
    rows = rows_per_unit(design)
    total = (q.coefficient * q.input).sum_of(design.fan_in).bits
    bill.luts += 40 + (design.inputs + lanes) * q.input.bits + (units - 1) * (total + q.output.bits)
    bill.flip_flops += 50 + (design.inputs + 5 * lanes) * q.input.bits
    bill.store(lanes, rows, q.input.bits)
    if design.weights:  # the table that reset loads
        bits = q.weight.bits if design.learns_on_chip else q.coefficient.bits
        bill.luts += units * design.fan_in * bits / 8
    if design.learns_on_chip:
        bill.flip_flops += 2 * lanes * q.weight.bits
        bill.store(lanes, units * rows, q.weight.bits)
        bill.store(lanes * design.batched, units * rows, q.coefficient.bits)


def _correction(bill: _Bill, design: Design) -> None:
    q, form, lags = design.fixed, form_of(design), update_delay(design)
    square, g = 2 * q.input.bits, form.coupling.bits
    total = corrected_format(design, lags).bits
    bill.multiply(lags * design.inputs, q.input, q.input)
    bill.multiply(lags, form.coupling, q.output)
    bill.store(lags, design.taps, square)
    if form.two_clock:
        bill.multiply(lags, form.coupling, form.coupling)
        bill.multiply(1, form.coupling, form.stale_error)
    if split_step(design.step)[0] > 1:
        bill.multiply(lags, Q(square + design.fan_in.bit_length(), 0), Q(9, 0))
    bill.luts += lags * ((design.inputs + 3) * square + total + g * (2 + design.shrink_bits))
    bill.flip_flops += lags * (4 * square + 2 * total + g * (4 + lags / 2))
