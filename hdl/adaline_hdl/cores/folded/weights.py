"""A folded core's weights: read from RAM, updated, and written back as the scan passes."""

from dataclasses import dataclass
from typing import Any

from adaline.design import Design
from adaline.spec.guard import FOREGROUND
from adaline_hdl.blocks import step, update
from adaline_hdl.blocks.complex_product import factor
from adaline_hdl.blocks.host import Host
from adaline_hdl.blocks.weighted_sum import coefficient, coefficients, products, round_all
from adaline_hdl.blocks.weights import starting_words
from adaline_hdl.cores.folded.scan import Scan
from adaline_hdl.netlist import FLAG, Circuit, Pipeline, Words, inline, variable


@dataclass(frozen=True)
class Pending:
    """The update that a sample leaves for the next scan."""

    gains: Words
    adapts: Words
    doublings: Words | None = None  # of each change, where the gains are those of the least step
    copies: Words | None = None  # which sets of weights become the next
    ends_batch: Words | None = None

    @staticmethod
    def declare(circuit: Circuit, design: Design) -> "Pending":
        units, late = design.nets * design.weight_sets, update.doubles_products(design)
        choosers = units if design.learning_rule.votes or design.guarded else 1
        doublings, sets = step.doublings_format(design), design.weight_sets
        return Pending(
            circuit.words("pending_gain", update.gain_format(design), units),
            circuit.words("pending_adapts", FLAG, choosers),
            circuit.words("pending_doublings", doublings, sets) if late else None,
            circuit.words("pending_copies", FLAG, sets) if design.guarded else None,
            circuit.words("pending_ends_batch", FLAG) if design.batched else None,
        )

    def hold(self, on_finish: Pipeline, fresh: "Pending", sampling: Any) -> None:
        def keep(register: Words, source: Words) -> None:
            @inline
            def load() -> None:
                """[w_i] Left by the last sample, for the next scan to apply."""
                for i in range(register.count):
                    register[i].next = (register.format is not FLAG or sampling) and source[i]

            on_finish.drive(register, load)

        for name, register in vars(self).items():
            if register:
                keep(register, getattr(fresh, name))


def scanned_coefficients(
    scan: Scan, old_inputs: Words | None, pending: Pending | None, host: Host | None, finish: Any
) -> Words:
    """The coefficients that this scan's sum is to use."""
    pipe, design, q = scan.pipe, scan.design, scan.design.fixed
    if pending is None or old_inputs is None:
        dropped = q.weight.bits - q.coefficient.bits
        words = [word >> dropped for word in starting_words(design)]
        return _rom(scan, "coefficient", words, q.coefficient, scan.address)

    changes = _changes(scan, old_inputs, pending)
    assert changes.stage is not None
    source = _sources(scan, pending.copies) if pending.copies else scan.address
    address = pipe.delay(source, changes.stage - 2)
    blank, serving = _access_state(scan, host, finish)
    memories = scan.memories("weight_ram", q.weight, scan.length)
    pipe.circuit.weights += memories
    old = _old_weights(scan, memories, address, blank)
    chosen = _addressed_lanes(scan, host, serving) if host else None
    unit = scan.unit if pending.adapts.count > 1 else None

    @inline
    def learned(lane: Any, old: Words, changes: Words, unit: Words | None, overflowed: Any) -> Any:
        restarting = host and serving and host.restarts
        if pending.adapts[unit[0] if unit else 0] and not restarting:
            return update.updated(design, old[lane], changes[lane], overflowed)
        else:
            return old[lane]

    @pipe.stage("new_weight", q.weight, scan.width, old, changes, unit, chosen)
    def new(lane: Any, old: Words, changes: Words, unit: Words | None, chosen: Words | None) -> Any:
        """[w_i] The delta rule, for the sample before this one."""
        if host and chosen and chosen[lane] and host.writes:
            return host.write_data
        else:
            return learned(lane, old, changes, unit, None)

    scan.write("weight_ram", memories, scan.address, new, scan.active)
    if host and chosen:
        _, (was, change, owner, active) = pipe.align(old, changes, unit, scan.active)
        _, (result, picked) = pipe.align(new, chosen)

        @pipe.circuit.clocked("host_read_data")
        def report() -> None:
            """[registers] The weight that was asked for, and whether any left its format."""
            overflowed = variable(FLAG)
            ignored = variable(q.weight)
            for lane in range(scan.width):
                if active[0] and (not design.guarded or owner[0] == FOREGROUND):
                    ignored[:] = learned(lane, was, change, owner, overflowed)
                if picked[lane]:
                    host.read_data.next = result[lane]
            host.weight_overflowed.next = overflowed and not pipe.circuit.ports.rst
            if pipe.circuit.ports.rst:
                host.read_data.next = 0

    if pending.ends_batch:
        return _batch_coefficients(scan, new, pending.ends_batch, blank, host, chosen)
    return coefficients(Pipeline(pipe.circuit), q, new, "[c_i] The top bits of each new weight.")


def _sources(scan: Scan, copies: Words) -> Words:
    """Each set is scanned before the one that it may copy, so it reads that as it was."""

    @scan.pipe.stage("source_address", scan.address.format, 1, scan.address, scan.unit)
    def source(_: Any, address: Words, unit: Words) -> Any:
        """[w_i] A set that is to be a copy reads its weights from the next set."""
        if copies[unit[0]]:
            return address[0] + scan.rows
        else:
            return address[0]

    return source


