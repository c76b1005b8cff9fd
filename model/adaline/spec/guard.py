"""The two-path rule's constants and limits. docs/arithmetic.md says what each one does.

Levels are counted in octaves, which are doublings of power, so no threshold has a unit.
"""

import math
from typing import NamedTuple

from adaline.errors import InputError
from adaline.spec.core import CoreSpec

# The sets of weights, in the order in which each takes a copy of the next.
FOREGROUND, CANDIDATE, BACKGROUND = range(3)

GUARDED_STEP = 0.5  # the foreground's largest; the background's is twice that
EMPHASIS_SHIFT = 3  # the background hears half of v[n] − ⅞·v[n−1]
# No norm lies further below the peak power of what it hears, or the target's power, than these.
BELOW_PEAK, BELOW_TARGET = 3, 8
LONGEST_BRAKE = 8  # halvings of the foreground's step; with more, it is held
SLACK = 6  # octaves by which the brake may be further off than it needs to be
MOST_CAUTION = 64  # octaves
WINS_TO_EASE, WINS_TO_ADOPT = 3, 5  # blocks in a row
LOUDEST_DECAY_SHIFT = 6  # the loudest block is remembered for about 2**6 blocks
OVERSHOOT = 256  # what one counts for; a block without one takes 1 off
CLIPPING, MOST_OVERSHOOTS = 4 * OVERSHOOT, 8 * OVERSHOOT
STEADY, MOST_STEADY, UNSTEADY = 4, 7, 2  # a steady block counts 1, and any other takes UNSTEADY off

BLOCKS, USUAL_BLOCK = tuple(2**n for n in range(2, 13)), 256
_BLOCK_SECONDS = 0.032


class Pace(NamedTuple):
    """How fast the guard moves. The last five are in units of the caution's last place."""

    smoothing: int  # a size averages over 2**smoothing samples
    peak_fraction: int  # the peak power fades by an octave in 2**peak_fraction samples
    lead: tuple[int, int]  # the background does far better if its error is under lead[1]/lead[0]
    great_lead: int  # and it outclasses the foreground if its error is under 1/great_lead
    steadiness: int  # a block is steady if its target's total changes by under 2**−steadiness
    fraction: int  # bits of the caution below an octave
    learned: int  # it rises by this for a sample learned at the full step,
    tightened: int  # and by this while the brake is slack
    released: int  # it falls by this while the background does far better,
    eased: int  # and by this while the candidate wins
    most: int


def pace_of(design: CoreSpec) -> Pace:
    block = design.guard_block.bit_length() - 1
    learning = min((design.fan_in - 1).bit_length(), block) + 3
    fraction = max(learning + LONGEST_BRAKE, block + 1)
    a_block = 1 << fraction - block  # an octave in a block
    return Pace(
        smoothing=block - 2,
        peak_fraction=block + 7,
        # The higher the sample rate, the more of a talker's voice the background can follow.
        lead=(4, 3)
        if design.guard_block <= USUAL_BLOCK
        else (design.guard_block // USUAL_BLOCK, 1),
        great_lead=max(2 * design.guard_block // USUAL_BLOCK, 4),
        steadiness=max(block // 2 + 1, 5),  # noise, too, is steadier over a longer block
        fraction=fraction,
        learned=1 << fraction - learning,
        tightened=a_block // 2,
        released=64 * a_block,
        eased=4 * a_block,
        most=(MOST_CAUTION << fraction) - 1,
    )


def block_for(sample_rate: float) -> int:
    """About as long as a speech sound, so that a copy can't win by following a talker."""
    samples = min(max(sample_rate * _BLOCK_SECONDS, USUAL_BLOCK), BLOCKS[-1])
    return 1 << round(math.log2(samples))


def lacked(design: CoreSpec) -> list[str]:
    """What the design has, and the two-path rule doesn't take."""
    tuned = design.epsilon is not None or design.epsilon_share != CoreSpec.epsilon_share
    extras = {
        "--bias": design.bias,
        "--leak": design.leak,
        "batches": design.batched,
        "--epsilon or its share": tuned,
        "bipolar inputs": design.precision and design.precision.input.bipolar,
        f"--arch {design.arch}": design.architecture.tree_radix,
    }
    return [extra for extra, present in extras.items() if present]


def check(design: CoreSpec) -> None:
    if design.guard_block not in BLOCKS:
        raise InputError(
            f"the guard's block can't be {design.guard_block!r}: "
            f"use a power of two, {BLOCKS[0]} to {BLOCKS[-1]:,}"
        )
    if not design.learning_rule.is_guarded:
        return
    if not design.taps or design.hum:
        raise InputError(f"{design.rule} is for a filter with a reference: use --rule lms or nlms")
    if extras := lacked(design):
        raise InputError(f"{design.rule} takes no {extras[0]}: use --rule nlms")
