"""An equalizer's quantizer: from nets to the nearest symbol's codes, and to its levels."""

from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec.constellations import RING_SLOPE
from adaline_hdl.blocks.arithmetic import plus_size
from adaline_hdl.netlist import FLAG, Pipeline, Wire, Words, inline, note, variable
from adaline_hdl.ports import output_fields


def output_word(design: Design, value: float) -> int:
    return int(design.fixed.output.to_words(value))


def codes(pipe: Pipeline, design: Design, nets: Words) -> Words:
    """A code for each net. The last comparison is plain logic, which `symbols` goes on from."""
    if design.slicer.is_ring:
        return _on_the_ring(pipe, design, nets)
    slicer, code_format = design.slicer, output_fields(design)[-1].format
    above = range(2 - slicer.top_code, slicer.top_code + 1, 2)
    steps = tuple(zip((output_word(design, t) for t in slicer.thresholds), above, strict=True))

    @Pipeline(pipe.circuit).stage("decision", code_format, (design.outputs, design.parts), nets)
    def nearest(j: Any, part: Any, nets: Words) -> Any:
        """[decision] The slicer: each threshold that a net reaches adds 2 to its code."""
        threshold = variable(nets.format)
        code = variable(code_format)
        code[:] = -slicer.top_code
        for step in steps:
            threshold[:] = step[0]
            if nets[j * design.parts + part] >= threshold:
                code[:] = step[1]
        if slicer.is_real and part == 1:
            return 0
        else:
            return code

    return nearest


def _on_the_ring(pipe: Pipeline, design: Design, nets: Words) -> Words:
    rise, run = RING_SLOPE
    size_format = nets.format + nets.format
    slope_format = Q(size_format.integer + run.bit_length() - 1, size_format.fraction)

    @pipe.stage("net_size", size_format, nets.count, nets)
    def sizes(i: Any, nets: Words) -> Any:
        """[decision] The size of each part of each net."""
        nothing = variable(size_format)
        nothing[:] = 0
        return plus_size(nothing, nets[i])

    @inline
    def times(size: Wire, factor: int) -> Any:
        note(f"Shifts and adds make {factor} times a size, so it takes no multiplier.")
        widened = variable(slope_format)
        total = variable(slope_format)
        widened[:] = size
        total[:] = 0
        for place in [place for place in range(factor.bit_length()) if factor >> place & 1]:
            total[:] = total + (widened << place)
        return total

    def scaled(name: str, factor: int) -> Words:
        about = f"[decision] {factor} times each size."

        @pipe.stage(name, slope_format, nets.count, sizes, about=about)
        def results(i: Any, sizes: Words) -> Any:
            return times(sizes[i], factor)

        return results

    @Pipeline(pipe.circuit).stage("net_negative", FLAG, nets.count, nets)
    def negative(i: Any, nets: Words) -> Any:
        """[decision] The sign of each part."""
        return nets[i] < 0

    _, operands = pipe.align(scaled("size_rise", rise), scaled("size_run", run), negative)
    code_format = output_fields(design)[-1].format

    @Pipeline(pipe.circuit).stage("decision", code_format, (design.outputs, 2), *operands)
    def nearest(j: Any, part: Any, rises: Words, runs: Words, negative: Words) -> Any:
        """[decision] The slicer: within 22.5 degrees of an axis, one part is 3 and the other 0."""
        own = j * 2 + part
        other = j * 2 + 1 - part
        code = variable(code_format)
        if runs[other] < rises[own]:
            code[:] = 3
        elif runs[own] < rises[other]:
            code[:] = 0
        else:
            code[:] = 2
        if negative[own]:
            return 0 - code
        else:
            return code

    return nearest


def symbols(pipe: Pipeline, design: Design, codes: Words, targets: Words, known: Words) -> Words:
    """What each net should have been: the target if that is known, or else the decided level."""
    slicer = design.slicer
    used = sorted({code for pair in slicer.codes for code in pair} - {0})
    levels = [(code, output_word(design, slicer.level(code))) for code in used]

    @pipe.stage("symbol", targets.format, codes.count, codes, targets, known)
    def chosen(i: Any, codes: Words, targets: Words, known: Words) -> Any:
        """[symbol] The target if it is known, or else the level that the code stands for."""
        level = variable(targets.format)
        level[:] = 0
        for pair in levels:
            if codes[i] == pair[0]:
                level[:] = pair[1]
        if known[0]:
            return targets[i]
        else:
            return level

    return chosen
