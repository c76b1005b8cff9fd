"""A recording, scaled and delayed as its design says, and served in blocks."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaline import steps
from adaline.course.control import control_bytes, held, passes
from adaline.data import Signals
from adaline.design import Design
from adaline.errors import InputError
from adaline.learner import Learner
from adaline.optimum import MAX_SOLVED_WEIGHTS, LeastSquares, wiener
from adaline.passes import energy
from adaline.scaling import (
    Reals,
    as_reals,
    as_stream,
    scaled_inputs,
    scaled_targets,
    user_errors,
    user_outputs,
)
from adaline.scoring import Score, SignalMeter
from adaline.stream import Stream

Sink = Callable[[Reals, Reals], None]  # a block of output and of error, in the user's units
Progress = Callable[[int, int], None]  # samples done, of how many

_BLOCK_VALUES = 1 << 16
_EXCERPT = 1 << 18


class Survey(NamedTuple):
    """What one pass over a recording finds, in the user's units. The desired signal is last."""

    peaks: Reals  # (channels + 1,)
    mean_squares: Reals  # (channels + 1,)
    target_mean: float
    peak_powers: Reals  # (channels,): the largest sum of squares over a delay line
    loudest: int  # where the block with the most of it starts


class Block(NamedTuple):
    start: int
    inputs: Reals  # in the learner's units
    targets: Reals
    desired: Reals  # (samples, 1), in the user's


