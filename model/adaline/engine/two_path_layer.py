"""A layer that learns by the two-path rule: its further state, and the kernel that suits it."""

from typing import Any

import numpy as np

from adaline.engine.adc import Adc
from adaline.engine.arithmetic import Vector
from adaline.engine.guard import Guard, held_samples
from adaline.engine.lanes import aligned
from adaline.engine.layer import Layer, Loop
from adaline.engine.loop import Piece
from adaline.engine.tally import Counts
from adaline.engine.two_path import Paths, sample_by_sample
from adaline.engine.two_path_groups import WIDTH, group_by_group
from adaline.spec.core import CoreSpec
from adaline.spec.widths import level_shift

_IN_CACHE = 1 << 14  # values of a line that are emphasised at a time


class TwoPathLayer(Layer):
    def __init__(self, design: CoreSpec, index: int, counts: Counts) -> None:
        super().__init__(design, index, counts)
        self.single = False
        blank = self.memory.weights[0]
        self.paths = Paths(blank, aligned(blank), aligned(blank), np.zeros(2, self.dtype))
        self.guard = Guard.of(design, self.dtype)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.paths, guard = Paths(self.memory.weights[0], *map(aligned, self.paths[1:])), self.guard
        self.guard = guard._replace(sums=guard.sums.copy(), counts=guard.counts.copy())

    @property
    def held_samples(self) -> int:
        return held_samples(self.guard)

    def restart(self, weights: Vector) -> None:
        super().restart(weights)
        self.paths.candidate[:] = self.paths.background[:] = self.paths.foreground

    def expect_gain(self, design: CoreSpec) -> None:
        super().expect_gain(design)
        self.guard = self.guard._replace(level_shift=level_shift(design))

    def loop_for(self, samples: int, adc: Adc | None = None) -> Loop:
        width, stride = len(self.paths.foreground), self.regressor.stride
        room = np.zeros((2, width + (samples + WIDTH) * stride), self.dtype)
        state = room, self.paths, self.guard, self.learning.step, self.arithmetic
        if stride == 1 and width >= WIDTH and self.dtype is np.float64:
            return group_by_group, (*state, np.zeros((2, WIDTH)))
        return sample_by_sample, (*state, self.counts)

    def _loop(self, piece: Piece, adc: Adc | None) -> None:
        line, stride, *per_sample = piece
        width, size = len(self.paths.foreground), min(-(-_IN_CACHE // stride), len(piece.control))
        loop, state = self.loop_for(size)
        for start in range(0, len(piece.control), size or 1):
            rest = (values[start : start + size] for values in per_sample)
            part = Piece(line[start * stride : (start + size) * stride + width], stride, *rest)
            loop(part, *state)
