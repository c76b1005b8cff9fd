"""Measures of a carrier's and of a clock's offset. Recovering them is the receiver's job."""

import math

import numpy as np

from adaline.course.equalizer.alignment import match_powers
from adaline.course.equalizer.capture import Capture
from adaline.course.equalizer.symbols import Sent
from adaline.design import Design
from adaline.parts import Values, squares

_MEASURED = 1 << 16  # symbols
_FINER = 8  # points of a spectrum for each that the signal's length resolves
_STANDS_OUT = 25  # times the spectrum's mean nearby; chance reaches about 13
_FASTEST_CLOCK = 0.01
_STRETCHES, _STRETCH, _STRAY = 16, 256, 24  # of sent symbols, each sought this near the last


def carrier_offset(capture: Capture, design: Design, lag: int, outputs: Values) -> float:
    """In turns a symbol; 0 if none shows. `lag` is where the sent symbols lie, if there are any.

    Raised to the right power, a signal loses its symbols and keeps a line. A blind equalizer's
    `outputs` may show that line when the capture's echoes hide it.
    """
    if not design.is_complex:
        return 0.0
    results, turns = capture.active(design)[:_MEASURED], design.slicer.turns
    if capture.sent and len(known := capture.sent.known(lag, results)) > len(results) // 2:
        products = capture.rows(known)[:, :, None] * capture.sent.at(lag, known).conj()[:, None]
        if (line := _line(products.reshape(len(known), -1))) is not None:
            return line
    for values in capture.rows(results), outputs[:_MEASURED]:
        if (line := _line(values**turns)) is not None:
            return line / turns
    return 0.0


def clock_offset(capture: Capture, design: Design, lag: int) -> float:
    """The share by which a symbol has more samples than it should; 0 if none shows."""
    results, per_symbol = capture.active(design)[:_MEASURED], design.samples_per_symbol
    if per_symbol > 1:
        # The power beats at the symbol rate. At twice the sample rate that has a sign.
        x = capture.inputs(results)
        spectrum = np.fft.fft(x, axis=0)
        half = len(x) // 2
        finer = np.fft.ifft(np.insert(spectrum, [half] * len(x), 0, axis=0), axis=0)
        turning = np.exp(-1j * np.pi * np.arange(len(finer)) / per_symbol)
        beats = (squares(finer).sum(axis=1) * turning).reshape(len(results), -1)
        if (line := _line(beats.sum(axis=1, keepdims=True), _FASTEST_CLOCK)) is not None:
            return -line
    return _drift(capture, capture.sent, lag, results) if capture.sent else 0.0


def _line(values: Values, within: float = 0.5) -> float | None:
    """The frequency of a line that stands out in any of the columns."""
    size = _FINER << (len(values) - 1).bit_length()
    frequencies = np.fft.fftfreq(size)
    power = sum(squares(np.fft.fft(column, size)) for column in values.T[:_FINER])
    assert isinstance(power, np.ndarray)
    best = int(np.where(abs(frequencies) <= within, power, 0).argmax())
    floor = np.median(power.take(range(best - size // 32, best + size // 32 + 1), mode="wrap"))
    return float(frequencies[best]) if power[best] > _STANDS_OUT * floor / math.log(2) else None


def _drift(capture: Capture, sent: Sent, lag: int, results: range) -> float:
    """How fast the place of the sent symbols moves through the capture."""
    known = sent.known(lag, range(results.start + _STRAY, results.stop))
    if len(known) < _STRETCHES * _STRETCH:
        return 0.0
    times, places = np.linspace(known.start, known.stop, _STRETCHES + 1)[:-1].astype(int), [0.0]
    for time in times.tolist():
        start = time + round(places[-1]) - _STRAY
        near = range(capture.symbols)[max(start, 0) : start + _STRETCH + 2 * _STRAY]
        if len(near) < _STRETCH + 2 * _STRAY:
            return 0.0
        scores, _ = match_powers(sent.at(lag, range(time, time + _STRETCH)), capture.rows(near))
        scores = scores[_STRETCH - 1 :][: 2 * _STRAY + 1]
        if scores.max() < 6 * np.median(scores):
            return 0.0
        weights = np.maximum(scores - 3 * np.median(scores), 0)
        places.append(start - time + np.average(range(len(scores)), weights=weights))
    slope, start = np.polyfit(times, places[1:], 1)
    scatter = np.std(places[1:] - slope * times - start)
    return float(slope) if abs(slope) * len(known) > 4 * scatter else 0.0
