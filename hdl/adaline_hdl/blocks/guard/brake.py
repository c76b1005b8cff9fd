"""How hard the foreground is braked, and the caution that sets it."""

from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec import guard
from adaline_hdl.blocks.guard.measures import HOLD, OCTAVES, Sizes, State, below, power_of
from adaline_hdl.netlist import Pipeline, Unsigned, Words, variable

_BRAKE = Unsigned.below(HOLD + 1)


def brake_asked(state: State, design: Design, sizes: Sizes, norm: Words, wins: Words) -> Words:
    """The brake that the error's size asks for."""
    pipe, pace, own = state.pipe, guard.pace_of(design), sizes.error
    rivals = (pace.lead[0], sizes.background), (pace.lead[1], sizes.bright_error)
    outdone = below(pipe, "outdone", *rivals, "The background does far better.")
    deep = below(pipe, "deep", (16, own), (1, sizes.target), "The error is too small for a talker.")
    caution = state.declare("caution", Q(pace.most.bit_length() + 1 - pace.fraction, pace.fraction))

    @pipe.stage("excess", OCTAVES, 1, power_of(pipe, design, own), norm)
    def excess(_: Any, error: Words, norm: Words) -> Any:
        """[guard] Octaves by which the error's power is more than the echo that should be left."""
        whole = variable(OCTAVES, "whole_octaves")
        whole[:] = caution[0] >> pace.fraction
        return error[0] + whole - norm[0]

    @pipe.stage("brake_asked", _BRAKE, 1, excess)
    def asked(_: Any, excess: Words) -> Any:
        """[guard] A halving of the step for each of those octaves, up to the one that holds it."""
        if excess[0] < 0:
            return 0
        elif excess[0] > guard.LONGEST_BRAKE:
            return HOLD
        else:
            return excess[0]

    change_format = Q(max(pace.released.bit_length(), pace.learned.bit_length()) + 2, 0)

    @pipe.stage("caution_change", change_format, 1, excess, asked, outdone, deep)
    def change(_: Any, excess: Words, asked: Words, outdone: Words, deep: Words) -> Any:
        """[guard] The caution rises with what is learned, and falls when the background shows
        that the error is echo."""
        total = variable(change_format)
        part = variable(change_format)
        if asked[0] != HOLD:
            part[:] = pace.learned
            total[:] = part >> asked[0]
        if excess[0] < -guard.SLACK:
            part[:] = pace.tightened
            total[:] = total + part
        if asked[0] != 0 and outdone[0] and deep[0]:
            part[:] = pace.released
            total[:] = total - part
        if asked[0] != 0 and (wins[0] >= guard.WINS_TO_EASE or (deep[0] and wins[0] != 0)):
            part[:] = pace.eased
            total[:] = total - part
        return total

    @pipe.stage("next_caution", caution.format, 1, change)
    def next_caution(_: Any, change: Words) -> Any:
        """[guard] In octaves: how far below the inputs the echo that is left should be."""
        wanted = variable(Q(caution.format.bits + 2, 0))
        wanted[:] = caution[0] + change[0]
        if wanted < 0:
            return 0
        elif wanted[caution.format.bits - 1]:
            return pace.most
        else:
            return wanted

    state.keep(caution, next_caution)
    return asked


def brake_applied(pipe: Pipeline, asked: Words, clips: Words, on_tones: Words) -> Words:
    @pipe.stage("brake", _BRAKE, 1, asked, clips, on_tones)
    def brake(_: Any, asked: Words, clips: Words, on_tones: Words) -> Any:
        """[guard] Only the full step can follow a loudspeaker that clips, or a tone that jumps."""
        if clips[0] or on_tones[0]:
            return 0
        else:
            return asked[0]

    return brake
