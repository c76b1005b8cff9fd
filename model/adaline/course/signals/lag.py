"""Where the response lies: correlation says where to look, and least squares decides."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.course.scaling import Reals
from adaline.course.scoring import EXACT, NEAR_DB
from adaline.course.signals.fitting import MOST_WEIGHTS, Excerpt, fit
from adaline.course.signals.holding import quick_errors
from adaline.design import MAX_DELAYED_WORDS
from adaline.parts import Values, as_parts, squares, transforms

_MOST_WEIGHTS = 256  # in a window that is tried; a longer filter is placed by its strongest part
_MOST_CHANNELS = 32
_FEW_TAPS = 16
_WORTH_MOVING, _CLEAR = 0.001, 0.03  # shares of the error
_SLIGHT, _ALIKE = 0.7, 0.3
_NEAR = 1024  # samples
_SHORTEST = 128  # samples
_STRETCH = 256  # samples
_BANDS = 128  # over which a spectrum is taken to be level


class Lag(NamedTuple):
    samples: int  # by which the inputs are to be held back; if negative, the desired signal
    error: float  # of the best fixed filter there
    error_without: float


def find_lag(excerpt: Excerpt, taps: int) -> Lag | None:
    """None unless the taps would do better elsewhere, by more than chance."""
    samples, channels = excerpt.inputs.shape
    if samples < _SHORTEST or channels > _MOST_CHANNELS:
        return None
    excerpt = excerpt.centred()
    if not (excerpt.inputs.any() and excerpt.targets.any()):
        return None
    width = min(taps, _MOST_WEIGHTS // channels, samples // (16 * channels) or 1)
    reach = min(samples // 3, MAX_DELAYED_WORDS // as_parts(excerpt.inputs[0]).size - taps)
    peaks = _correlation_peaks(excerpt, max(reach, 0), width)
    found = [lag for peak in peaks if (lag := _around(excerpt, peak, taps, width))]
    found = [lag for lag in found if not _learns_better_unmoved(excerpt, taps, lag.samples)]
    return min(found, key=lambda lag: lag.error / lag.error_without, default=None)


def _learns_better_unmoved(excerpt: Excerpt, taps: int, lag: int) -> bool:
    """Under a loud talker or a path that changes, no fixed filter fits, and any lag may seem best.

    A filter that learns still shows where the response is, if every stretch counts alike.
    """
    rows = excerpt.rows_for(range(min(lag, 0), max(lag, 0) + 1))
    count = len(rows) // _STRETCH * _STRETCH
    if taps * excerpt.channels > MOST_WEIGHTS or count < 8 * _STRETCH:
        return False
    targets = excerpt.targets[rows.start :][:count] / excerpt.targets.std()

    def left_db(lag: int) -> float:
        inputs = excerpt.inputs[rows.start - lag :][:count] / excerpt.inputs.std()
        errors = quick_errors(Excerpt(0, inputs, targets, 0), taps).reshape(-1, _STRETCH)
        return 10 * float(np.log10(squares(errors).mean(axis=1) + EXACT).mean())

    return left_db(0) < left_db(lag) - NEAR_DB


def _correlation_peaks(excerpt: Excerpt, reach: int, width: int) -> list[int]:
    """The plain correlation's, and that with both spectra levelled, which tones can't mislead."""
    size = 1 << (len(excerpt.inputs) + reach).bit_length()
    forward, inverse = transforms(excerpt.inputs)
    x, d = forward(excerpt.inputs.T, size), forward(excerpt.targets.T, size)
    cross, lags = d * x.conj(), np.arange(-reach, reach + 1)
    levels = np.sqrt(_smoothed(x) * _smoothed(d))
    peaks = []
    for weighed in cross / (levels.max(axis=1, keepdims=True) + 1e-300), cross / (levels + 1e-300):
        strength = squares(inverse(weighed, size)[:, lags]).sum(axis=0)
        peaks.append(int(lags[strength.argmax()]))
    if excerpt.channels == 1 and width <= _FEW_TAPS:
        near = np.arange(-min(reach // 3, _NEAR), min(reach // 3, _NEAR) + width)
        shared = len(excerpt.inputs) - abs(near)
        own = inverse(abs(x[0]) ** 2, size)[:width]
        peaks.append(int(near[0]) + _best_window(inverse(cross[0], size)[near] / shared, own))
    return list(dict.fromkeys(peaks))


def _best_window(cross: Values, own: Values) -> int:
    """The middle of the taps that explain most. A few taps suit several tones at one lag only."""
    taps = np.arange(len(own))
    R = own[abs(taps - taps[:, None])]
    R = np.where(taps > taps[:, None], R.conj(), R) + 1e-3 * own[0] * np.eye(len(own))
    windows = np.lib.stride_tricks.sliding_window_view(cross, len(own))
    explained = np.einsum("ij,ij->i", windows.conj() @ np.linalg.inv(R), windows).real
    return int(explained.argmax()) + len(own) // 2


def _smoothed(spectra: NDArray[Any]) -> Reals:
    """Each band's mean power, and no less than 60 dB under the strongest."""
    powers, bins = abs(spectra) ** 2, spectra.shape[1]
    starts = np.arange(0, bins, max(bins // _BANDS, 8))
    widths = np.diff(np.append(starts, bins))
    bands = np.add.reduceat(powers, starts, axis=1) / widths
    return np.repeat(np.maximum(bands, 1e-6 * bands.max(axis=1, keepdims=True)), widths, axis=1)


def _around(excerpt: Excerpt, peak: int, taps: int, width: int) -> Lag | None:
    """Of the windows that hold the peak, the middle one of those that do best."""
    if width < taps and width // 2 <= peak <= taps - width:
        return None
    lags = range(peak - width + 1, peak + width)
    nearest = min(max(peak - width // 2, 0), taps - width)  # of the windows within the taps
    unmoved = range(nearest, nearest + width)
    rows = excerpt.rows_for(range(min(lags[0], unmoved[0]), max(lags[-1], unmoved[-1]) + 1))
    if len(rows) < max(len(excerpt.inputs) // 3, 4 * len(lags) * excerpt.channels):
        return None
    here, wide = fit(excerpt, unmoved, rows).error, fit(excerpt, lags, rows)
    chance = (2 * width * excerpt.channels + 40) / len(rows)
    needed = here * (1 - chance - _WORTH_MOVING)
    if abs(peak) > _NEAR and here < wide.variance * (1 - _CLEAR):
        needed = here * (1 - max(chance, _CLEAR))  # tones fit a little better at some far lag
    if wide.best.least_mse >= needed or here <= 1e-8 * wide.variance:
        return None
    starts = lags[:width]
    errors = np.array([wide.error_within(start, width) for start in starts])
    best = int(errors.argmin())
    if errors[best] >= needed:
        return None
    worse = np.flatnonzero(errors > errors[best] * (1 + chance / 4))
    first, last = max(worse[worse < best], default=-1), min(worse[worse > best], default=width)
    start = starts[(first + last) // 2]
    if errors[best] > _SLIGHT * here and not _halves_agree(
        excerpt, range(start, start + width), rows
    ):
        return None
    if width < taps:  # a response dies away, so most of the spare taps go behind
        if 0 <= start <= taps - width:
            return None
        start -= (taps - width) // 8
    return Lag(start, float(errors[best]), here) if start else None


def _halves_agree(excerpt: Excerpt, lags: range, rows: range) -> bool:
    """Two voices match by chance far better than noise would, but not in the same way twice."""
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    first, second = (fit(excerpt, lags, half).best for half in halves)
    R = first.R + second.R
    a, b = (
        np.linalg.solve(R + 1e-3 * np.diag(R.diagonal() + 1e-300), each.P)
        for each in (first, second)
    )
    shared, *own = ((u.conj() @ R @ v).real for u, v in ((a, b), (a, a), (b, b)))
    return bool(shared > _ALIKE * np.sqrt(np.prod(own)))
