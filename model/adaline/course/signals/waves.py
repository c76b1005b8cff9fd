"""The reference that a hum canceller makes for itself, as a recording."""

import bisect
import copy
from dataclasses import replace

import numpy as np

from adaline.course.scaling import Reals, scaled_targets
from adaline.data import Recording, Signals
from adaline.data.forms import WAV
from adaline.data.signals import BLOCK
from adaline.design import Design
from adaline.learner import Oscillator
from adaline.spec import mains


def with_waves(design: Design, signals: Signals) -> Signals:
    """The signal, and as its reference what the design's oscillator makes of it in float."""
    noisy = replace(signals.wanted, rate=signals.rate or design.sample_rate)
    names = mains.wave_names(design.hum, design.harmonics)
    waves = Recording(_Waves(design, noisy), len(signals), names, noisy.rate, (WAV,))
    return replace(signals, reference=waves, desired=noisy)


class _Waves:
    """Reads any stretch, by going on from the nearest place where an earlier one ended."""

    def __init__(self, design: Design, noisy: Recording) -> None:
        self._design, self._noisy = replace(design, precision=None), noisy
        self._places, self._oscillators = [0], {0: Oscillator(self._design)}

    def __call__(self, start: int, stop: int) -> Reals:
        place = self._places[bisect.bisect(self._places, start) - 1]
        stride = max(BLOCK // self._design.inputs, 1)
        for first in range(place, start, stride):
            self._run(first, min(first + stride, start))
        return self._run(start, stop)

    def _run(self, start: int, stop: int) -> Reals:
        oscillator = copy.copy(self._oscillators[start])
        targets = scaled_targets(self._design, self._noisy.read(start, stop))
        waves = oscillator.waves(np.array(targets, order="C"))
        if stop not in self._oscillators:
            bisect.insort(self._places, stop)
            self._oscillators[stop] = oscillator
        return waves
