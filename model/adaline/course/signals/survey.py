"""One pass over a recording: its levels, and where it isn't silent."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.course.scaling import Reals
from adaline.errors import InputError
from adaline.parts import Values, as_parts, squares

_CELLS, _SHORTEST_CELL = 512, 32
_SILENT = 10**-3.5  # of the power of the loud cells
_SETTLED = 5 / 8  # of the sound. A later mark would favour slow steps, and rest on less
_LOUD = 0.98  # a quantile, so that one click doesn't make all else silent


class Survey(NamedTuple):
    """Each array has the channels, and then the desired signal."""

    samples: int
    peaks: Reals  # of a part
    means: Values
    variances: Reals
    peak_power: float  # the largest sum of squares over the delay lines
    cell: int  # samples in each of the short stretches that the next two are about
    live: NDArray[np.intp]  # the cells in which neither side is silent; never none
    target_variances: Reals

    @property
    def mean_squares(self) -> Reals:
        return self.variances + squares(self.means)

    @property
    def final(self) -> range:
        """The last quarter or, if that is mostly silent, the last quarter of what isn't."""
        start, starts = self.samples * 3 // 4, self.live * self.cell
        if 6 * np.count_nonzero(starts + self.cell > start) >= len(starts):
            return range(start, self.samples)
        return self._span(self.live[len(self.live) * 3 // 4 :])

    def liveliest(self, size: int) -> tuple[range, int]:
        """About `size` samples at most, with the least silence, and where a run on them settles."""
        ends = np.searchsorted(self.live, self.live + max(size // self.cell, 1))
        counts = ends - np.arange(len(ends))
        first = int(counts.argmax())
        if ends[first] < len(ends):  # a late stretch shows more of how a run ends
            first = int(np.flatnonzero(counts >= 0.9 * counts[first])[-1])
        cells = self.live[first : ends[first]]
        span = self._span(cells)[:size]
        if len(cells) < 8:
            return span, span[int(len(span) * _SETTLED)]
        return span, int(cells[int(len(cells) * _SETTLED)]) * self.cell

    def _span(self, cells: NDArray[np.intp]) -> range:
        return range(int(cells[0]) * self.cell, min((int(cells[-1]) + 1) * self.cell, self.samples))


def survey(blocks: Iterable[tuple[Values, Values]], samples: int, taps: int) -> Survey:
    """`blocks` are the inputs and the desired signal, each with a row for a sample."""
    cell = max(-(-samples // _CELLS), _SHORTEST_CELL)
    counts = np.diff(np.append(np.arange(0, samples, cell), samples))
    seen, peak_power, line = 0, 0.0, np.zeros(taps)
    for x, d in blocks:
        both = np.vstack((x.T, d.T))
        if not seen:  # measured from the first sample, a large offset costs no digits
            origin = both[:, :1].copy()
            peaks = np.zeros(len(both))
            sums = np.zeros((len(both), len(counts)), both.dtype)
            energies = np.zeros(sums.shape)
        peaks = np.maximum(peaks, np.abs(as_parts(both)).max(axis=1))
        if peaks.max() > 1e100:
            raise InputError(f"a signal reaches {peaks.max():.3g}: scale it down")
        line = np.append(line[-taps:], np.einsum("ij,ij->i", as_parts(x), as_parts(x)))
        running = np.cumsum(line)
        peak_power = max(peak_power, float((running[taps:] - running[:-taps]).max()))

        starts = np.maximum(np.arange(-(seen % cell), len(x), cell), 0)
        cells = slice(seen // cell, seen // cell + len(starts))
        both -= origin
        sums[:, cells] += np.add.reduceat(both, starts, axis=1)
        energies[:, cells] += np.add.reduceat(squares(both), starts, axis=1)
        seen += len(x)

    means = sums.sum(axis=1) / samples
    variances = np.maximum(energies.sum(axis=1) / samples - squares(means), 0)
    local = np.maximum(energies / counts - squares(sums / counts), 0)
    heard, wanted = _sounding(local[:-1].sum(axis=0)), _sounding(local[-1])
    live = np.flatnonzero(heard & wanted if (heard & wanted).any() else heard | wanted)
    return Survey(
        samples, peaks, origin[:, 0] + means, variances, peak_power, cell, live, local[-1]
    )


def _sounding(powers: Reals) -> NDArray[np.bool_]:
    loud = np.quantile(powers[powers > 0], _LOUD) if powers.any() else 0
    return powers >= _SILENT * loud
