"""Training: a design goes through its course, and what happens is recorded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline import steps
from adaline.course import Course, SignalCourse, TableCourse
from adaline.course.signals import Progress, Sink, deliver
from adaline.design import Design, with_weights
from adaline.learner import Learner
from adaline.passes import peak
from adaline.rule_two import LayeredLearner
from adaline.scaling import Reals, count_clipped
from adaline.scoring import Score, SignalMeter
from adaline.stream import Stream
from adaline.tally import Tallies

CURVE_POINTS = 256  # of a signal's history

_STOPS = {
    "epochs": "stopped at the limit of {epochs}",
    "tolerance": "reached the error tolerance after {epochs}",
    "solved": "got every training row right after {epochs}",
    "best": "never got every row right, and was at its best after {epochs}",
    "least-squares": "was solved by least squares",
}


class History(NamedTuple):
    """A table has a point for the start and for each epoch; a signal, for each stretch."""

    samples: NDArray[np.int64]
    mse: Reals
    accuracy: Reals | None
    weights: Reals  # (points, units, fan-in) of the first layer, in the learner's units


class Peaks(NamedTuple):
    """The largest magnitudes seen, in the learner's units."""

    net: float = 0.0
    error: float = 0.0
    weight: float = 0.0


@dataclass(frozen=True, eq=False)
class Training:
    design: Design  # trained
    start: Design  # the core that becomes `design` when fed its own training streams
    stop: str
    epochs: int
    score: Score
    history: History
    peaks: Peaks
    tallies: Tallies | None
    clipped: int  # input and target values, in one pass, that their formats couldn't hold

    @property
    def stop_text(self) -> str:
        epochs = f"{self.epochs:,} epoch{'s' * (self.epochs != 1)}"
        return f"Training {_STOPS[self.stop].format(epochs=epochs)}."


def train(
    design: Design,
    course: Course,
    *,
    tolerance: float | None = None,
    keep_best: bool = False,
    tally: bool = False,
    progress: Progress | None = None,
    sink: Sink | None = None,
    points: int = CURVE_POINTS,
) -> Training:
    """Run the design's recipe. Only float raises DivergenceError: words saturate or wrap instead.

    With `keep_best`, a run that never gets every row right is cut back to its most accurate epoch.
    """
    if sink and tolerance is not None and design.recipe.epochs > 1:
        # The sink gets the last pass, so first find out which that is.
        epochs_needed = train(design, course, tolerance=tolerance).epochs
        design = replace(design, recipe=replace(design.recipe, epochs=epochs_needed))
    run = _Run(design, course, tally, progress)
    if isinstance(course, TableCourse):
        epochs = _table_epochs(run, course)
    else:
        epochs = _signal_epochs(run, course, None if design.frozen else sink, points)

    stop, best = "epochs" if design.recipe.epochs else "least-squares", None
    for epoch, score in epochs:
        if not keep_best or best is None or (score.accuracy or 0) >= (best[1].accuracy or 0):
            best = epoch, score, run.learner.layer_weights(), len(run.points)
        if epoch and design.learns_from_signs and score.mse == 0:
            stop = "solved"
        elif epoch and tolerance is not None and score.mse <= tolerance:
            stop = "tolerance"
        else:
            continue
        break
    assert best is not None
    if best[0] < epoch:
        stop = "best"
    epoch, score, weights, marks = best

    start = replace(design, recipe=replace(design.recipe, epochs=epoch))
    trained = with_weights(start, weights)
    if isinstance(course, TableCourse) and course.held_out:
        score = course.score(trained)
    elif isinstance(course, SignalCourse) and design.frozen:
        score = course.score(trained, sink)
    samples, mse, accuracy, snapshots = zip(*run.points[:marks], strict=True)
    accuracies = None if accuracy[0] is None else np.array(accuracy)
    return Training(
        design=trained,
        start=start if design.learns_on_chip and epoch else trained,
        stop=stop,
        epochs=epoch,
        score=score,
        history=History(np.array(samples), np.array(mse), accuracies, np.array(snapshots)),
        peaks=run.peaks,
        tallies=run.learner.tallies if tally and design.precision else None,
        clipped=run.clipped,
    )


