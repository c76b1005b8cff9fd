"""The bulk delay and the tapped delay line, which turn a signal into an input vector."""

from typing import Any

from adaline.spec.guard import EMPHASIS_SHIFT
from adaline_hdl.blocks.arithmetic import halved, lone_difference
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Words, inline, note, variable


def bulk_delay(pipe: Pipeline, newest: Words, samples: int) -> Words:
    """Each channel as it was so many moves of `pipe` ago, or 0 if that was before reset."""
    if samples <= 1:
        return delay_line(pipe, "delayed_input", newest, 1, True) if samples else newest
    circuit, channels = pipe.circuit, tuple(range(newest.count))
    rings = [circuit.memory(f"bulk_ram_{channel}", newest.format, samples) for channel in channels]
    position = circuit.words("bulk_position", Unsigned.below(samples))
    filled = circuit.words("bulk_filled", FLAG)
    oldest = circuit.words("bulk_oldest", newest.format, newest.count)

    @Pipeline(circuit).stage("bulk_next_position", position.format, 1)
    def following(_: Any) -> Any:
        """[input] The bulk delay's RAM is a ring: the place after the last is the first."""
        if position[0] == samples - 1:
            return 0
        else:
            return position[0] + 1

    @inline
    def move() -> None:
        """[input] Where the next sample goes in the bulk delay's RAM."""
        position[0].next = following[0]

    @inline
    def note_wrap() -> None:
        """[input] Whether the bulk delay's RAM has been filled since reset."""
        if position[0] == samples - 1:
            filled[0].next = True

    pipe.drive(position, move)
    pipe.drive(filled, note_wrap)

    @circuit.clocked("bulk_ram")
    def exchange() -> None:
        """[input] The bulk delay stores each sample, and fetches the one that is due next."""
        if pipe.enable:
            for channel in channels:
                oldest[channel].next = rings[channel][following[0]]
                rings[channel][position[0]].next = newest[channel]

    @Pipeline(circuit).stage("delayed_input", newest.format, newest.count)
    def delayed(channel: Any) -> Any:
        """[input] What leaves the bulk delay. RAM has no reset, so it is 0 until that is filled."""
        if filled[0]:
            return oldest[channel]
        else:
            return 0

    return delayed


def delay_line(pipe: Pipeline, name: str, newest: Words, taps: int, valid: Any) -> Words:
    """Each channel's last `taps` samples, newest first. It moves only for a valid sample."""
    line = pipe.circuit.words(name, newest.format, newest.count * taps)

    @inline
    def shift() -> None:
        """[input] The x_i, which move on only with a sample. A channel's newest comes first."""
        if valid:
            for channel in range(newest.count):
                line[channel * taps].next = newest[channel]
                for tap in range(1, taps):
                    line[channel * taps + tap].next = line[channel * taps + tap - 1]

    pipe.drive(line, shift)
    return line


def emphasised(pipe: Pipeline, name: str, newest: Words, earlier: Words) -> Words:
    """`earlier` holds each channel's last value, or a line that begins with it."""
    taps = earlier.count // newest.count

    @pipe.stage(name, newest.format, newest.count, newest)
    def differences(channel: Any, newest: Words) -> Any:
        """[background] Half of v[n] - 7/8*v[n-1], which makes speech nearly white."""
        last = earlier[channel * taps]
        whole = variable(newest.format + newest.format)
        note("The eighth is rounded down and the half up, as an offset would be learned.")
        whole[:] = lone_difference(newest[channel], last)
        whole[:] = whole + halved(last, EMPHASIS_SHIFT) + 1
        return whole >> 1

    return differences


def inputs_at(
    pipe: Pipeline, name: str, newest: Words, valid: Words, taps: int, stage: int
) -> Words:
    """The input vector as its sample reaches a stage.

    A filter delays one sample and builds a line there, which is smaller than delaying a line.
    """
    if taps <= 1:
        return pipe.delay(newest, stage)
    arriving, counts = pipe.delay(newest, stage - 1), pipe.delay(valid, stage - 1)
    return delay_line(pipe, name, arriving, taps, counts[0]).at_stage(stage)
