"""`Equalizer`: from a modem's samples to its symbols, piece by piece."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaline import stability
from adaline.course.equalizer.alignment import locate, own_delay
from adaline.course.equalizer.capture import Capture, within
from adaline.course.equalizer.outline import prepared
from adaline.course.equalizer.search import TRIED_SYMBOLS
from adaline.course.equalizer.symbols import Sent, levels_of
from adaline.course.scaling import as_stream, as_values, peak, scaled_inputs, user_weights
from adaline.data import Recording, Signals
from adaline.design import Design, with_weights
from adaline.errors import InputError
from adaline.formats import Precision, parse_step
from adaline.learner import Learner, decide, energy
from adaline.options import Choices, Options, blank_design
from adaline.parts import Values
from adaline.stream import FREEZE, KNOWN

_TRIED_FROM = 4000  # symbols; trials on fewer would favour a step that never settles
_BLOCK_VALUES = 1 << 15  # worked on at a time, so that they stay in cache


class Equalizer:
    """Learns from training symbols where it has them, and else from its decisions, or blind.

    The first call finds the gain, the delay and the steps, unless they are given. Later calls go
    on from there. `precision=None` is float. Other keywords are those of `Options`, such as step,
    delay, blind, rule, leak, outputs and arch.
    """

    def __init__(
        self,
        taps: int | None = None,
        constellation: str = "qpsk",
        samples_per_symbol: int = 1,
        feedback_taps: int = 0,
        precision: Precision | None = None,
        *,
        step: float | str | None = None,
        **options: Any,
    ) -> None:
        options |= {"samples_per_symbol": samples_per_symbol, "feedback_taps": feedback_taps}
        step = parse_step(step) if isinstance(step, str) else step
        self._options = Options(taps=taps, constellation=constellation, step=step, **options)
        if self._options.given("epochs", "schedule") or self._options.rule == "least-squares":
            raise InputError("an Equalizer hears each sample once: use adaline.planning.plan")
        # This refuses bad settings now, and not at the first samples.
        outline = replace(self._options, taps=11 if taps is None else taps, is_complex=True)
        outline = replace(outline, scale=None, training_symbols=None, init=None)
        blank_design(outline.with_precision(precision), fixed=precision is not None)
        self._precision, self._given = precision, None
        self.reset()

    @classmethod
    def from_design(cls, design: Design) -> "Equalizer":
        """With the design's weights, gain and steps. Only the training symbols are looked for."""
        if not design.constellation:
            raise InputError("this design is no equalizer: use adaline.AdaptiveFilter")
        self = cls.__new__(cls)
        self._options, self._precision, self._given = Options(), design.precision, design  # type: ignore[assignment]
        self.reset()
        return self

    def reset(self) -> None:
        """Forget all that it has heard."""
        self._learner: Learner | None = None
        self._sent: Sent | None = None  # those that are yet to be taught, from result `_due` on
        self._due = self._symbols = self._start = self._own_delay = 0
        self._left: Values | None = None  # samples short of a whole symbol
        self.delay: int | None = None  # the result that the first training symbol came out as

    @property
    def design(self) -> Design:
        """With the weights as they are now, ready to save or to generate a core from."""
        if self._learner is None:
            raise InputError("the equalizer takes its shape from its samples: call process first")
        return with_weights(self._learner.design, self._learner.layer_weights())

    @property
    def weights(self) -> Values:
        """The taps, channel after channel, then the feedback taps. Several outputs have rows."""
        weights, _ = user_weights(self.design)
        return weights[0] if len(weights) == 1 else weights

    def process(self, x: ArrayLike, training: ArrayLike | None = None) -> tuple[Values, Values]:
        """The output and the decided symbol, in the constellation's units, for each symbol of x.

        `x` is (samples,) or (samples, channels). `training` holds symbols that were sent, with a
        column for each stream. They go on from the last call's if those reached the end of its x.
        Otherwise they are looked for in this x.
        """
        signals = Signals.capture(x, training if training is None or np.size(training) else None)
        values = signals.reference.read(0, len(signals))
        if self._learner is None:
            self._begin(signals)
        elif self._check(signals):
            self._queue(signals)
        assert self._learner is not None
        design = self._learner.design
        values = values if self._left is None else np.concatenate((self._left, values))
        count, spare = divmod(len(values), design.samples_per_symbol)
        self._left = values[-spare:].copy() if spare else None
        results = np.empty((2, count, design.outputs), complex if design.is_complex else float)
        size = max(_BLOCK_VALUES // design.port_inputs, 1)
        for start in range(0, count, size):
            block = values[start * design.samples_per_symbol :]
            block = block[: min(size, count - start) * design.samples_per_symbol]
            results[0, start : start + size], results[1, start : start + size] = self._run(block)
        outputs, decided = results[:, :, 0] if design.outputs == 1 else results
        return outputs, decided

    def _begin(self, signals: Signals) -> None:
        options, per_symbol = self._options, self._options.samples_per_symbol or 1
        sent = signals.desired
        if self._given:
            self._learner = Learner(self._given)
            self._own_delay = own_delay(self._given)
            if self._check(signals):
                self._queue(signals)
            return
        if sent and options.training_symbols is None and not options.blind:
            options = replace(options, training_symbols=sent.length)
        # Only so much is looked at, unless training symbols have yet to be found in it.
        if not sent or options.delay is not None:
            head = (TRIED_SYMBOLS + max(options.delay or 0, 0)) * per_symbol
            signals = replace(
                signals, reference=replace(signals.reference, length=min(head, len(signals)))
            )
        search = prepared(signals, Choices(options, {}))
        design = search.untried()
        is_settled = options.step and search.trains
        if len(search.results) >= _TRIED_FROM and not is_settled:
            best = search.best()
            design = best.design
            if not best.is_open:
                message = "the eye stays closed on these samples: `adaline compare` can say why"
                warnings.warn(message, RuntimeWarning, stacklevel=3)
        self._learner = Learner(replace(design, precision=self._precision))
        self._start, self._own_delay = search.capture.active(design).start, own_delay(design)
        if search.capture.sent and search.trains:
            self._due = self.delay = design.recipe.first_symbol
            self._own_delay = self._due - search.lag * (options.delay is None)
            taught = search.capture.sent.recording.read(0, design.recipe.training_symbols)
            self._sent = replace(search.capture.sent, recording=Recording.from_array(taught.copy()))

    def _check(self, signals: Signals) -> bool:
        """Whether there are training symbols. Refuses signals of another shape than the first."""
        assert self._learner is not None
        design, sent = self._learner.design, signals.desired
        if signals.channels != design.inputs or (sent and len(sent.channels) != design.outputs):
            raise InputError(
                f"the equalizer takes {design.inputs} channels to {design.outputs} streams: "
                "give x and the training symbols a column for each"
            )
        if signals.is_complex and not design.is_complex:
            raise InputError("the equalizer began on real samples: call reset, or make a new one")
        return sent is not None and not self._options.blind

    def _queue(self, signals: Signals) -> None:
        assert self._learner is not None
        assert signals.desired is not None
        design, sent = self._learner.design, self._sent
        new = signals.desired.as_complex() if design.is_complex else signals.desired
        if sent and self._due + sent.count - self._own_delay >= self._symbols:
            done = min(max(self._symbols - self._due, 0), sent.count)
            both = np.vstack((sent.recording.read(done, sent.count), new.read(0, new.length)))
            self._sent, self._due = (
                replace(sent, recording=Recording.from_array(both)),
                self._due + done,
            )
            return
        capture = Capture(design, replace(signals, desired=new))
        assert capture.sent is not None
        self._due = self._symbols + locate(capture, capture.sent).lag + self._own_delay
        self._sent = replace(
            capture.sent, recording=Recording.from_array(new.read(0, new.length).copy())
        )
        if self.delay is None:
            self.delay = self._due

    def _run(self, values: Values) -> tuple[Values, Values]:
        assert self._learner is not None
        design = self._learner.design
        results = range(self._symbols, self._symbols + len(values) // design.samples_per_symbol)
        targets: NDArray[Any] = np.zeros((len(results), design.port_targets))
        control = np.zeros(len(results), np.uint8)
        control[within(results, range(self._start))] = FREEZE
        if self._sent and (known := self._sent.known(self._due, results)):
            targets = self._sent.at(self._due, results)
            control[within(results, known)] = KNOWN
        inputs = scaled_inputs(design, values + 0j if design.is_complex else values)
        stream = as_stream(design, inputs, targets, control)
        nets, _ = self._learner.nets_and_errors(stream)
        self._symbols = results.stop
        if design.precision is None and not energy(nets) < stability.RUNAWAY * nets.size:
            power = energy(inputs) / len(inputs) * design.taps + design.fed_back
            stability.watch(design, math.inf, 0, lambda: stability.Levels(power, 2 * power, 1.0))
        elif design.precision and not design.precision.input.holds(peak(inputs)):
            message = f"samples beyond {design.precision.input} were clipped: use a wider format"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return as_values(design, nets), levels_of(design, decide(design, nets))
