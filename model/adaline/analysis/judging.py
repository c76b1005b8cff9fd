"""Whether a set of formats stays near float, on more than one lucky run."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from adaline.analysis.variants import reordered, settled_mse, shortened, window
from adaline.course import SignalCourse
from adaline.errors import InputError
from adaline.formats import Precision
from adaline.planning import Plan
from adaline.scoring import Score, decibels

ORDERS = 4  # of a table's rows, to judge on; as many others confirm
SEARCH_WORK = 1 << 25  # the most that one run of the search may cost
SPREADS = 2  # standard deviations between runs that must fit under the bound as well

# In eighths of a signal. A run is scored on its last quarter, and no judged one sees the signal's.
_JUDGED_STRETCHES = ((0, 6), (0, 5), (1, 6), (0, 4))
_CONFIRMING_STRETCHES = ((0, 8), (0, 7))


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
        limits = (self.db, f"{self.db:g} dB"), (self.accuracy, f"{100 * self.accuracy:g} points")
        return " and ".join(text for limit, text in limits if limit < math.inf)


class Trial:
    """One run, with float's beside it. Each set of formats is trained on it once."""

    def __init__(self, plan: Plan, held_out: bool = False, allowance: Precision | None = None):
        """What the formats `allowance` lose on this run is not counted against any others."""
        self.plan, self.held_out, self.allowance = plan, held_out, allowance
        self._scores: dict[Precision | None, Score] = {}

    def loss(self, q: Precision) -> Loss:
        """On the training data or the held-out rows, whichever is worse."""
        loss = self._against_float(q)
        return Loss(loss.db - self._allowed.db, loss.accuracy - self._allowed.accuracy)

    @property
    def runs(self) -> int:
        return len(self._scores)

    @cached_property
    def _allowed(self) -> Loss:
        loss = self._against_float(self.allowance) if self.allowance else Loss(0, 0)
        return worst([loss, Loss(0, 0)])

    def _against_float(self, q: Precision) -> Loss:
        real, fixed = self._score(None), self._score(q)
        sets = [(settled_mse(real), settled_mse(fixed), real.accuracy, fixed.accuracy)]
        if self.held_out and real.holdout_mse is not None and fixed.holdout_mse is not None:
            accuracies = real.holdout_accuracy, fixed.holdout_accuracy
            sets.append((real.holdout_mse, fixed.holdout_mse, *accuracies))
        return worst([Loss(decibels(b, a), (c or 0) - (d or 0)) for a, b, c, d in sets])

    def _score(self, q: Precision | None) -> Score:
        if q not in self._scores:
            design = replace(self.plan.design, precision=q)
            self._scores[q] = self.plan.train(design, points=1).score
        return self._scores[q]


class Judge:
    """Trials to search on, and others, with data that those never saw, to confirm on."""

    def __init__(self, plan: Plan, bound: Bound, widest: Precision) -> None:
        self.bound = bound
        # The run that the user sees must keep the bound outright. In the others, what no number
        # of bits can mend, such as NLMS's rounded divisor, says nothing about the formats.
        self.whole = Trial(plan, held_out=True, allowance=None)
        short = shortened(plan, SEARCH_WORK)
        if isinstance(plan.course, SignalCourse):
            judged = [_stretch(short, *ends) for ends in _JUDGED_STRETCHES]
            others = [_stretch(short, *ends) for ends in _CONFIRMING_STRETCHES[short is plan :]]
        else:
            orders = range(ORDERS if plan.design.recipe.shuffle else 1)
            judged = [reordered(short, order) for order in orders]
            others = [reordered(short, ORDERS + order) for order in orders]
        self.judged = [Trial(trial, allowance=widest) for trial in judged]
        self.confirming = [*(Trial(trial, True, widest) for trial in others), self.whole]
        self.cheap_confirming = self.confirming if short is plan else self.confirming[:-1]
        self._tightened: list[Trial] = []

    def passes(self, q: Precision) -> bool:
        """On the judged trials, and on any confirming one that has turned formats down before."""
        return self._agree(self.judged, q) and self._each_holds(self._tightened, q)

    def confirms(self, q: Precision) -> bool:
        for trial in self.confirming:
            if not self._each_holds([trial], q):
                self._tightened.append(trial)
                return False
        return True

    def judged_loss(self, q: Precision) -> Loss:
        return worst([trial.loss(q) for trial in self.judged])

    @property
    def runs(self) -> int:
        return sum(trial.runs for trial in (*self.judged, *self.confirming))

    def _each_holds(self, trials: Sequence[Trial], q: Precision) -> bool:
        return all(self.bound.holds(trial.loss(q)) for trial in trials)

    def _agree(self, trials: Sequence[Trial], q: Precision) -> bool:
        if not self._each_holds(trials, q):
            return False
        losses = [max(trial.loss(q).db, 0) for trial in trials]
        return len(losses) < 2 or (
            statistics.fmean(losses) + SPREADS * statistics.stdev(losses) <= self.bound.db
        )


def worst(losses: Sequence[Loss]) -> Loss:
    return Loss(max(loss.db for loss in losses), max(loss.accuracy for loss in losses))


def _stretch(plan: Plan, first: int, last: int) -> Plan:
    samples, design = len(plan.course), plan.design
    if samples // 2 <= 2 * (design.input_delay + design.target_delay) + design.fan_in:
        return plan  # too short to cut
    return window(plan, samples * first // 8, samples * last // 8)
