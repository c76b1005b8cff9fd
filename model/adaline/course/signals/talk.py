"""Double talk in a recording: where the two-path rule hears it, and how another rule fares."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.course.scaling import Reals
from adaline.course.scoring import decibels
from adaline.course.signals.fitting import Excerpt
from adaline.design import Design, given_its_inputs, learning_form, two_path_form
from adaline.finding import Finding
from adaline.learner import Learner, energy
from adaline.options import Options
from adaline.spec.guard import GUARDED_STEP, lacked

MARGIN = 2  # stretches around a talk, in which it may begin and end
_ABOVE_THE_FLOOR, _AUDIBLE = 10, 1e-3
_DEEP_ENOUGH_DB, _BEHIND_DB = 30, 6


def talking(errors: Reals, powers: Reals, held: Reals) -> NDArray[np.bool_]:
    """The stretches in which the guard held the weights against more than the usual noise."""
    floor = max(_ABOVE_THE_FLOOR * np.quantile(errors, 0.1), _AUDIBLE * powers.mean())
    return (held > 0.5) & (errors > floor)


class Talk(NamedTuple):
    samples: NDArray[np.intp]
    clear: NDArray[np.intp]  # the samples that are well away from those
    voice: Reals  # what the two-path rule keeps of `samples`
    echo: float  # the energy that it takes away
    usual_db: float  # by which it lowers the other samples

    def depth(self, errors: Reals) -> float | None:
        """Decibels by which another rule lowers the echo here, if that is clearly too few."""
        errors = errors[self.samples]
        if not 4 * energy(errors) > energy(self.voice):  # so it was no voice, but a new echo
            return None
        depth = decibels(self.echo, energy(errors - self.voice))
        return depth if depth < min(self.usual_db - _BEHIND_DB, _DEEP_ENOUGH_DB) else None


def find_talk(design: Design, excerpt: Excerpt) -> Talk | None:
    """For a float design of one pass."""
    design = given_its_inputs(two_path_form(learning_form(design)))
    size, learner = 4 * design.guard_block, Learner(design)
    stretches = len(excerpt.targets) // size
    if not stretches:
        return None
    stream = excerpt.stream(np.zeros(len(excerpt.targets), np.uint8))
    errors, held = np.empty((stretches, size)), np.zeros(stretches + 1)
    for n in range(stretches):
        errors[n] = learner.nets_and_errors(stream[n * size : (n + 1) * size])[1][:, 0]
        held[n + 1] = learner.held_samples
    targets = excerpt.targets[: errors.size].reshape(errors.shape)
    left, heard = (errors**2).sum(axis=1), (targets**2).sum(axis=1)
    talk = talking(left, heard, np.diff(held) / size)
    if not talk.any():
        return None
    loud = ~talk & (heard >= np.median(heard[~talk])) if not talk.all() else talk
    usual = decibels(
        1, float(np.median(left[loud] / np.maximum(heard[loud], np.finfo(float).tiny)))
    )
    echo = energy(targets[talk] - errors[talk])
    clear = np.convolve(talk, np.ones(2 * MARGIN + 1))[MARGIN:-MARGIN] == 0
    during, away = (np.flatnonzero(flags.repeat(size)) for flags in (talk, clear))
    return Talk(during, away, errors[talk].ravel(), echo, usual)


def double_talk(design: Design, depth: float, given: Options) -> Finding:
    evidence = (
        f"Someone else talks in the desired signal, and {design.rule} learns from that too: "
        f"meanwhile it lowers the echo by only {depth:z.0f} dB, and distorts the voice."
    )
    # A share that the planner chose for NLMS goes when the rule does.
    share = design.epsilon_share if given.given("epsilon_share") else Design.epsilon_share
    if extras := lacked(replace(design, epsilon_share=share)):
        advice = f"Use --rule two-path, with no {', '.join(extras)}."
        return Finding("double-talk", evidence, advice=advice)
    step = {} if given.step is None else {"step": GUARDED_STEP}
    return Finding("double-talk", evidence, {"rule": "two-path", **step})
