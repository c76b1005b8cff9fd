"""What the inputs' correlation matrix predicts, beside what was measured."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline import stability
from adaline.comparison import Comparison
from adaline.course.scaling import Reals
from adaline.course.scoring import BEHIND_DB, FINISHED, decibels
from adaline.design import MAX_EPOCHS, Design
from adaline.finding import Cure, Finding
from adaline.formats import step_text
from adaline.optimum import LeastSquares
from adaline.parts import from_rows, squares
from adaline.planning import Plan

WIDE_SPREAD = 10
SLOW_EXCESS = 0.5  # of the least error
_MOST_MODES = 1024  # finding more takes far longer than training does


class Fact(NamedTuple):
    name: str
    theory: str
    measured: str


def theory(comparison: Comparison) -> tuple[Fact, ...]:
    design, optimum, best = comparison.float.design, comparison.least_squares, comparison.optimum
    if design.learns_from_signs:  # these rules don't descend the paraboloid
        return ()
    facts = []
    if optimum and best:
        least, real = best.settled_mse, comparison.float.score.settled_mse
        both = f"{real:.4g} float, {comparison.fixed.score.settled_mse:.4g} fixed"
        facts.append(Fact("least error", f"{least:.4g}", both))
        predicted = misadjustment(design, optimum)
        if predicted is not None and least > 1e-20 * comparison.trivial.settled_mse:
            facts.append(Fact("misadjustment", _percent(predicted), _percent(real / least - 1)))
            if (modes := _modes(comparison)) and modes.slow.any() and optimum.least_mse:
                share = _percent(modes.excess[modes.slow].sum() / optimum.least_mse)
                facts.append(Fact("of it, yet to settle", modes.count_text, share))
        if design.fan_in <= _MOST_MODES:
            facts.append(Fact("eigenvalue spread", _figure(optimum.spread), ""))
    if design.learning_rule.can_run_away and design.recipe.epochs:
        stable = comparison.plan.course.stable_step(design)
        facts.append(Fact("stable step", f"below {stable:.4g}", f"{step_text(design.step)} used"))
    return tuple(facts)


def misadjustment(design: Design, optimum: LeastSquares) -> float | None:
    """The excess error that the last step leaves, as a share of the least; None if unknown."""
    if design.leak or not design.recipe.epochs or not design.learning_rule.is_linear:
        return None
    step = design.step / 2 ** (design.recipe.halvings + design.tracking_halvings)
    if design.update == "batch":  # the gradient is exact
        return 0.0
    if design.learning_rule.has_epsilon:
        step /= 1 + design.epsilon_share * design.follows_level
        return step / (2 - step) if step < 2 else math.inf
    return optimum.misadjustment(step)


def linear_step(design: Design, optimum: LeastSquares) -> float | None:
    """The mean step of a rule that LMS's theory is about; None for any other, or with no inputs."""
    power = optimum.power
    return stability.mean_step(design, power) if design.learning_rule.is_linear and power else None


class _Modes(NamedTuple):
    """Each eigenvector of R settles at a rate of its own, and the weakest may not get there."""

    time_constants: Reals  # how many of them the run lasted
    excess: Reals  # the error that float has left along each, in the learner's units
    slow: NDArray[np.bool_]

    @property
    def count_text(self) -> str:
        return f"{self.slow.sum()} of {len(self.slow)} directions"


def _modes(comparison: Comparison) -> _Modes | None:
    training, optimum = comparison.float, comparison.least_squares
    design, recipe = training.design, training.design.recipe
    if not optimum or design.fan_in > _MOST_MODES or not (step := linear_step(design, optimum)):
        return None
    samples = recipe.epochs * len(comparison.plan.course) >> design.tracking_halvings
    if recipe.halvings:  # all the halved steps together go as far as one more stretch
        samples = min(recipe.steady + recipe.halve_every, samples)
    powers, directions = np.linalg.eigh(optimum.R)
    excited = powers > 1e-14 * powers[-1]
    weights = from_rows(training.history.weights[-1], design.is_complex)
    left = (weights - optimum.weights) @ directions[:, excited].conj()
    lasted = step * samples * powers[excited]
    return _Modes(lasted, powers[excited] * squares(left).mean(axis=0), lasted < 3)


def slow_convergence(comparison: Comparison) -> Iterator[Finding]:
    training, optimum, course = comparison.float, comparison.least_squares, comparison.plan.course
    design = training.design
    if not optimum or not comparison.optimum or design.leak or training.stop != "epochs":
        return
    # Sines are as white as inputs can be, and an equalizer's review has looked at its pace.
    if design.fan_in > _MOST_MODES or design.hum or design.constellation:
        return
    least = comparison.optimum.settled_mse
    above = training.score.settled_mse - least
    excess = 10 ** (BEHIND_DB / 10) - 1 if course.defaults.one_pass else SLOW_EXCESS
    if above <= max(excess * least, FINISHED * comparison.trivial.settled_mse):
        return
    if course.defaults.one_pass and optimum.spread < WIDE_SPREAD:  # then the step is the cause
        return
    if not (modes := _modes(comparison)):
        return
    explained = float(np.vdot(optimum.P, optimum.weights).real)
    target_power = optimum.least_mse + explained / design.outputs
    allowed = max(SLOW_EXCESS * optimum.least_mse, FINISHED * target_power)
    if modes.excess[modes.slow].sum() <= allowed:
        return

    evidence = (
        f"The inputs' eigenvalue spread is {_figure(optimum.spread)}, and {modes.count_text} "
        f"have yet to settle: even float ends {decibels(least + above, least):.3g} dB "
        "above the least error."
    )
    if course.defaults.one_pass:  # a live filter hears each sample once
        advice = "It needs a longer recording, fewer taps or a whiter reference."
        yield Finding("slow-convergence", evidence, advice=advice)
    else:
        yield Finding("slow-convergence", evidence, _faster(comparison, modes, allowed))


def _faster(comparison: Comparison, modes: _Modes, allowed: float) -> Cure:
    """What should bring the slow directions' error well under `allowed`."""

    def settles(times: int) -> bool:
        left = modes.excess * np.exp(-2 * modes.time_constants * (times - 1))
        return bool(left[modes.slow].sum() <= allowed / 4)

    if _wants_scaling(comparison.plan):
        return {"scale": True}
    design = comparison.float.design
    largest = stability.safe_step(design, comparison.plan.course.levels(design)) / 4
    times = next(filter(settles, (2**k for k in range(1, 9))), None)
    if times and times * design.step <= largest:
        return {"step": times * design.step}
    if times and times * design.recipe.epochs <= MAX_EPOCHS:
        return {"epochs": times * design.recipe.epochs}
    if not times and 4 * design.step <= largest:
        return {"step": largest}
    return {"rule": "least-squares"}


def _wants_scaling(plan: Plan) -> bool:
    """Whether a table's raw units are the trouble. A step that was given suits only those."""
    course = plan.course
    given = plan.options.step is not None
    if not course.defaults.standardises or plan.design.input_scale or given or not course.optimum:
        return False
    powers = np.diag(course.optimum.R)
    return bool(powers.max() > WIDE_SPREAD * powers[powers > 0].min())


def _percent(share: float) -> str:
    return f"{_figure(100 * share, 3)}%"


def _figure(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e7 else f"{value:.{digits}g}"
