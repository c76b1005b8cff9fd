"""Complex values, and the real parts in which streams, weights and offsets hold them.

Real values pass through each of these as they are.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]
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


def as_rows(weights: Values) -> Reals:
    """As a design lists them: an output's real parts in one row, and the imaginary in the next."""
    return as_parts(np.atleast_2d(weights).swapaxes(-1, -2)).swapaxes(-1, -2)


def from_rows(rows: Reals, is_complex: bool) -> Values:
    return from_parts(rows.swapaxes(-1, -2), is_complex).swapaxes(-1, -2)


def squares(values: Values) -> Reals:
    """Each value's squared magnitude."""
    return values.real**2 + values.imag**2 if values.dtype.kind == "c" else values**2


def transforms(values: Values) -> tuple[Transform, Transform]:
    """The FFT that suits these, and its inverse. A real signal's spectrum has one side."""
    return (np.fft.fft, np.fft.ifft) if values.dtype.kind == "c" else (np.fft.rfft, np.fft.irfft)
