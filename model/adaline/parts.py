"""Complex values, and the real parts in which streams, weights and offsets hold them.

Real values pass through each of these as they are.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[Any]  # real or complex
Transform = Callable[..., Values]


def as_parts(values: Values) -> NDArray[Any]:
    """Along the last axis, each real part and then its imaginary part. A view, if it can be."""
    if values.dtype.kind != "c":
        return values
    return np.ascontiguousarray(values).view(values.real.dtype)


def from_parts(parts: ArrayLike, is_complex: bool) -> Values:
    if not is_complex:
        return np.asarray(parts)
    return np.ascontiguousarray(parts, np.float64).view(np.complex128)


def as_rows(weights: Values) -> NDArray[np.float64]:
    """As a design lists them: an output's real parts in one row, and the imaginary in the next."""
    return as_parts(np.atleast_2d(weights).swapaxes(-1, -2)).swapaxes(-1, -2)


def from_rows(rows: NDArray[np.float64], is_complex: bool) -> Values:
    return from_parts(rows.swapaxes(-1, -2), is_complex).swapaxes(-1, -2)


def part_names(names: Iterable[str], is_complex: bool) -> list[str]:
    """Headings for the columns that `as_parts` gives."""
    return [name + part for name in names for part in ((" re", " im") if is_complex else ("",))]


def squares(values: Values) -> NDArray[np.float64]:
    """Each value's squared magnitude."""
    return values.real**2 + values.imag**2 if values.dtype.kind == "c" else values**2


def transforms(values: Values) -> tuple[Transform, Transform]:
    """The FFT that suits these, and its inverse. A real signal's spectrum has one side."""
    return (np.fft.fft, np.fft.ifft) if values.dtype.kind == "c" else (np.fft.rfft, np.fft.irfft)
