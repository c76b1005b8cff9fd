"""Variants of a plan to try: other word lengths, another order, a part of the data."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.course import SignalCourse, TableCourse
from adaline.data import Signals, Table
from adaline.errors import InputError
from adaline.formats import Precision, Q
from adaline.planning import Plan
from adaline.scoring import Score

FORMATS = ("input", "weight", "coefficient", "output")

_SAMPLE_WORK = 16  # what a sample costs besides its weights, counted in weights


def format_of(q: Precision, name: str) -> Q:
    return getattr(q, name)


def with_bits(q: Precision, **bits: int) -> Precision:
    """Other word lengths for the named `FORMATS`. Ranges stay: only fraction bits come or go."""
    for name, count in bits.items():
        old = format_of(q, name)
        if name == "coefficient":
            q = replace(q, coefficient_bits=count)
        elif count < old.integer:
            raise InputError(f"the {name}'s range alone takes {old.integer} bits")
        elif not old.bipolar:
            change: dict[str, Any] = {name: Q(old.integer, count - old.integer)}
            q = replace(q, **change)
    return q


def settled_mse(score: Score) -> float:
    """A table's error with the weights held, or a signal's in its last quarter."""
    return score.mse if score.final_mse is None else score.final_mse


def work(plan: Plan) -> int:
    """What one run costs, in weights updated. A core does some hundred million a second."""
    design = plan.design
    weights = sum(units * fan_in for units, fan_in in design.layers)
    return max(design.recipe.epochs, 1) * len(plan.course) * (weights + _SAMPLE_WORK)


def reordered(plan: Plan, shift: int) -> Plan:
    """A table's training rows in another order. The held-out rows stay the same."""
    recipe = replace(plan.design.recipe, seed=(plan.design.recipe.seed + shift) % (1 << 63))
    return replace(plan, design=replace(plan.design, recipe=recipe), float_training=None)


def resampled(plan: Plan, shift: int) -> Plan:
    """Another order of rows drawn with replacement: it differs as fresh data would."""
    plan, course = reordered(plan, shift), plan.course
    assert isinstance(course, TableCourse)
    rows = np.random.default_rng([plan.design.recipe.seed, 4]).choice(course.rows, len(course))
    recipe = replace(plan.design.recipe, holdout=0.0)
    return _on_rows(replace(plan, design=replace(plan.design, recipe=recipe)), course.task, rows)


def window(plan: Plan, start: int, stop: int) -> Plan:
    """The same learner on a stretch of its signals, held in memory."""
    course = plan.course
    assert isinstance(course, SignalCourse)
    x, d = course.task.read(start, stop)
    signals = Signals.from_arrays(x, d if course.task.desired else None, rate=course.task.rate)
    return _moved(plan, SignalCourse(plan.design, signals, course.bipolar))


def shortened(plan: Plan, most_work: int) -> Plan:
    """The plan, or if it costs more, the same on a signal's loudest stretch or on fewer rows."""
    course, design = plan.course, plan.design
    size = max(len(course) * most_work // work(plan), 16 * design.fan_in, 1024)
    size += design.input_delay + design.target_delay
    if size >= len(course):
        return plan
    if isinstance(course, SignalCourse):
        start = min(course.survey.loudest, len(course) - size)
        return window(plan, start, start + size)
    table = course.task
    drawn = min(round(size * len(table) / len(course)), len(table))
    rows = np.sort(np.random.default_rng(design.recipe.seed).choice(len(table), drawn, False))
    return _on_rows(plan, table, rows)


def _on_rows(plan: Plan, table: Table, rows: NDArray[np.intp]) -> Plan:
    part = replace(table, inputs=table.inputs[rows], targets=table.targets[rows])
    return _moved(plan, TableCourse(plan.design, part, plan.design.fixed.input.bipolar))


def _moved(plan: Plan, course: SignalCourse | TableCourse) -> Plan:
    """The step's schedule shrinks with the data."""
    recipe, share = plan.design.recipe, len(course) / len(plan.course)
    steady, every = round(recipe.steady * share), max(round(recipe.halve_every * share), 1)
    design = replace(plan.design, recipe=replace(recipe, steady=steady, halve_every=every))
    return replace(plan, design=design, course=course, float_training=None)
