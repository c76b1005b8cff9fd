"""The sets of symbols that an equalizer decides among, each of unit mean power."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, assert_never

RING_SLOPE = (53, 128)  # tan 22.5°, where one symbol of 8PSK gives way to the next
SQUARE_CEILING = 3  # on an output's square in the blind error, which so grows no faster than LMS's
# The lock detector sums the misses of about 2**LOCK_SHIFT symbols. Outputs that fall anywhere give
# 128 times the largest miss. The eye counts as open from the first bound, until past the second.
LOCK_SHIFT = 8
LOCK_WON, LOCK_LOST = 96, 112


@dataclass(frozen=True)
class Constellation:
    """A decision is a small whole number for each part, its *code*, which stands for a level."""

    name: str
    shape: Literal["line", "square", "ring"]
    top_code: int

    @cached_property
    def is_real(self) -> bool:
        return self.shape == "line"

    @cached_property
    def is_ring(self) -> bool:
        return self.shape == "ring"

    @cached_property
    def code_bits(self) -> int:
        return self.top_code.bit_length() + 1

    @cached_property
    def codes(self) -> tuple[tuple[int, int], ...]:
        """Of each symbol's real and imaginary part."""
        odd = range(-self.top_code, self.top_code + 1, 2)
        match self.shape:
            case "line":
                return tuple((code, 0) for code in odd)
            case "square":
                return tuple(product(odd, odd))
            case "ring":
                return (3, 0), (2, 2), (0, 3), (-2, 2), (-3, 0), (-2, -2), (0, -3), (2, -2)
        assert_never(self.shape)

    @cached_property
    def half_spacing(self) -> float:
        """Half the distance between neighbouring symbols."""
        if self.is_ring:
            return math.sin(math.pi / 8)
        return math.sqrt(len(self.codes) / sum(re * re + im * im for re, im in self.codes))

    def level(self, code: int) -> float:
        """What a code stands for. Off the ring, an even one is the threshold between two levels."""
        if self.is_ring:
            return math.copysign((0, 0, math.sqrt(0.5), 1)[abs(code)], code)
        return code * self.half_spacing

    @cached_property
    def symbols(self) -> tuple[complex, ...]:
        return tuple(complex(self.level(re), self.level(im)) for re, im in self.codes)

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        """On each axis of a line or a square, in rising order."""
        return tuple(map(self.level, range(1 - self.top_code, self.top_code, 2)))

    @cached_property
    def dispersion(self) -> float:
        """R, toward which the blind error pulls each part's square or, on the ring, their sum."""
        squares = [abs(s) ** 2 if self.is_ring else s.real**2 for s in self.symbols]
        return sum(square * square for square in squares) / sum(squares)

    @cached_property
    def misses(self) -> int:
        """How many the lock detector takes from each output."""
        return 2 if self.shape == "square" else 1

    @cached_property
    def largest_miss(self) -> float:
        return 0.75 if self.is_ring else self.half_spacing

    @cached_property
    def turns(self) -> int:
        """In how many rotations it looks the same. A blind start may end in any of them."""
        return {"line": 2, "square": 4, "ring": 8}[self.shape]


CONSTELLATIONS = {
    constellation.name: constellation
    for constellation in (
        Constellation("bpsk", "line", 1),
        Constellation("qpsk", "square", 1),
        Constellation("8psk", "ring", 3),
        Constellation("16qam", "square", 3),
        Constellation("64qam", "square", 7),
        Constellation("pam4", "line", 3),
    )
}
