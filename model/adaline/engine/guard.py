"""The two-path rule's guard: how hard to brake the foreground, and when it adopts a copy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import Number, Vector, doubled, halved, octave
from adaline.engine.compiling import inline
from adaline.spec import guard, widths
from adaline.spec.core import CoreSpec
from adaline.spec.guard import LONGEST_BRAKE, Pace

# In `sums`: five fading sizes, four totals of the block, the loudest block of late and the last.
_OWN, _HEARD, _OUTPUT, _BRIGHT, _BACKGROUND = range(5)
_OWN_TOTAL, _CANDIDATE_TOTAL, _OUTPUT_TOTAL, _HEARD_TOTAL, _LOUDEST, _LAST_HEARD = range(5, 11)
# In `counts`.
_INPUT_PEAK, _CAUTION, _SAMPLES, _WINS, _OVERSHOOTS, _STEADY, _ON_TONES, _HELD, _WAS_HELD = range(9)


class Guard(NamedTuple):
    pace: Pace
    block: int
    level_shift: int  # octaves from a squared error to the power of inputs as large
    sums: Vector
    counts: NDArray[np.int64]

    @staticmethod
    def of(design: CoreSpec, dtype: type) -> "Guard":
        sums: Vector = np.zeros(_LAST_HEARD + 1, dtype)
        counts = np.zeros(_WAS_HELD + 1, np.int64)
        counts[_INPUT_PEAK] = -1 << 62
        return Guard(
            guard.pace_of(design), design.guard_block, widths.level_shift(design), sums, counts
        )


def held_samples(g: Guard) -> int:
    return int(g.counts[_HELD])


@inline
def listen(
    error: Number, target: Number, net: Number, bright: Number, background: Number, g: Guard
) -> None:
    """`bright` is the foreground's error after emphasis, to set beside the `background`'s."""
    _fade_in(g, _OWN, error)
    _fade_in(g, _HEARD, target)
    _fade_in(g, _OUTPUT, net)
    _fade_in(g, _BRIGHT, bright)
    _fade_in(g, _BACKGROUND, background)


@inline
def _fade_in(g: Guard, size: int, value: Number) -> None:
    g.sums[size] += abs(value) - halved(g.sums[size], g.pace.smoothing)


@inline
def _power_of(size: Number, g: Guard) -> int:
    """In octaves, of inputs that could give an echo of this size."""
    return 2 * (octave(size) - g.pace.smoothing) + g.level_shift


@inline
def norms(plain: int, bright: int, error: Number, g: Guard) -> tuple[int, int]:
    """From the octaves of each path's power, those that its step is divided by."""
    peak = max(bright << g.pace.peak_fraction, g.counts[_INPUT_PEAK] - 1)
    g.counts[_INPUT_PEAK] = peak
    below_peak = (peak >> g.pace.peak_fraction) - guard.BELOW_PEAK
    loudest = max(g.sums[_HEARD], doubled(abs(error), g.pace.smoothing + 1))
    least = max(below_peak, _power_of(loudest, g) - guard.BELOW_TARGET)
    return max(plain, least), max(bright, least)


@inline
def brake_for(norm: int, g: Guard) -> int:
    """Halvings of the foreground's step. Past `LONGEST_BRAKE` it is held."""
    pace, counts, own, heard = g.pace, g.counts, g.sums[_OWN], g.sums[_HEARD]
    background, bright, deep = g.sums[_BACKGROUND], g.sums[_BRIGHT], 16 * own < heard
    outdone = pace.lead[0] * background < pace.lead[1] * bright
    caution = counts[_CAUTION]
    excess = _power_of(own, g) + (caution >> pace.fraction) - norm
    brake = min(max(excess, 0), LONGEST_BRAKE + 1)

    caution += (pace.learned >> brake) * (brake <= LONGEST_BRAKE)
    caution += pace.tightened * (excess < -guard.SLACK)
    caution -= pace.released * ((brake > 0) & outdone & deep)
    caution -= pace.eased * ((brake > 0) & (counts[_WINS] >= (1 if deep else guard.WINS_TO_EASE)))
    counts[_CAUTION] = min(max(caution, 0), pace.most)

    counts[_WAS_HELD] |= brake > LONGEST_BRAKE
    if counts[_STEADY] >= guard.STEADY and pace.great_lead * background < bright:
        counts[_ON_TONES] = 1
    clips = counts[_OVERSHOOTS] >= guard.CLIPPING and 2 * heard < 3 * g.sums[_OUTPUT]
    if clips or counts[_ON_TONES]:
        return 0
    counts[_HELD] += brake > LONGEST_BRAKE
    return brake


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
def _count_overshoots(won: bool, g: Guard) -> None:
    sums, own, heard = g.sums, g.sums[_OWN_TOTAL], g.sums[_HEARD_TOTAL]
    sums[_LOUDEST] = max(heard, sums[_LOUDEST] - halved(sums[_LOUDEST], guard.LOUDEST_DECAY_SHIFT))
    overshot = 4 * heard > 3 * sums[_LOUDEST] and 8 * (sums[_OUTPUT_TOTAL] - heard) > 3 * own
    overshoots = g.counts[_OVERSHOOTS] + (guard.OVERSHOOT if overshot and not won else -1)
    g.counts[_OVERSHOOTS] = min(max(overshoots, 0), guard.MOST_OVERSHOOTS)


@inline
def _count_steady_blocks(g: Guard) -> None:
    heard = g.sums[_HEARD_TOTAL]
    is_steady = doubled(abs(heard - g.sums[_LAST_HEARD]), g.pace.steadiness) < heard
    steady = g.counts[_STEADY] + (1 if is_steady else -guard.UNSTEADY)
    g.counts[_STEADY], g.sums[_LAST_HEARD] = min(max(steady, 0), guard.MOST_STEADY), heard
    g.counts[_ON_TONES] &= steady > 0


@inline
def adopts(g: Guard) -> bool:
    """Judge the block that has ended, and begin the next."""
    sums, counts = g.sums, g.counts
    won = 8 * sums[_CANDIDATE_TOTAL] < 7 * sums[_OWN_TOTAL]
    counts[_WINS] = min(counts[_WINS] + 1, guard.WINS_TO_ADOPT) if won else 0
    trusted = counts[_WINS] == guard.WINS_TO_ADOPT or not counts[_WAS_HELD]
    adopted = won and trusted and not counts[_ON_TONES]
    _count_overshoots(won, g)
    _count_steady_blocks(g)

    counts[_WAS_HELD] = 0
    for total in range(_OWN_TOTAL, _HEARD_TOTAL + 1):
        sums[total] = 0
    return adopted
