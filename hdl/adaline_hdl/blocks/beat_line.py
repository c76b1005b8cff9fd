"""The delay line that a beat's places share, with its bulk delay and its sliding power.

It moves by as many samples as a beat holds, so a short beat leaves no gap in it.
"""

from collections.abc import Sequence
from typing import Any

from adaline.design import Design
from adaline_hdl.blocks import step
from adaline_hdl.blocks.beat import Beat, interleaved, place_name, zero_unless
from adaline_hdl.blocks.regressor import bulk_delay, hop_of
from adaline_hdl.netlist import FLAG, Pipeline, Unsigned, Words, inline, note, variable


def vectors_at(
    pipe: Pipeline, design: Design, name: str, newest: Words, filled: Words, stage: int
) -> list[Words]:
    """Each place's input vector, as its beat reaches a stage."""
    count, hop = design.samples_per_clock, hop_of(design)
    # The line also holds what is left of the bulk delay, once the RAM has its whole beats.
    fresh, length = count * hop, design.taps + (count - 1 + design.bulk_delay % count) * hop
    channels = newest.count // fresh
    arriving, filled = pipe.delay(newest, stage - 1), pipe.delay(filled, stage - 1)
    line = pipe.circuit.words(name, newest.format, channels * length)
    before = pipe.circuit.words(f"{name}_filled", FLAG, count)

    @inline
    def move_on(channel: Any, places: int) -> None:
        for tap in range(fresh, length):
            line[channel * length + tap].next = line[channel * length + tap - places]

    @inline
    def shift() -> None:
        """[input] The x_i of all the places. A channel's newest comes first."""
        if filled[0]:
            for channel in range(channels):
                for tap in range(fresh):
                    line[channel * length + tap].next = arriving[channel * fresh + tap]
                move_on(channel, fresh)
                note("After a short beat, the older samples close up over its empty places.")
                for place in tuple(range(count - 1, 0, -1)):
                    if not before[place]:
                        move_on(channel, place * hop)

    @inline
    def remember() -> None:
        """[input] Which places the line's newest beat filled."""
        if filled[0]:
            for place in range(count):
                before[place].next = filled[place]

    Pipeline(pipe.circuit, pipe.enable).drive(line, shift)  # which reset must clear
    pipe.drive(before, remember)

    def vector(place: int) -> Words:
        logic = Pipeline(pipe.circuit.part(place_name(place)))
        first = length - design.taps - place * hop

        @logic.stage(name, line.format, (channels, design.taps), line.at_stage(stage))
        def taps(channel: Any, tap: Any, line: Words) -> Any:
            """[input] This place's x_i, from the line that the places share."""
            return line[channel * length + first + tap]

        return taps

    return [vector(place) for place in range(count)]


def bulk_delayed(logic: Pipeline, design: Design, beat: Beat) -> Words:
    """The beat's inputs as they were some whole beats ago.

    Samples are dealt in turn to as many banks as there are places, so each bank takes one at most.
    """
    circuit, count, filled = logic.circuit, design.samples_per_clock, beat.filled
    if design.bulk_delay < count:
        return beat.whole.inputs
    turn = circuit.words("bulk_turn", Unsigned.below(count))

    @inline
    def deal_on() -> None:
        """[input] The bank of the bulk delay that place 0 goes to. Only a short beat moves it."""
        total = variable(Unsigned.below(2 * count))
        total[:] = turn[0]
        for place in range(count):
            if filled[place]:
                total[:] = total + 1
        turn[0].next = total[turn.format.bits :]

    Pipeline(circuit, True).drive(turn, deal_on)

    @inline
    def choose(choices: Sequence[Words], i: Any) -> Any:
        if len(choices) == 1 or turn[0] == len(choices) - 1:
            return choices[-1][i]
        else:
            return choose(choices[:-1], i)

    def by_turn(name: str, choices: Sequence[Words]) -> Words:
        @logic.stage(name, choices[0].format, choices[0].count)
        def chosen(i: Any) -> Any:
            """[input] Between a place and the bank of the bulk delay whose turn it is."""
            return choose(choices, i)

        return chosen

    banks = []
    for bank in range(count):
        samples = [beat.places[bank - option] for option in range(count)]
        takes = by_turn(f"bank{bank}_takes", [each.valid for each in samples])
        arriving = by_turn(f"bank{bank}_input", [each.inputs for each in samples])
        on_take = Pipeline(circuit.part(f"bank{bank}"), takes[0])
        banks.append(bulk_delay(on_take, arriving, design.bulk_delay // count))
    delayed = [
        by_turn(f"delayed_x_{place}", banks[place:] + banks[:place]) for place in range(count)
    ]
    return interleaved(logic, "delayed_x", delayed[::-1], hop_of(design))


def powers(
    pipe: Pipeline, design: Design, beat: Beat, own: Sequence[tuple[Pipeline, Words]]
) -> list[step.Power]:
    """Each place's Σx², from its own pipeline and inputs, by one sliding sum for them all."""
    count, places = design.samples_per_clock, list(zip(own, beat.places, strict=True))
    if not step.power_slides(design):
        return [step.input_power(each, design, x, sample.valid) for (each, x), sample in places]
    heard = [
        zero_unless(each, "filled_end_power", step.end_powers(each, design, x), sample.valid)
        for (each, x), sample in places
    ]
    ends = interleaved(Pipeline(pipe.circuit), "end_power", heard, 2)
    power_format = (own[0][1].format * own[0][1].format).sum_of(own[0][1].count)
    rise_format = ends.format.sum_of(count)

    @pipe.stage("power_rise", rise_format, count + 1, ends)
    def rises(place: Any, ends: Words) -> Any:
        """[norm] What has entered the line less what has left, by each place and by the end."""
        total = variable(rise_format)
        total[:] = 0
        for k in tuple(range(count)):
            if place > k:
                total[:] = total + ends[2 * k] - ends[2 * k + 1]
            elif place == k:
                total[:] = total + ends[2 * k]
        return total

    @pipe.running("staying_power", power_format, 1, beat.whole.valid, rises)
    def staying(_: Any, before: Words, rises: Words) -> Any:
        """[norm] A sliding sum: the power of the samples that stay for the next beat."""
        return before[0] + rises[count]

    # Read at the rises' own stage, the sum is still that of the beat before.
    @pipe.stage("power", power_format, count, rises)
    def power(place: Any, rises: Words) -> Any:
        """[norm] Each place's sum of x_i^2, the bias aside."""
        return staying[0] + rises[place]

    return [step.Power(power.part(n), beat.places[n].valid, design.bias) for n in range(count)]
