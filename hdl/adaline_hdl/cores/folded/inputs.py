"""A folded core's inputs. One RAM is both its delay line and the record that the update needs."""

from typing import Any

from adaline.formats import Q
from adaline.spec.guard import BACKGROUND
from adaline_hdl.blocks.axis import Sample
from adaline_hdl.cores.folded.scan import Scan
from adaline_hdl.netlist import FLAG, Pipeline, Words, note, variable


def scanned_inputs(
    scan: Scan, sample: Sample, sampling: Any, finish: Any
) -> tuple[Words | None, Words]:
    """Each lane's input for the sample before, and for this one."""

    @Pipeline(scan.pipe.circuit, True).stage("inputs_filled", FLAG, 1)
    def filled(_: Any) -> Any:
        """[input] Whether a sample has filled the input RAM since reset."""
        return filled[0] or (finish and sampling)

    old, new = _line(scan, "input", sample.inputs, sampling, filled[0])
    if not sample.bright_inputs:
        return old, new
    bright_old, bright_new = _line(scan, "bright", sample.bright_inputs, sampling, filled[0])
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
    scan: Scan, name: str, sample: Words, sampling: Any, filled: Any
) -> tuple[Words | None, Words]:
    pipe, design, lanes = scan.pipe, scan.design, scan.design.lanes
    q, taps, count = design.fixed.input, design.taps, design.signal_inputs
    # The bias's 1 travels with the other inputs, so it must fit.
    lane_format = Q(2, q.fraction) if design.bias and q.integer < 2 else q
    remembers = design.learns_on_chip or taps > 1
    memories = scan.memories(f"{name}_ram", lane_format, scan.rows) if remembers else []
    old = _recall(scan, name, memories, filled) if remembers else None
    carried = None
    if old and taps > 1 and scan.rows > 1:
        about = "[input] The first lane takes what the last one held a row ago."
        carried = pipe.copy(f"carried_{name}", old.part(lanes - 1), about).at_stage(None)

    @pipe.stage(f"{name}_word", lane_format, lanes, scan.row, old if taps > 1 else None)
    def new(lane: Any, row: Words, old: Words | None) -> Any:
        """[input] Each lane's x_i in this row: from the sample, or from the tap before it."""
        index = variable(scan.position_format)
        index[:] = scan.position(row[0], lane)
        x = variable(lane_format, "word")
        x[:] = 0
        if design.bias and index == count:
            note("The bias's input is 1.")
            x[:] = 1 << q.fraction
        elif scan.rows * lanes == count or index < count:
            if old is None:
                x[:] = sample[index]
            else:
                if lanes > 1 and lane > 0:
                    x[:] = old[lane - 1]
                elif carried:
                    x[:] = carried[0]
                for channel in range(sample.count):
                    if index == channel * taps:
                        x[:] = sample[channel]
        return x

    if remembers:

        @Pipeline(pipe.circuit).stage(f"keeps_{name}s", FLAG, 1, scan.active, scan.unit)
        def keeps(_: Any, active: Words, unit: Words | None) -> Any:
            """[input] Only the last unit's rows may overwrite what the others still need."""
            return sampling and active[0] and (not unit or unit[0] == scan.units - 1)

        scan.write(f"{name}_ram", memories, scan.row, new, keeps)
    return old, new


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
