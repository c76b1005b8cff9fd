"""What a host can read of a canceller's work: the levels in and out, and the guard or the mains."""

from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline_hdl import register_map as regs
from adaline_hdl.blocks.arithmetic import leaky_sum
from adaline_hdl.blocks.axis import Sample
from adaline_hdl.blocks.result import Result
from adaline_hdl.netlist import Pipeline, Unsigned, Wire, Words, variable


def gauges(
    on_result: Pipeline, design: Design, sample: Sample, result: Result, held: Words | None
) -> dict[regs.Register, Wire]:
    """The signal behind each of the design's further registers."""
    layout = regs.RegisterMap(design)
    if not layout.gauges:
        return {}
    values = {regs.HEARD: sample.targets, regs.CANCELLED: result.nets, regs.KEPT: result.errors}
    found = {each: _level(on_result, layout, each, value) for each, value in values.items()}
    if sample.correction:
        found[regs.MAINS] = sample.correction[0]
    if held:

        @on_result.stage("held_count", Unsigned(32), 1)
        def count(_: Any) -> Any:
            """[registers] HELD: the samples for which the guard held the weights."""
            counted = variable(Unsigned(33))
            counted[:] = count[0]
            if held[0]:
                counted[:] = counted + 1
            return counted[32:]

        found[regs.HELD] = count[0]
    return found


def _level(pipe: Pipeline, layout: regs.RegisterMap, register: regs.Register, value: Words) -> Wire:
    top = Q(value.format.bits - layout.level_dropped_bits, 0)
    about = f"[registers] {register.name}: a fading sum of |{value.name}|."
    level_format = Q(top.bits + regs.POWER_AVERAGE_SHIFT + 1, 0)

    @pipe.stage(f"{register.name.lower()}_level", level_format, 1, about=about)
    def level(_: Any) -> Any:
        top_bits = variable(top)
        top_bits[:] = value[0] >> layout.level_dropped_bits
        return leaky_sum(level[0], top_bits, regs.POWER_AVERAGE_SHIFT)

    return level[0]
