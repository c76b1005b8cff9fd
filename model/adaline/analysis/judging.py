"""Whether a set of formats stays near float, on more than one lucky run."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from adaline.analysis.variants import shortened
from adaline.course.scoring import Score, decibels, loss_db
from adaline.course.table.rows import SAMPLE_FROM
from adaline.design import Design
from adaline.errors import DivergenceError, InputError
from adaline.formats import Precision
from adaline.parts import Values, squares
from adaline.planning import Plan

SEARCH_WORK = 1 << 25  # the most that one run of the search may cost
SPREADS = 3


class Loss(NamedTuple):
    db: float
    accuracy: float  # a share; 0 where there are no classes


class Bound(NamedTuple):
    db: float = math.inf
    accuracy: float = math.inf

    @staticmethod
    def of(plan: Plan, db: float | None, accuracy: float | None) -> "Bound":
        if db is None and accuracy is None:
            # These rules only count wrong signs, and a few more can be many decibels.
            return Bound(accuracy=0.01) if plan.design.learns_from_signs else Bound(db=0.1)
        if db is not None and not 0 < db < math.inf:
            raise InputError(f"the loss can't be {db} dB: give a positive number, such as 0.1")
        if accuracy is not None and not plan.design.classes:
            raise InputError("this task has no classes, so no accuracy: use --max-loss-db")
        if accuracy is not None and not 0 <= accuracy < 1:
            raise InputError(
                f"the accuracy loss can't be {accuracy}: give a share, such as 0.01 for one point"
            )
        return Bound(db or math.inf, math.inf if accuracy is None else accuracy)

    def holds(self, loss: Loss) -> bool:
        return loss.db <= self.db and loss.accuracy <= self.accuracy + 1e-12

    def __str__(self) -> str:
        limits = (self.db, f"{self.db:g} dB"), (self.accuracy, f"{self.accuracy:.2%} in accuracy")
        return " and ".join(text for limit, text in limits if limit < math.inf)


class Noise(NamedTuple):
    """What short words add to a run's outputs, in shares of its mean square error."""

    power: float = 0.0
    variance: float = 0.0  # of what they add to one sample's squared error


class Trial:
    """One run, with float's beside it. Each set of formats is trained on it once."""

    def __init__(self, plan: Plan, held_out: bool = False) -> None:
        self.plan, self.held_out = plan, held_out
        self.scores: dict[Precision | None, Score] = {}

    def loss(self, q: Precision) -> Loss:
        """On the training data or the held-out rows, whichever is worse."""
        real, fixed = self.score(None), self.score(q)
        sets = [(real.settled_mse, fixed.settled_mse, real.accuracy, fixed.accuracy)]
        if self.held_out and real.holdout_mse is not None and fixed.holdout_mse is not None:
            accuracies = real.holdout_accuracy, fixed.holdout_accuracy
            sets.append((real.holdout_mse, fixed.holdout_mse, *accuracies))
        return worst([Loss(loss_db(b, a, real.power), (c or 0) - (d or 0)) for a, b, c, d in sets])

    def score(self, q: Precision | None) -> Score:
        if q not in self.scores:
            self.scores[q] = self._run(replace(self.plan.design, precision=q))
        return self.scores[q]

    def _run(self, design: Design) -> Score:
        return self.plan.train(design, points=1).score


class JudgedTrial(Trial):
    """Also holds each run's outputs against those of the widest formats, sample by sample."""

    def __init__(self, plan: Plan, widest: Precision) -> None:
        super().__init__(plan)
        self.noises: dict[Precision | None, Noise] = {}
        self._outputs, self._errors = self._signals(replace(plan.design, precision=widest))[1:]

    def _run(self, design: Design) -> Score:
        score, outputs, _ = self._signals(design)
        added, error = outputs - self._outputs, np.mean(squares(self._errors)) or np.inf
        excess = (added.conj() * (added - 2 * self._errors)).real / error
        power = float(np.mean(squares(added)) / error)
        self.noises[design.precision] = Noise(power, float(excess.var()))
        return score

    def _signals(self, design: Design) -> tuple[Score, Values, Values]:
        """With the outputs and errors of the samples that are scored."""
        course, blocks = self.plan.course, list[tuple[Values, Values]]()
        training = self.plan.train(design, points=1, sink=lambda *block: blocks.append(block))
        return training.score, *course.scored_outputs(training.design, blocks)


