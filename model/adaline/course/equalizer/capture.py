"""A capture as an equalizer's ports take it, with a row of results for each symbol."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from adaline import stability
from adaline.course.equalizer.symbols import Sent
from adaline.course.scaling import Reals, at_rest, scaled_inputs
from adaline.data import Recording, Signals
from adaline.data.signals import BLOCK
from adaline.design import Design
from adaline.parts import Values, as_parts, from_parts, squares
from adaline.stream import FREEZE, KNOWN

MOST_SCORED = 1 << 18  # symbols
_CELL = 64  # symbols whose power is measured together
_IDLE = 1 / 6  # of the signal's power
_LEVEL_ROWS = 4096


class Survey(NamedTuple):
    """In the user's units. The means and powers are each channel's, while the signal lasts."""

    span: range  # of the symbols, less any silence at either end
    means: Values
    powers: Reals  # about the means
    loudest: float  # the strongest stretch's power over the mean
    ends: Values  # (2, channels): each part's least and greatest value

    @staticmethod
    def of(recording: Recording, per_symbol: int) -> "Survey":
        symbols = recording.length // per_symbol
        cell = min(_CELL, symbols) * per_symbol
        block = max(BLOCK // cell // len(recording.channels), 1) * cell
        means, powers, ends = [], [], []
        for start in range(0, recording.length, block):
            values = recording.read(start, min(start + block, recording.length))
            lines = np.ascontiguousarray(as_parts(values).T)
            ends += [lines.min(axis=1), lines.max(axis=1)]
            cells = lines[:, : len(values) // cell * cell].reshape(len(lines), -1, cell)
            means.append(cells.mean(axis=2).T)
            powers.append(cells.var(axis=2).T)
        mean, power = np.vstack(means), np.vstack(powers)
        total = power.sum(axis=1)
        # A median of five cells, so that one click doesn't make all the rest look idle.
        level = np.median(sliding_window_view(total, min(5, len(total))), axis=1).max()
        first, last = np.flatnonzero(total >= _IDLE * level)[[0, -1]].tolist()
        # A cell at the signal's edge is partly silent.
        stop = symbols if last == len(total) - 1 else max(last, first + 1) * _CELL
        active = slice(first, last + 1)
        parts = power[active].mean(axis=0) + mean[active].var(axis=0)
        return Survey(
            range(first * _CELL, stop),
            from_parts(mean[active].mean(axis=0), recording.is_complex),
            parts.reshape(len(recording.channels), -1).sum(axis=1),
            float(total.max() / (total[active].mean() or 1)),
            from_parts([np.min(ends, axis=0), np.max(ends, axis=0)], recording.is_complex),
        )


class Capture:
    """Variants of the design may differ in anything but shape and scaling."""

    def __init__(self, design: Design, signals: Signals, survey: Survey | None = None) -> None:
        self.design, self.signals = design, signals
        self.symbols = len(signals) // design.samples_per_symbol
        self.survey = survey or Survey.of(signals.reference, design.samples_per_symbol)
        self.sent = Sent.of(signals.desired, design.constellation) if signals.desired else None

    def inputs(self, results: range) -> Values:
        """(samples, channels) in the learner's units. There are zeros before the capture."""
        per_symbol = self.design.samples_per_symbol
        start, stop = (max(end, 0) * per_symbol for end in (results.start, results.stop))
        values = scaled_inputs(self.design, self.signals.reference.read(start, stop))
        missing = len(results) * per_symbol - len(values)
        return np.pad(values, ((missing, 0), (0, 0))) if missing else values

    def rows(self, results: range) -> Values:
        """The same with a row for each symbol."""
        return self.inputs(results).reshape(len(results), -1)

    def vectors(self, results: range) -> Values:
        """The delay lines' contents for each of the results, in the order of the weights."""
        taps, per_symbol = self.design.taps, self.design.samples_per_symbol
        lead = -(-taps // per_symbol)
        lines = sliding_window_view(self.inputs(range(results.start - lead, results.stop)), taps, 0)
        newest = lines[(lead + 1) * per_symbol - taps :: per_symbol, :, ::-1]
        return newest.reshape(len(results), -1)

    def active(self, design: Design) -> range:
        """The results that it learns from: the signal, from the preamble on if it needs one."""
        recipe, span = design.recipe, self.survey.span
        start, stop = span.start, span.stop
        if self.sent and (known := self.sent.known(recipe.first_symbol, range(self.symbols))):
            start, stop = known.start if recipe.training_symbols else start, max(stop, known.stop)
        return range(start, stop)

    def taught(self, design: Design, results: range) -> range:
        first = design.recipe.first_symbol
        stop = min(results.stop, first + design.recipe.training_symbols)
        return self.sent.known(first, range(results.start, stop)) if self.sent else range(0)

    def lessons(self, design: Design, results: range) -> tuple[Values, NDArray[np.uint8]]:
        """The targets, and the flags that say which are known and where there is no signal."""
        kind = complex if design.is_complex else float
        targets = np.zeros((len(results), design.outputs), kind)
        flags = np.full(len(results), FREEZE, np.uint8)
        flags[within(results, self.active(design))] = 0
        if self.sent and (taught := self.taught(design, results)):
            targets[within(results, taught)] = self.sent.at(design.recipe.first_symbol, taught)
            flags[within(results, taught)] = KNOWN
        return targets, flags

    @cached_property
    def powers(self) -> Reals:
        """Of each channel, in the learner's units."""
        design, survey = self.design, self.survey
        left = squares(survey.means - at_rest(design, design.input_offset))
        return (survey.powers + left) * np.square(design.input_scale or 1.0)

    @cached_property
    def levels(self) -> stability.Levels:
        design, span = self.design, self.survey.span
        x = self.vectors(span[:_LEVEL_ROWS])
        others = design.fed_back + design.bias
        if not self.powers.any():
            return stability.unit_power(design)
        power = float(self.powers.sum()) * design.taps + others
        peak = max(float(squares(x).sum(axis=1).max()) + others, power * self.survey.loudest)
        strongest = np.linalg.eigvalsh(x.conj().T @ x / len(x))[-1] + bool(others)
        return stability.Levels(power, peak, 1.0, min(float(strongest) / power, 1.0), self.symbols)


def last_quarter(results: range) -> range:
    return results[-min(max(len(results) // 4, 1), MOST_SCORED) :]


def within(whole: range, part: range) -> slice:
    """Where the results of `part` lie among those of `whole`."""
    return slice(max(part.start - whole.start, 0), max(part.stop - whole.start, 0))
