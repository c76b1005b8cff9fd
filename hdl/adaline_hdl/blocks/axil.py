"""The AXI4-Lite port, which serves one access at a time, and the counters behind it."""

from typing import Any, NamedTuple

from adaline.design import Design
from adaline.formats import Q
from adaline_hdl import register_map as regs
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.result import Result
from adaline_hdl.netlist import Circuit, Unsigned, Wire, Words, all_of, inline, note, variable

_WORD = Unsigned(32)
_IDLE, _DECODE, _WAIT, _RESPOND = range(4)


class Events(NamedTuple):
    """One-clock pulses from the core."""

    result: Any  # the result is valid
    update_due: Any  # a sample that learns has come
    update_done: Any  # such a sample's update has reached the weights


def registers(
    circuit: Circuit,
    design: Design,
    host: Host,
    result: Result,
    events: Events,
    gauges: dict[regs.Register, Wire] | None = None,
    locked: Words | None = None,
) -> None:
    port, layout = circuit.ports, regs.RegisterMap(design)
    wide = layout.weight_stride == 8
    state = circuit.wire("axil_state", Unsigned(2))
    writing = circuit.wire("axil_writing")
    whole_word = circuit.wire("axil_whole_word")
    address = circuit.wire("axil_word_address", Unsigned(layout.address_bits - 2))
    data = circuit.wire("axil_data", _WORD)
    response = circuit.wire("axil_response", Unsigned(2))
    clearing = circuit.wire("overflows_to_clear", Unsigned(len(regs.OVERFLOW.flags)))
    low_written = circuit.wire("low_word_written", _WORD)
    high_read = circuit.wire("high_word_read", _WORD)
    readable = _counters(circuit, design, host, result, events, clearing)
    all_locked = all_of(*(locked[j] for j in range(locked.count))) if locked else None
    first_weight, end = regs.WEIGHTS_ADDRESS // 4, layout.end // 4

    def at(register: regs.Register) -> Any:
        return address == register.address // 4

    @inline
    def respond(code: int) -> None:
        response.next = code
        state.next = _RESPOND

    @inline
    def ask_core(writes: Any, restarts: bool) -> None:
        host.request.next = True
        host.writes.next = writes
        host.restarts.next = restarts
        state.next = _WAIT

    @inline
    def access_weight() -> None:
        number = variable(address.format, "weight_word")
        number[:] = address - first_weight
        host.index.next = number >> int(wide)
        bits = variable(Unsigned(8 * layout.weight_stride), "written_bits")
        bits[32:] = low_written if wide else data
        if wide:
            bits[64:32] = data
        host.write_data.next = bits[design.fixed.weight.bits :].signed()
        if wide and writing and not number[0]:
            low_written.next = data
            respond(regs.OKAY)
        elif wide and not writing and number[0]:
            port.s_axil_rdata.next = high_read
            respond(regs.OKAY)
        else:
            ask_core(writing, False)

    @inline
    def write_register() -> None:
        respond(regs.OKAY)
        if at(regs.CONTROL):
            host.freeze.next = data[regs.FREEZE.bit]
            if data[regs.RESET_WEIGHTS.bit]:
                ask_core(False, True)
        elif at(regs.SHRINK):
            if data > design.max_shrink:
                respond(regs.SLVERR)
            elif host.shrink is not None:
                host.shrink.next = data[design.shrink_bits :]
        elif at(regs.OVERFLOW):
            clearing.next = data[clearing.format.bits :]
        else:
            respond(regs.SLVERR)

    @inline
    def read_register() -> None:
        respond(regs.OKAY)
        value = variable(_WORD, "register_value")
        if at(regs.ID):
            note(f"The ID is 0x{layout.design_id:08X}.")
            value[:] = layout.design_id
        if at(regs.CONTROL):
            value[regs.FREEZE.bit] = host.freeze
        if at(regs.STATUS):
            value[regs.SETTLED.bit] = readable.pending == 0
            if locked:
                value[regs.LOCKED.bit] = all_locked
        if host.shrink is not None and at(regs.SHRINK):
            value[:] = host.shrink
        if at(regs.SAMPLES):
            value[:] = readable.samples
        if at(regs.ERROR_POWER):
            value[:] = readable.power[32 + regs.POWER_AVERAGE_SHIFT : regs.POWER_AVERAGE_SHIFT]
        if at(regs.OVERFLOW):
            value[:] = readable.overflows
        extended = variable(Q(33, 0), "extended_gauge")
        for gauge in layout.gauges:
            if gauges and at(gauge):
                extended[:] = gauges[gauge]
                value[:] = extended[32:]
        port.s_axil_rdata.next = value

    names = ", ".join(f"{each.address // 4} {each.name}" for each in layout.registers)
    cleared = [state, address, data, response, port.s_axil_rdata, host.index, host.write_data]
    cleared += [low_written, high_read] * wide + [host.shrink] * bool(design.shrink_bits)
    lowered = [writing, whole_word, host.freeze, host.request, host.writes, host.restarts]

    @circuit.clocked("axil")
    def serve() -> None:
        """[registers] One access at a time. Reads and writes take turns when both wait."""
        note(f"States: {_IDLE} idle, {_DECODE} decode, {_WAIT} wait, {_RESPOND} respond.")
        note(f"Responses: {regs.OKAY} OKAY, {regs.SLVERR} SLVERR, {regs.DECERR} DECERR.")
        note(f"Word addresses: {names}, and the weights from {first_weight} to {end - 1}.")
        clearing.next = 0
        write_waits = port.s_axil_awvalid and port.s_axil_wvalid
        if port.rst:
            for wire in cleared:
                wire.next = 0
            for wire in lowered:
                wire.next = False
        elif state == _IDLE:
            port.s_axil_rdata.next = 0
            if write_waits and not (port.s_axil_arvalid and writing):
                writing.next = True
                address.next = port.s_axil_awaddr >> 2
                data.next = port.s_axil_wdata
                whole_word.next = port.s_axil_wstrb == 0b1111
                state.next = _DECODE
            elif port.s_axil_arvalid:
                writing.next = False
                address.next = port.s_axil_araddr >> 2
                state.next = _DECODE
        elif state == _DECODE:
            past_weights = end < 1 << address.format.bits and address >= end
            if past_weights or (address >= len(layout.registers) and address < first_weight):
                respond(regs.DECERR)
            elif writing and not whole_word:
                respond(regs.SLVERR)
            elif address >= first_weight:
                access_weight()
            elif writing:
                write_register()
            else:
                read_register()
        elif state == _WAIT:
            if host.done:
                host.request.next = False
                extended = variable(Q(8 * layout.weight_stride, 0), "extended_weight")
                extended[:] = host.read_data
                if not writing:
                    port.s_axil_rdata.next = extended[32:]
                    if wide:
                        high_read.next = extended[64:32]
                respond(regs.OKAY)
        elif (writing and port.s_axil_bready) or (not writing and port.s_axil_rready):
            state.next = _IDLE

    @circuit.combinational("axil")
    def signal_state() -> None:
        """[registers] The handshakes follow from the state."""
        port.s_axil_awready.next = state == _DECODE and writing
        port.s_axil_wready.next = state == _DECODE and writing
        port.s_axil_arready.next = state == _DECODE and not writing
        port.s_axil_bvalid.next = state == _RESPOND and writing
        port.s_axil_rvalid.next = state == _RESPOND and not writing
        port.s_axil_bresp.next = response
        port.s_axil_rresp.next = response


