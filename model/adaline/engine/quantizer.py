"""From nets to a decision: the sign, MADALINE's vote, the largest of several, or a symbol."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import Complex, Number, Vector
from adaline.engine.compiling import inline, kernel
from adaline.engine.intrinsics import staircase
from adaline.formats import Q
from adaline.spec.constellations import CONSTELLATIONS, RING_SLOPE, Constellation
from adaline.spec.core import CoreSpec

_MOST_LEVELS = 8  # on an axis
Table = tuple[Number, ...]  # an entry for each code on an axis, from the lowest


class Slicer(NamedTuple):
    thresholds: tuple[Number, ...]
    levels: Table
    is_ring: bool
    is_real: bool
    parts: int

    @staticmethod
    def of(design: CoreSpec) -> "Slicer":
        q = design.precision
        return _slicer(design.constellation, q.output if q else None, design.parts)


@functools.cache
def _slicer(constellation: str, output: Q | None, parts: int) -> Slicer:
    slicer = CONSTELLATIONS[constellation]
    thresholds = _filled(_in_format(output, slicer.thresholds).tolist())[:-1]
    levels = tuple(_in_format(output, _levels(slicer)).tolist())
    return Slicer(thresholds, levels, slicer.is_ring, slicer.is_real, parts)


def _filled(entries: list[Number]) -> Table:
    """With the last one repeated, so that one kernel serves all constellations."""
    return (*entries, *entries[-1:] * (_MOST_LEVELS - len(entries)))


@functools.cache
def _codes(slicer: Constellation) -> Table:
    return _filled(sorted({re for re, _ in slicer.codes}))


@functools.cache
def _levels(slicer: Constellation) -> Table:
    return tuple(map(slicer.level, _codes(slicer)))


def as_outputs(design: CoreSpec, reals: Any) -> Vector:
    return _in_format(design.precision.output if design.precision else None, reals)


def _in_format(q: Q | None, reals: Any) -> Vector:
    return q.to_words(reals) if q else np.array(reals, float)


@inline
def nearest_in(table: Table, slicer: Slicer, re: Number, im: Number) -> Complex:
    """The entries for the nearest symbol's two parts."""
    zero = table[0] - table[0]
    if slicer.is_ring:
        rise, run = RING_SLOPE
        flat, steep = run * abs(im) < rise * abs(re), run * abs(re) < rise * abs(im)
        return _on_ring(table, re, flat, steep), _on_ring(table, im, steep, flat)
    im_entry = zero if slicer.is_real else staircase(slicer.thresholds, table, im)
    return staircase(slicer.thresholds, table, re), im_entry


@inline
def _on_ring(table: Table, part: Number, along: bool, across: bool) -> Number:
    low, low_diagonal, zero, high_diagonal, high = table[:5]
    on_axis, diagonal = (high, high_diagonal) if part >= 0 else (low, low_diagonal)
    return on_axis if along else zero if across else diagonal


@kernel
def _slice(table: Table, slicer: Slicer, nets: Vector, found: Vector) -> None:
    if slicer.parts == 1:
        for i in range(len(nets)):
            found[i] = nearest_in(table, slicer, nets[i], nets[i])[0]
    else:
        for i in range(len(nets) >> 1):
            found[2 * i], found[2 * i + 1] = nearest_in(table, slicer, nets[2 * i], nets[2 * i + 1])


def nearest_levels(design: CoreSpec, nets: Vector, levels: NDArray[np.float64]) -> None:
    """Fill `levels`, which is C-ordered, with the parts of the symbols that the nets stand for."""
    _slice(_levels(design.slicer), Slicer.of(design), nets.ravel(), levels.ravel())


def output_scores(design: CoreSpec, nets: NDArray[Any]) -> NDArray[Any]:
    """One net per output: under Rule I, the one that decides its vote."""
    if not design.learning_rule.votes:
        return nets
    ballots = nets.reshape(len(nets), design.outputs, design.units[0])
    return np.sort(ballots, axis=2)[:, :, -design.votes_needed]


def _highest(scores: NDArray[Any]) -> NDArray[np.int64]:
    """As `argmax(axis=0)`, which takes five times as long."""
    last = len(scores) - 1
    from_the_end = np.arange(last, -1, -1, dtype=np.uint8)[:, None]
    best = (scores == np.maximum.reduce(scores)).view(np.uint8) * from_the_end
    return (last - np.maximum.reduce(best)).astype(np.int64)


def decide(design: CoreSpec, nets: NDArray[Any]) -> NDArray[np.int64]:
    """±1 for one output, else the index of the highest score. An equalizer gives codes."""
    if design.constellation:
        codes = np.empty(nets.shape, np.int64)
        _slice(_codes(design.slicer), Slicer.of(design), nets.ravel(), codes.ravel())
        return codes
    scores = output_scores(design, nets)
    if design.outputs > 1:
        return _highest(scores.T) if scores.flags.fnc else scores.argmax(axis=1)
    return ((scores[:, 0] >= 0).view(np.int8) * 2 - 1).astype(np.int64)  # quicker than `where`
