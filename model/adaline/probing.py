"""Short float runs on a signal's loudest stretch, where theory alone would be too cautious."""

import math
from dataclasses import replace

import numpy as np

from adaline import steps
from adaline.course import SignalCourse
from adaline.design import Design
from adaline.learner import Learner
from adaline.passes import energy, peak
from adaline.scoring import decibels
from adaline.training import Peaks

NEAR_BEST_DB = 0.1
_MOST_HALVINGS = 20
_LOOKS_AT_WEIGHTS = 32


def best_step(design: Design, course: SignalCourse) -> float:
    """Of the design's step and its halvings, the largest that ends near the least error.

    A large step follows an echo quickly, but it also eats into a signal that is meant to remain.
    """
    recipe = replace(design.recipe, epochs=1, halvings=0)
    design = replace(design, recipe=recipe, frozen=False)
    stream = course.stream(design, course.excerpt, 0)
    errors: list[float] = []
    for halvings in range(_MOST_HALVINGS):
        learner = Learner(replace(design, step=design.step / 2**halvings, weights=()))
        error = energy(learner.nets_and_errors(stream)[1][len(stream) // 2 :])
        errors.append(error if math.isfinite(error) else math.inf)
        if halvings >= 2 and min(errors[-2:]) >= min(errors[:-2]) < math.inf:
            break
    near = (decibels(error, min(errors)) <= NEAR_BEST_DB for error in errors)
    return design.step / 2 ** list(near).index(True)


def signal_peaks(design: Design, course: SignalCourse) -> Peaks:
    design = replace(design, frozen=False)
    stream, learner = course.stream(design, course.excerpt, 0), Learner(design)
    peaks, size = np.zeros(3), -(-len(stream) // _LOOKS_AT_WEIGHTS)
    runaway = steps.runaway_error(learner.real_weights, course.input_peak, course.target_peak)
    for _ in range(min(max(design.recipe.epochs, 1), _LOOKS_AT_WEIGHTS)):
        for start in range(0, len(stream), size):
            seen = *learner.nets_and_errors(stream[start : start + size]), learner.weights
            np.maximum(peaks, [peak(values) for values in seen], out=peaks)
        if not peaks[1] <= runaway or not np.isfinite(peaks).all():
            raise steps.divergence(design, course.levels(design))
    return Peaks(*peaks.tolist())
