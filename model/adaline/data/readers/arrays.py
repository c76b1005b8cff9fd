"""NumPy's `.npy` files and raw samples. As recordings, both are read a block at a time."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.data.arrays import real_columns, signal_columns
from adaline.data.forms import NPY, RawForm, Samples
from adaline.data.readers.assembly import assemble, check_width
from adaline.data.readers.layout import Layout
from adaline.data.reading import DataFile, naming
from adaline.data.sheet import Sheet
from adaline.data.signals import Recording, channel_names
from adaline.data.words import Words
from adaline.design import MAX_INPUTS
from adaline.errors import InputError
from adaline.formats import whole_number

RAW_TYPES = (
    *("int8", "int16", "int24", "int32", "uint8", "uint16", "uint24", "uint32"),
    *("float32", "float64"),
)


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


def read_raw(file: DataFile) -> Recording:
    form = _raw_form(str(file.reading.raw), file.suffix or ".raw")
    channels = whole_number("channels", file.reading.channels or 1, 1, MAX_INPUTS)
    if not file.path.is_file():
        raise InputError("samples are read more than once, so a pipe won't do: save them first")
    length, spare = divmod(size := file.path.stat().st_size, form.sample_bytes * channels)
    if spare or not length:
        raise InputError(
            f"its {size:,} bytes make no whole number of {file.reading.raw} samples"
            f"{f' in {channels} channels' * (channels > 1)}: check --raw and --channels"
        )
    reader = _RawFile(file.path.resolve(), form, channels)
    return Recording(reader, length, channel_names(file.path.stem, channels), forms=(form,))


def cells_of(values: NDArray[Any]) -> NDArray[Any]:
    """A column's cells, from an array of numbers or of labels."""
    numeric = values.dtype.kind in "biuf"
    return np.array(values, float) if numeric else values.astype(str).astype(object)


def _raw_form(name: str, suffix: str) -> RawForm:
    match = re.fullmatch(r"(([a-z]+)([0-9]+))[-_]?([bl]e)?", name.lower())
    if match and match[2] == "complex":
        raise InputError("complex samples aren't taken: read their parts, with --channels 2")
    if not match or match[1] not in RAW_TYPES:
        raise InputError(
            f"--raw can't be {name!r}: choose from {', '.join(RAW_TYPES)}, "
            "and add `be` for big-endian"
        )
    kind, bits, order = match[2][0], int(match[3]), ">" if match[4] == "be" else "<"
    words = None if kind == "f" else Words(bits, unsigned=kind == "u")
    return RawForm(suffix, words, dtype=f"{order}{kind}{4 if bits == 24 else bits // 8}")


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
    if array.dtype.kind == "c":
        raise InputError("it is complex: give the real and imaginary parts as two columns")
    names = list(array.dtype.names or ()) or None
    check_width(len(names) if names else array.size // len(array))
    parts = [array[name] for name in names] if names else list(array.reshape(len(array), -1).T)
    if any(part.dtype.kind == "c" or part.ndim > 1 for part in parts):
        raise InputError("a field is complex or nested: give one real number in each")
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


@dataclass(frozen=True)
class _RawFile:
    path: Path
    form: RawForm
    channels: int

    def __call__(self, start: int, stop: int) -> Samples:
        form, frame = self.form, self.form.sample_bytes * self.channels
        with naming(self.path):
            stored = np.fromfile(self.path, np.uint8, (stop - start) * frame, offset=start * frame)
            if len(stored) < (stop - start) * frame:
                raise InputError(f"it breaks off at sample {start + len(stored) // frame:,}")
            if form.words and form.words.bits == 24:
                whole = np.zeros((len(stored) // 3, 4), np.uint8)
                whole[:, form.stored] = stored.reshape(-1, 3)
                samples = form.words.values_of(whole.view(form.dtype).astype(np.int64))
            else:
                samples = stored.view(form.dtype)
            with np.errstate(invalid="ignore"):  # a NaN is refused with its place
                return real_columns(samples.reshape(-1, self.channels), "the signal", start)
