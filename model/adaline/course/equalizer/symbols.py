"""Symbols as values: the nearest ones to some outputs, and the sent ones in the same units."""

import cmath
import functools
import math
from dataclasses import dataclass

import numpy as np

from adaline.data import Recording
from adaline.design import Design
from adaline.errors import InputError
from adaline.learner import nearest_levels
from adaline.parts import Values, as_parts, from_parts, squares
from adaline.spec.constellations import CONSTELLATIONS, Constellation

_FITTED_ON = 4096  # of the sent symbols
_SOME_NEGATIVE = 16  # among so many real symbols, some are
_ON_THE_GRID = 0.05  # of the half spacing, which allows for symbols saved with two decimals
_CHANCE_GAIN = 1.3  # how far a short sequence's size may lie from the constellation's


def nearest(slicer: Constellation, values: Values) -> Values:
    design, parts = _deciding(slicer.name, values.dtype.kind == "c"), as_parts(values)
    levels = np.empty(parts.shape)
    nearest_levels(design, parts, levels)
    return from_parts(levels, design.is_complex)


@functools.cache
def _deciding(name: str, is_complex: bool) -> Design:
    return Design(taps=1, constellation=name, is_complex=is_complex)


@dataclass(frozen=True)
class Sent:
    """The symbols that were sent, and what brings them to the constellation's units."""

    recording: Recording
    factor: complex

    @staticmethod
    def of(recording: Recording, constellation: str) -> "Sent":
        values = recording.read(0, min(recording.length, _FITTED_ON))
        return Sent(recording, unit_factor(CONSTELLATIONS[constellation], values))

    @property
    def count(self) -> int:
        return self.recording.length

    def known(self, first: int, results: range) -> range:
        """Those of the results whose symbol is known, if the first is that of result `first`."""
        start = min(max(first, results.start), results.stop)
        return range(start, max(min(first + self.count, results.stop), start))

    def at(self, first: int, results: range) -> Values:
        """A row for each of the results, which is 0 where the symbol isn't known."""
        known = self.known(first, results)
        if known and known == results:
            values = self.recording.read(known.start - first, known.stop - first)
        else:
            kind = complex if self.recording.is_complex else float
            values = np.zeros((len(results), len(self.recording.channels)), kind)
            if known:
                rows = slice(known.start - results.start, known.stop - results.start)
                values[rows] = self.recording.read(known.start - first, known.stop - first)
        return values if self.factor == 1 else values * self.factor


def unit_factor(slicer: Constellation, values: Values) -> complex:
    """1 for symbols of the constellation. Others may be odd whole numbers, or be turned.

    A preamble of another kind, such as QPSK before 64-QAM, is taken to have the payload's power.
    """
    size = math.sqrt(squares(values).mean())
    if not size:
        raise InputError("the sent symbols are all 0: give their values, such as 1+1j")
    is_unsigned = np.ptp(values.real) and values.real.min() >= 0 and not values.imag.any()
    if is_unsigned and (values.size >= _SOME_NEGATIVE or not values.all()):
        raise InputError(
            "the sent symbols have no negative values, so they look like bits or indices: "
            "map them to the constellation's points, such as -1 and 1"
        )
    radii = sorted({round(abs(symbol), 12) for symbol in slicer.symbols}, reverse=True)
    gains = [float(radius / abs(values).max()) for radius in radii]
    likely = [gain for gain in gains if 1 / _CHANCE_GAIN < gain * size < _CHANCE_GAIN]
    odd = [slicer.half_spacing] if abs(as_parts(values)).max() == slicer.top_code else []
    turns = [1, cmath.rect(1, math.pi / slicer.turns)] if values.dtype.kind == "c" else [1]
    for factor in 1, *odd, *(gain * turn for turn in turns for gain in likely):
        fitted = values * factor
        if abs(fitted - nearest(slicer, fitted)).max() < _ON_THE_GRID * slicer.half_spacing:
            return factor
    return 1 if 1 / _CHANCE_GAIN < size < _CHANCE_GAIN else 1 / size
