"""`Q.to_words` inside a kernel, with a count of the values that don't fit."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from adaline.compiling import unless
from adaline.formats import Q


class Adc(NamedTuple):
    scale: float
    low: float
    high: float
    bipolar: bool
    clipped: NDArray[np.int64]  # (1,): values missed by more than an LSB so far, NaN included

    @staticmethod
    def of(q: Q) -> "Adc":
        limits = float(q.min_word), float(q.max_word)
        return Adc(1 / q.lsb, *limits, q.bipolar, np.zeros(1, np.int64))


@unless(types.NoneType, lambda adc, values, words: values)
def converted(adc: Any, values: NDArray[Any], words: Any) -> NDArray[Any]:
    """Fill `words`. With no converter, the values pass as they are."""
    scale, low, high, bipolar, _ = adc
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
    adc.clipped[0] += clipped
    return words
