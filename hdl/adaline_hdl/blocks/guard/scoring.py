"""The contest between the candidate and the foreground, block after block."""

from typing import Any

from adaline.design import Design
from adaline.spec import guard
from adaline_hdl.blocks.guard.measures import HOLD, Block, Evidence, State, below, total_of
from adaline_hdl.netlist import FLAG, Unsigned, Words


def block_of(state: State, design: Design, evidence: Evidence) -> Block:
    pipe, count = state.pipe, state.declare("block_count", Unsigned.below(design.guard_block))

    @pipe.stage("block_ends", FLAG, 1)
    def ends(_: Any) -> Any:
        """[guard] High for a block's last sample."""
        return count[0] == design.guard_block - 1

    @pipe.stage("next_block_count", Unsigned.below(design.guard_block + 1), 1)
    def next_count(_: Any) -> Any:
        """[guard] Samples in this block so far."""
        return count[0] + 1

    state.keep(count, next_count, ends)
    own = total_of(state, design, "error", evidence.error, ends)
    candidate = total_of(state, design, "candidate", evidence.candidate_error, ends)
    won = below(pipe, "won", (8, candidate), (7, own), "The candidate beats the foreground.")
    return Block(ends, own, total_of(state, design, "target", evidence.target, ends), won)


def adoption(state: State, block: Block, wins: Words, asked: Words, on_tones: Words) -> Words:
    """Whether the foreground adopts the candidate."""
    pipe, ends, won = state.pipe, block.ends, block.won
    held_before = state.declare("held_before", FLAG)

    @pipe.stage("held_in_block", FLAG, 1, asked)
    def held(_: Any, asked: Words) -> Any:
        """[guard] Whether any sample of this block asked for the foreground to be held."""
        return held_before[0] or asked[0] == HOLD

    @pipe.stage("next_wins", wins.format, 1, won)
    def next_wins(_: Any, won: Words) -> Any:
        """[guard] Blocks in a row that the candidate has won."""
        if not won[0]:
            return 0
        elif wins[0] != guard.WINS_TO_ADOPT:
            return wins[0] + 1
        else:
            return wins[0]

    @pipe.stage("adopts", FLAG, 1, ends, won, next_wins, held, on_tones)
    def adopts(_: Any, ends: Words, won: Words, wins: Words, held: Words, on_tones: Words) -> Any:
        """[guard] One win will do, unless a talker may have helped the candidate to it. On tones
        the foreground keeps what it has learned of the earlier ones."""
        trusted = wins[0] == guard.WINS_TO_ADOPT or not held[0]
        return ends[0] and won[0] and trusted and not on_tones[0]

    state.keep(held_before, held, ends)
    state.keep(wins, next_wins, when=ends)
    return adopts
