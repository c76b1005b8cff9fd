"""Hum as lines in a spectrum: which harmonics are there, and whether a canceller removes them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.answer import Answer
from adaline.course.protocol import Review
from adaline.course.scaling import Reals, scaled_targets
from adaline.course.scoring import decibels
from adaline.data import Recording
from adaline.design import Design
from adaline.finding import Finding
from adaline.formats import step_text
from adaline.learner import Learner
from adaline.options import own_step
from adaline.spec import mains
from adaline.stream import Stream

_MOST_CHOSEN = 16  # harmonics; each takes multipliers or clocks, and two tables
_ALIASED = 3  # the third harmonic is often strong enough to count as an alias
_LOOK_SECONDS, _SETTLING_SECONDS, _MOST_SAMPLES = 20, 2, 1 << 22
_SEGMENT_CYCLES, _FEWEST_CYCLES = 50, 12
_AROUND = 8  # bins on each side, whose median is the floor under a line
_STANDS_OUT = 10  # times that floor
_FAINTEST = 1e-5  # of the strongest line's power
_NEAR, _FAR = 0.005, 0.04  # by which the mains may be off: usually, and at worst
_GOOD_DB, _BAD_DB = 15, 6
_DISTORTION = 0.25  # of the power between the lines
_MAINS = (50.0, 60.0)


class Spectrum(NamedTuple):
    power: Reals
    floor: Reals
    rate: float
    size: int  # samples in a segment

    @staticmethod
    def of(values: Reals, hum: float, rate: float) -> "Spectrum":
        size = min(round(_SEGMENT_CYCLES * rate / hum), len(values))
        segments = values[len(values) % size :].reshape(-1, size)
        segments = (segments - segments.mean(axis=1, keepdims=True)) * np.hanning(size)
        power = (abs(np.fft.rfft(segments)) ** 2).mean(axis=0)
        power = power[: _SEGMENT_CYCLES * (mains.MAX_HARMONICS + 4)]
        padded = np.pad(power, _AROUND, "reflect")
        around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _AROUND + 1)
        return Spectrum(power, np.median(around, axis=1), rate, size)

    @property
    def lines(self) -> Reals:
        """The power in each bin that stands out, and 0 in the others."""
        return self.power * (self.power > _STANDS_OUT * self.floor)

    def near(self, hertz: float, share: float) -> NDArray[np.bool_]:
        """The bins that a line there may reach, or its alias."""
        spacing = self.rate / self.size
        distance = abs(np.arange(len(self.power)) * spacing - abs(math.remainder(hertz, self.rate)))
        return distance <= 1.5 * spacing + share * hertz

    def harmonics(self, hum: float, share: float = _NEAR) -> NDArray[np.bool_]:
        """A row of such bins for each harmonic that is worth a look."""
        count = max(mains.harmonics_below_half(hum, self.rate), _ALIASED)
        count = min(count, mains.most_harmonics(hum, self.rate))
        shares = (max(share / (n + 1), _NEAR) if n >= _ALIASED else share for n in range(count))
        return np.array([self.near((n + 1) * hum, each) for n, each in enumerate(shares)])


def _look(noisy: Recording, rate: float) -> Reals:
    length = min(noisy.length, round(_LOOK_SECONDS * rate), _MOST_SAMPLES)
    return noisy.read(noisy.length - length, noisy.length)


def line_powers(noisy: Recording, hum: float, rate: float) -> Reals:
    """Of each harmonic that stands out of the spectrum; 0 for one that doesn't."""
    spectrum = Spectrum.of(_look(noisy, rate)[:, 0], hum, rate)
    found = spectrum.harmonics(hum) @ spectrum.lines
    return found * (found > _FAINTEST * found.max())


def harmonics_for(powers: Reals, usual: int) -> int:
    """Up to the last that is there, and at least the usual few, as hum changes with the load."""
    return max(usual, int(np.flatnonzero(powers[:_MOST_CHOSEN]).max(initial=0)) + 1)


def harmonic_to_follow(powers: Reals) -> int:
    """The first, unless another is far stronger."""
    low = powers[: mains.MOST_FOLLOWED]
    return 1 if _STANDS_OUT * low[0] >= low.max() else int(low.argmax()) + 1


