"""A folded core's inputs. One RAM is both its delay line and the record that the update needs."""

from typing import Any

from adaline.formats import Q
from adaline.spec.guard import BACKGROUND
from adaline_hdl.blocks.axis import Sample
from adaline_hdl.blocks.regressor import lines_of
from adaline_hdl.cores.folded.scan import Scan
from adaline_hdl.netlist import FLAG, Pipeline, Wire, Words, inline, note, variable


def scanned_inputs(
    scan: Scan, sample: Sample, symbols: Words | None, sampling: Any, finish: Any
) -> tuple[Words | None, Words]:
    """Each lane's input for the sample before, and for this one. `symbols` are those fed back."""

    @Pipeline(scan.pipe.circuit, True).stage("inputs_filled", FLAG, 1)
    def filled(_: Any) -> Any:
        """[input] Whether a sample has filled the input RAM since reset."""
        return filled[0] or (finish and sampling)

    sources = [sample.inputs, symbols] if symbols else [sample.inputs]
    old, new = _line(scan, "input", sources, sampling, filled[0])
    if not sample.bright_inputs:
        return old, new
    bright_old, bright_new = _line(scan, "bright", [sample.bright_inputs], sampling, filled[0])
    assert old and bright_old
    return _by_set(scan, "old_x", old, bright_old), _by_set(scan, "new_x", new, bright_new)


def _by_set(scan: Scan, name: str, plain: Words, bright: Words) -> Words:
    @scan.pipe.stage(name, bright.format, bright.count, plain, bright, scan.unit)
    def chosen(lane: Any, plain: Words, bright: Words, unit: Words) -> Any:
        """[input] The background hears the inputs after emphasis."""
        if unit[0] == BACKGROUND:
            return bright[lane]
        else:
            return plain[lane]

    return chosen


def _line(
    scan: Scan, name: str, sources: list[Words], sampling: Any, filled: Any
) -> tuple[Words | None, Words]:
    """`sources` hold what each kind of delay line takes in."""
    pipe, design, lanes = scan.pipe, scan.design, scan.design.lanes
    q, kinds, count = design.fixed.input, lines_of(design), design.fan_in - design.bias
    shifts, reach = any(lines.taps > lines.hop for lines in kinds), kinds[0].hop
    # The bias's 1 travels with the other inputs, so it must fit.
    lane_format = Q(2, q.fraction) if design.bias and q.integer < 2 else q
    remembers = design.learns_on_chip or shifts
    memories = scan.memories(f"{name}_ram", lane_format, scan.rows) if remembers else []
    old = _recall(scan, name, memories, filled) if remembers else None
    carried = _carried(scan, name, old, reach) if old and shifts and scan.rows > 1 else None

    @inline
    def take(x: Wire, part: Any, lane: Any, index: Wire, old: Words | None, kind: int) -> None:
        lines = kinds[kind]
        if old and lanes > lines.hop and lane > lines.hop - 1:
            x[:] = old[part * lanes + lane - lines.hop]
        elif carried:
            x[:] = carried[part * reach + (reach - lines.hop) + lane]
        for channel in range(lines.channels):
            for age in range(lines.hop):
                if index == lines.first + channel * lines.taps + age:
                    x[:] = sources[kind][(part * lines.channels + channel) * lines.hop + age]

    shape = design.parts, lanes

    @pipe.stage(f"{name}_word", lane_format, shape, scan.row, old if shifts else None)
    def new(part: Any, lane: Any, row: Words, old: Words | None) -> Any:
        """[input] Each lane's x_i in this row: from the sample, or from the tap before it."""
        index = variable(scan.position_format)
        index[:] = scan.position(row[0], lane)
        x = variable(lane_format, "word")
        x[:] = 0
        if design.bias and index == count:
            note("The bias's input is 1.")
            if part == 0:
                x[:] = 1 << q.fraction
        elif scan.rows * lanes == count or index < count:
            if len(kinds) > 1 and index >= kinds[1].first:
                take(x, part, lane, index, old, 1)
            elif shifts or design.is_complex:
                take(x, part, lane, index, old, 0)
            else:
                x[:] = sources[0][index]
        return x

    if remembers:

        @Pipeline(pipe.circuit).stage(f"keeps_{name}s", FLAG, 1, scan.active, scan.unit)
        def keeps(_: Any, active: Words, unit: Words | None) -> Any:
            """[input] Only the last unit's rows may overwrite what the others still need."""
            return sampling and active[0] and (not unit or unit[0] == scan.units - 1)

        scan.write(f"{name}_ram", memories, scan.row, new, keeps)
    return old, new


def _carried(scan: Scan, name: str, old: Words, reach: int) -> Words:
    """For each part, the last `reach` old words before this row's."""
    lanes = scan.design.lanes

    @scan.pipe.stage(f"carried_{name}", old.format, (scan.design.parts, reach), old)
    def carried(part: Any, place: Any, old: Words) -> Any:
        """[input] The first lane takes what the last one held a row ago."""
        if reach > lanes and place < reach - lanes:
            return carried[part * reach + place + lanes]
        else:
            return old[part * lanes + place + lanes - reach]

    return carried.at_stage(None)


def _recall(scan: Scan, name: str, memories: list[Words], filled: Any) -> Words:
    """RAM has no reset, so it reads as zero until a sample has filled it."""
    stored = scan.read(f"stored_{name}", memories, scan.row)

    @scan.pipe.stage(f"old_{name}", stored.format, stored.count, stored)
    def old(lane: Any, stored: Words) -> Any:
        """[input] The last sample's x_i. RAM has no reset, so it counts as 0 until it is filled."""
        if filled:
            return stored[lane]
        else:
            return 0

    return old