class _Run:
    """A learner under observation."""

    def __init__(self, design: Design, course: Course, tally: bool, progress: Progress | None):
        if design.frozen:  # the weights of a core that can't learn are found by one that can
            design = replace(design, frozen=False, arch="direct", lanes=1)
        self.design, self.course, self.progress = design, course, progress
        self.learner = (LayeredLearner if design.rule == "madaline-2" else Learner)(design, tally)
        self.seen, self.total = 0, max(design.recipe.epochs, 1) * len(course)
        self.points: list[tuple[int, float, float | None, Reals]] = []
        self.peaks, self.clipped = Peaks(), 0
        self.lsb = design.precision.output.lsb if design.precision else 1.0
        self.runaway = math.inf
        if design.precision is None and not design.learns_from_signs:
            peaks = course.input_peak, course.target_peak
            self.runaway = steps.runaway_error(self.learner.real_weights, *peaks)

    def feed(self, stream: Stream) -> tuple[NDArray[Any], NDArray[Any]]:
        nets, errors = self.learner.nets_and_errors(stream)
        net, error = peak(nets) * self.lsb, peak(errors) * self.lsb
        if not error <= self.runaway or error == math.inf:
            raise self.divergence()
        self.peaks = Peaks(
            max(self.peaks.net, net), max(self.peaks.error, error), self.peaks.weight
        )
        self.seen += len(stream)
        if self.progress:
            self.progress(self.seen, self.total)
        return nets, errors

    def mark(self, mse: float, accuracy: float | None = None) -> None:
        layers = self.learner.layer_weights()
        largest = max(map(peak, layers))
        if not math.isfinite(largest + mse):
            raise self.divergence()
        self.peaks = self.peaks._replace(weight=max(self.peaks.weight, largest))
        self.points.append((self.seen, mse, accuracy, layers[0]))

    def watch(self, mse: float, before: float, first: float) -> None:
        """Stop a float run whose error rises on a step beyond the stable bound."""
        design = self.design
        if design.precision or design.rule not in steps.UNBOUNDED_RULES:
            return
        exact = design.update == "batch" and design.rule == "lms" and not design.recipe.halvings
        rising = mse > before if exact else mse > steps.WORSE_THAN_NOTHING * first
        if rising and design.step > self.course.stable_step(design):
            raise self.divergence()

    def divergence(self) -> Exception:
        return steps.divergence(self.design, self.course.levels(self.design))


def _table_epochs(run: _Run, course: TableCourse) -> Iterator[tuple[int, Score]]:
    design, learner = run.design, run.learner
    examiner = Learner(design)  # apart, so that scoring leaves no trace in the run
    run.clipped = course.clipped(design)

    def examine() -> Score:
        examiner.load(learner.layer_weights())
        score = course.training_score(examiner)
        run.mark(score.mse, score.accuracy)
        return score

    score = examine()
    if not design.recipe.epochs:
        for stream in course.streams(design):
            run.feed(stream)
        yield 0, score
    first = max(score.mse, course.trivial_score(design).mse) if design.weights else score.mse
    for epoch, streams in zip(range(design.recipe.epochs), course.epochs(design), strict=False):
        if isinstance(learner, LayeredLearner):
            learner.begin_epoch(epoch)
        for stream in streams:
            run.feed(stream)
        before, score = score, examine()
        run.watch(score.mse, before.mse, first)
        yield epoch + 1, score


def _signal_epochs(
    run: _Run, course: SignalCourse, sink: Sink | None, points: int
) -> Iterator[tuple[int, Score]]:
    design, epochs = run.design, max(run.design.recipe.epochs, 1)
    stretch = max(-(-len(course) // max(points // epochs, 1)), min(16, len(course)))
    silence = float(course.survey.mean_squares[-1]) if design.precision is None else 0.0
    before = math.inf
    for epoch in range(epochs):
        meter, last_sink = SignalMeter(len(course)), sink if epoch == epochs - 1 else None
        for block in course.blocks():
            stream = course.stream(design, block, epoch)
            if not epoch:
                run.clipped += count_clipped(design, block.inputs, block.targets)
            for part in _parts(block.start, len(stream), stretch):
                results = run.feed(stream[part])
                deliver(design, block.desired[part], *results, meter, last_sink)
                if meter.seen % stretch == 0 or meter.seen == len(course):
                    run.mark(meter.stretch_mse())
        score = meter.score()
        run.watch(score.mse, before, silence)
        before = score.mse
        yield min(epoch + 1, design.recipe.epochs), score


def _parts(start: int, samples: int, stretch: int) -> Iterator[slice]:
    """A block that begins at `start`, cut at each multiple of `stretch`."""
    for end in range(stretch - start % stretch, samples + stretch, stretch):
        yield slice(max(end - stretch, 0), end)