AnyTrial = TypeVar("AnyTrial", bound=Trial)


class Judge:
    """Trials to search on, and others, with data that those never saw, to confirm on."""

    def __init__(self, plan: Plan, bound: Bound, widest: Precision) -> None:
        self.bound, self.widest, self.whole = bound, widest, Trial(plan, held_out=True)
        short = shortened(plan, SEARCH_WORK)
        self._scored = plan.course.scored
        judged, others = short.course.draws(short.design, whole=short is plan)
        self.judged = _stable([JudgedTrial(short.on(draw), widest) for draw in judged])
        confirming = _stable([Trial(short.on(draw), held_out=True) for draw in others])
        self.confirming = [*confirming, self.whole]
        self._quick = self.confirming if short is plan else self.confirming[:-1]
        self._tightened: list[Trial] = []

    def passes(self, q: Precision) -> bool:
        """On the judged trials, and on any confirming one that has turned formats down before."""
        return (
            self._each_holds(self.judged, q)
            and self.bound.holds(self._unlucky_loss(q))
            and self._each_holds(self._tightened, q)
        )

    def confirms(self, q: Precision) -> bool:
        for trial in self.confirming:
            if not self._each_holds([trial], q):
                self._tightened.append(trial)
                return False
        return True

    def worst_loss(self, q: Precision) -> Loss:
        losses = [self._loss(trial, q) for trial in (*self.judged, *self._quick)]
        return worst([*losses, self._unlucky_loss(q)])

    @property
    def runs(self) -> int:
        return sum(len(trial.scores) for trial in (*self.judged, *self.confirming))

    def _each_holds(self, trials: Sequence[Trial], q: Precision) -> bool:
        return all(self.bound.holds(self._loss(trial, q)) for trial in trials)

    def _loss(self, trial: Trial, q: Precision) -> Loss:
        """The run that the user sees must keep the bound outright. In the others, what no number
        of bits can mend, such as NLMS's rounded divisor, says nothing about the formats."""
        if trial is self.whole:
            return trial.loss(q)
        return Loss(*np.subtract(trial.loss(q), np.maximum(trial.loss(self.widest), 0)).tolist())

    def _unlucky_loss(self, q: Precision) -> Loss:
        """What as much fresh data could lose: the mean, and `SPREADS` standard deviations.

        A measured loss is mostly luck, as the added noise happens to meet the error or to cancel
        it, and a search would pick the luckiest formats. The noise's own power has no such luck.
        """
        if len(self.judged) < 2 or self._scored < SAMPLE_FROM:
            return Loss(-math.inf, -math.inf)
        misses = np.maximum([self._loss(trial, q).accuracy for trial in self.judged], 0)
        accuracy = float(misses.mean() + SPREADS * misses.std(ddof=1))
        if self.whole.plan.design.learns_from_signs:  # their nets are no estimate of the target
            return Loss(-math.inf, accuracy)
        powers, variances = np.transpose([trial.noises[q] for trial in self.judged])
        spread = math.sqrt(powers.var(ddof=1) + variances.mean() / self._scored)
        unmendable = max(self.whole.loss(self.widest).db, 0)
        return Loss(unmendable + decibels(1 + powers.mean() + SPREADS * spread, 1), accuracy)


def worst(losses: Sequence[Loss]) -> Loss:
    return Loss(max(loss.db for loss in losses), max(loss.accuracy for loss in losses))


def _stable(trials: list[AnyTrial]) -> list[AnyTrial]:
    """A step near its bound may be past it on other rows, which is no fault of the formats."""
    kept = []
    for trial in trials:
        with suppress(DivergenceError):
            trial.score(None)
            kept.append(trial)
    return kept
