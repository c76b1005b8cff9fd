"""The mains oscillator, for `adaline.reference`: sines that follow the hum in a signal."""

import math
from fractions import Fraction
from typing import Any

from adaline.spec import mains
from adaline.spec.core import CoreSpec

_PLACES, _QUADRANT, _TURN = 2**mains.TABLE_BITS, 2**mains.SHARE_BITS, 2**mains.ANGLE_BITS


class Mains:
    """Takes and gives real values. In fixed point they are fractions that the formats hold."""

    def __init__(self, design: CoreSpec) -> None:
        self.design, self.tuning, q = design, mains.tuning_of(design), design.precision
        self.lsb = Fraction((q.input * q.output).lsb) if q else 0
        self.first: list[Any] = [0, 0]  # two averages in a row, of d·sine and of d·cosine
        self.second: list[Any] = [0, 0]
        self.samples = self.phase = self.correction = self.angle = self.turn = 0

    def waves(self, d: Any) -> list[Any]:
        """This sample's inputs. The oscillator then listens to its target, and moves on."""
        tuning, x = self.tuning, []
        for harmonic in range(1, self.design.harmonics + 1):
            place = harmonic * self.phase >> tuning.phase_bits - mains.TABLE_BITS
            x += [self.sine(place), self.sine(place + _PLACES // 4)]
        self.phase = (self.phase + tuning.nominal + self.correction) % 2**tuning.phase_bits

        block, count = divmod(self.samples, 2**tuning.block_bits)
        if count == 0:
            angle = self.angle_of(*map(self.mean, self.second))
            self.turn, self.angle = (angle - self.angle + _TURN // 2) % _TURN - _TURN // 2, angle
        if count == mains.RETUNED_AT and block >= mains.BLIND_BLOCKS:
            self.correction = min(max(self.correction + self.turn, -tuning.reach), tuning.reach)
        followed = max(self.design.followed_harmonic, 1) - 1
        for n, wave in enumerate(x[2 * followed : 2 * followed + 2]):
            self.second[n] += self.mean(self.first[n]) - self.mean(self.second[n])
            self.first[n] += d * wave - self.mean(self.first[n])
        self.samples += 1
        return x

    def sine(self, place: int) -> Any:
        value = math.sin(2 * math.pi * (place % _PLACES + 0.5) / _PLACES)
        if (q := self.design.precision) is None:
            return value
        size = int(q.input.to_words(abs(value))) * Fraction(q.input.lsb)
        return size if value > 0 else -size

    def mean(self, total: Any) -> Any:
        share = total / Fraction(2**self.tuning.block_bits)
        return share // self.lsb * self.lsb if self.lsb else float(share)

    def angle_of(self, along: Any, across: Any) -> int:
        """Measured along a diamond, which takes one division and is right at each 45°."""
        whole = abs(along) + abs(across) + (self.lsb or math.ulp(0))
        share = int(_QUADRANT * abs(across) / whole) * (1 if across >= 0 else -1)
        return (share if along >= 0 else _TURN // 2 - share) % _TURN
