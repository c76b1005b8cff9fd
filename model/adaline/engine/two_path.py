"""The two-path rule: a fast filter learns in the background, and a guarded one gives the output."""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from adaline.engine.adc import Adc
from adaline.engine.arithmetic import Arithmetic, Cut, Number, Vector, drop, halved, share_of
from adaline.engine.compiling import inline, kernel, unless
from adaline.engine.criterion import difference
from adaline.engine.guard import Guard, adopts, brake_for, ends_block, held_samples, listen, norms
from adaline.engine.intrinsics import window
from adaline.engine.layer import Layer, aligned
from adaline.engine.loop import Piece
from adaline.engine.step import Step, nearest_octave, power_of, scheduled, slowed
from adaline.engine.tally import WEIGHT, Counts, file_notes, new_notes
from adaline.engine.update import gain_for, moved
from adaline.engine.weighted_sum import net_of
from adaline.spec.core import CoreSpec
from adaline.spec.guard import EMPHASIS_SHIFT, LONGEST_BRAKE
from adaline.spec.widths import level_shift
from adaline.stream import FREEZE

_IN_CACHE = 1 << 14  # values of a line that are emphasised at a time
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


@unless(types.NoneType, lambda channels: 1)
def _stride(channels: Any) -> int:
    return channels


@inline
def _copy(target: Vector, source: Vector) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@unless(types.NoneType, lambda channels, last_x, i, just_read: just_read)
def _earlier(channels: Any, last_x: Vector, i: int, just_read: Number) -> Number:
    """last_x[i]. With one channel that is x[i − 1], and not reading it twice saves a third."""
    return last_x[i]


@inline
def _learned_sums(
    weights: tuple[Vector, Vector],
    lesson: tuple[Number, Cut],
    inputs: tuple[Vector, Vector],
    channels: int | None,
    q: Arithmetic,
    counts: Counts,
) -> tuple[Number, Number]:
    """The delta rule on the first weights with the last sample's inputs; then each one's sum."""
    (w, rival), (gain, places), (last_x, x) = weights, lesson, inputs
    total = rival_total = 0 * gain
    notes, value = new_notes(counts), last_x[0]
    for i in range(len(w)):
        taught, value = _earlier(channels, last_x, i, value), x[i]
        weight, notes = moved(w[i], gain * taught, places, 0, q, notes)
        total += drop(weight, q.dropped) * value
        rival_total += drop(rival[i], q.dropped) * value
        w[i] = weight
    if gain:
        file_notes(counts, WEIGHT, notes)
    return total, rival_total


@kernel
def two_paths(
    piece: Piece,
    channels: int | None,
    room: Vector,
    foreground: Vector,
    paths: Paths,
    guard: Guard,
    step: Step,
    q: Arithmetic,
    counts: Counts,
) -> None:
    """`channels` is None for one in float, whose loop is quicker.

    `room` has a row for the line and one for its emphasis, each a sample longer than the line.
    Only the foreground is counted.
    One pass over the weights makes a sample's updates and the next one's sums, which is quicker.
    """
    (line, _, targets, control, nets, errors), stride = piece, _stride(channels)
    candidate, background, last = paths
    width, floor, samples = len(foreground), step.epsilon, len(control)
    plain, bright = room[0], room[1]
    _copy(window(plain, 0, len(line)), line)
    for i in range(stride, len(line)):
        bright[i] = _emphasised(line[i], line[i - stride])

    power = bright_power = zero = 0 * floor
    own = behind = idle = gain_for(zero, step.rate, q)
    for n in range(samples + 1):
        before, start = n * stride, (n + 1) * stride
        x, bright_x = window(plain, start, width), window(bright, start, width)
        last_x, last_bright_x = window(plain, before, width), window(bright, before, width)
        own_sum, candidate_sum = _learned_sums(
            (foreground, candidate), own, (last_x, x), channels, q, counts
        )
        background_sum = _learned_sums(
            (background, candidate), behind, (last_bright_x, bright_x), channels, q, None
        )[0]
        if n == samples:
            return

        if n & _SLIDE:
            for i in range(stride):
                power += x[width - 1 - i] ** 2 - last_x[i] ** 2
                bright_power += bright_x[width - 1 - i] ** 2 - last_bright_x[i] ** 2
        else:
            power, bright_power = power_of(x, q), power_of(bright_x, q)
        d, net = targets[n], net_of(own_sum, q, counts)
        error = difference(d, net, q, counts)
        nets[n], errors[n] = net, error
        bright_d, bright_error = _emphasised(d, last[0]), _emphasised(error, last[1])
        last[0], last[1] = d, error
        own = behind = idle
        if control[n] & FREEZE:
            continue

        candidate_error = difference(d, net_of(candidate_sum, q, None), q, None)
        background_error = difference(bright_d, net_of(background_sum, q, None), q, None)
        listen(error, d, net, bright_error, background_error, guard)
        octaves = nearest_octave(max(power, floor)), nearest_octave(max(bright_power, floor))
        norm, bright_norm = norms(octaves[0], octaves[1], error, guard)
        brake, (factor, shift) = brake_for(norm, guard), scheduled(control[n], step)
        own = gain_for(error * (brake <= LONGEST_BRAKE), slowed(factor, shift, norm + brake), q)
        behind = gain_for(background_error, slowed(factor, shift, bright_norm - 1), q)
        if ends_block(error, candidate_error, net, d, guard):
            if adopts(guard):
                _copy(foreground, candidate)
                own = idle
            _copy(candidate, background)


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
        line, stride, *per_sample = piece
        w, size = self.memory.weights[0], min(max(_IN_CACHE // stride, 1), len(piece.control))
        room = np.zeros((2, len(w) + (size + 1) * stride), self.dtype)
        channels = None if stride == 1 and self.dtype is np.float64 else stride
        state = w, self.paths, self.guard, self.learning.step, self.arithmetic, self.counts
        for start in range(0, len(piece.control), size or 1):
            part = line[start * stride : (start + size) * stride + len(w)]
            rest = (values[start : start + size] for values in per_sample)
            two_paths(Piece(part, stride, *rest), channels, room, *state)
