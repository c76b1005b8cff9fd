"""The bulk delay and the tapped delay line, which turn a signal into an input vector.

A complex vector holds all its real parts, and then all its imaginary parts.
"""

from typing import Any, NamedTuple

from adaline.design import Design
from adaline.spec.guard import EMPHASIS_SHIFT
from adaline_hdl.blocks.arithmetic import halved, lone_difference
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Words, inline, note, variable


class Lines(NamedTuple):
    """Delay lines of one length, side by side in each part of the input vector."""

    first: int
    channels: int
    taps: int
    hop: int  # values that each takes in for a result


def hop_of(design: Design) -> int:
    """How many of a beat's samples stay in each channel's line."""
    return min(design.samples_per_symbol, max(design.taps, 1))


def lines_of(design: Design) -> tuple[Lines, ...]:
    """Those of the inputs, and of any symbols that are fed back."""
    inputs = Lines(0, design.inputs, max(design.taps, 1), hop_of(design))
    symbols = Lines(design.signal_inputs, design.outputs, design.feedback_taps, 1)
    return (inputs, symbols) if design.feedback_taps else (inputs,)


def by_line(logic: Pipeline, design: Design, beat: Words) -> Words:
    """A beat's inputs as the delay lines take them, which for one real sample they are."""
    if beat.count == design.inputs:
        return beat
    hop, channels, parts = hop_of(design), design.inputs, design.parts
    arriving = logic.circuit.words("arriving", beat.format, parts * channels * hop)

    @inline
    def sort() -> None:
        """[input] The beat's words for each delay line, the newest first."""
        for part in range(parts):
            for channel in range(channels):
                for age in range(hop):
                    sample = design.samples_per_symbol - 1 - age
                    word = beat[(sample * channels + channel) * parts + part]
                    arriving[(part * channels + channel) * hop + age].next = word

    logic.drive(arriving, sort)
    return arriving


def with_feedback(logic: Pipeline, design: Design, line: Words, symbols: Words) -> Words:
    """The input vector, from the inputs' lines and the symbols'."""
    inputs, fed = design.signal_inputs, design.fed_back

    @logic.stage("regressor", line.format, (design.parts, inputs + fed), line, symbols)
    def vector(part: Any, i: Any, line: Words, symbols: Words) -> Any:
        """[input] All the x_i: the inputs' taps, and then the feedback taps."""
        if i < inputs:
            return line[part * inputs + i]
        else:
            return symbols[part * fed + i - inputs]

    return vector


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


def delay_line(
    pipe: Pipeline, name: str, newest: Words, taps: int, valid: Any, hop: int = 1
) -> Words:
    """Each channel's last `taps` samples, newest first. It moves `hop` places while `valid`."""
    channels = newest.count // hop
    line = pipe.circuit.words(name, newest.format, channels * taps)

    @inline
    def shift() -> None:
        """[input] The x_i, which move on only with a sample. A channel's newest comes first."""
        if valid:
            for channel in range(channels):
                for tap in range(hop):
                    line[channel * taps + tap].next = newest[channel * hop + tap]
                for tap in range(hop, taps):
                    line[channel * taps + tap].next = line[channel * taps + tap - hop]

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
    pipe: Pipeline, name: str, newest: Words, valid: Words, taps: int, stage: int, hop: int = 1
) -> Words:
    """The input vector as its sample reaches a stage.

    A filter delays one sample and builds a line there, which is smaller than delaying a line.
    """
    if taps <= hop:
        return pipe.delay(newest, stage)
    arriving, counts = pipe.delay(newest, stage - 1), pipe.delay(valid, stage - 1)
    return delay_line(pipe, name, arriving, taps, counts[0], hop).at_stage(stage)
