"""`Rehearsal`: float runs on an excerpt, to choose a step by and to judge a trained filter."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adaline.answer import Answer
from adaline.course.control import control_bytes
from adaline.course.protocol import Review
from adaline.course.run import History
from adaline.course.scoring import EXACT, FINISHED, NEAR_DB, decibels
from adaline.course.signals.carrier import find_carrier_offset, keeps_turning, unfollowed
from adaline.course.signals.faults import faults
from adaline.course.signals.fitting import Excerpt, steady_fit
from adaline.course.signals.holding import Errors, errors_of, steady_errors
from adaline.course.signals.job import judge
from adaline.course.signals.survey import Survey
from adaline.course.signals.talk import Talk, double_talk, find_talk
from adaline.design import Design, given_its_inputs, learning_form, with_weights
from adaline.learner import Learner, energy
from adaline.options import Options
from adaline.parts import Values, squares
from adaline.stream import Stream

_DROWNS = 10  # times the echo's power
_HARMED = 1.01  # times the power of doing nothing; a voice and a faint echo can agree by chance


@dataclass(eq=False)
class Rehearsal:
    start: Design  # untrained
    excerpt: Excerpt
    survey: Survey
    predicting: bool

    @cached_property
    def carrier_offset(self) -> float:
        return 0.0 if self.predicting else find_carrier_offset(self.excerpt, self.start.taps)

    @cached_property
    def _stilled(self) -> Excerpt:
        """The excerpt, with a response that doesn't spin."""
        return self.excerpt.spun(self.carrier_offset)

    @cached_property
    def _turns(self) -> bool:
        """Where the phase doesn't stay, an old copy of the weights says nothing of the new ones."""
        return not self.predicting and keeps_turning(self.excerpt, self.start.taps)

    def cost(self, tried: Design) -> float:
        """The mean square error of one pass at one step, as `Errors.cost` counts it."""
        tried = _one_pass(tried)
        errors, eaten = self._errors(tried, 0), 0.0
        centred = (16 * squares(self.survey.means) <= self.survey.variances).all()
        if tried.bias and centred and not tried.weights:
            # Then a bias can only follow the wanted signal's slow part, which is a loss.
            biased, errors = errors, self._errors(replace(tried, bias=False, lanes=1), 0)
            eaten = energy(biased.running - errors.running) / len(errors.running)
        return max(errors.cost(self._steady) + eaten, EXACT * float(self.survey.variances[-1]))

    def review(self, trained: Design, history: History, given: Options, is_call: bool) -> Review:
        excerpt, (errors, running) = self._stilled, self._replayed(trained, history)
        idle, nothing = excerpt.targets[excerpt.settled :, 0], "doing nothing"
        if varied := np.ptp(idle):
            idle, errors = idle - idle.mean(), errors - errors.mean()
        if self.predicting:
            later = np.arange(excerpt.settled, len(excerpt.targets))
            targets = excerpt.targets[:, 0]
            steps = targets[later] - targets[np.maximum(later - trained.delays, 0)]
            if 0 < energy(steps) < energy(idle):
                idle, nothing = steps, "repeating the last value"

        best = steady_fit(excerpt, trained.taps, excerpt.settled)
        learns = trained.recipe.epochs and not trained.frozen
        answer = judge(errors, idle, best, nothing, held=not (learns and self._turns))
        if answer.status == "bad" and trained.guarded and energy(errors) < _HARMED * energy(idle):
            answer = self._without_the_talker(trained, history) or answer
        if not (varied and np.ptp(excerpt.inputs, axis=0).any()):
            return Review(answer)
        error = min(energy(errors) / len(errors), best.error if best else math.inf)
        findings = [*faults(trained, excerpt, error, given, self.predicting)]
        if best:
            least = max(best.error, FINISHED * best.variance)
            behind = decibels(float(running.var()), least)
            findings += unfollowed(self.carrier_offset, trained.sample_rate, behind, answer)
        if is_call and trained.learns_on_chip and not trained.guarded:
            depth = self.depth_in_double_talk(replace(trained, weights=self.start.weights))
            findings += [double_talk(trained, depth, given)] if depth is not None else []
        return Review(answer, tuple(findings))

    def _without_the_talker(self, trained: Design, history: History) -> Answer | None:
        """A loud talker drowns what is cancelled, so the latest clear samples must speak."""
        if not (talk := self._talk):
            return None
        length, settled = len(self.excerpt.targets), self.excerpt.settled
        alone = talk.clear[len(talk.clear) * settled // length :]
        if len(alone) < (length - settled) / 8:
            return None
        idle = self.excerpt.targets[alone, 0]
        if talk.voice.var() < _DROWNS * idle.var():  # so it may be an echo that nothing fits
            return None
        earlier = replace(self, excerpt=self.excerpt._replace(settled=int(alone[0])))
        errors = earlier._replayed(trained, history).held[alone - alone[0]]
        if not decibels(float(idle.var()), float(errors.var())) > NEAR_DB:  # nothing was clear
            return None
        answer = judge(errors - errors.mean(), idle - idle.mean(), None, "doing nothing")
        return answer._replace(text=f"{answer.text[:-1]} where nobody else talks.")

    def depth_in_double_talk(self, tried: Design) -> float | None:
        if not (talk := self._talk):
            return None
        design = given_its_inputs(learning_form(_one_pass(tried)))
        return talk.depth(Learner(design).nets_and_errors(self._stream(design, 0))[1][:, 0])

    @cached_property
    def _talk(self) -> Talk | None:
        return find_talk(_one_pass(self.start), self.excerpt)

    def _replayed(self, trained: Design, history: History) -> Errors:
        """The errors of the last pass, from the weights that it had as the excerpt began."""
        design, recipe = replace(trained, precision=None), trained.recipe
        epoch = max(recipe.epochs, 1) - 1
        if trained.frozen:
            design = replace(design, recipe=replace(recipe, epochs=0))
        elif recipe.epochs:
            begins = epoch * self.survey.samples + self.excerpt.start
            design = replace(design, weights=self.start.weights)
            if passed := int(np.searchsorted(history.samples, begins, "right")):
                design = with_weights(design, [history.weights[passed - 1]])
        errors = self._errors(design, epoch)
        if design.recipe.epochs == 1:
            return errors
        # These weights have met the samples that score them.
        flattery = math.sqrt(1 + 2 * design.fan_in / self.survey.samples)
        return errors._replace(held=errors.held * flattery)

    @cached_property
    def _steady(self) -> Values | None:
        return steady_errors(self._stilled, self.start.taps, self.start.bias)

    def _errors(self, design: Design, epoch: int) -> Errors:
        offset = self.carrier_offset if design.recipe.epochs else 0.0
        errors = errors_of(design, self._stream(design, epoch), self.excerpt.settled, offset)
        return errors._replace(held=errors.running) if self._turns else errors

    def _stream(self, design: Design, epoch: int) -> Stream:
        start, stop = self.excerpt.start, self.excerpt.start + len(self.excerpt.inputs)
        return self.excerpt.stream(control_bytes(design, epoch, start, stop, self.survey.samples))


def _one_pass(design: Design) -> Design:
    return replace(design, recipe=replace(design.recipe, epochs=1, halvings=0), precision=None)
