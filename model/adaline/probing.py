"""Choosing a step by trying it in float, where theory says too little."""

import math
from collections.abc import Callable
from dataclasses import replace

from adaline.course import Course, SignalCourse, TableCourse
from adaline.design import Design
from adaline.errors import DivergenceError
from adaline.learner import Learner
from adaline.passes import energy
from adaline.scoring import decibels
from adaline.training import train

NEAR_BEST_DB = 0.1
_MOST_HALVINGS = 20


def best_step(design: Design, course: Course) -> float:
    """Of the design's step and its halvings, the largest that ends near the least error.

    A large step follows an echo quickly, but it also eats into a signal that is meant to remain.
    """
    error_of = _on_table(course) if isinstance(course, TableCourse) else _on_excerpt(design, course)
    errors: list[float] = []
    for halvings in range(_MOST_HALVINGS):
        error = error_of(replace(design, step=design.step / 2**halvings, frozen=False))
        errors.append(error if math.isfinite(error) else math.inf)
        if halvings >= 2 and min(errors[-2:]) >= min(errors[:-2]) < math.inf:
            break
    near = [decibels(error, min(errors)) <= NEAR_BEST_DB for error in errors]
    return design.step / 2 ** near.index(True)


def _on_table(course: TableCourse) -> Callable[[Design], float]:
    def final_error(design: Design) -> float:
        try:
            return train(design, course).score.mse
        except DivergenceError:
            return math.inf

    return final_error


def _on_excerpt(design: Design, course: SignalCourse) -> Callable[[Design], float]:
    steady = replace(design, recipe=replace(design.recipe, epochs=1, halvings=0))
    stream = course.stream(steady, course.excerpt, 0)

    def second_half_error(design: Design) -> float:
        _, errors = Learner(replace(design, weights=())).nets_and_errors(stream)
        return energy(errors[len(stream) // 2 :])

    return second_half_error
