"""The powers of two that each path's step is divided by."""

from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec import guard, widths
from adaline_hdl.blocks.arithmetic import plus_size, top_bit
from adaline_hdl.blocks.guard.measures import OCTAVES, Evidence, State, power_of
from adaline_hdl.netlist import Pipeline, Words, variable


def _nearest_octave(pipe: Pipeline, design: Design, name: str, power: Words) -> Words:
    @pipe.stage(name, OCTAVES, 1, power)
    def nearest(_: Any, power: Words) -> Any:
        """[norm] Three times a power has its top bit one place above the nearest power of two."""
        tripled = variable(power.format.sum_of(4))
        octave = variable(OCTAVES)
        tripled[:] = (power[0] << 1) + power[0]
        octave[:] = top_bit(tripled, widths.normaliser_range(design)[0] + 1, OCTAVES)
        return octave - 1

    return nearest


def _greater(
    pipe: Pipeline, name: str, a: tuple[Words, int], b: tuple[Words, int], why: str
) -> Words:
    """Of two counts of octaves, each less a constant."""

    @pipe.stage(name, OCTAVES, 1, a[0], b[0], about=f"[norm] {why}")
    def greater(_: Any, first: Words, second: Words) -> Any:
        one = variable(OCTAVES)
        other = variable(OCTAVES)
        one[:] = (first[0] >> first.format.fraction) - a[1]
        other[:] = second[0] - b[1]
        if one > other:
            return one
        else:
            return other

    return greater


def norms(state: State, design: Design, evidence: Evidence, heard: Words) -> tuple[Words, Words]:
    pipe, peak_format = state.pipe, Q(OCTAVES.integer, guard.pace_of(design).peak_fraction)
    plain = _nearest_octave(pipe, design, "power_octave", evidence.power)
    bright = _nearest_octave(pipe, design, "bright_octave", evidence.bright_power)
    before = state.declare("input_peak_before", peak_format)

    @pipe.stage("input_peak", peak_format, 1, bright)
    def peak(_: Any, bright: Words) -> Any:
        """[norm] The peak of the background's power, in octaves. It outlasts a pause."""
        faded = variable(peak_format)
        whole = variable(OCTAVES, "whole_octaves")
        faded[:] = before[0] - 1
        whole[:] = faded >> peak_format.fraction
        if bright[0] > whole:
            faded[:] = bright[0]
            return faded << peak_format.fraction
        else:
            return faded

    state.keep(before, peak)

    @pipe.stage("loudness", heard.format + heard.format, 1, heard, evidence.error)
    def loudness(_: Any, heard: Words, error: Words) -> Any:
        """[norm] Has the top bit of the target's size, or of twice a sudden error's."""
        steady = variable(heard.format + heard.format)
        sudden = variable(steady.format)
        steady[:] = heard[0]
        sudden[:] = plus_size(0, error[0])
        sudden[:] = sudden << guard.pace_of(design).smoothing + 1
        return steady | sudden

    target = power_of(pipe, design, loudness), guard.BELOW_TARGET
    why = "With inputs weaker than this, the error is mostly noise, and must teach less."
    least = _greater(pipe, "least_norm", (peak, guard.BELOW_PEAK), target, why)
    return (
        _greater(pipe, "norm", (plain, 0), (least, 0), "The foreground's, in octaves."),
        _greater(pipe, "bright_norm", (bright, 0), (least, 0), "The background's."),
    )
