"""`Run`: a learner under observation, as its course takes it through the data."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline import stability
from adaline.course.scaling import Reals, peak
from adaline.course.scoring import Progress
from adaline.design import Design, learning_form
from adaline.learner import LayeredLearner, Learner
from adaline.options import random_weights
from adaline.spec import mains
from adaline.spec.rules import RESTART_EPOCHS
from adaline.stream import Stream


class Peaks(NamedTuple):
    """The largest magnitudes seen, in the learner's units."""

    net: float = 0.0
    error: float = 0.0
    weight: float = 0.0


class History(NamedTuple):
    """A table has a point for the start and for each epoch; a signal, for each stretch."""

    samples: NDArray[np.int64]
    mse: Reals
    accuracy: Reals | None
    weights: Reals  # (points, units, fan-in) of the first layer, in the learner's units
    power: Reals | None = None  # a signal's, about its mean, to set beside the error
    held: Reals | None = None  # the share of each stretch for which a guard held the weights
    mains: Reals | None = None  # the oscillator's frequency, in Hz


class Run:
    def __init__(
        self, design: Design, course: Any, tally: bool = False, progress: Progress | None = None
    ) -> None:
        design = learning_form(design)
        self.design, self.progress = design, progress
        self.levels: Callable[[], stability.Levels] = lambda: course.levels(design)
        kind = LayeredLearner if design.learning_rule.is_layered else Learner
        self.learner = kind(design, tally)
        self.seen, self.total = 0, max(design.recipe.epochs, 1) * len(course)
        self.points: list[tuple[Any, ...]] = []  # each with the fields of `History`
        self._marked = self._held = 0
        self.peaks, self.clipped = Peaks(), 0
        self.lsb = design.precision.output.lsb if design.precision else 1.0
        self.runaway = math.inf
        if design.precision is None and not design.learns_from_signs:
            peaks = course.input_peak, course.target_peak
            self.runaway = stability.runaway_error(self.learner.real_weights, *peaks)

    def begin_epoch(self, epoch: int) -> None:
        if self.design.learning_rule.is_layered and epoch and epoch % RESTART_EPOCHS == 0:
            self.learner.load(random_weights(self.design, self.design.recipe.seed, epoch))

    def feed(self, stream: Stream) -> tuple[NDArray[Any], NDArray[Any]]:
        nets, errors = self.learner.nets_and_errors(stream)
        net, error = peak(nets) * self.lsb, peak(errors) * self.lsb
        if not error <= self.runaway or error == math.inf:
            self.watch(math.inf)
        self.peaks = Peaks(
            max(self.peaks.net, net), max(self.peaks.error, error), self.peaks.weight
        )
        self.seen += len(stream)
        if self.progress:
            self.progress(self.seen, self.total)
        return nets, errors

    def mark(self, mse: float, accuracy: float | None = None, power: float | None = None) -> None:
        """Add a point to the history."""
        layers = self.learner.layer_weights()
        largest = max(map(peak, layers))
        self.watch(largest + mse)
        self.peaks = self.peaks._replace(weight=max(self.peaks.weight, largest))
        oscillator, held = self.learner.oscillator, None
        if self.design.guarded:
            held = (self.learner.held_samples - self._held) / (self.seen - self._marked)
            self._marked, self._held = self.seen, self.learner.held_samples
        hertz = oscillator and mains.frequency(self.design, oscillator.correction)
        self.points.append((self.seen, mse, accuracy, layers[0], power, held, hertz))

    def history(self, points: int) -> History:
        """Of the first so many points."""
        columns = zip(*self.points[:points], strict=True)
        arrays: list[Any] = [None if column[0] is None else np.array(column) for column in columns]
        return History(*arrays)

    def watch(self, error: float, idle: float = math.inf, before: float = math.nan) -> None:
        """With nothing to compare it with, an error need only be finite."""
        stability.watch(self.design, error, idle, self.levels, before)
