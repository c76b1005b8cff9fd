"""Single compiled passes over an array, where NumPy would take several."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.compiling import kernel
from adaline.formats import Q


def energy(values: NDArray[np.float64]) -> float:
    """The sum of squares."""
    flat = values.ravel()
    return _energy(_variant(flat))(flat)


def peak(values: NDArray[Any]) -> float:
    """The largest magnitude, or NaN if there is one."""
    return float(max(values.max(), -values.min()))


def quantise(q: Q, values: NDArray[np.float64]) -> tuple[NDArray[np.int64], int]:
    """`q.to_words(values)`, and how many it misses by more than an LSB, NaN included."""
    flat, words = values.ravel(), np.empty(values.shape, np.int64)
    limits = float(q.min_word), float(q.max_word)
    return words, _quantise(_variant(flat))(flat, words.ravel(), 1 / q.lsb, *limits, q.bipolar)


def _variant(flat: NDArray[np.float64]) -> str:
    return "writable" if flat.flags.writeable else "readonly"


@kernel
def _energy(values: NDArray[np.float64]) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * values[i]
    return total


@kernel
def _quantise(
    values: NDArray[np.float64],
    words: NDArray[np.int64],
    scale: float,
    low: float,
    high: float,
    bipolar: bool,
) -> int:
    clipped = 0
    for i in range(len(values)):
        exact = values[i] * scale
        if bipolar:
            words[i] = 1 if exact > 0 else -1
            clipped += not np.isfinite(exact)
        else:
            kept = (exact if exact < high else high) if exact > low else low
            words[i] = np.int64(np.rint(kept))
            clipped += not abs(exact - kept) <= 1
    return clipped
