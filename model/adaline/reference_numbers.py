"""The reference's numbers. Fixed point works on exact fractions, which only `rounded` and `fitted`
change. Float has no formats, so both leave it alone.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaline.formats import Q


def rounded(values: Any, q: Q | None, rounding: str = "truncate") -> Any:
    """To the format's last place."""
    if q is None:
        return values
    places = values / Fraction(q.lsb) + Fraction(rounding != "truncate", 2)
    words = places // 1
    if rounding == "half-even":
        words = words - (places == words) * (words % 2)
    return words * Fraction(q.lsb)


def fitted(values: Any, q: Q | None, overflow: str) -> Any:
    """To the format's range."""
    if q is None:
        return values
    low, high = q.min_word * Fraction(q.lsb), q.max_word * Fraction(q.lsb)
    if overflow == "wrap":
        return (values - low) % (-2 * low) + low
    return values.clip(low, high)


def values_of(words: NDArray[Any], q: Q | None) -> Any:
    return words.astype(float) if q is None else words.astype(object) * Fraction(q.lsb)


def words_of(values: Any, q: Q | None) -> NDArray[Any]:
    return values.copy() if q is None else (values / Fraction(q.lsb)).astype(np.int64)


def converted(reals: ArrayLike, q: Q | None) -> Any:
    """As through an ADC."""
    return values_of(q.to_words(reals) if q else np.asarray(reals), q)
