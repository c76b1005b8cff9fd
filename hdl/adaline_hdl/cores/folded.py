"""A few multipliers swept over weights in RAM, with the same bits as `direct`.

One sweep does two jobs: it applies the update that the sample before left pending, and sums the
new sample with the weights that result. After a TLAST, or for a register access, there is a sweep
with no sample.
"""

from dataclasses import replace
from typing import Any

from adaline.design import Design
from adaline_hdl.blocks import update
from adaline_hdl.blocks.handshake import Sample, receive, send, taking
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.normaliser import normaliser
from adaline_hdl.blocks.outcome import outcome_of
from adaline_hdl.blocks.registers import Events, registers
from adaline_hdl.blocks.sweep import Sweep
from adaline_hdl.blocks.swept_inputs import swept_inputs
from adaline_hdl.blocks.swept_weights import Pending, swept_coefficients
from adaline_hdl.blocks.weighted_sum import products
from adaline_hdl.cores.timing import Timing
from adaline_hdl.netlist import FLAG, Circuit, Pipeline, Words, all_of


def build(circuit: Circuit, design: Design, host: Host | None) -> Timing:
    pipe = Pipeline(circuit, True)
    sample = _held(receive(circuit, design, host))
    start, finish = circuit.wire("sweep_starts"), circuit.wire("sweep_ends")
    sampling = circuit.wire("sampling")
    sweep = Sweep(pipe, design, start)

    old_inputs, inputs = swept_inputs(sweep, sample.inputs, sampling, finish)
    pending = Pending.declare(circuit, design) if design.learns_on_chip else None
    coefficients = swept_coefficients(sweep, old_inputs, pending, host, finish)
    sums, summed = sweep.total("sum", products(pipe, "term", coefficients, inputs, False), True)
    outcome = outcome_of(pipe, design, sums, sample.targets, sample.last)

    gains = adapts = None
    if sample.learns:
        boost = None
        if design.rule == "nlms":
            power, done = sweep.total(
                "power", products(pipe, "square", inputs, inputs, False), False
            )
            counts = _when(pipe, "power_counts", done, sampling)
            boost = normaliser(pipe, design, power, sample.targets, counts, add_bias=False)
        gains = update.gains(pipe, design, outcome.errors, sample.shrink, boost)
        adapts = update.adapting_units(
            pipe, design, outcome.nets, outcome.votes, sample.targets, sample.learns
        )

    # Nothing moves after the sweep, so each part of the result waits in its own register.
    parts = (outcome.errors, outcome.decision, outcome.overflows, gains, adapts)
    end_stage = max(part.stage or 0 for part in parts if part)
    ended = pipe.delay(summed, end_stage)
    push = all_of(finish, sampling)
    room = send(circuit, design, outcome, push, taking(circuit), depth=1)
    _sequence(circuit, design, sample, host, (start, finish, sampling), ended, room)
    if pending and gains and adapts and sample.learns:
        pending.hold(circuit, gains, adapts, sample.last, finish, sampling)
        if host:
            due, applied = (all_of(when, sample.learns[0]) for when in (sample.valid[0], push))
            registers(circuit, design, host, outcome, Events(push, due, applied))

    busy_clocks = sweep.length + end_stage
    tlast_clocks = busy_clocks - 1 if pending else 0
    return Timing(busy_clocks + 1, clocks_per_sample=busy_clocks + 2, tlast_clocks=tlast_clocks)


def _held(sample: Sample) -> Sample:
    """A sample stands still for its whole sweep."""
    parts = {name: part.at_stage(None) for name, part in vars(sample).items() if part}
    return replace(sample, **parts)


def _when(pipe: Pipeline, name: str, pulse: Words, condition: Any) -> Words:
    @Pipeline(pipe.circuit).stage(name, FLAG, 1, pulse)
    def gated(_: Any, pulse: Words) -> Any:
        return pulse[0] and condition

    return gated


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

    @circuit.combinational("sweep_control")
    def permit() -> None:
        """A sweep with no sample goes first."""
        other_work = (design.learns_on_chip and flush_due) or (host and host.request)
        port.s_axis_tready.next = room and not busy and not other_work
        start.next = not busy and (other_work or (room and port.s_axis_tvalid))
        finish.next = ended[0]

    @circuit.clocked("busy")
    def sequence() -> None:
        if port.rst or finish:
            busy.next = False
            sampling.next = False
            if design.learns_on_chip:
                flush_due.next = not port.rst and sampling and sample.last[0]
        elif start:
            busy.next = True
            sampling.next = take
