"""Hum in a recording: the reference that a core makes for it, and which harmonics are there."""

import bisect
from dataclasses import replace

import numpy as np

from adaline.course.scaling import Reals, scaled_targets
from adaline.data import Recording, Signals
from adaline.data.forms import WAV
from adaline.data.signals import BLOCK
from adaline.design import Design
from adaline.finding import Finding
from adaline.learner import Oscillator
from adaline.spec import mains

_MOST_CHOSEN = 16  # harmonics; each takes multipliers or clocks, and two tables
_LOOK_SECONDS, _MOST_SAMPLES = 16, 1 << 21
_SEGMENT_CYCLES = 50  # so that the spectrum's bins lie a fiftieth of the hum apart
_STANDS_OUT = 10  # times the power of its neighbours
_FAINTEST = 1e-5  # of the strongest line's power
_MAINS = (50.0, 60.0)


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
        oscillator = self._oscillators[start].copy()
        targets = scaled_targets(self._design, self._noisy.read(start, stop))
        waves = oscillator.waves(np.array(targets, order="C"))
        if stop not in self._oscillators:
            bisect.insort(self._places, stop)
            self._oscillators[stop] = oscillator
        return waves


def lines(noisy: Recording, hum: float, rate: float) -> Reals:
    """The power of each harmonic that stands out of the spectrum; 0 for one that doesn't."""
    count = min(mains.harmonics_below_half(hum, rate), mains.MAX_HARMONICS)
    size, found = round(_SEGMENT_CYCLES * rate / hum), np.zeros(count)
    length = min(noisy.length, round(_LOOK_SECONDS * rate), _MOST_SAMPLES) // size * size
    if not length or 2 * hum >= rate:
        return found
    start = (noisy.length - length) // 2
    segments = noisy.read(start, start + length)[:, 0].reshape(-1, size)
    segments = (segments - segments.mean(axis=1, keepdims=True)) * np.hanning(size)
    power = (abs(np.fft.rfft(segments)) ** 2).mean(axis=0)
    for n in range(count):
        middle, spread = (n + 1) * _SEGMENT_CYCLES, 1 + (n + 1) // 4  # the mains may be ½% off
        line = power[middle - spread : middle + spread + 1].max()
        around = np.median(power[middle - spread - 8 : middle + spread + 9])
        found[n] = line * (line > _STANDS_OUT * around)
    return found * (found > _FAINTEST * found.max())


def harmonics_for(powers: Reals) -> int:
    """Up to the last that is there, and at least the usual few, as hum changes with the load."""
    present = np.flatnonzero(powers[:_MOST_CHOSEN])
    return max(min(mains.USUAL_HARMONICS, len(powers)), int(present.max(initial=0)) + 1)


def harmonic_to_follow(powers: Reals) -> int:
    """The first, unless another is far stronger. With only high ones, none can be followed."""
    low = powers[: mains.MOST_FOLLOWED]
    if not low.any():
        return int(not powers.any())
    return 1 if _STANDS_OUT * low[0] > low.max() else int(low.argmax()) + 1


def hum_faults(design: Design, noisy: Recording) -> tuple[Finding, ...]:
    """Lines that the core has no sines for."""
    own = lines(noisy, design.hum, design.sample_rate)
    for hum in set(_MAINS) - {design.hum}:
        if lines(noisy, hum, design.sample_rate).sum() > _STANDS_OUT * own.sum():
            evidence = f"The signal has lines at multiples of {hum:g} Hz, not of {design.hum:g}."
            return (Finding("wrong-mains", evidence, {"hum": hum}),)
    beyond = np.cumsum(own[::-1])[::-1] / (own.sum() or 1)  # the share from each harmonic on
    needed = int(np.count_nonzero(beyond > 1e-3))
    if needed <= design.harmonics or beyond[design.harmonics] < 1e-2:
        return ()
    evidence = f"{beyond[design.harmonics]:.0%} of the hum lies above harmonic {design.harmonics}."
    return (Finding("too-few-harmonics", evidence, {"harmonics": needed}),)