class _Counters(NamedTuple):
    samples: Any
    power: Any
    overflows: Any
    pending: Any


def _counters(
    circuit: Circuit, design: Design, host: Host, result: Result, events: Events, clearing: Any
) -> _Counters:
    dropped = regs.RegisterMap(design).power_dropped_bits
    error_format = Q(design.fixed.output.bits - dropped, 0)
    samples = circuit.wire("sample_count", _WORD)
    measured = circuit.wire("measured")
    square = circuit.wire("error_square", error_format * error_format)
    power = circuit.wire("error_power", Q(32 + regs.POWER_AVERAGE_SHIFT, 0))
    overflows = circuit.wire("overflow_flags", clearing.format)
    pending = circuit.wire("updates_pending", Unsigned(8))
    places = design.samples_per_clock
    arrived = circuit.wire("samples_in_beat", Unsigned.below(places + 1))
    causes = {
        regs.NET_OVERFLOW: (events.result, result.overflows[0]),
        regs.ERROR_OVERFLOW: (events.result, result.overflows[1]),
        regs.WEIGHT_OVERFLOW: (True, host.weight_overflowed),
    }

    @circuit.clocked("counters")
    def count() -> None:
        """[registers] SAMPLES, ERROR_POWER, OVERFLOW and the count behind STATUS."""
        error = variable(error_format, "error_top_bits")
        counted = variable(Unsigned(33))
        flags = variable(overflows.format)
        if circuit.ports.rst:
            measured.next = False
            for counter in (samples, square, power, overflows, pending):
                counter.next = 0
        else:
            measured.next = events.result
            if result.filled:
                note("ERROR_POWER hears only a beat's first sample, but SAMPLES counts them all.")
                measured.next = events.result and result.filled[0]
                for place in tuple(range(places)):
                    if result.filled[place]:
                        arrived.next = place + 1
            error[:] = result.errors[0] >> dropped
            square.next = error * error
            if measured:
                counted[:] = samples + (arrived if result.filled else 1)
                samples.next = counted[32:]
                power.next = power - (power >> regs.POWER_AVERAGE_SHIFT) + square
            for flag in causes:
                raised = causes[flag][0] and causes[flag][1]
                flags[flag.bit] = raised or (overflows[flag.bit] and not clearing[flag.bit])
            overflows.next = flags
            if events.update_due and not events.update_done:
                pending.next = pending + 1
            elif events.update_done and not events.update_due:
                pending.next = pending - 1

    return _Counters(samples, power, overflows, pending)
