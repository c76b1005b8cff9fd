"""The two-path rule's guard: how hard to brake the foreground, and when it adopts a copy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import Number, Vector, halved, octave
from adaline.engine.compiling import inline
from adaline.spec import guard, widths
from adaline.spec.core import CoreSpec
from adaline.spec.guard import LONGEST_BRAKE, Pace

# In `sums`: four fading sizes, four totals of the block, and the loudest block of late.
_OWN, _HEARD, _BRIGHT, _BACKGROUND = range(4)
_OWN_TOTAL, _CANDIDATE_TOTAL, _OUTPUT_TOTAL, _HEARD_TOTAL, _PEAK = range(4, 9)
# In `counts`.
_CAUTION, _SAMPLES, _WINS, _OVERSHOOTS, _HELD, _WAS_HELD = range(6)


class Guard(NamedTuple):
    pace: Pace
    block: int
    level_shift: int  # octaves from a squared error to the power of inputs as large
    sums: Vector
    counts: NDArray[np.int64]

    @staticmethod
    def of(design: CoreSpec, dtype: type) -> "Guard":
        state = np.zeros(_PEAK + 1, dtype), np.zeros(_WAS_HELD + 1, np.int64)
        return Guard(guard.pace_of(design), design.guard_block, widths.level_shift(design), *state)


def held_samples(g: Guard) -> int:
    return int(g.counts[_HELD])


@inline
def brake_for(
    error: Number, target: Number, bright: Number, background: Number, norm: int, g: Guard
) -> int:
    """Halvings of the foreground's step. Past `LONGEST_BRAKE` it is held.

    `bright` is its error after emphasis, to set beside the `background`'s. `norm` is in octaves.
    """
    pace, counts = g.pace, g.counts
    own, heard = _size(g, _OWN, error), _size(g, _HEARD, target)
    outdone = 4 * _size(g, _BACKGROUND, background) < 3 * _size(g, _BRIGHT, bright)
    caution = counts[_CAUTION]
    excess = 2 * (octave(own) - pace.smoothing) + g.level_shift + (caution >> pace.fraction) - norm
    brake = min(max(excess, 0), LONGEST_BRAKE + 1)

    caution += (pace.learned >> brake) * (brake <= LONGEST_BRAKE)
    caution += pace.tightened * (excess < -guard.SLACK)
    caution -= pace.released * ((brake > 0) & outdone & (16 * own < heard))
    caution -= pace.eased * ((brake > 0) & (counts[_WINS] >= guard.WINS_TO_EASE))
    counts[_CAUTION] = min(max(caution, 0), pace.most)

    counts[_WAS_HELD] |= brake > LONGEST_BRAKE
    if counts[_OVERSHOOTS] >= guard.CLIPPING and own < heard:
        return 0
    counts[_HELD] += brake > LONGEST_BRAKE
    return brake


@inline
def _size(g: Guard, which: int, value: Number) -> Number:
    size = g.sums[which] + abs(value) - halved(g.sums[which], g.pace.smoothing)
    g.sums[which] = size
    return size


@inline
def ends_block(error: Number, rival: Number, net: Number, target: Number, g: Guard) -> bool:
    """Add a sample to the block's totals. `rival` is the candidate's error."""
    g.sums[_OWN_TOTAL] += abs(error)
    g.sums[_CANDIDATE_TOTAL] += abs(rival)
    g.sums[_OUTPUT_TOTAL] += abs(net)
    g.sums[_HEARD_TOTAL] += abs(target)
    g.counts[_SAMPLES] += 1
    return not g.counts[_SAMPLES] & (g.block - 1)


@inline
def adopts(g: Guard) -> bool:
    """Judge the block that has ended, and begin the next."""
    sums, counts = g.sums, g.counts
    own, heard = sums[_OWN_TOTAL], sums[_HEARD_TOTAL]
    won, was_held = 8 * sums[_CANDIDATE_TOTAL] < 7 * own, counts[_WAS_HELD]
    counts[_WINS] = min(counts[_WINS] + 1, guard.WINS_TO_ADOPT) if won else 0
    sums[_PEAK] = max(heard, sums[_PEAK] - halved(sums[_PEAK], guard.PEAK_DECAY_SHIFT))
    overshot = 4 * heard > 3 * sums[_PEAK] and 8 * (sums[_OUTPUT_TOTAL] - heard) > 3 * own
    overshoots = counts[_OVERSHOOTS] + (guard.OVERSHOOT if overshot and not won else -1)
    counts[_OVERSHOOTS] = min(max(overshoots, 0), guard.MOST_OVERSHOOTS)

    counts[_WAS_HELD] = 0
    for total in range(_OWN_TOTAL, _HEARD_TOTAL + 1):
        sums[total] = 0
    return counts[_WINS] == guard.WINS_TO_ADOPT or (won and not was_held)
