"""`Receiver`: an equalizer at work on a stream, with the training symbols yet to be used."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline import stability
from adaline.course.equalizer.alignment import locate, own_delay
from adaline.course.equalizer.capture import Capture, within
from adaline.course.equalizer.symbols import Sent
from adaline.course.scaling import as_stream, peak, scaled_inputs
from adaline.data import Recording, Signals
from adaline.design import Design
from adaline.errors import InputError
from adaline.learner import Learner, energy, nearest_levels
from adaline.parts import Values, as_parts, from_parts
from adaline.stream import FREEZE, KNOWN

_BLOCK_VALUES = 1 << 18  # worked on at a time, so that they stay in cache


class Receiver:
    """Results are counted from the stream's start. Those before `start` teach nothing."""

    def __init__(self, design: Design, start: int = 0) -> None:
        self.design, self.start, self.learner = design, start, Learner(design)
        self.own_delay = own_delay(design)  # from a symbol's place in the samples to its result
        self.first_due: int | None = None
        self._sent: Sent | None = None
        self._is_lent = False  # its array is the caller's, who may write over it after the call
        self._due = self._done = 0  # the result of `_sent`'s first symbol, and the next result
        self._spare: Values = np.zeros((0, design.inputs))  # samples short of a whole symbol

    def expect(self, sent: Sent, due: int) -> None:
        self._sent, self._due, self._is_lent = sent, due, True
        self.first_due = due if self.first_due is None else self.first_due

    def take_symbols(self, signals: Signals) -> None:
        """They go on from the last ones if those reached this far. Else they are looked for."""
        assert signals.desired is not None
        new, sent = (
            signals.desired.as_complex() if self.design.is_complex else signals.desired,
            self._sent,
        )
        if sent and self._due + sent.count - self.own_delay >= self._done:
            used = min(max(self._done - self._due, 0), sent.count)
            both = np.vstack((sent.recording.read(used, sent.count), new.read(0, new.length)))
            self.expect(replace(sent, recording=Recording.from_array(both)), self._due + used)
            return
        sent, lag = Sent.of(new, self.design.constellation), 0
        if len(signals) >= self.design.samples_per_symbol:
            lag = locate(Capture(self.design, signals), sent).lag
        self.expect(sent, self._done + lag + self.own_delay)

    def check(self, signals: Signals) -> None:
        design, sent = self.design, signals.desired
        if signals.channels != design.inputs or (sent and len(sent.channels) != design.outputs):
            raise InputError(
                f"the equalizer takes {design.inputs} channels to {design.outputs} streams: "
                "give x and the training symbols a column for each"
            )
        if signals.is_complex and not design.is_complex:
            raise InputError("this equalizer is real, and the data complex: make one for it")

    def receive(self, samples: Recording) -> Values:
        """(2, symbols, outputs): the outputs, and the symbols decided."""
        design, per_symbol = self.design, self.design.samples_per_symbol
        count, done = (len(self._spare) + samples.length) // per_symbol, 0
        results = np.empty((2, count, design.outputs), complex if design.is_complex else float)
        size = max(_BLOCK_VALUES // design.port_inputs, 1) * per_symbol
        for start in range(0, samples.length, size):
            values = samples.read(start, min(start + size, samples.length))
            values = np.concatenate((self._spare, values)) if len(self._spare) else values
            whole = len(values) // per_symbol
            self._spare = values[whole * per_symbol :].copy()
            if whole:
                nets = self._nets(values[: whole * per_symbol])
                outputs, decided = as_parts(results)[:, done : done + whole]
                np.multiply(nets, design.precision.output.lsb if design.precision else 1.0, outputs)
                nearest_levels(design, nets, decided)
                done += whole
        if (sent := self._sent) and self._is_lent:
            used = min(max(self._done - self._due, 0), sent.count - 1)
            left = Recording.from_array(sent.recording.read(used, sent.count).copy())
            self.expect(replace(sent, recording=left), self._due + used)
            self._is_lent = False
        self._check_weights(stacklevel=5)
        return results

    def follow(self, x: Any) -> Values | None:
        """As `receive`, in a third of the time, for a few whole symbols of one plain channel.

        None, with nothing changed, for any other samples, or if more is due than decisions.
        """
        design, feeder, sent = self.design, self.learner.feeder, self._sent
        taught = max(self.start, self._due + sent.count if sent else 0)
        if not feeder or len(self._spare) or self._done < taught or design.inputs > 1:
            return None
        if type(x) is not np.ndarray or x.ndim != 1 or x.dtype.kind not in "fc":
            return None
        if len(x) > feeder.most_inputs:
            return None
        count = len(x) // design.samples_per_symbol
        inputs, shape = scaled_inputs(design, x), (count, design.outputs)
        if not (fed := feeder.feed(inputs, np.zeros(shape), 0)):
            return None
        self._done += count
        results = np.empty((2, count, design.nets))
        results[0] = nets = fed[0].reshape(count, -1)
        nearest_levels(design, self._as_words(nets), results[1])
        self._watch(inputs, nets)
        self._check_weights(stacklevel=4)
        return from_parts(results, design.is_complex)

    def _as_words(self, nets: Values) -> NDArray[Any]:
        q = self.design.precision
        return (nets / q.output.lsb).astype(np.int64) if q else nets

    def _check_weights(self, stacklevel: int) -> None:
        if (q := self.design.precision) and peak(self.learner.weights) >= q.weight.max_word:
            message = f"the weights have reached the end of {q.weight}: give it more integer bits"
            warnings.warn(message, RuntimeWarning, stacklevel=stacklevel)

    def _watch(self, inputs: Values, nets: NDArray[Any]) -> None:
        design = self.design
        if design.precision or (power := energy(nets) / len(nets)) < stability.WORSE_THAN_NOTHING:
            return
        heard = energy(inputs) / len(inputs) * design.taps + design.fed_back
        error = power if math.isfinite(power) else math.inf
        stability.watch(design, error, 1.0, lambda: stability.Levels(heard, 2 * heard, 1.0))

    def _learned(self, inputs: Values, targets: Values, control: NDArray[np.uint8]) -> NDArray[Any]:
        """The nets. Short pieces after the first take the quick way, if their flags are alike."""
        design, learner, flags = self.design, self.learner, int(control[0])
        if self._done:
            learner.open_feeder(len(control))
        alike = learner.feeder and not np.count_nonzero(control != flags)
        if alike and learner.feeder and (fed := learner.feeder.feed(inputs, targets, flags)):
            return self._as_words(fed[0].reshape(len(control), -1))
        return learner.nets_and_errors(as_stream(design, inputs, targets, control))[0]

    def _nets(self, values: Values) -> NDArray[Any]:
        design, q = self.design, self.design.precision
        results = range(self._done, self._done + len(values) // design.samples_per_symbol)
        control = np.zeros(len(results), np.uint8)
        control[within(results, range(self.start))] = FREEZE
        if self._sent and (known := self._sent.known(self._due, results)):
            targets = self._sent.at(self._due, results)
            control[within(results, known)] = KNOWN
        else:
            targets = np.zeros((len(results), design.outputs), values.dtype)
        inputs = scaled_inputs(
            design, values.astype(complex, copy=False) if design.is_complex else values
        )
        nets = self._learned(inputs, targets, control)
        self._done = results.stop
        if q and not q.input.holds(peak(inputs)):
            message = f"samples beyond {q.input} were clipped: use a format with more integer bits"
            warnings.warn(message, RuntimeWarning, stacklevel=5)
        self._watch(inputs, nets)
        return nets
