"""The one gate through which arrays of numbers enter."""

from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adaline.errors import InputError
from adaline.parts import as_parts


def real_columns(values: ArrayLike, what: str, first_row: int = 0) -> NDArray[np.float64]:
    """A finite, C-ordered (rows, columns) array. A vector is one column."""
    array = signal_columns(values, what, first_row)
    if array.dtype.kind == "c":
        raise InputError(f"{what} is complex: give the real and imaginary parts as two columns")
    return array


def is_float_matrix(values: object) -> TypeGuard[NDArray[Any]]:
    """Whether it needs no converting, and no check but that it is finite."""
    if type(values) is not np.ndarray:
        return False
    return values.ndim == 2 and values.size > 0 and values.dtype in (np.float64, np.float32)


def signal_columns(
    values: ArrayLike, what: str, first_row: int = 0, widen: bool = True
) -> NDArray[Any]:
    """As `real_columns`, but complex too: as complex128, or complex64 if it needn't `widen`."""
    try:
        array = np.asarray(values)
        kind = complex if array.dtype.kind == "c" else float
        array = np.ascontiguousarray(array, kind if widen or array.dtype != np.complex64 else None)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers, in rows of one length") from None
    if array.ndim > 2:
        raise InputError(f"{what} has {array.ndim} dimensions: give rows and columns")
    if not array.size:
        raise InputError(f"{what} is empty")
    if not np.isfinite(as_parts(array)).all():
        row = first_row + int(np.argwhere(~np.isfinite(array))[0, 0]) + 1
        raise InputError(f"{what} has NaN or infinity at sample {row:,}: remove or replace it")
    return array.reshape(len(array), -1)
