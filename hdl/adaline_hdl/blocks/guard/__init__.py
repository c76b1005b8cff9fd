"""The two-path rule's guard: how hard to brake the foreground, and when it adopts a copy."""

from typing import Any, NamedTuple

from adaline.design import Design
from adaline.spec.guard import WINS_TO_ADOPT
from adaline_hdl.blocks.guard.brake import brake_applied, brake_asked
from adaline_hdl.blocks.guard.exceptions import changing_tones, clipping
from adaline_hdl.blocks.guard.measures import Evidence, Sizes, State, size_of
from adaline_hdl.blocks.guard.norms import norms
from adaline_hdl.blocks.guard.scoring import adoption, block_of
from adaline_hdl.netlist import Pipeline, Unsigned, Words


class Ruling(NamedTuple):
    norm: Words  # octaves, in squared input words, that the foreground's step is divided by
    bright_norm: Words  # the same for the background
    brake: Words
    block_ends: Words
    adopts: Words
    settled: int  # the stage by which the guard's next state is ready


def rule_on(pipe: Pipeline, design: Design, evidence: Evidence, done: Any) -> Ruling:
    """`done` is high for one clock, once all the stages have their values for such a sample."""
    state = State(pipe, done)
    wins = state.declare("wins", Unsigned.below(WINS_TO_ADOPT + 1))
    sizes = Sizes(
        size_of(state, design, "target", evidence.target),
        size_of(state, design, "net", evidence.net),
        size_of(state, design, "error", evidence.error),
        size_of(state, design, "bright_error", evidence.bright_error),
        size_of(state, design, "background", evidence.background_error),
    )
    block = block_of(state, design, evidence)
    norm, bright_norm = norms(state, design, evidence, sizes.target)
    asked = brake_asked(state, design, sizes, norm, wins)
    on_tones = changing_tones(state, design, sizes, block)
    brake = brake_applied(
        pipe, asked, clipping(state, design, evidence.net, sizes, block), on_tones
    )
    adopts = adoption(state, block, wins, asked, on_tones)
    return Ruling(norm, bright_norm, brake, block.ends, adopts, state.settled)
