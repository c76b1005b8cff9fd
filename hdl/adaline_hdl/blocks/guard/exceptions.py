"""The two kinds of echo that no brake suits: of a loudspeaker that clips, and of changing tones."""

from typing import Any

from adaline.design import Design
from adaline.formats import Q
from adaline.spec import guard
from adaline_hdl.blocks.arithmetic import halved, plus_size
from adaline_hdl.blocks.guard.measures import Block, Sizes, State, below, total_of
from adaline_hdl.netlist import FLAG, Words, note, variable


def clipping(state: State, design: Design, net: Words, sizes: Sizes, block: Block) -> Words:
    """A loudspeaker that clips leaves the loudest echo weaker than any linear filter expects."""
    pipe, (ends, own, heard, won) = state.pipe, block
    count = state.declare("overshoots", Q(guard.MOST_OVERSHOOTS.bit_length() + 1, 0))
    output = total_of(state, design, "net", net, ends)
    peak = state.declare("loudest_block", heard.format)

    @pipe.stage("next_loudest_block", peak.format, 1, heard)
    def next_peak(_: Any, heard: Words) -> Any:
        """[guard] The fading peak of the blocks' targets."""
        faded = variable(peak.format)
        faded[:] = peak[0] - halved(peak[0], guard.LOUDEST_DECAY_SHIFT)
        if heard[0] > faded:
            return heard[0]
        else:
            return faded

    @pipe.stage("surplus", heard.format, 1, output, heard)
    def surplus(_: Any, output: Words, heard: Words) -> Any:
        """[guard] By how much the nets were louder than the targets."""
        return output[0] - heard[0]

    loud = below(pipe, "loud", (3, next_peak), (4, heard), "This block is among the loudest.")
    over = below(pipe, "overshot", (3, own), (8, surplus), "Much of its error is that surplus.")

    @pipe.stage("next_overshoots", count.format, 1, won, loud, over)
    def next_count(_: Any, won: Words, loud: Words, over: Words) -> Any:
        """[guard] Counts the loud blocks that overshoot, if no other filter does better."""
        wanted = variable(count.format)
        wanted[:] = count[0]
        if loud[0] and over[0] and not won[0]:
            wanted[:] = wanted + guard.OVERSHOOT
        elif wanted != 0:
            note("Any other block makes it fade.")
            wanted[:] = wanted - 1
        if wanted > guard.MOST_OVERSHOOTS:
            return guard.MOST_OVERSHOOTS
        else:
            return wanted

    why = "The target holds little but echo."
    alone = below(pipe, "alone", (2, sizes.target), (3, sizes.net), why)

    @pipe.stage("clips", FLAG, 1, alone)
    def clips(_: Any, alone: Words) -> Any:
        """[guard] Whether the error comes from a loudspeaker that clips."""
        return count[0] >= guard.CLIPPING and alone[0]

    state.keep(peak, next_peak, when=ends)
    state.keep(count, next_count, when=ends)
    return clips


def changing_tones(state: State, design: Design, sizes: Sizes, block: Block) -> Words:
    """A tone's echo is steady, and when the tone changes the background learns it at once."""
    pipe, pace, heard = state.pipe, guard.pace_of(design), block.target
    last = state.declare("last_target_total", heard.format)
    count = state.declare("steady_blocks", Q(guard.MOST_STEADY.bit_length() + 1, 0))
    before = state.declare("on_tones_before", FLAG)

    @pipe.stage("target_change", heard.format, 1, heard)
    def change(_: Any, heard: Words) -> Any:
        """[guard] By how much this block's target differs from the last one's."""
        difference = variable(heard.format)
        difference[:] = heard[0] - last[0]
        return plus_size(0, difference)

    changes = (2**pace.steadiness, change), (1, heard)
    steady = below(pipe, "steady", *changes, "The target is as loud as in the last block.")

    @pipe.stage("next_steady_blocks", count.format, 1, steady)
    def next_count(_: Any, steady: Words) -> Any:
        """[guard] Rises with each steady block, and falls faster with any other."""
        if steady[0] and count[0] == guard.MOST_STEADY:
            return guard.MOST_STEADY
        elif steady[0]:
            return count[0] + 1
        elif count[0] < guard.UNSTEADY:
            return 0
        else:
            return count[0] - guard.UNSTEADY

    rivals = (pace.great_lead, sizes.background), (1, sizes.bright_error)
    outclassed = below(pipe, "outclassed", *rivals, "The background has learned all of the error.")

    @pipe.stage("on_tones", FLAG, 1, outclassed)
    def on_tones(_: Any, outclassed: Words) -> Any:
        """[guard] High from a steady tone's first change until the target is steady no more."""
        return count[0] != 0 and (before[0] or (count[0] >= guard.STEADY and outclassed[0]))

    state.keep(last, heard, when=block.ends)
    state.keep(count, next_count, when=block.ends)
    state.keep(before, on_tones)
    return on_tones
