"""Findings about a filter's step: too small to learn, harmfully large, or held back by a delay."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaline import stability
from adaline.course.scaling import squared_unit
from adaline.course.scoring import FINISHED, NEAR_DB, Score, decibels
from adaline.design import Design, direct_form
from adaline.errors import InputError
from adaline.finding import Finding
from adaline.formats import step_text
from adaline.options import Options
from adaline.planning import Plan
from adaline.planning.steps import Trial, Tried, best_step, gain_of, top_step


def wrong_pace(plan: Plan, score: Score) -> Iterator[Finding]:
    """The trial that chooses a step is run again, without what held it back."""
    design, course = replace(plan.design, precision=None), plan.course
    if not (design.taps and design.recipe.epochs == 1) or design.weights:
        return
    is_bound = plan.options.step is not None or not design.learning_rule.has_epsilon
    trial = course.step_trial(design) if is_bound or design.learns_late else None
    if trial is None or not np.ptp(course.typical_inputs):
        return
    pace = _Pace(plan, score, design, trial, trial(design))
    if pace.error <= pace.finished:
        return
    if finding := (is_bound and _wrong_step(pace)) or (design.learns_late and _late_learning(pace)):
        yield finding


class _Pace(NamedTuple):
    plan: Plan
    score: Score
    design: Design
    trial: Trial
    error: float  # the design's own, in the trial

    @property
    def finished(self) -> float:
        return FINISHED * self.plan.course.levels(self.design).target ** 2

    def first_near_best(self, others: list[Tried]) -> Tried:
        enough = 2 * max(min(each.error for each in others), self.finished / 2)
        return next(each for each in others if each.error <= enough)

    def is_slower(self, other: Design) -> bool:
        power = self.plan.course.levels(other).power
        return stability.last_mean_step(self.design, power) < stability.last_mean_step(other, power)

    def gain_db(self, better: Tried) -> float:
        """0 unless it is clear."""
        gain = decibels(self.error, better.error)
        # The trial is on an excerpt, and the whole recording may give a small step time enough.
        has_settled = self.score.settled_mse / squared_unit(self.design) < 2 * better.error
        return (
            gain if gain >= NEAR_DB and not (has_settled and self.is_slower(better.design)) else 0
        )


def _wrong_step(pace: _Pace) -> Finding | None:
    plan, design = pace.plan, pace.design
    better = pace.first_near_best(list(_alternatives(plan, design, pace.trial)))
    if not (gain := pace.gain_db(better)):
        return None
    new = better.design
    cure = {"step": new.step} if new.rule == design.rule else {"rule": new.rule, "step": new.step}
    is_small = pace.is_slower(new)
    fault = "is too small to learn in time" if is_small else "keeps the weights astray"
    evidence = f"The step of {step_text(design.step)} {fault}: in a trial, "
    evidence += f"{new.rule} at {step_text(new.step)} leaves {gain:.1f} dB less error."
    if new.step > top_step(new, plan.course, plan.options):
        evidence += " That step is stable only on inputs no louder than these."
    return Finding("small-step" if is_small else "large-step", evidence, cure)


def _late_learning(pace: _Pace) -> Finding | None:
    """A delay keeps the automatic step small, as that must suit a tone too."""
    design, course, exact = pace.design, pace.plan.course, direct_form(pace.design)
    best = best_step(replace(exact, step=top_step(exact, course, None)), pace.trial, len(course))
    if not (pace.is_slower(best.design) and (gain := pace.gain_db(best))):
        return None
    evidence = (
        f"Updates arrive up to {design.stale_samples} samples late, which holds the step down to "
        f"{step_text(design.step)}: in a trial, exact learning leaves {gain:.1f} dB less error."
    )
    doublings = range(1, math.ceil(math.log2(best.design.step / design.step)) + 1)
    bolder = (replace(design, step=design.step * 2**count) for count in doublings)
    tried = [each for each in (Tried(pace.trial(d), d) for d in bolder) if pace.gain_db(each)]
    if not tried:
        advice = "It needs a longer recording, or a core that takes fewer samples a second."
        return Finding("late-learning", evidence, advice=advice)
    better = pace.first_near_best(tried)
    evidence += (
        f" A step of {step_text(better.design.step)} wins back {pace.gain_db(better):.1f} dB, but "
        "may diverge on inputs that are louder than these, or more like a tone."
    )
    return Finding("late-learning", evidence, {"rule": design.rule, "step": better.design.step})


def _alternatives(plan: Plan, design: Design, trial: Trial) -> Iterator[Tried]:
    """The least change first, and those that are safe at any level before one that isn't."""
    course, formats = plan.course, Options(input_format=plan.options.input_format)

    def best(rule: Design, port: Options | None) -> Tried:
        return best_step(replace(rule, step=top_step(rule, course, port)), trial, len(course))

    yield best(design, formats)
    if design.learning_rule.has_epsilon:
        return
    if "rule" not in plan.reasons:  # else it stands in for NLMS, which can't be had
        with suppress(InputError):
            yield best(replace(design, rule="nlms", expected_gain=gain_of(course)), formats)
    yield best(design, None)
