"""From nets to a decision: the sign, MADALINE's vote, the largest of several, or a symbol."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import Complex, Number, Vector
from adaline.engine.compiling import inline, kernel
from adaline.spec.constellations import RING_SLOPE
from adaline.spec.core import CoreSpec


class Slicer(NamedTuple):
    thresholds: Vector
    levels: Vector  # of each code, from the lowest
    is_ring: bool
    is_real: bool
    parts: int

    @staticmethod
    def of(design: CoreSpec) -> "Slicer":
        slicer, top = design.slicer, design.slicer.top_code
        thresholds = as_outputs(design, slicer.thresholds)
        levels = as_outputs(design, [*map(slicer.level, range(-top, top + 1))])
        return Slicer(thresholds, levels, slicer.is_ring, slicer.is_real, design.parts)


def as_outputs(design: CoreSpec, reals: Any) -> Vector:
    return design.precision.output.to_words(reals) if design.precision else np.array(reals, float)


@inline
def nearest_codes(slicer: Slicer, re: Number, im: Number) -> tuple[int, int]:
    if slicer.is_ring:
        (rise, run), re_sign, im_sign = RING_SLOPE, 1 if re >= 0 else -1, 1 if im >= 0 else -1
        if run * abs(im) < rise * abs(re):
            return 3 * re_sign, 0
        if run * abs(re) < rise * abs(im):
            return 0, 3 * im_sign
        return 2 * re_sign, 2 * im_sign
    re_code = im_code = -len(slicer.thresholds)
    for i in range(len(slicer.thresholds)):
        re_code += 2 * (re >= slicer.thresholds[i])
        im_code += 2 * (im >= slicer.thresholds[i])
    return re_code, 0 if slicer.is_real else im_code


@inline
def nearest_symbol(slicer: Slicer, re: Number, im: Number) -> Complex:
    codes, top = nearest_codes(slicer, re, im), len(slicer.levels) >> 1
    return slicer.levels[np.uintp(top + codes[0])], slicer.levels[np.uintp(top + codes[1])]


@kernel
def _slice(slicer: Slicer, nets: Vector, codes: NDArray[np.int64]) -> None:
    for i in range(0, len(nets), slicer.parts):
        last = i + slicer.parts - 1
        re, im = nearest_codes(slicer, nets[i], nets[last])
        codes[last], codes[i] = im, re


def output_scores(design: CoreSpec, nets: NDArray[Any]) -> NDArray[Any]:
    """One net per output: under Rule I, the one that decides its vote."""
    if not design.learning_rule.votes:
        return nets
    ballots = nets.reshape(len(nets), design.outputs, design.units[0])
    return np.sort(ballots, axis=2)[:, :, -design.votes_needed]


def decide(design: CoreSpec, nets: NDArray[Any]) -> NDArray[np.int64]:
    """±1 for one output, else the index of the highest score. An equalizer gives codes."""
    if design.constellation:
        codes = np.empty(nets.shape, np.int64)
        _slice(Slicer.of(design), nets.ravel(), codes.ravel())
        return codes
    scores = output_scores(design, nets)
    return np.where(scores[:, 0] >= 0, 1, -1) if design.outputs == 1 else scores.argmax(axis=1)
