"""A few multipliers scanned over weights in RAM, with the same bits as `direct`.

One scan does two jobs: it applies the update that the sample before left pending, and sums the
new sample with the weights that result. After a TLAST, or for a register access, there is a scan
with no sample.
"""

from dataclasses import replace
from typing import Any

from adaline.design import Design
from adaline.formats import split_step
from adaline.spec.guard import BACKGROUND, CANDIDATE, FOREGROUND
from adaline_hdl.blocks import decider, madaline, step, two_path, update
from adaline_hdl.blocks.axil import Events, registers
from adaline_hdl.blocks.axis import Sample, receive, send, taking
from adaline_hdl.blocks.complex_product import complex_products, factor
from adaline_hdl.blocks.gauges import gauges
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.result import result_of
from adaline_hdl.blocks.weighted_sum import SUM, TERMS, products
from adaline_hdl.cores.bill import Bill, datapath, slowed
from adaline_hdl.cores.folded.inputs import scanned_inputs
from adaline_hdl.cores.folded.scan import Scan, rows_per_unit
from adaline_hdl.cores.folded.weights import Pending, scanned_coefficients
from adaline_hdl.cores.protocol import Timing
from adaline_hdl.netlist import Circuit, Pipeline, Words, all_of


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    pipe = Pipeline(circuit, True)
    sample = _held(receive(circuit, design, host))
    start, finish = circuit.wire("scan_starts"), circuit.wire("scan_ends")
    sampling = circuit.wire("sampling")
    scan = Scan(pipe, design, start)

    push = all_of(finish, sampling)
    fed = symbols = locked = None
    if design.feedback_taps:
        fed = circuit.words("fed_back", design.fixed.input, design.nets)
        symbols = Pipeline(circuit, push).copy("last_symbol", fed, "[symbol] The last result's.")

    old_inputs, inputs = scanned_inputs(scan, sample, symbols, sampling, finish)
    pending = Pending.declare(circuit, design) if design.learns_on_chip else None
    coefficients = scanned_coefficients(scan, old_inputs, pending, host, finish)
    sums, summed = scan.total("sum", _terms(pipe, design, coefficients, inputs), True, SUM)
    first_set = sums.part(0, design.layers[0][0])
    # Resting a long tail of stages saves power, and most of a simulator's time.
    is_long = design.learning_rule.has_epsilon or design.constellation
    tail = Pipeline(circuit, scan.past()) if is_long and scan.length > 1 else pipe
    # An equalizer uses its nets over many stages, and they stay until the next scan.
    after = Pipeline(circuit, tail.enable, stay=True) if sample.known else tail
    result = result_of(after, design, first_set, sample.targets, sample.last, sample.known)

    def power() -> step.Power:
        squares = products(pipe, "square", inputs, inputs, False, step.SQUARES)
        total, done = scan.total("power", squares, design.guarded, step.POWER)
        return step.Power(total, pipe.gated("power_counts", done, sampling), lacks_bias=False)

    fresh = lessons = None
    if design.guarded:
        total = power().value
        powers = total.part(FOREGROUND), total.part(BACKGROUND)
        others = sums.part(CANDIDATE), sums.part(BACKGROUND)
        lessons = two_path.lessons(tail, design, sample, result, others, powers, push)
        fresh = _update(tail, design, sample, lessons.errors, lessons.boosts, lessons.adapts)
        fresh = replace(fresh, copies=lessons.copies)
    elif sample.learns:
        boost = step.boost_of(tail, design, sample.targets, power)
        adapts = madaline.adapting_units(
            pipe, design, result.nets, result.votes, sample.targets, sample.learns
        )
        learning = pipe.gated("learning", sample.learns, push)
        errors, locked = decider.lesson_of(after, design, result, sample.known, learning)
        fresh = _update(after, design, sample, errors, boost, adapts)
    if fed and result.symbols and sample.known:
        decider.feed_back(Pipeline(circuit), design, fed, result.symbols, sample.known, locked)

    # Nothing moves after the scan, so each part of the result waits in its own register.
    parts = (
        result.errors,
        result.decision,
        result.overflows,
        *(vars(fresh).values() if fresh else ()),
    )
    end_stage = max(*(part.stage or 0 for part in parts if part), lessons.settled if lessons else 0)
    ended = pipe.delay(summed, end_stage)
    room = send(circuit, design, result, push, taking(circuit), depth=1)
    _sequence(circuit, design, sample, host, (start, finish, sampling), ended, room)
    if pending and fresh and sample.learns:
        pending.hold(Pipeline(circuit, finish), fresh, sampling)
        if host:
            due, applied = (all_of(when, sample.learns[0]) for when in (sample.valid[0], push))
            held = lessons.held if lessons else None
            shown = gauges(Pipeline(circuit, push), design, sample, result, held)
            registers(circuit, design, host, result, Events(push, due, applied), shown, locked)

    busy_clocks = scan.length + end_stage
    tlast_clocks = busy_clocks - 1 if pending else 0
    return Timing(busy_clocks + 1, clocks_per_sample=busy_clocks + 2, tlast_clocks=tlast_clocks)


