"""How open an eye is: against the sent symbols or, with none, by an estimate that can't flatter."""

import functools
import math
from typing import NamedTuple

import numpy as np

from adaline.course.equalizer.symbols import nearest
from adaline.course.scaling import Reals
from adaline.course.scoring import Score, decibels
from adaline.learner import energy
from adaline.parts import Values, squares
from adaline.spec.constellations import Constellation

OPEN_EYE, CLOSED_EYE = 0.01, 0.04  # symbol error rates
_NEAR_A_BORDER = 4 / 3  # an output is, if an error this many times its own would cross it
_SAME_SYMBOL = 0.25  # of the half spacing; one that is off the grid is never decided
_EXAMINED = 4096  # decisions
_LAGS = 64
_UNUSED_POWER = 0.03
_LEAST_ENTROPY = 0.75  # of that of equally likely symbols
# Summed over those lags, in squares. Two QPSK symbols can add up to a false 16-QAM, which has 0.16.
_MOST_CORRELATION = 0.08


class Noise(NamedTuple):
    """What Gaussian noise of each of many powers does to a constellation."""

    mse: Reals
    ser: Reals
    apparent_mse: Reals  # against the decisions, which hide the largest errors
    near_border: Reals  # the share of outputs


@functools.cache
def noise_on(slicer: Constellation) -> Noise:
    random, count = np.random.default_rng(0), 1 << 14
    sent = np.resize(np.array(slicer.symbols), (count, 1))
    noise: Values = random.normal(size=(count, 2)).view(complex)
    sent, noise = (sent.real, noise.real) if slicer.is_real else (sent, noise)
    noise = noise / math.sqrt(energy(noise) / count)
    rows = []
    for size in slicer.half_spacing * np.geomspace(0.15, 3, 24):
        outputs = sent + size * noise
        decided = nearest(slicer, outputs)
        apparent = energy(outputs - decided) / count
        rows.append((size**2, np.mean(decided != sent), apparent, _near_border(slicer, outputs)))
    return Noise(*np.maximum.accumulate(np.array(rows)).T)


def _near_border(slicer: Constellation, outputs: Values) -> float:
    decided = nearest(slicer, outputs)
    return float(
        np.mean(nearest(slicer, decided + _NEAR_A_BORDER * (outputs - decided)) != decided)
    )


def in_phase(slicer: Constellation, values: Values) -> Values:
    """A real constellation's symbols are decided, and so scored, by the real part alone."""
    return values.real if slicer.is_real else values


def true_mse(slicer: Constellation, apparent: float) -> float:
    """The error that, in Gaussian noise, looks this large when it is set against decisions."""
    noise = noise_on(slicer)
    return apparent * float(np.interp(apparent, noise.apparent_mse, noise.mse / noise.apparent_mse))


def apparent_mse_at(slicer: Constellation, ser: float) -> float:
    noise = noise_on(slicer)
    return float(np.interp(ser, noise.ser, noise.apparent_mse))


def likely_ser(slicer: Constellation, outputs: Values) -> float:
    """From their errors' power, or from how many lie near a border, whichever says more."""
    outputs, noise = in_phase(slicer, outputs), noise_on(slicer)
    apparent = energy(outputs - nearest(slicer, outputs)) / outputs.size
    by_border = np.interp(_near_border(slicer, outputs), noise.near_border, noise.ser)
    return float(max(np.interp(apparent, noise.apparent_mse, noise.ser), by_border))


def measured(slicer: Constellation, outputs: Values, sent: Values | None = None) -> Score:
    outputs = in_phase(slicer, outputs)
    decided, power, ser = nearest(slicer, outputs), 1.0, None
    if sent is None:
        mse = true_mse(slicer, energy(outputs - decided) / outputs.size)
    else:
        ser = float(np.mean(abs(decided - sent) > _SAME_SYMBOL * slicer.half_spacing))
        sent = in_phase(slicer, sent)
        mse, power = energy(outputs - sent) / sent.size, energy(sent) / sent.size or 1.0
    return Score(
        mse,
        final_mse=mse,
        power=power,
        mer_db=decibels(power, mse),
        evm=math.sqrt(mse / power),
        ser=ser,
        unseen=outputs.size,
    )


def false_lock(slicer: Constellation, outputs: Values) -> str:
    """Why these outputs can't be data, however near they lie to symbols; or nothing."""
    decided = nearest(slicer, in_phase(slicer, outputs[-_EXAMINED:]))
    count, possible = len(decided), len(slicer.symbols)
    for stream in decided.T:
        shares = np.unique(stream, return_counts=True)[1] / count
        entropy = -float(shares @ np.log2(shares))
        if entropy < _LEAST_ENTROPY * math.log2(min(possible, max(count / 4, 1))):
            return f"its decisions keep to about {2**entropy:.0f} of the {possible} symbols"
    squared = squares(_correlations(decided))
    sums, lags = squared.sum(axis=2) / 2, squared.shape[2] / 2
    if sums.max() <= _MOST_CORRELATION + (lags + 8 * math.sqrt(lags)) / count:
        return ""
    repeats = np.diag(sums).max() > sums.max() / 2
    return "each decision follows from those before" if repeats else "two outputs give one stream"


def is_clear(slicer: Constellation, outputs: Values) -> bool:
    """Whether few symbols seem wrong, and a real constellation leaves no other part unused."""
    mse = measured(slicer, outputs).settled_mse
    unused = energy(outputs.imag) / outputs.size * slicer.is_real
    return likely_ser(slicer, outputs) <= OPEN_EYE and unused <= max(_UNUSED_POWER, 2 * mse)


def _correlations(decided: Values) -> Values:
    """(streams, streams, lags), less each stream's with itself."""
    count, streams = decided.shape
    spectra, lags = np.fft.fft(decided.T, 2 * count), min(_LAGS, count // 4 + 1)
    products = np.fft.ifft(spectra * spectra.conj()[:, None]) * streams / energy(decided)
    products[range(streams), range(streams), 0] = 0
    return products.take(range(1 - lags, lags), axis=2, mode="wrap")


def error_rate(slicer: Constellation, score: Score, outputs: Values) -> float:
    return likely_ser(slicer, outputs) if score.ser is None else score.ser
