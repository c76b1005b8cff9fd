"""An equalizer's criterion in plain NumPy: the slicer, the blind error and the lock detector."""

from typing import Any

import numpy as np

from adaline.reference_numbers import converted, fitted, rounded
from adaline.spec import constellations
from adaline.spec.core import CoreSpec


class Decider:
    """Values come as one vector, with each output's parts in turn."""

    def __init__(self, design: CoreSpec) -> None:
        self.design, self.slicer, q = design, design.slicer, design.precision
        self.output = q.output if q else None
        self.rounding, self.overflow = (q.rounding, q.overflow) if q else ("", "")
        self.thresholds = converted(self.slicer.thresholds, self.output)
        self.dispersion, self.largest_miss = converted(
            [self.slicer.dispersion, self.slicer.largest_miss], self.output
        )
        unit = self.slicer.misses * self.largest_miss
        self.won, self.lost = constellations.LOCK_WON * unit, constellations.LOCK_LOST * unit
        self.locked, self.miss_sums = [True] * design.outputs, [self.won] * design.outputs
        self.begin_beat()

    def begin_beat(self) -> None:
        self.locked_for_beat = self.locked.copy()

    def codes(self, nets: Any) -> list[int]:
        return [code for net in nets.reshape(self.design.outputs, -1) for code in self.nearest(net)]

    def nearest(self, net: Any) -> list[int]:
        if self.slicer.is_ring:
            (rise, run), (re, im) = constellations.RING_SLOPE, abs(net)
            sizes = (3, 0) if run * im < rise * re else (0, 3) if run * re < rise * im else (2, 2)
            return [size if part >= 0 else -size for size, part in zip(sizes, net, strict=True)]
        codes = [2 * int(sum(part >= self.thresholds)) - self.slicer.top_code for part in net]
        return [codes[0], 0][: len(net)] if self.slicer.is_real else codes

    def judge(self, nets: Any, targets: Any, known: bool, detects: bool) -> Any:
        """The results' errors, the errors to learn from, and the symbols to feed back."""
        net, target = (values.reshape(self.design.outputs, -1) for values in (nets, targets))
        return np.hstack([self.one(n, net[n], target[n], known, detects) for n in range(len(net))])

    def one(self, output: int, net: Any, target: Any, known: bool, detects: bool) -> Any:
        decided = converted([self.slicer.level(code) for code in self.nearest(net)], self.output)
        symbol = target if known else decided
        error = fitted(symbol - net, self.output, self.overflow)
        squares = np.full(2, sum(net * net)) if self.slicer.is_ring else net * net
        gap = self.dispersion - np.minimum(self.round(squares), constellations.SQUARE_CEILING)
        blind_error = fitted(self.round(net * gap), self.output, self.overflow)
        if self.slicer.is_real:
            blind_error[1:] = error[1:]

        if detects and self.design.blind:
            self.detect_lock(output, (gap if self.slicer.is_ring else error)[: self.slicer.misses])
        if known:
            return error, error, symbol
        if self.locked_for_beat[output]:
            return error, self.round(error / 2**self.design.tracking_halvings), symbol
        return error, self.round(blind_error / 2**self.design.blind_halvings), 0 * symbol

    def detect_lock(self, output: int, misses: Any) -> None:
        total = self.miss_sums[output]
        self.locked[output] = total <= (self.lost if self.locked[output] else self.won)
        faded = total - rounded(total / 2**constellations.LOCK_SHIFT, self.output)
        self.miss_sums[output] = faded + sum(np.minimum(abs(misses), self.largest_miss))

    def round(self, values: Any) -> Any:
        return rounded(values, self.output, self.rounding)