def survey(signals: Signals, taps: int) -> Survey:
    peaks, energies = np.zeros((2, signals.channels + 1))
    peak_powers, squares = np.zeros(signals.channels), np.zeros((signals.channels, taps))
    total, loudest, size = 0.0, (0.0, 0), max(_BLOCK_VALUES // signals.channels, 1)
    for number, (x, d) in enumerate(signals.blocks(size)):
        both = np.vstack((x.T, d))
        np.maximum(peaks, np.abs(both).max(axis=1), out=peaks)
        if peaks.max() > 1e100:
            raise InputError(f"a signal reaches {peaks.max():.3g}: scale it down")
        total += float(d.sum())
        both *= both
        energies += both.sum(axis=1)
        squares = np.hstack((squares[:, -taps:], both[:-1]))
        sums = np.cumsum(squares, axis=1)
        powers = (sums[:, taps:] - sums[:, :-taps]).max(axis=1)
        np.maximum(peak_powers, powers, out=peak_powers)
        loudest = max(loudest, (float(powers.sum()), -number * size))
    return Survey(peaks, energies / len(signals), total / len(signals), peak_powers, -loudest[1])


class SignalCourse:
    """Variants of the design may differ in anything but shape, scaling and delays."""

    def __init__(
        self, design: Design, signals: Signals, bipolar: bool, surveyed: Survey | None = None
    ) -> None:
        if signals.channels != design.inputs or design.outputs != 1:
            raise InputError(
                f"the design takes {design.inputs} channels to {design.outputs} outputs, "
                f"and the signals have {signals.channels} and 1: give the data that it is for"
            )
        self.task, self.design, self.bipolar, self._survey = signals, design, bipolar, surveyed
        if max(design.input_delay, design.target_delay) >= len(signals):
            raise InputError(f"the signal ends after {len(signals):,} samples: use a shorter delay")
        self.block = max(_BLOCK_VALUES // signals.channels, 1)

    def __len__(self) -> int:
        return len(self.task)

    def total_samples(self, design: Design) -> int:
        return passes(design) * len(self)

    def read(self, start: int, stop: int) -> Block:
        design, task = self.design, self.task
        x = _delayed(task.reference.read, start, stop, design.input_delay)
        desired = _delayed(task.wanted.read, start, stop, design.target_delay)
        inputs = scaled_inputs(design, x, self.bipolar)
        return Block(start, inputs, scaled_targets(design, desired), desired)

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Block]:
        stop = len(self) if stop is None else min(stop, len(self))
        for first in range(start, stop, self.block):
            yield self.read(first, min(first + self.block, stop))

    def stream(self, design: Design, block: Block, epoch: int) -> Stream:
        stop = block.start + len(block.inputs)
        control = control_bytes(design, epoch, block.start, stop, len(self))
        return as_stream(design, block.inputs, block.targets, control)

    def streams(self, design: Design) -> Iterator[Stream]:
        for epoch in range(passes(design)):
            for block in self.blocks():
                yield self.stream(design, block, epoch)

    @cached_property
    def excerpt(self) -> Block:
        """The whole of a short recording, or a stretch of a long one around its loudest part."""
        size = min(max(_EXCERPT // self.design.inputs, 16 * self.design.fan_in), len(self))
        start = min(max(self.survey.loudest - size // 2, 0), len(self) - size)
        return self.read(start, start + size)

    def score(
        self, design: Design, sink: Sink | None = None, progress: Progress | None = None
    ) -> Score:
        """With the design's weights held."""
        learner, meter = Learner(design), SignalMeter(len(self))
        for block in self.blocks():
            stream = as_stream(design, block.inputs, block.targets, held(len(block.inputs)))
            deliver(design, block.desired, *learner.nets_and_errors(stream), meter, sink)
            if progress:
                progress(meter.seen, len(self))
        return meter.score()

    def trivial_score(self, design: Design) -> Score:
        """Of no filter at all, or for prediction, of repeating the last value known."""
        meter = SignalMeter(len(self))
        for start in range(0, len(self), self.block):
            span = start, min(start + self.block, len(self))
            desired = _delayed(self.task.wanted.read, *span, design.target_delay)
            if self.task.desired is None:
                meter.add(desired, _delayed(self.task.wanted.read, *span, design.input_delay))
            else:
                meter.add(desired, np.zeros_like(desired))
        return meter.score()

    @property
    def survey(self) -> Survey:
        if self._survey is None:
            self._survey = survey(self.task, max(self.design.taps, 1))
        return self._survey

    @cached_property
    def optimum(self) -> LeastSquares | None:
        design = self.design
        if design.fan_in > MAX_SOLVED_WEIGHTS:
            return None
        pairs = ((block.inputs, block.targets) for block in self.blocks())
        return wiener(pairs, design.inputs, max(design.taps, 1), design.bias)

    @property
    def input_peak(self) -> float:
        return float(np.abs(scaled_inputs(self.design, self.survey.peaks[:-1], self.bipolar)).max())

    @property
    def target_peak(self) -> float:
        return float(np.abs(scaled_targets(self.design, self.survey.peaks[-1:]))[0])

    def levels(self, design: Design) -> steps.Levels:
        power = energy(scaled_inputs(self.design, np.sqrt(self.survey.peak_powers))) + design.bias
        if self.bipolar:
            power = design.fan_in
        target = math.sqrt(energy(scaled_targets(design, np.sqrt(self.survey.mean_squares[-1:]))))
        levels = steps.Levels(power, power, target, rows=len(self))
        if design.update == "batch" and design.rule == "lms" and power and self.optimum:
            return levels._replace(strongest=self.optimum.eigenvalues[-1] / power)
        return levels

    def stable_step(self, design: Design) -> float:
        return steps.stable_step(design, self.levels(design))


def deliver(
    design: Design,
    desired: Reals,
    nets: Reals,
    errors: Reals,
    meter: SignalMeter,
    sink: Sink | None,
) -> None:
    """Score a block's results, and hand them to the sink."""
    output = user_outputs(design, as_reals(design, nets[:, :1]))
    meter.add(desired, output)
    if sink:
        sink(output[:, 0], user_errors(design, as_reals(design, errors[:, :1]))[:, 0])


def _delayed(read: Callable[[int, int], Reals], start: int, stop: int, delay: int) -> Reals:
    if start >= delay:
        return read(start - delay, stop - delay)
    known = max(stop - delay, 0)
    return np.pad(read(0, max(known, 1))[:known], ((stop - start - known, 0), (0, 0)))
