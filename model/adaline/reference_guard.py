"""The two-path rule's guard, for `adaline.reference`: how hard to brake, and when to copy."""

import math
from fractions import Fraction
from typing import Any

from adaline.spec import guard
from adaline.spec.core import CoreSpec
from adaline.spec.rules import FLOAT_EPSILON_FLOOR


def octave(value: Any) -> int:
    """⌊log₂ value⌋, of a float or of a fraction over a power of two."""
    top, bottom = Fraction(value or math.ulp(0)).as_integer_ratio()
    return top.bit_length() - bottom.bit_length()


class Guard:
    """Takes real values. In fixed point they are multiples of `lsb`, and so are its sums."""

    def __init__(self, design: CoreSpec) -> None:
        self.design, self.pace = design, guard.pace_of(design)
        self.lsb = Fraction(design.fixed.output.lsb) if design.precision else 0
        self.sizes: list[Any] = [0, 0, 0, 0, 0]
        self.totals: list[Any] = [0, 0, 0, 0]
        self.caution = self.samples = self.wins = self.overshoots = self.steady = self.held = 0
        self.loudest: Any = 0
        self.last_heard: Any = 0
        self.input_peak: Any = -math.inf
        self.weights = 2 ** (design.fan_in - 1).bit_length()
        self.was_held = self.on_tones = False

    def listen(
        self, error: Any, d: Any, net: Any, bright_error: Any, background_error: Any
    ) -> None:
        """Bring the fading sizes up to date. `bright_error` is `error` after emphasis."""
        pairs = zip(self.sizes, (error, d, net, bright_error, background_error), strict=True)
        self.sizes = [s + abs(new) - self.share(s, self.pace.smoothing) for s, new in pairs]

    def power_of(self, size: Any) -> int:
        """In octaves, of inputs that could give an echo of this size."""
        squared = 2 * (octave(max(size, self.lsb)) - self.pace.smoothing)
        return squared + octave(self.weights) - 2 * octave(self.design.expected_gain)

    def norms(self, power: Any, bright_power: Any, error: Any) -> tuple[int, int]:
        """The octaves that the foreground's step is divided by, and the background's."""
        q = self.design.precision
        floor = self.weights * Fraction(q.input.lsb) ** 2 if q else FLOAT_EPSILON_FLOOR
        plain, bright = (octave(3 * max(each, floor) / 2) for each in (power, bright_power))
        self.input_peak = max(bright, self.input_peak - Fraction(1, 2**self.pace.peak_fraction))
        below_peak = math.floor(self.input_peak) - guard.BELOW_PEAK
        loudest = max(self.sizes[1], 2 * abs(error) * 2**self.pace.smoothing)
        least = max(below_peak, self.power_of(loudest) - guard.BELOW_TARGET)
        return max(plain, least), max(bright, least)

    def brake(self, norm: int) -> int | None:
        """Halvings of the foreground's step, or None to hold it."""
        pace, (own, heard, output, bright, background) = self.pace, self.sizes
        excess = self.power_of(own) + (self.caution >> pace.fraction) - norm
        change = pace.tightened * (excess < -guard.SLACK)
        if excess <= guard.LONGEST_BRAKE:
            change += pace.learned >> max(excess, 0)
        if excess > 0:
            outdone = pace.lead[0] * background < pace.lead[1] * bright
            deep = 16 * own < heard  # too small for a talker
            change -= pace.released * (outdone and deep)
            change -= pace.eased * (self.wins >= (1 if deep else guard.WINS_TO_EASE))
        self.caution = min(max(self.caution + int(change), 0), pace.most)

        self.was_held |= excess > guard.LONGEST_BRAKE
        self.on_tones |= self.steady >= guard.STEADY and pace.great_lead * background < bright
        if self.on_tones or (self.overshoots >= guard.CLIPPING and 2 * heard < 3 * output):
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
        trusted = self.wins == guard.WINS_TO_ADOPT or not self.was_held
        adopts = won and trusted and not self.on_tones
        self.loudest = max(
            heard, self.loudest - self.share(self.loudest, guard.LOUDEST_DECAY_SHIFT)
        )
        overshot = not won and 4 * heard > 3 * self.loudest and 8 * (output - heard) > 3 * own
        overshoots = self.overshoots + (guard.OVERSHOOT if overshot else -1)
        self.overshoots = min(max(overshoots, 0), guard.MOST_OVERSHOOTS)
        is_steady = 2**self.pace.steadiness * abs(heard - self.last_heard) < heard
        steady = self.steady + (1 if is_steady else -guard.UNSTEADY)
        self.steady, self.last_heard = min(max(steady, 0), guard.MOST_STEADY), heard
        self.on_tones &= self.steady > 0
        self.totals, self.was_held = [0, 0, 0, 0], False
        return True, adopts