def _changes(scan: Scan, old_inputs: Words, pending: Pending) -> Words:
    pipe, design = scan.pipe, scan.design
    gain = pending.gains.at_stage(None)
    if scan.unit:
        unit = pipe.delay(scan.unit, (old_inputs.stage or 1) - 1)

        @pipe.stage("unit_gain", gain.format, design.parts, unit)
        def gain(part: Any, unit: Words) -> Any:
            """[w_i] The gain of the unit that is being scanned."""
            number = unit[0]
            if design.is_complex:
                number = variable(scan.position_format, "unit_number")
                number[:] = unit[0]
            return pending.gains[number * design.parts + part]

    directions = update.directions(pipe, design, old_inputs)
    if design.is_complex:
        factors = factor(pipe, gain, "w_i"), factor(pipe, directions, "w_i")
        exact = update.complex_changes(pipe, factors, 1, False, design.lanes)
    else:
        exact = products(
            pipe, "exact_change", gain, directions, False, update.CHANGES, design.lanes
        )
    if pending.doublings:
        exact = _doubled(scan, exact, pending.doublings)
    return round_all(
        pipe, "change", exact, design.fixed.weight.fraction, design.fixed.rounding, "w_i"
    )


def _doubled(scan: Scan, least: Words, doublings: Words) -> Words:
    whole = update.doubled_format(scan.design, least.format)
    unit = scan.unit if doublings.count > 1 else None

    @scan.pipe.stage("doubled_change", whole, least.count, least, unit)
    def doubled(lane: Any, least: Words, unit: Words | None) -> Any:
        """[w_i] Each change at the least step, brought to the sample's own."""
        return update.doubled(whole, least[lane], doublings[unit[0] if unit else 0])

    return doubled


def _access_state(scan: Scan, host: Host | None, finish: Any) -> tuple[Any, Any]:
    """Whether this scan starts from the design's weights, and whether it serves the registers."""
    circuit = scan.pipe.circuit
    blank = circuit.wire("weights_blank")
    serving = circuit.wire("serving")

    @circuit.clocked("weights_blank")
    def track() -> None:
        """[flow] Whether this scan starts from the design's weights, or serves the registers."""
        if circuit.ports.rst or finish:
            blank.next = circuit.ports.rst
            if host:
                serving.next = False
        elif host and scan.start and host.request:
            blank.next = blank or host.restarts
            serving.next = True

    if host:

        @circuit.combinational("host_done")
        def answer() -> None:
            """[registers] An access is done when its scan ends."""
            host.done.next = finish and serving

    return blank, serving


def _rom(scan: Scan, name: str, words: list[int], format: Any, address: Words) -> Words:
    design, circuit = scan.design, scan.pipe.circuit
    padding = [0] * (scan.rows * design.lanes - design.fan_in)
    units = [words[i : i + design.fan_in] + padding for i in range(0, len(words), design.fan_in)]
    columns = [
        [word for unit in units[part :: design.parts] for word in unit[lane :: design.lanes]]
        for part in range(design.parts)
        for lane in range(design.lanes)
    ]
    lanes = circuit.words(name, format, scan.width)
    tables = [circuit.table(f"{name}_rom_{k}", column) for k, column in enumerate(columns)]

    @circuit.clocked(name)
    def look_up() -> None:
        """[c_i] The design's weights, row by row."""
        for lane in tuple(range(lanes.count)):
            lanes[lane].next = tables[lane][address[0]]

    return lanes.at_stage(1 + (address.stage or 0))


def _old_weights(scan: Scan, memories: list[Words], address: Words, blank: Any) -> Words:
    """RAM has no reset, so the first scan reads the design's weights instead."""
    stored = scan.read("stored_weight", memories, address)
    words = starting_words(scan.design)
    if scan.design.guarded:  # all the sets start alike
        address = scan.pipe.delay(scan.row, address.stage or 0)
    start = _rom(scan, "starting_weight", words, stored.format, address) if any(words) else None

    @scan.pipe.stage("old_weight", stored.format, stored.count, stored, start)
    def old(lane: Any, stored: Words, start: Words | None) -> Any:
        """[w_i] RAM has no reset, so the first scan reads the design's weights instead."""
        if blank:
            return start[lane] if start else 0
        else:
            return stored[lane]

    return old


def _addressed_lanes(scan: Scan, host: Host, serving: Any) -> Words:
    design = scan.design
    shape = design.parts, design.lanes

    @scan.pipe.stage("addressed", FLAG, shape, scan.active, scan.row, scan.unit)
    def addressed(part: Any, lane: Any, active: Words, row: Words, unit: Words | None) -> Any:
        """[registers] Which lane, if any, holds the weight that was asked for."""
        position = variable(scan.position_format)
        position[:] = scan.position(row[0], lane)
        exists = variable(FLAG)
        exists[:] = position < design.fan_in
        if unit:
            position[:] = scan.times(unit[0], design.parts * design.fan_in, position)
        if design.is_complex and part == 1:
            position[:] = position + design.fan_in
        return serving and active[0] and exists and position == host.index

    return addressed


def _batch_coefficients(
    scan: Scan, new: Words, ends_batch: Words, blank: Any, host: Host | None, chosen: Words | None
) -> Words:
    pipe, q = scan.pipe, scan.design.fixed
    assert new.stage is not None
    memories = scan.memories("coefficient_ram", q.coefficient, scan.length)
    stored = scan.read("stored_coefficient", memories, pipe.delay(scan.address, new.stage - 1))

    @pipe.stage("coefficient", q.coefficient, new.count, new, stored, chosen)
    def seen(lane: Any, new: Words, stored: Words, chosen: Words | None) -> Any:
        """[c_i] The sums keep their coefficients until a batch ends."""
        if ends_batch[0] or blank or (host and chosen and chosen[lane] and host.writes):
            return coefficient(new[lane], q)
        else:
            return stored[lane]

    scan.write("coefficient_ram", memories, scan.address, seen, scan.active)
    return seen