def _terms(pipe: Pipeline, design: Design, coefficients: Words, inputs: Words) -> Words:
    def multiply(name: str, coefficients: Words, inputs: Words, _: int = 1) -> Words:
        return products(pipe, name, coefficients, inputs, False, TERMS)

    if not design.is_complex:
        return multiply("term", coefficients, inputs)
    _, (coefficients, inputs) = pipe.align(coefficients, inputs)
    factors = factor(pipe, coefficients, "c_i"), factor(pipe, inputs, "net", name="new_x")
    return complex_products(pipe, "term", factors, multiply)


def _update(
    pipe: Pipeline,
    design: Design,
    sample: Sample,
    errors: Words,
    boost: Words | None,
    adapts: Words,
) -> Pending:
    doublings = None
    if update.doubles_products(design):
        doublings = step.doublings(pipe, design, sample.shrink, boost)
        if split_step(design.step)[0] == 1:  # the gain is mere wiring, which needs no register
            pipe = Pipeline(pipe.circuit)
    gains = update.gains(pipe, design, errors, sample.shrink, boost)
    return Pending(gains, adapts, doublings, None, sample.last)


def cost(bill: Bill, design: Design) -> None:
    q, lanes = design.fixed, design.parts * design.lanes
    units = design.layers[0][0] // design.parts * design.weight_sets
    inputs = design.inputs if design.hum else design.port_inputs
    datapath(bill, design, lanes, lanes, lanes, registered=True, queue=1)
    rows = rows_per_unit(design)
    total = (q.coefficient * q.input).sum_of(design.fan_in).bits
    address, others = (units * rows).bit_length(), (units - 1) * (total + q.output.bits)
    bill.luts += lanes * (6 * address + 0.55 * q.weight.bits) + others
    bill.luts += 0.7 * (inputs - design.parts) * q.input.bits  # the choice among them
    bill.flip_flops += (inputs + 4 * lanes) * q.input.bits + 9 * address + others
    bill.store(lanes * (1 + design.guarded), rows, q.input.bits)
    if design.weights:  # the table that reset loads
        bits = q.weight.bits if design.learns_on_chip else q.coefficient.bits
        bill.table(lanes, design.layers[0][0] // design.parts * rows, bits)
    if design.learns_on_chip:
        bill.flip_flops += 1.6 * lanes * q.weight.bits
        bill.store(lanes, units * rows, q.weight.bits)
        bill.store(lanes * design.batched, units * rows, q.coefficient.bits)


def clock_mhz(design: Design) -> float:
    return slowed(design, 140, weights=8 * design.lanes)  # each lane spans RAMs and DSP blocks


def _held(sample: Sample) -> Sample:
    """A sample stands still for its whole scan."""
    parts = {name: part.at_stage(None) for name, part in vars(sample).items() if part}
    return replace(sample, **parts)


def _sequence(
    circuit: Circuit,
    design: Design,
    sample: Sample,
    host: Host | None,
    wires: tuple[Any, Any, Any],
    ended: Words,
    room: Any,
) -> None:
    port, take = circuit.ports, taking(circuit)
    start, finish, sampling = wires
    busy = circuit.wire("busy")
    flush_due = circuit.wire("flush_due")

    @circuit.combinational("scan_control")
    def permit() -> None:
        """[flow] A scan with no sample, after a TLAST or for the registers, goes first."""
        other_work = (design.learns_on_chip and flush_due) or (host and host.request)
        port.s_axis_tready.next = room and not busy and not other_work
        start.next = not busy and (other_work or (room and port.s_axis_tvalid))
        finish.next = ended[0]

    @circuit.clocked("busy")
    def sequence() -> None:
        """[flow] Whether a scan is under way, and whether it has a sample."""
        if port.rst or finish:
            busy.next = False
            sampling.next = False
            if design.learns_on_chip:
                flush_due.next = not port.rst and sampling and sample.last[0]
        elif start:
            busy.next = True
            sampling.next = take