def review_hum(start: Design, noisy: Recording) -> Review:
    """Of a float run from blank weights on the end of the recording, once it has settled."""
    hum, rate = start.hum, start.sample_rate
    targets = np.array(scaled_targets(start, _look(noisy, rate)), order="C")
    late = slice(min(round(_SETTLING_SECONDS * rate), len(targets) // 2), None)
    if len(targets[late]) < _FEWEST_CYCLES * rate / hum:
        return Review(Answer("bad", "The signal is too short to tell: give a few seconds of it."))
    learner = Learner(replace(start, precision=None, weights=(), update="online"))
    size = _MOST_SAMPLES // (16 * start.inputs)
    blocks = (targets[first : first + size] for first in range(0, len(targets), size))
    streams = (Stream(d[:, :0], d, np.zeros(len(d), np.uint8)) for d in blocks)
    errors = np.vstack([learner.nets_and_errors(stream)[1] for stream in streams])
    before, after = (Spectrum.of(values[late, 0], hum, rate) for values in (targets, errors))

    own = before.harmonics(hum, _FAR)
    between = ~np.logical_or.reduce(own)
    bins = ~between & (before.lines > 0)
    findings = _other_mains(before, after, hum, ~between)
    if not bins.any():
        text = f"No hum at {hum:g} Hz or its harmonics stands out of this signal."
        return Review(Answer("bad", text), findings)
    left = np.maximum(after.power - np.minimum(before.floor, after.floor), 0) * bins
    falls = decibels(before.power[bins].sum(), after.power[bins].sum())
    moved = abs(after.power - before.power) @ between / (before.power @ between or 1)
    text = (
        f"The hum's lines fall by {falls:z.1f} dB, and the power between them moves by {moved:.0%}."
    )
    gone = falls >= _GOOD_DB or left.sum() <= 2 * before.floor @ bins
    harmed = moved > _DISTORTION and before.power @ between > _FAINTEST * before.power @ bins
    uncovered = _uncovered(start, own, left, before)
    if gone and not harmed:
        return Review(Answer("good", text), findings + uncovered)
    findings += uncovered or _astray(start, before, own[0])
    step = own_step(start)
    if not findings and step and step != start.step:
        kind = "large-step" if start.step > step else "small-step"
        findings = (Finding(kind, f"The usual step here is {step_text(step)}.", {"step": step}),)
    return Review(Answer("bad" if falls < _BAD_DB or moved > 0.5 else "doubtful", text), findings)


def _other_mains(
    before: Spectrum, after: Spectrum, hum: float, own: NDArray[np.bool_]
) -> tuple[Finding, ...]:
    for other in set(_MAINS) - {hum}:
        if not mains.most_harmonics(other, before.rate):
            continue
        theirs = after.lines @ (before.harmonics(other).any(axis=0) & ~own)
        evidence = f"The signal has lines at multiples of {other:g} Hz"
        if theirs > _STANDS_OUT * (before.lines @ own):
            return (Finding("wrong-mains", f"{evidence}, not of {hum:g}.", {"hum": other}),)
        if theirs > before.lines @ own / _STANDS_OUT:
            advice = f"Run the cleaned signal through a second core, with --hum {other:g}."
            return (Finding("wrong-mains", f"{evidence} as well.", advice=advice),)
    return ()


def _uncovered(
    design: Design, own: NDArray[np.bool_], left: Reals, before: Spectrum
) -> tuple[Finding, ...]:
    """Harmonics that the core has no sines for."""
    shares = own @ left / (before.lines @ own.any(axis=0))
    beyond = np.cumsum(shares[::-1])[::-1]  # from each harmonic on
    if len(beyond) <= design.harmonics or beyond[design.harmonics] < 1e-2:
        return ()
    evidence = (
        f"{min(beyond[design.harmonics], 1):.0%} of the hum lies above harmonic {design.harmonics}."
    )
    return (Finding("too-few-harmonics", evidence, {"harmonics": int(np.sum(beyond > 1e-3))}),)


def _astray(design: Design, before: Spectrum, first: NDArray[np.bool_]) -> tuple[Finding, ...]:
    """Mains that lie further off than the oscillator can follow."""
    lines = before.lines * first
    if not lines.any() or 2 * design.hum >= before.rate:
        return ()
    hertz = lines @ np.arange(len(lines)) / lines.sum() * before.rate / before.size
    reach = mains.frequency(design, mains.tuning_of(design).reach) - design.hum
    if abs(hertz - design.hum) < max(0.9 * reach, _NEAR * design.hum / 5):
        return ()
    evidence = f"The hum lies at {hertz:.2f} Hz, further off than the core can follow."
    return (Finding("wrong-mains", evidence, {"hum": round(hertz, 2)}),)
