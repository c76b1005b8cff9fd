"""Files of named arrays: MATLAB's `.mat`, through SciPy, and NumPy's `.npz`."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.data.cells import fold
from adaline.data.forms import VariableForm
from adaline.data.iq import named_pairs
from adaline.data.readers.arrays import cells_of
from adaline.data.readers.assembly import check_width
from adaline.data.readers.word_columns import with_words
from adaline.data.reading import DataFile
from adaline.data.sheet import Column, Sheet, listed, match_name, split_names
from adaline.data.signals import channel_names
from adaline.errors import InputError

_RATE_NAME = re.compile(r"(.*\.)?(fs|f_s|sr|rate|srate|sampl(e|ing)_?(rate|freq(uency)?))")
_VALUES = (np.ndarray, np.generic, float, int)
_NEARLY = 0.25  # of a signal's length: a shorter variable is more likely a response or a setting

Arrays = Mapping[str, NDArray[Any]]


def read_mat(file: DataFile) -> Sheet:
    from scipy.io import loadmat

    if file.head.startswith((b"MATLAB 7.3", b"\x89HDF")):
        raise InputError("it is a version 7.3 file: save it again, with save(name, '-v7')")
    if file.head.startswith(b"# Created by Octave"):
        raise InputError("it is in Octave's own text format: save it again, with save -v7")
    try:
        with file.binary() as content, warnings.catch_warnings(action="ignore"):
            found = loadmat(content, simplify_cells=True)
    except MemoryError:
        raise
    except Exception as error:  # SciPy raises whatever a damaged byte leads to
        raise InputError(f"it is no .mat file that can be read ({error}): save it again") from None
    return _sheet({n: v for n, v in found.items() if not n.startswith("__")}, file, ".mat")


def read_npz(file: DataFile) -> Sheet:
    try:
        with file.binary() as content, np.load(content) as archive:
            found = dict(archive)
    except MemoryError:
        raise
    except Exception:  # as above; pickled objects are never loaded
        raise InputError(
            "it is damaged, or holds pickled objects: give numpy.savez only numbers and strings"
        ) from None
    return _sheet(found, file, ".npz")


def _sheet(found: Mapping[str, Any], file: DataFile, suffix: str) -> Sheet:
    """The variables that are named, or else the most data that has one length."""
    every = dict(_flattened(found))
    rates = [v for n, v in every.items() if _RATE_NAME.fullmatch(fold(n)) and _is_rate(v)]
    arrays = {name: array for name, array in every.items() if array.ndim in (1, 2) and array.size}
    if not arrays:
        raise InputError(
            "it holds no vector or matrix: save the data as one (table2array makes one of a table)"
        )
    goals = _named(list(arrays), [file.target] if file.target else [])
    named = _named(list(arrays), file.features) + goals
    if file.features and (file.target is not None or file.signal) and None not in named:
        arrays = {name: arrays[name] for name in arrays if name in named}
    symbols = {}
    if file.is_capture and set(arrays) - set(goals):
        symbols = {name: _upright(arrays.pop(name)) for name in dict.fromkeys(filter(None, goals))}
    length = _common_length(
        {n: arrays[n] for n in named if n and n in arrays} or arrays, arrays, file.signal
    )
    slack = _NEARLY if file.signal else 1
    matrices = {}
    for name, array in arrays.items():
        array = array.reshape(len(array), -1)
        matrix = min(array, array.T, key=lambda turned: abs(len(turned) - length))
        if slack * length <= len(matrix) <= length / slack or (name in named and file.signal):
            matrices[name] = matrix
        elif name in named:
            raise InputError(f"{name!r} has {len(matrix):,} rows for {length:,}: give as many")
    check_width(sum(matrix.shape[1] for matrix in matrices.values()))

    rows = np.arange(min(map(len, matrices.values()))) + 1
    sheet = Sheet([], True, rate=float(rates[0]) if rates else None, ordered=len(matrices) == 1)
    if others := [name for name in arrays if name not in matrices]:
        sheet.notes.append(f"Left out {listed(others)}, of another length.")
    if cubes := [name for name, array in every.items() if array.ndim > 2]:
        sheet.notes.append(f"Left out {listed(cubes)}, of more than two dimensions.")
    if len(rows) < max(map(len, matrices.values())):
        sheet.notes.append(f"Took the variables to start together, and cut them to {len(rows):,}.")
    matrices = {name: matrix[: len(rows)] for name, matrix in matrices.items()} | symbols
    for name, matrix in matrices.items():
        rows = np.arange(len(matrix)) + 1
        names = channel_names(name, matrix.shape[1])
        sheet.groups |= {name: list(names)} if names[1:] else {}
        for each, values in zip(names, matrix.T, strict=True):
            has_name = len(matrices) > 1 or len(names) == 1
            column = Column(each, cells_of(values), rows, ".", has_name, form=VariableForm(suffix))
            sheet.columns.append(column)
    spelled = [c for c in sheet.columns if file.signal and c.cells.dtype == object]  # by dec2bin
    return with_words(sheet, spelled, file)


def _flattened(found: Mapping[str, Any], owner: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """A struct's fields are variables too. Of cell arrays, only those of labels are."""
    for name, value in found.items():
        if hasattr(value, "toarray"):  # sparse
            check_width(min(value.shape))
            value = value.toarray()
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{owner}{name}.")
        elif isinstance(value, np.ndarray) and value.dtype.kind == "O":
            if all(isinstance(label, str) for label in value.flat):
                yield owner + name, value
        elif isinstance(value, _VALUES) and np.asarray(value).dtype.kind in "biufcUS":
            yield owner + name, np.squeeze(value)


def _upright(array: NDArray[Any]) -> NDArray[Any]:
    matrix = array.reshape(len(array), -1)
    return max(matrix, matrix.T, key=len)


def _is_rate(value: NDArray[Any]) -> bool:
    return bool(value.ndim == 0 and value.dtype.kind in "iuf" and 0 < value < np.inf)


def _named(names: list[str], wanted: Sequence[str]) -> list[str | None]:
    """The variables for the names that the user gave; None for a column's number."""
    found: list[str | None] = []
    pairs = named_pairs(names)
    for part in split_names(names, wanted):
        if (index := match_name([pair.name for pair in pairs], part)) is not None:
            found += [names[place] for place in pairs[index].places]
            continue
        index = match_name(names, part)
        index = match_name(names, re.sub(r" ?[0-9]+$", "", part)) if index is None else index
        if index is None and not re.fullmatch("-?[0-9]+", part):
            raise InputError(f"there is no variable {part!r}: give one of {listed(names)}")
        found.append(None if index is None else names[index])
    return found


def _common_length(leading: Arrays, every: Arrays, of_signals: bool) -> int:
    """The side of the leading arrays that most data shares. Else time is the longer side."""

    def shared(length: int) -> tuple[int, int]:
        total = sum(array.size for array in every.values() if length in array.shape)
        return total, length * of_signals

    return max((side for array in leading.values() for side in array.shape), key=shared)
