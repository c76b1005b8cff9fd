"""Optimum, float and fixed point side by side, on the same data, order, start and step."""

import builtins
from dataclasses import dataclass, replace
from typing import Any

from adaline.course import SignalCourse
from adaline.course.signals import Progress, Sink
from adaline.design import Design, with_weights
from adaline.formats import Precision
from adaline.optimum import LeastSquares
from adaline.planning import Plan
from adaline.scoring import Score, decibels
from adaline.training import Training


@dataclass(frozen=True, eq=False)
class Comparison:
    plan: Plan
    float: Training
    fixed: Training
    optimum: Score | None  # of the best linear weights, held; None if they are too many to solve
    trivial: Score  # of the commonest class, the mean, no filter, or the last value known

    @property
    def least_squares(self) -> LeastSquares | None:
        """In the learner's units."""
        return self.plan.course.optimum

    @property
    def loss_db(self) -> builtins.float:
        """Fixed point's error over float's: for signals, in the last quarter."""
        fixed, real = self.fixed.score, self.float.score
        if fixed.final_mse is None or real.final_mse is None:
            return decibels(fixed.mse, real.mse)
        return decibels(fixed.final_mse, real.final_mse)

    @property
    def remarks(self) -> tuple[str, ...]:
        return remarks(self.float, self.plan)

    def with_precision(self, precision: Precision, tally: bool = False) -> "Comparison":
        design = replace(self.plan.design, precision=precision)
        return replace(self, fixed=self.plan.train(design, tally=tally))

    def as_dict(self) -> dict[str, Any]:
        q = self.fixed.design.fixed
        return {
            "float": self.float.score.as_dict(),
            "fixed": self.fixed.score.as_dict(),
            "optimum": self.optimum and self.optimum.as_dict(),
            "trivial": self.trivial.as_dict(),
            "precision": {
                name: value if isinstance(value, int) else str(value)
                for name, value in vars(q).items()
            },
        }


def compare(
    plan: Plan, *, tally: bool = True, progress: Progress | None = None, sink: Sink | None = None
) -> Comparison:
    """`sink` gets the fixed-point run's signals."""

    design, course = plan.design, plan.course
    real = plan.float_training or plan.train(replace(design, precision=None))
    fixed = plan.train(tally=tally, progress=progress, sink=sink)
    optimum = course.score(optimal_design(design, course.optimum)) if course.optimum else None
    return Comparison(plan, real, fixed, optimum, course.trivial_score(design))


def optimal_design(design: Design, optimum: LeastSquares) -> Design:
    """A float ADALINE with the design's inputs and scaling, and the least-squares weights."""
    plain: dict[str, Any] = {"rule": "lms", "units": (), "weights": (), "update": "online"}
    linear = replace(design, **plain, leak=0.0, precision=None, arch="direct", lanes=1)
    return with_weights(linear, [optimum.weights])


def remarks(training: Training, plan: Plan) -> tuple[str, ...]:
    """What a user should know when the learner is the wrong one for the task."""
    design, score, course = training.design, training.score, plan.course
    if isinstance(course, SignalCourse):
        offset, power = course.survey.target_mean, course.survey.mean_squares[-1]
        if design.bias or offset**2 <= power / 2 or (score.reduction_db or 0) > 3:
            return ()
        return (
            f"The desired signal's offset of {offset:.4g} stays in the error, and hides the "
            "reduction in that figure. --bias removes it, and the lowest frequencies with it.",
        )
    trivial = course.trivial_score(design)
    hopeless = 0.98 * trivial.mse
    if score.accuracy is None or trivial.accuracy is None:
        useless = score.mse > hopeless > 0
        return ("This is hardly better than always guessing the mean.",) * useless
    # Where no input correlates with the target, the best line is no line at all.
    if not design.units and score.mse >= hopeless and course.optimum.least_mse >= hopeless:
        return (
            "A single ADALINE can't learn this: no straight line separates the classes, as in "
            "XOR. A MADALINE can: try --units 3.",
        )
    if score.accuracy <= trivial.accuracy:
        cure = "more --epochs, or more --units" if design.units else "more --epochs, or --units 3"
        return (f"This is no better than always guessing the commonest class: try {cure}.",)
    return ()
