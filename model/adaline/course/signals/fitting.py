"""Fixed filters fitted to an excerpt, to learn what a longer or later one could do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.course.scoring import EXACT
from adaline.optimum import LeastSquares, wiener
from adaline.parts import Values, as_parts
from adaline.stream import Stream

MOST_WEIGHTS = 2048


def spun(values: Values, offset: float, first: int = 0) -> Values:
    """Turned by so many cycles a sample, along the last axis, which begins with sample `first`."""
    if not offset:
        return values
    return values * np.exp(2j * np.pi * offset * (first + np.arange(values.shape[-1])))


class Excerpt(NamedTuple):
    """A stretch of the signals in memory, lined up as the delay line meets them."""

    start: int
    inputs: Values  # (samples, channels)
    targets: Values  # (samples, 1)
    settled: int  # samples that go before those that a run is scored on

    @property
    def channels(self) -> int:
        return self.inputs.shape[1]

    def centred(self) -> "Excerpt":
        x, d = self.inputs, self.targets
        return self._replace(inputs=x - x.mean(axis=0), targets=d - d.mean())

    def rows(self, kept: slice) -> "Excerpt":
        return Excerpt(0, self.inputs[kept], self.targets[kept], 0)

    def delayed(self, lag: int) -> "Excerpt":
        """The samples that remain when the inputs are held back by so many."""
        kept = self.rows_for(range(lag, lag + 1))
        x = self.inputs[kept.start - lag : kept.stop - lag]
        return Excerpt(0, x, self.targets[kept.start : kept.stop], 0)

    def spun(self, offset: float) -> "Excerpt":
        """With the inputs moved up in frequency, by so many cycles a sample."""
        return self._replace(inputs=spun(self.inputs.T, offset).T)

    def stream(self, control: NDArray[np.uint8]) -> Stream:
        return Stream(as_parts(self.inputs), as_parts(self.targets), control)

    def rows_for(self, lags: range) -> range:
        """The samples whose inputs, so many samples earlier, are all in the excerpt."""
        return range(max(lags[-1], 0), len(self.inputs) + min(lags[0], 0))


class Fit(NamedTuple):
    """Least squares for the target from the inputs at these lags, with an offset."""

    lags: range
    best: LeastSquares
    variance: float  # of the targets

    @property
    def error(self) -> float:
        """What it would leave of fresh samples."""
        return self._unflattered(self.best.least_mse, len(self.best.R))

    def errors(self, excerpt: Excerpt) -> Values:
        """For each sample, with lags from 0 on, and without the offset. The line starts empty."""
        R, P, errors = self.best.R[:-1, :-1], self.best.P[:-1], excerpt.targets[:, 0]
        # A ridge keeps noise out of the directions that the inputs hardly excite.
        explained = max(self.variance - self.best.least_mse, self.variance / self.best.rows)
        ridge = np.trace(R).real * max(self.error / explained / self.best.rows, EXACT / len(R))
        response = np.linalg.solve(R + (ridge or 1) * np.eye(len(R)), P).reshape(
            excerpt.channels, -1
        )
        for channel, taps in zip(excerpt.inputs.T, response, strict=True):
            errors = errors - np.convolve(channel, taps)[: len(errors)]
        return errors

    def error_within(self, start: int, taps: int) -> float:
        """The same, with only the lags from `start` on, and `taps` of them."""
        R, P = self.best.R, self.best.P
        places = np.arange(len(P) - 1).reshape(-1, len(self.lags))
        kept = np.append(places[:, start - self.lags[0] :][:, :taps], len(P) - 1)
        part = R[np.ix_(kept, kept)]
        part[np.diag_indices(len(kept))] *= 1 + EXACT  # tones leave it singular
        part[np.diag_indices(len(kept))] += np.finfo(float).tiny
        lost = P.conj() @ self.best.weights - P[kept].conj() @ np.linalg.solve(part, P[kept])
        return self._unflattered(self.best.least_mse + max(lost.real, 0), len(kept))

    def _unflattered(self, error: float, weights: int) -> float:
        """Akaike's final prediction error: each weight fits a little of the noise."""
        rows = self.best.rows
        return max(error * (rows + weights) / max(rows - weights, 1), EXACT * self.variance)


def steady_fit(excerpt: Excerpt, taps: int, start: int = 0) -> Fit | None:
    """Of the taps as they stand, on the samples from `start`. None if they are too many."""
    rows = range(max(start, taps - 1), len(excerpt.targets))
    if taps * excerpt.channels > min(MOST_WEIGHTS, len(rows) // 4) or not np.ptp(
        excerpt.targets[rows.start :]
    ):
        return None
    return fit(excerpt.centred(), range(taps), rows)


def fit(excerpt: Excerpt, lags: range, rows: range | None = None) -> Fit:
    """On all the rows that the lags allow, or on these."""
    rows = rows or excerpt.rows_for(lags)
    x = excerpt.inputs[rows.start - lags[-1] : rows.stop - lags[0]]
    d, filled = excerpt.targets[rows.start : rows.stop], len(lags) - 1
    best = wiener([(x[filled:], d)], excerpt.channels, len(lags), True, x[:filled])
    return Fit(lags, best, float(d.var()))
