"""`AdaptiveFilter`: a learner behind a delay line, fed its signals piece by piece."""

import copy
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaline import stability
from adaline.course.control import end_batches
from adaline.course.scaling import (
    Reals,
    port_values,
    scaled_inputs,
    scaled_targets,
    user_errors,
    user_outputs,
    user_weights,
)
from adaline.course.signals.survey import survey
from adaline.data.arrays import signal_columns
from adaline.design import Design, with_weights
from adaline.errors import InputError
from adaline.formats import Precision, parse_step
from adaline.gain_watch import GainWatch
from adaline.learner import Learner, energy
from adaline.options import Options, blank_design
from adaline.parts import Values, from_parts
from adaline.stream import FREEZE, LAST, Stream

_USUAL_TAPS = 16
_BLOCK_VALUES = 1 << 17  # turned into words at a time, so that they stay in cache
_LONG = 1 << 22  # bytes; checking more takes longer than copying the learner
_UNCHECKED = (np.float64, np.complex64, np.complex128)


class AdaptiveFilter:
    """Starts from zero weights and an empty delay line. Weight 0 multiplies the newest sample.

    With no step, the rule is NLMS, which is safe at any level. A step alone means LMS. Another
    rule's default step suits signals within ±1, or within the input format. `precision=None` is
    float. Other keywords are those of `Options`: bias, leak, epsilon, update, arch, init, seed.
    `taps` is 16 unless it is given. With `hum` and `sample_rate`, the filter makes its own input.
    Unless `is_complex` says, the filter is complex if `init` or its first signals are.
    """

    def __init__(
        self,
        taps: int | None = None,
        step: float | str | None = None,
        rule: str | None = None,
        precision: Precision | None = None,
        *,
        channels: int = 1,
        **options: Any,
    ) -> None:
        if taps == 0:
            raise InputError("a filter needs a delay line: give taps=1 or more")
        step = parse_step(step) if isinstance(step, str) else step
        given = Options(taps=taps, step=step, rule=rule, **options)
        if not given.hum:
            given = replace(given, inputs=channels, taps=_USUAL_TAPS if taps is None else taps)
        if given.is_complex is None and any(
            map(np.iscomplexobj, np.array(given.init, object).flat)
        ):
            given = replace(given, is_complex=True)
        given = given.with_precision(precision)
        design = blank_design(given, fixed=precision is not None)
        self._options: Options | None = given
        # A core's gain is part of its circuit, so there the formats say what to expect.
        self._finds_gain = design.follows_level and not (
            precision or given.expected_gain or given.hum
        )
        self._begin(design)

    @classmethod
    def from_design(cls, design: Design) -> "AdaptiveFilter":
        """With the design's weights and scaling. The caller applies `delay` and `ahead`."""
        self = cls.__new__(cls)
        self._finds_gain, self._options = False, None
        self._begin(design)
        return self

    def _begin(self, design: Design) -> None:
        if not design.taps or design.units:
            raise InputError("this design is no filter: use adaline.prediction.predict")
        if design.constellation:
            raise InputError("a filter decides no symbols: use adaline.Equalizer")
        self._start, self._learner, self._samples = design, Learner(design), 0
        self._gain_watch = GainWatch() if self._finds_gain else None
        # What the errors' energy would be without learning, at most, and what it is.
        self._start_gain = energy(self._learner.real_weights) * design.fan_in
        self._idle_energy = self._error_energy = 0.0
        self._own_power = design.bias + design.harmonics  # of inputs that the learner makes itself
        scaling = design.input_offset, design.input_scale, design.target_offset, design.target_scale
        self._is_scaled = any(scaling)

    def reset(self) -> None:
        """Go back to the starting weights and an empty delay line."""
        self._begin(self._start)

    @property
    def design(self) -> Design:
        """With the weights as they are now, ready to save or to generate a core from."""
        return with_weights(self._learner.design, self._learner.layer_weights())

    @property
    def weights(self) -> Values:
        """The response, channel after channel, and then the bias if there is one."""
        response, bias = user_weights(self.design)
        return np.append(response, bias) if self._start.bias else response[0]

    def process(
        self,
        x: ArrayLike,
        d: ArrayLike | None = None,
        freeze: ArrayLike = False,
        last: bool = False,
    ) -> tuple[Values, Values]:
        """The output and the error for each sample, both from before that sample's update.

        `x` is (samples,) or (samples, channels). `freeze` holds the weights, for all samples or for
        those where it is true. `last` is the core's TLAST: it applies a batch or delayed updates.
        A filter for `hum` takes the noisy signal alone. Its error is the clean one.
        """
        # This is the path of each short piece, and often of each sample, so it makes few calls.
        feeder, watch, fed = self._learner.feeder, self._gain_watch, None
        if feeder and type(freeze) is bool and not last:
            flags = FREEZE if freeze else 0
            fed = feeder.feed(x, d, flags, watch.room) if watch else feeder.feed(x, d, flags)
        if not (feeder and fed):
            return self._checked_process(x, d, freeze, last)
        nets, errors, heard, wanted, missed = fed
        if self._start.is_complex:
            nets, errors = nets.view(complex), errors.view(complex)
        samples = len(nets)
        self._samples += samples
        if watch and not watch.skips(samples):
            self._look_for_gain(samples, *feeder.taken(samples), nets)
        if self._is_worse(samples, heard, wanted, missed) and not self._start.precision:
            self._check_step(*(each.reshape(samples, -1) for each in feeder.taken(samples)))
        return nets, errors

    def _checked_process(
        self, x: ArrayLike, d: ArrayLike | None, freeze: ArrayLike, last: bool
    ) -> tuple[Values, Values]:
        if (d is None) != bool(self._start.hum):
            taken = "the noisy signal alone" if self._start.hum else "both x and d"
            raise InputError(f"this filter takes {taken}")
        d = x if d is None else d
        if _is_empty(x) and _is_empty(d):
            nothing = from_parts(np.zeros(0), self._start.is_complex)
            return nothing, nothing
        # Long signals are checked on their way through, which saves a pass. So keep a way back.
        unchecked = _is_long(x) and not self._start.bulk_delay
        values, wanted = _columns(x, "x", unchecked), _columns(d, "d", unchecked)
        values = values[:, :0] if self._start.hum else values
        control = self._control(values, wanted, freeze, last)
        if "c" in (values.dtype.kind, wanted.dtype.kind) and not self._start.is_complex:
            self._become_complex()
        design, state = self._start, (self._learner, self._gain_watch)
        before = copy.deepcopy(state) if unchecked else state
        inputs = port_values(design, scaled_inputs(design, values))
        targets = port_values(design, scaled_targets(design, wanted))
        if design.precision is None:
            nets, errors = self._in_float(Stream(inputs, targets, control))
            error_energy, clipped = energy(errors), 0
        else:
            nets, errors, clipped = self._in_words(inputs, targets, control)
            error_energy = 0.0
        if clipped or not math.isfinite(error_energy):
            after, (self._learner, self._gain_watch) = (self._learner, self._gain_watch), before
            signal_columns(x, "x")
            signal_columns(d, "d")
            self._learner, self._gain_watch = after

        if self._samples and not self._is_scaled:  # not at once, as it has to be compiled
            self._learner.open_feeder(len(control))
        self._samples += len(control)
        if design.precision is None:
            heard = energy(inputs) if self._start_gain else 0.0
            if self._is_worse(len(control), heard, energy(targets), error_energy):
                self._check_step(inputs, targets)
        elif clipped:
            q = design.precision
            message = f"values beyond {q.input} (x) or {q.output} (d) were clipped: scale them down"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        nets, errors = from_parts(nets, design.is_complex), from_parts(errors, design.is_complex)
        return user_outputs(design, nets)[:, 0], user_errors(design, errors)[:, 0]

    def _become_complex(self) -> None:
        if self._samples or not self._options or self._options.is_complex is not None:
            raise InputError(
                "this filter is real and these signals are complex: make one with is_complex=True"
            )
        fixed = self._start.precision is not None
        self._begin(blank_design(replace(self._options, is_complex=True), fixed))

    def _control(
        self, inputs: Values, targets: Values, freeze: ArrayLike, last: bool
    ) -> NDArray[np.uint8]:
        samples, channels = inputs.shape
        if channels * self._start.parts != self._start.port_inputs:
            raise InputError(
                f"x has {channels} channels and the filter {self._start.inputs}: "
                "give x as (samples, channels), and the filter that many channels"
            )
        if targets.shape != (samples, 1):
            raise InputError(
                f"x has {samples:,} samples and d {targets.size:,}: give as many of each"
            )
        control = np.zeros(samples, np.uint8)
        if freeze is not False:
            flags = np.asarray(freeze)
            if flags.shape not in ((), (samples,)) or not np.isin(flags, (0, 1)).all():
                raise InputError(f"freeze must be True, False, or {samples:,} of them")
            control[:] = flags
        end_batches(self._start, control, self._samples)
        if last:
            control[-1] |= LAST
        return control

    def _in_float(self, stream: Stream) -> tuple[Reals, Reals]:
        if self._gain_watch is None:
            return self._learner.nets_and_errors(stream)
        results, done = np.empty((2, *stream.targets.shape)), 0
        while done < len(stream):
            watch = self._gain_watch
            part = stream[done : done + (watch.room if watch else _BLOCK_VALUES // 4)]
            nets, errors = self._learner.nets_and_errors(part)
            results[0, done : done + len(part)], results[1, done : done + len(part)] = nets, errors
            done += len(part)
            if watch and not watch.skips(len(part)):
                wide = (np.asarray(each, float) for each in (part.inputs, part.targets))
                self._look_for_gain(len(part), *wide, nets)
        return results[0], results[1]

    def _look_for_gain(self, samples: int, *signals: Reals) -> None:
        if self._gain_watch and (gain := self._gain_watch.take(samples, *signals)):
            self._gain_watch = None
            if gain > 1:
                self._learner.expect_gain(gain)

    def _in_words(
        self, inputs: Reals, targets: Reals, control: NDArray[np.uint8]
    ) -> tuple[Reals, Reals, int]:
        """Nets, errors, and how many values were clipped."""
        learner, lsb = self._learner, self._start.fixed.output.lsb
        size = _BLOCK_VALUES // (
            1 if learner.converts_rows else self._start.inputs * self._start.parts
        )
        results, clipped = np.empty((2, *targets.shape)), 0
        for start in range(0, len(control), size):
            part = slice(start, start + size)
            nets, errors, missed = learner.learn_reals(inputs[part], targets[part], control[part])
            np.multiply(nets, lsb, out=results[0, part])
            np.multiply(errors, lsb, out=results[1, part])
            clipped += missed
        return results[0], results[1], clipped

    def _is_worse(self, samples: int, heard: float, wanted: float, error: float) -> bool:
        """Take in these energies. Are all the errors so far well beyond those of not learning?"""
        self._error_energy += error
        self._idle_energy += wanted + self._start_gain * (heard + self._own_power * samples)
        limit = stability.WORSE_THAN_NOTHING * self._idle_energy
        return not self._error_energy <= limit or self._error_energy == math.inf

    def _check_step(self, inputs: Reals, targets: Reals) -> None:
        design, own_power = self._start, self._own_power

        def levels() -> stability.Levels:
            if design.hum:
                return stability.Levels(own_power, own_power, 0.0)
            power = survey([(inputs, targets)], len(inputs), design.taps).peak_power
            # A piece shorter than the delay line stands for the whole of it.
            power = power * max(design.taps / len(inputs), 1) + design.bias
            return stability.Levels(power, power, 0.0, rows=len(inputs))

        stability.watch(design, self._error_energy, self._idle_energy, levels)


def _is_long(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.nbytes > _LONG


def _columns(values: Any, what: str, unchecked: bool) -> Values:
    """Those that may go `unchecked` are neither copied nor widened."""
    if unchecked and _is_long(values) and values.dtype in _UNCHECKED and values.ndim < 3:
        return values.reshape(len(values), -1)
    return signal_columns(values, what)


def _is_empty(values: Any) -> bool:
    return (
        values in ([], ()) if isinstance(values, list | tuple) else getattr(values, "size", 1) == 0
    )
