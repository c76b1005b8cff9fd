"""NumPy's `.npy` files. As recordings, they are read a block at a time."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.data.arrays import signal_columns
from adaline.data.forms import NPY, Samples
from adaline.data.readers.assembly import assemble, check_width
from adaline.data.readers.layout import Layout
from adaline.data.reading import DataFile, naming
from adaline.data.sheet import Sheet
from adaline.data.signals import Recording, channel_names
from adaline.design import MAX_INPUTS
from adaline.errors import InputError


def read_npy(file: DataFile) -> Sheet | Recording:
    array = _mapped(file.path)
    if array.dtype.names or not file.signal:
        return _sheet(array)
    reader = _NpyFile(file.path.resolve())
    length, channels = reader.mapped().shape
    if channels > MAX_INPUTS:
        raise InputError(f"it has {channels:,} channels: the limit is {MAX_INPUTS:,}")
    names = channel_names(file.path.stem, channels)
    return Recording(reader, length, names, is_complex=array.dtype.kind == "c")


def cells_of(values: NDArray[Any]) -> NDArray[Any]:
    """A column's cells, from an array of numbers or of labels."""
    if values.dtype.kind == "c":
        return np.array(values, complex)
    numeric = values.dtype.kind in "biuf"
    return np.array(values, float) if numeric else values.astype(str).astype(object)


def _mapped(path: Path) -> NDArray[Any]:
    """Map a `.npy` file without reading it. Pickled objects are never loaded."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise InputError("it is no array of numbers: save one with numpy.save") from None
    if not array.size or not 1 <= array.ndim <= 2:
        raise InputError(f"its shape is {array.shape}: give rows and columns")
    return array


def _sheet(array: NDArray[Any]) -> Sheet:
    names = list(array.dtype.names or ()) or None
    check_width(len(names) if names else array.size // len(array))
    parts = [array[name] for name in names] if names else list(array.reshape(len(array), -1).T)
    if any(part.ndim > 1 for part in parts):
        raise InputError("a field is nested: give one number in each")
    cells = list(map(cells_of, parts))
    sheet = assemble(cells, Layout(names, 0, []), 1, ".", lost=range(len(array)))
    return replace(sheet, columns=[replace(column, form=NPY) for column in sheet.columns])


@dataclass(frozen=True)
class _NpyFile:
    path: Path

    def mapped(self) -> Samples:
        """Time runs along the longer side."""
        array = _mapped(self.path)
        array = array.reshape(len(array), -1)
        return array.T if array.shape[1] > len(array) else array

    def __call__(self, start: int, stop: int) -> Samples:
        with naming(self.path):
            return signal_columns(np.array(self.mapped()[start:stop]), "the signal", start)
