"""The two-path rule's guard, for `adaline.reference`: how hard to brake, and when to copy."""

import math
from fractions import Fraction
from typing import Any

from adaline.spec import guard
from adaline.spec.core import CoreSpec


def octave(value: Any) -> int:
    """⌊log₂ value⌋, of a float or of a fraction over a power of two."""
    top, bottom = Fraction(value or math.ulp(0)).as_integer_ratio()
    return top.bit_length() - bottom.bit_length()


class Guard:
    """Takes real values. In fixed point they are multiples of `lsb`, and so are its sums."""

    def __init__(self, design: CoreSpec) -> None:
        self.design, self.pace = design, guard.pace_of(design)
        self.lsb = Fraction(design.fixed.output.lsb) if design.precision else 0
        self.sizes: list[Any] = [0, 0, 0, 0]
        self.totals: list[Any] = [0, 0, 0, 0]
        self.caution = self.samples = self.wins = self.overshoots = self.held = 0
        self.peak: Any = 0
        self.was_held = False

    def brake(self, error: Any, d: Any, bright_errors: tuple[Any, Any], norm: Any) -> int | None:
        """Halvings of the foreground's step, or None to hold it.

        `bright_errors` are the foreground's error after emphasis, and the background's.
        """
        pace, design = self.pace, self.design
        news = (error, d, *bright_errors)
        pairs = zip(self.sizes, news, strict=True)
        self.sizes = [size + abs(new) - self.share(size, pace.smoothing) for size, new in pairs]
        own, heard, bright, background = self.sizes

        weights = 2 ** (design.fan_in - 1).bit_length()
        power = 2 * (octave(max(own, self.lsb)) - pace.smoothing) + octave(weights)
        excess = power - 2 * octave(design.expected_gain) - octave(norm)
        excess += self.caution >> pace.fraction
        change = pace.tightened * (excess < -guard.SLACK)
        if excess <= guard.LONGEST_BRAKE:
            change += pace.learned >> max(excess, 0)
        if excess > 0:
            change -= pace.released * (4 * background < 3 * bright and 16 * own < heard)
            change -= pace.eased * (self.wins >= guard.WINS_TO_EASE)
        self.caution = min(max(self.caution + int(change), 0), pace.most)

        self.was_held |= excess > guard.LONGEST_BRAKE
        if self.overshoots >= guard.CLIPPING and own < heard:
            return 0
        if excess > guard.LONGEST_BRAKE:
            self.held += 1
            return None
        return max(excess, 0)

    def share(self, value: Any, halvings: int) -> Any:
        share = value / Fraction(2**halvings)
        return share // self.lsb * self.lsb if self.lsb else float(share)

    def score(self, error: Any, candidate_error: Any, net: Any, d: Any) -> tuple[bool, bool]:
        """Whether a block ends here, and whether the foreground then adopts the candidate."""
        news = error, candidate_error, net, d
        self.totals = [total + abs(v) for total, v in zip(self.totals, news, strict=True)]
        self.samples += 1
        if self.samples % self.design.guard_block:
            return False, False
        own, candidate, output, heard = self.totals
        won = 8 * candidate < 7 * own
        self.wins = min(self.wins + 1, guard.WINS_TO_ADOPT) if won else 0
        adopts = self.wins == guard.WINS_TO_ADOPT or (won and not self.was_held)
        self.peak = max(heard, self.peak - self.share(self.peak, guard.PEAK_DECAY_SHIFT))
        overshot = not won and 4 * heard > 3 * self.peak and 8 * (output - heard) > 3 * own
        overshoots = self.overshoots + (guard.OVERSHOOT if overshot else -1)
        self.overshoots = min(max(overshoots, 0), guard.MOST_OVERSHOOTS)
        self.totals, self.was_held = [0, 0, 0, 0], False
        return True, adopts
