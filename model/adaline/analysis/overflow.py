"""Findings about values that leave their formats, and weights that run away."""

import math
from collections.abc import Iterator

from adaline.analysis.headroom import integer_bits
from adaline.analysis.retry import cured_design, first_cure, tallies
from adaline.comparison import Comparison
from adaline.course.scoring import decibels
from adaline.errors import DivergenceError
from adaline.finding import Cure, Finding, count_text
from adaline.formats import Q, step_text

RUNAWAY_DB = 3.0  # over the error of not learning at all


def diverged(error: DivergenceError) -> Finding:
    """For a float run that was stopped, and so left no comparison to diagnose."""
    evidence = "The weights ran away in float, so no format can help. "
    evidence += f"The stable bound on this data is {error.stable_step:.4g}."
    return Finding("divergence", evidence, {"step": error.safe_step})


def divergence(comparison: Comparison) -> Iterator[Finding]:
    """Words can't reach infinity, so a run that diverges bounces between the rails."""
    design = comparison.fixed.design

    def excess_db(run: Comparison) -> float:
        untrained = max(run.trivial.settled_mse, run.float.history.mse[0])
        return decibels(run.fixed.score.settled_mse, untrained)

    if not design.learning_rule.can_run_away or excess_db(comparison) <= RUNAWAY_DB:
        return
    stable = comparison.plan.course.stable_step(design)
    if design.step < stable / 2:
        return
    top = math.ceil(math.log2(min(design.step, stable)))
    cures = [{"step": 2.0 ** (top - halvings)} for halvings in (1, 2, 4)]
    if cure := first_cure(comparison, cures, lambda run: excess_db(run) <= RUNAWAY_DB):
        evidence = (
            f"The error ends {excess_db(comparison):.1f} dB above that of not learning at all, at "
            f"step {step_text(design.step)}. The stable bound is {stable:.4g}."
        )
        yield Finding("divergence", evidence, cure)


def input_clipping(comparison: Comparison) -> Iterator[Finding]:
    course, q = comparison.plan.course, comparison.fixed.design.fixed.input
    if clipped := _clipped(comparison)[0]:
        design = comparison.fixed.design
        values = len(course) * (design.port_inputs or design.inputs)
        evidence = f"{count_text(clipped, values, 'input values')} lie outside {_range(q)}; "
        evidence += f"they reach {course.input_peak:.3g}."
        cures = _wider(comparison, "input_format", q, course.input_peak)
        yield Finding("input-clipping", evidence, cures[0])


def output_saturation(comparison: Comparison) -> Iterator[Finding]:
    course, design, counts = comparison.plan.course, comparison.fixed.design, tallies(comparison)
    places = [
        (_clipped(comparison)[1], len(course) * design.port_targets, "targets"),
        (counts.net.overflows, counts.net.count, "nets"),
        (counts.error.overflows, counts.error.count, "errors"),
    ]
    spilled = [count_text(*place) for place in places if place[0]]
    if not spilled:
        return

    def healthy(run: Comparison) -> bool:
        return not (tallies(run).net.overflows or tallies(run).error.overflows)

    peaks, q = comparison.float.peaks, design.fixed.output
    peak = max(course.target_peak, peaks.net, peaks.error)
    cures = _wider(comparison, "output_format", q, peak)
    evidence = f"{' and '.join(spilled)} left {_range(q)}; in float they reach {peak:.3g}."
    yield Finding("saturation", evidence, first_cure(comparison, cures, healthy) or cures[0])


def weight_saturation(comparison: Comparison) -> Iterator[Finding]:
    tally, q = tallies(comparison).weight, comparison.fixed.design.fixed.weight
    if not tally.overflows:
        return
    peak = comparison.float.peaks.weight
    cures = _wider(comparison, "weight_format", q, peak)
    cure = first_cure(comparison, cures, lambda run: not tallies(run).weight.overflows)
    evidence = f"{count_text(tally.overflows, tally.count, 'updates')} took a weight out of "
    evidence += f"{_range(q)}; in float the weights reach {peak:.3g}."
    yield Finding("saturation", evidence, cure or cures[0])


def _clipped(comparison: Comparison) -> tuple[int, int]:
    """Of the inputs, and of the targets."""
    fixed = comparison.fixed
    return comparison.plan.course.clipped(fixed.design) if fixed.clipped else (0, 0)


def _wider(comparison: Comparison, option: str, q: Q, peak: float) -> list[Cure]:
    """Formats that hold the peak. Fraction bits only go where the word would be too long."""
    least = max(integer_bits(peak), q.integer + 1)
    cures: list[Cure] = []
    for integer in least, least + 1, least + 3:
        trimmed = ({option: f"Q{integer}.{fraction}"} for fraction in range(q.fraction, -1, -1))
        possible = (cure for cure in trimmed if cured_design(comparison, cure))
        cures.append(next(possible, {"scale": True}))
    return cures


def _range(q: Q) -> str:
    return f"{q}'s range of ±{2 ** (q.integer - 1):,}"
