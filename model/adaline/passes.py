"""Single compiled passes over an array, where NumPy would take several."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.adc import Adc, converted
from adaline.compiling import kernel
from adaline.formats import Q


def energy(values: NDArray[np.float64]) -> float:
    """The sum of squares."""
    flat = values.ravel()
    return _energy(variant_of(flat))(flat)


def peak(values: NDArray[Any]) -> float:
    """The largest magnitude, or NaN if there is one."""
    return float(max(values.max(), -values.min()))


def quantise(q: Q, values: NDArray[np.float64]) -> tuple[NDArray[np.int64], int]:
    """`q.to_words(values)`, and how many it misses by more than an LSB, NaN included."""
    flat, words, adc = values.ravel(), np.empty(values.shape, np.int64), Adc.of(q)
    _quantise(variant_of(flat))(adc, flat, words.ravel())
    return words, int(adc.clipped[0])


def variant_of(flat: NDArray[np.float64]) -> str:
    """Numba gives a read-only array a type of its own."""
    return "writable" if flat.flags.writeable else "readonly"


@kernel
def _energy(values: NDArray[np.float64]) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * values[i]
    return total


@kernel
def _quantise(adc: Adc, values: NDArray[np.float64], words: NDArray[np.int64]) -> None:
    converted(adc, values, words)
