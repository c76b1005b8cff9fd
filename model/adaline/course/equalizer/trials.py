"""Trial runs of an equalizer, in float on the start of its capture, and what each shows."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaline import stability
from adaline.course.equalizer import delays
from adaline.course.equalizer.capture import Capture, last_quarter, within
from adaline.course.equalizer.quality import in_phase, measured
from adaline.course.equalizer.scores import PREAMBLE_LOST, fault_in, preamble_error, sent_for
from adaline.course.equalizer.symbols import nearest
from adaline.course.scaling import as_stream, as_values
from adaline.course.scoring import NEGLIGIBLE, decibels
from adaline.design import Design, learning_form, with_weights
from adaline.learner import Learner, energy
from adaline.optimum import least_squares
from adaline.parts import Values

TRIED_SYMBOLS = 1 << 16
FITTED_ROWS = 4096  # that least squares is solved on
_PACE_SHARE = 0.1  # what the whole payload's error counts for, in decibels, beside its end's
_AGILITY_DB = 0.06  # that twice the tracking step is worth, as channels move
_CLOSED_DB, _SLIPPED_DB = 100.0, 6.0  # what these count as
_OFFSET_DB = 0.2  # that taking off an offset must gain


class Tried(NamedTuple):
    cost: float  # in decibels
    mer_db: float
    is_open: bool
    ending: Values  # its last outputs
    design: Design


class Trials:
    """Of variants of the design that have its shape, its scaling and its training symbols."""

    def __init__(self, design: Design, capture: Capture) -> None:
        self.design, self.capture = design, capture
        self.results = capture.active(design)[:TRIED_SYMBOLS]
        self._tried: dict[Design, Tried] = {}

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

    def of(self, design: Design) -> Tried:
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
        shown, sent = sent_for(self.capture, design, final, ending) if taught else (ending, None)
        score = measured(slicer, shown, sent)
        cost = decibels(score.settled_mse + NEGLIGIBLE, 1) + _PACE_SHARE * decibels(pace, 1)
        is_open = not fault_in(ending[-FITTED_ROWS:], score, self.capture, trained)
        slipped = sent is None and preamble_error(self.capture, trained) > PREAMBLE_LOST
        cost += _CLOSED_DB * (not is_open) + _SLIPPED_DB * slipped
        cost -= _AGILITY_DB * (math.log2(design.step) - design.tracking_halvings)
        return Tried(cost, score.mer_db or 0.0, is_open, ending[-FITTED_ROWS:].copy(), design)

    def better_delay(self, tried: Tried) -> int:
        """What least squares would add to the delay, if the trial's decisions are right."""
        if not len(tried.ending):
            return 0
        found = delays.best_shift(tried.design, *self._decided(tried))
        return found[0] if found else 0

    def offsets_left(self, tried: Tried) -> Values | None:
        """What is left of the inputs' offsets, in the learner's units, if taking it off pays.

        A capture's mean is mostly that of its symbols. Beside the decisions, the rest shows.
        """
        design = tried.design
        x, symbols = delays.with_feedback(design, *self._decided(tried))
        if len(x) < 8 * design.fan_in:
            return None
        plain, biased = (least_squares(x, symbols, bias) for bias in (False, True))
        if decibels(plain.least_mse + NEGLIGIBLE, biased.least_mse + NEGLIGIBLE) < _OFFSET_DB:
            return None
        taps = biased.weights[:, : design.signal_inputs].reshape(design.outputs, design.inputs, -1)
        return np.linalg.lstsq(taps.sum(axis=2), -biased.weights[:, -1])[0]

    def _decided(self, tried: Tried) -> tuple[Values, Values]:
        """The last input vectors, and the symbols that the trial made of them."""
        x = self.capture.vectors(self.results[-len(tried.ending) :])
        return x, nearest(tried.design.slicer, tried.ending)
