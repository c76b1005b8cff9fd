"""An equalizer's delay, steps and blind start, by trials in float on the start of its capture."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from adaline import stability
from adaline.course.equalizer import delays
from adaline.course.equalizer.capture import Capture, last_quarter, within
from adaline.course.equalizer.quality import (
    in_phase,
    measured,
)
from adaline.course.equalizer.scores import PREAMBLE_LOST, fault_in, preamble_error, sent_for
from adaline.course.equalizer.symbols import nearest
from adaline.course.scaling import as_stream, as_values
from adaline.course.scoring import NEGLIGIBLE, decibels
from adaline.design import Design, learning_form, with_weights
from adaline.formats import power_of_two_under
from adaline.learner import Learner, energy
from adaline.optimum import least_squares
from adaline.options import Options, passing_through
from adaline.parts import Values
from adaline.spec.rules import is_sign

TRIED_SYMBOLS = 1 << 16
_FITTED_ROWS = 4096
_LONG_TRAINING = 2000  # symbols; fewer are a preamble, even if they fill what has come so far
_NEAR_BOUND = (0.5, 0.95)  # the training step that is tried first, and the largest step
# Steps times the inputs' power, from which the search sets out. The first costs 3% more error.
_TRACKING, _BLIND = 0.07, 0.025
_MOST_HALVINGS = 6  # more would leave a small error few bits
_DELAYS, _STARTS, _MIXES = 5, 16, 5  # that are tried
_PACE_SHARE = 0.1  # what the whole payload's error counts for, in decibels, beside its end's
_AGILITY_DB = 0.06  # that twice the tracking step is worth, as channels move
_CLOSED_DB, _SLIPPED_DB = 100.0, 6.0  # what these count as
_OFFSET_DB = 0.2  # that taking off an offset must gain
_BLIND_COST_DB = 1.0  # that the blind error must gain, to be worth its multipliers


class Setting(NamedTuple):
    training_step: float
    tracking_step: float
    blind_step: float  # 0 for an equalizer that isn't blind
    first_symbol: int
    tap: int  # the one that a blind start passes through
    mix: int  # of the channels in it; 0 gives each output its own


class Tried(NamedTuple):
    cost: float  # in decibels
    mer_db: float
    is_open: bool
    ending: Values  # its last outputs
    design: Design


class Search:
    """`lag` is where the sent symbols lie. `design` has as many training symbols as it will."""

    def __init__(self, design: Design, capture: Capture, options: Options, lag: int) -> None:
        self.design, self.capture, self.options, self.lag = design, capture, options, lag
        self.trains = design.recipe.training_symbols > 0
        self.results = capture.active(self._placed(design, lag))[:TRIED_SYMBOLS]
        # Then no trial tells one step from the other, and the one for both must settle.
        taught = capture.taught(self._placed(design, lag), self.results)
        self.has_one_step = (
            len(taught) > _LONG_TRAINING and last_quarter(self.results).start in taught
        )
        learning, levels = learning_form(design), capture.levels
        rule, stable = design.learning_rule, stability.stable_step(learning, levels)
        steady, self.top = (power_of_two_under(share * stable) for share in _NEAR_BOUND)
        if not rule.is_linear:
            steady = self.top = stability.safe_step(learning, levels)
        unit = design.step / stability.mean_step(design, levels.power) / levels.power
        tracking, self.blind_step = (
            min(power_of_two_under(load * unit * 2**0.5), steady) for load in (_TRACKING, _BLIND)
        )
        centre = (design.taps - 1) // 2
        first = lag + self.trains * (centre // design.samples_per_symbol)
        blind = self.blind_step * design.blind
        self.usual = Setting(steady, tracking, blind, first, centre, 0)
        self._tried: dict[Design, Tried] = {}

    def untried(self) -> Design:
        """From theory and least squares alone."""
        return self._design(self.usual._replace(first_symbol=self._firsts[0]))

    def best(self) -> Tried:
        setting = self._trained() if self.trains else self._started_blind()
        return self.trial(setting)

    def offsets(self, tried: Tried) -> Values | None:
        """What is left of the inputs' offsets, in the learner's units, if taking it off pays.

        A capture's mean is mostly that of its symbols. Beside the decisions, the rest shows.
        """
        design, x = tried.design, self.capture.vectors(self.results[-len(tried.ending) :])
        x, symbols = delays.with_feedback(design, x, nearest(design.slicer, tried.ending))
        if len(x) < 8 * design.fan_in:
            return None
        plain, biased = (least_squares(x, symbols, bias) for bias in (False, True))
        if decibels(plain.least_mse + NEGLIGIBLE, biased.least_mse + NEGLIGIBLE) < _OFFSET_DB:
            return None
        taps = biased.weights[:, : design.signal_inputs].reshape(design.outputs, design.inputs, -1)
        return np.linalg.lstsq(taps.sum(axis=2), -biased.weights[:, -1])[0]

    def _trained(self) -> Setting:
        best = self.usual._replace(first_symbol=self._firsts[0])
        for _ in range(2):
            best = self._with_steps(self._best_of(best, first_symbol=self._firsts))
            if self.options.delay is None and (shift := self._shift(best)):
                best = self._best_of(best, first_symbol=[best.first_symbol + shift])
        if self.options.blind is not None or self.has_one_step:
            return best
        helped = best._replace(blind_step=self.blind_step)
        helped = self._with_steps(self._best_of(helped, first_symbol=self._firsts))
        gain = self.trial(best).cost - self.trial(helped).cost
        return helped if gain > _BLIND_COST_DB and self.trial(helped).is_open else best

    def _started_blind(self) -> Setting:
        design, best = self.design, self.usual
        taps = np.linspace(0, design.taps - 1, min(design.taps, _STARTS)).round().astype(int)
        mixes = range(_MIXES if design.inputs > 1 else 1)
        for step in self._near(self.blind_step, 0, 2, -2):
            start = self.usual._replace(blind_step=step)
            for _ in range(len(mixes[:2])):
                start = self._best_of(start, mix=mixes, tap=taps.tolist())
            best = min(best, self._with_steps(start), key=self._cost)
            if self.trial(best).is_open:
                break
        per_symbol = design.samples_per_symbol
        tap = best.tap + self._shift(best) * per_symbol
        near = range(max(tap - per_symbol, 0), min(tap + per_symbol + 1, design.taps))
        best = self._best_of(best, tap=near)
        return self._with_steps(self._best_of(self._with_steps(best), tap=taps.tolist()))

    def _with_steps(self, setting: Setting) -> Setting:
        steps = {"tracking_step": self._near(setting.tracking_step, *range(-4, 4))}
        if self.trains and not self.has_one_step:
            steps["training_step"] = self._near(self.top, 0, -1, -2, -3)
        if setting.blind_step:
            steps["blind_step"] = self._near(setting.blind_step, *range(-2, 4))
        return self._best_of(setting, **steps)

    def _near(self, step: float, *doublings: int) -> list[float]:
        return [min(step * 2.0**count, self.top) for count in doublings]

    def _best_of(self, setting: Setting, **choices: Iterable[Any]) -> Setting:
        """Each field in turn takes its best value. It keeps the one that it has on a tie."""
        for name, values in choices.items():
            others = (setting._replace(**{name: value}) for value in values)
            setting = min([setting, *others], key=self._cost)
        return setting

    def _cost(self, setting: Setting) -> float:
        return self.trial(setting).cost

    @cached_property
    def _firsts(self) -> list[int]:
        """The delays at which least squares does best on the training symbols, the best first."""
        design, sent = self.design, self.capture.sent
        if self.options.delay is not None or not (sent and self.trains):
            return [self.lag if self.options.delay is None else self.options.delay]
        earliest, latest = self.lag - 2, self.lag + delays.reach(design)
        stop = min(earliest + design.recipe.training_symbols, self.capture.symbols)
        rows = range(max(latest + design.feedback_taps, 0), stop)[:_FITTED_ROWS]
        if len(rows) < 2 * design.fan_in:
            first = self.usual.first_symbol
            return [first, first + 1, first - 1]
        span = range(rows.start - (latest - earliest) - design.feedback_taps, rows.stop)
        errors = delays.least_errors(design, self.capture.vectors(rows), sent.at(earliest, span))
        # Where delays are as good as each other, the middle leaves room for the channel to move.
        away = abs(np.arange(len(errors)) + earliest - self.usual.first_symbol)
        ranks = np.argsort((errors + NEGLIGIBLE) * (1 + 0.004 * away))
        return (earliest + ranks[:_DELAYS]).tolist()

    def _shift(self, setting: Setting) -> int:
        """What least squares would add to the delay, if the trial's decisions are right."""
        design = self._design(setting)
        outputs = self._run(design)[0][-_FITTED_ROWS:]
        if not np.isfinite(outputs).all():
            return 0
        x = self.capture.vectors(self.results[-len(outputs) :])
        found = delays.best_shift(design, x, nearest(design.slicer, outputs))
        return found[0] if found else 0

    @staticmethod
    def _placed(design: Design, first: int) -> Design:
        return replace(design, recipe=replace(design.recipe, first_symbol=first))

    def _design(self, setting: Setting) -> Design:
        design, options = self.design, self.options
        slower = {"tracking_halvings": setting.tracking_step, "blind_halvings": setting.blind_step}
        most = 0 if is_sign(design.learning_rule.error_factor) else _MOST_HALVINGS
        training_step = setting.training_step if self.trains and not self.has_one_step else 0
        step = max(training_step, *slower.values())
        step = options.step or min(step, setting.tracking_step * 2**most)
        if options.step:
            slower["tracking_halvings"] = step
        settings: dict[str, Any] = {
            name: min(max(round(math.log2(step / (own or step))), 0), most)
            for name, own in slower.items()
        }
        settings |= options.given(*slower) | {"step": step, "blind": setting.blind_step > 0}
        design = self._placed(replace(design, **settings), setting.first_symbol)
        if self.trains or options.init is not None:
            return design
        return passing_through(design, setting.tap, self._gains(setting.mix))

    def _gains(self, mix: int) -> Values:
        """Rows that are orthogonal, so that the outputs set out toward different streams."""
        design, powers = self.design, self.capture.powers
        mixed = np.eye(design.inputs)
        if mix:
            parts = np.random.default_rng(mix).normal(size=(2, *mixed.shape))
            mixed = np.linalg.qr(parts[0] + 1j * parts[1] if design.is_complex else parts[0]).Q
        # In eighths of an octave, so that the start hardly depends on how much of it was measured.
        gains = 2 ** (np.round(-4 * np.log2(np.where(powers > 0, powers, 1))) / 8)
        return mixed[np.arange(design.outputs) % design.inputs] * gains

    @cached_property
    def _inputs(self) -> tuple[range, Values]:
        """With the samples that fill the delay line before learning begins."""
        results = range(max(self.results.start - delays.reach(self.design), 0), self.results.stop)
        return results, self.capture.inputs(results)

    def _run(self, design: Design) -> tuple[Values, Values, Design]:
        """The outputs and the errors, and the design that it ends as."""
        (results, inputs), learner = self._inputs, Learner(learning_form(design))
        stream = as_stream(design, inputs, *self.capture.lessons(design, results))
        nets, errors = (
            each[within(results, self.results)] for each in learner.nets_and_errors(stream)
        )
        layers = learner.layer_weights()
        trained = with_weights(design, layers) if np.isfinite(layers[0]).all() else design
        return as_values(design, nets), as_values(design, errors), trained

    def trial(self, setting: Setting) -> Tried:
        design = self._design(setting)
        if design not in self._tried:
            with np.errstate(all="ignore"):
                self._tried[design] = self._judged(design, *self._run(design))
        return self._tried[design]

    def _judged(self, design: Design, outputs: Values, errors: Values, trained: Design) -> Tried:
        slicer, final = design.slicer, last_quarter(self.results)
        taught = self.capture.taught(design, self.results)
        payload = in_phase(slicer, errors[min(len(taught), len(errors) - len(final)) :])
        pace = energy(payload) / payload.size
        if not pace < stability.RUNAWAY:
            return Tried(math.inf, -math.inf, False, outputs[:0], design)
        ending = outputs[-len(final) :]
        # A blind start is chosen as it would be in use: without the sent symbols.
        shown, sent = (
            sent_for(self.capture, design, final, ending) if self.trains else (ending, None)
        )
        score = measured(slicer, shown, sent)
        cost = decibels(score.settled_mse + NEGLIGIBLE, 1) + _PACE_SHARE * decibels(pace, 1)
        is_open = not fault_in(ending[-_FITTED_ROWS:], score, self.capture, trained)
        slipped = sent is None and preamble_error(self.capture, trained) > PREAMBLE_LOST
        cost += _CLOSED_DB * (not is_open) + _SLIPPED_DB * slipped
        cost -= _AGILITY_DB * (math.log2(design.step) - design.tracking_halvings)
        return Tried(cost, score.mer_db or 0.0, is_open, ending[-_FITTED_ROWS:].copy(), design)
