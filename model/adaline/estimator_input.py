"""scikit-learn's checks of an estimator's input, with a quick way past them for plain arrays.

Those checks take longer than a small table's whole training, and make a pass over a large one to
look for NaN. The learner's own first pass shows that too, so it is left to find them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from adaline.data.arrays import is_float_matrix
from adaline.errors import InputError

_FEW_CLASSES = 10  # scikit-learn finds nothing odd in so many, however few the rows
_COUNTED_UP_TO = 1 << 12  # whole labels, which then need no sorting


def checked_inputs(estimator: BaseEstimator, X: ArrayLike) -> NDArray[Any]:
    """For a fitted estimator. They may yet hold NaN or infinity."""
    inputs = _as_array(X)
    if not is_float_matrix(inputs):
        return validate_data(estimator, X, reset=False, dtype=np.float64)
    _check_columns(estimator, X, inputs, reset=False)
    return inputs


def checked_rows(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, first: bool, y_numeric: bool = False
) -> tuple[NDArray[Any], NDArray[Any]]:
    """C-ordered inputs, which may yet hold NaN or infinity, and a target for each row."""
    inputs, targets = _as_array(X), _as_array(y)
    if is_float_matrix(inputs) and _is_plain(targets, len(inputs), y_numeric):
        _check_columns(estimator, X, inputs, first, targets)
        return np.ascontiguousarray(inputs), targets
    settings = {"dtype": np.float64, "order": "C", "y_numeric": y_numeric}
    return validate_data(estimator, X, y, reset=first, **settings)


def check_finite(estimator: BaseEstimator, X: ArrayLike) -> None:
    check_array(X, input_name="X", estimator=estimator)


@contextmanager
def checked_on_failure(estimator: BaseEstimator, X: ArrayLike) -> Iterator[None]:
    """If the learner refuses X for a NaN or an infinity, scikit-learn says so in its own words."""
    try:
        yield
    except InputError as error:
        refusal = error
    else:
        return
    check_finite(estimator, X)
    raise refusal


def classes_in(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The labels that occur, sorted, and each row's index among them."""
    whole = labels.dtype.kind in "bi"
    if whole and (low := int(labels.min())) + _COUNTED_UP_TO > int(labels.max()):
        codes = np.subtract(labels, low, dtype=np.intp)
        occurs = np.bincount(codes) > 0
        present = (np.flatnonzero(occurs) + low).astype(labels.dtype)
        indices = codes if len(present) == len(occurs) else (occurs.cumsum() - 1).take(codes)
    else:
        present, indices = np.unique(labels, return_inverse=True)
    # Any two labels will do, even 0.5 and 1.5.
    if len(present) != 2 and not (whole and len(present) <= _FEW_CLASSES):
        check_classification_targets(labels)
    return present, indices


def _as_array(values: Any) -> Any:
    """A data frame's or a series' values. Anything else stays as it is."""
    return values.to_numpy() if hasattr(values, "iloc") else values


def _is_plain(targets: Any, rows: int, numeric: bool) -> bool:
    if type(targets) is not np.ndarray or targets.shape != (rows,):
        return False
    if targets.dtype.kind == "f":
        return bool(np.count_nonzero(np.isfinite(targets)) == rows)
    return targets.dtype.kind in ("biu" if numeric else "biuU")


def _check_columns(
    estimator: BaseEstimator, X: Any, inputs: NDArray[Any], reset: bool, y: Any = "no_validation"
) -> None:
    """Record their names and their count, or hold them to the record."""
    names, count = getattr(estimator, "feature_names_in_", None), inputs.shape[1]
    if X is inputs and names is None:
        if reset:
            estimator.n_features_in_ = count
        if count == estimator.n_features_in_:
            return
    elif not (reset or X is inputs or names is None) and X.columns.tolist() == names.tolist():
        return
    validate_data(estimator, X, y, reset=reset, skip_check_array=True)
