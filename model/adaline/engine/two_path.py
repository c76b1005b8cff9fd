"""The two-path rule: a fast filter learns in the background, and a guarded one gives the output."""

from typing import Any, NamedTuple

import numpy as np

from adaline.engine.adc import Adc
from adaline.engine.arithmetic import Arithmetic, Cut, Number, Vector, halved, share_of
from adaline.engine.compiling import inline, kernel
from adaline.engine.criterion import difference
from adaline.engine.guard import Guard, adopts, brake_for, ends_block, held_samples, listen, norms
from adaline.engine.intrinsics import window
from adaline.engine.layer import Layer, aligned
from adaline.engine.loop import Piece
from adaline.engine.step import Step, nearest_octave, power_of, scheduled, slowed
from adaline.engine.tally import Counts
from adaline.engine.update import DELTA_RULE, adapt
from adaline.engine.weighted_sum import weighted_sum
from adaline.spec.core import CoreSpec
from adaline.spec.guard import EMPHASIS_SHIFT, LONGEST_BRAKE
from adaline.spec.widths import level_shift
from adaline.stream import FREEZE

_SLIDE = 1023  # samples for which the powers slide, before float's are summed afresh


class Paths(NamedTuple):
    """What the rule keeps beside the foreground's weights."""

    candidate: Vector
    background: Vector
    last: Vector  # the last sample's target and error


@inline
def _emphasised(now: Number, before: Number) -> Number:
    # One rounding goes down and the other up, as an offset would be learned.
    return share_of(now - before + halved(before, EMPHASIS_SHIFT), Cut(1, 1, 0))


@inline
def _slid(power: Number, line: Vector, start: int, width: int, stride: int) -> Number:
    """The power of the vector at `start`, from that of the one before it."""
    leaving, entering = (
        window(line, start - stride, stride),
        window(line, start + width - stride, stride),
    )
    for i in range(stride):
        power += entering[i] * entering[i] - leaving[i] * leaving[i]
    return power


@inline
def _copy(target: Vector, source: Vector) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def two_paths(
    piece: Piece,
    bright_line: Vector,
    foreground: Vector,
    paths: Paths,
    guard: Guard,
    step: Step,
    q: Arithmetic,
    counts: Counts,
) -> None:
    """`bright_line` has room for the line after emphasis. Only the foreground is counted."""
    line, stride, targets, control, nets, errors = piece
    candidate, background, last = paths
    width, floor = len(foreground), step.epsilon
    power = bright_power = floor
    later = window(line, stride, len(bright_line))
    for i in range(len(bright_line)):
        bright_line[i] = _emphasised(later[i], line[i])

    for n in range(len(control)):
        x, bright_x = window(later, n * stride, width), window(bright_line, n * stride, width)
        if n & _SLIDE:
            power = _slid(power, later, n * stride, width, stride)
            bright_power = _slid(bright_power, bright_line, n * stride, width, stride)
        else:
            power, bright_power = power_of(x, q), power_of(bright_x, q)
        d, net = targets[n], weighted_sum(foreground, x, q, counts)
        error = difference(d, net, q, counts)
        nets[n], errors[n] = net, error
        bright_d, bright_error = _emphasised(d, last[0]), _emphasised(error, last[1])
        last[0], last[1] = d, error
        if control[n] & FREEZE:
            continue

        behind = difference(bright_d, weighted_sum(background, bright_x, q, None), q, None)
        rival = difference(d, weighted_sum(candidate, x, q, None), q, None)
        listen(error, d, net, bright_error, behind, guard)
        octaves = nearest_octave(max(power, floor)), nearest_octave(max(bright_power, floor))
        norm, bright_norm = norms(octaves[0], octaves[1], error, guard)
        brake, (factor, shift) = brake_for(norm, guard), scheduled(control[n], step)
        block_ends = ends_block(error, rival, net, d, guard)
        if block_ends and adopts(guard):
            _copy(foreground, candidate)
        elif brake <= LONGEST_BRAKE:
            adapt(foreground, x, error, slowed(factor, shift, norm + brake), DELTA_RULE, q, counts)
        if block_ends:
            _copy(candidate, background)
        doubled = slowed(factor, shift, bright_norm - 1)
        adapt(background, bright_x, behind, doubled, DELTA_RULE, q, None)


class TwoPathLayer(Layer):
    def __init__(self, design: CoreSpec, index: int, counts: Counts) -> None:
        super().__init__(design, index, counts)
        self.single = False
        blank = self.memory.weights[0]
        self.paths = Paths(aligned(blank), aligned(blank), np.zeros(2, self.dtype))
        self.guard = Guard.of(design, self.dtype)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.paths, guard = Paths(*map(aligned, self.paths)), self.guard
        self.guard = guard._replace(sums=guard.sums.copy(), counts=guard.counts.copy())

    @property
    def held_samples(self) -> int:
        return held_samples(self.guard)

    def restart(self, weights: Vector) -> None:
        super().restart(weights)
        self.paths.candidate[:] = self.paths.background[:] = self.memory.weights[0]

    def expect_gain(self, design: CoreSpec) -> None:
        super().expect_gain(design)
        self.guard = self.guard._replace(level_shift=level_shift(design))

    def _loop(self, piece: Piece, adc: Adc | None) -> None:
        bright_line = np.empty(len(piece.line) - piece.stride, self.dtype)
        state = self.memory.weights[0], self.paths, self.guard
        two_paths(piece, bright_line, *state, self.learning.step, self.arithmetic, self.counts)
