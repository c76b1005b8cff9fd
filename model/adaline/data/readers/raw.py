"""Bare samples, real or complex, read a block at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.data.arrays import real_columns
from adaline.data.forms import RawForm, Samples
from adaline.data.reading import DataFile, naming
from adaline.data.signals import Recording, channel_names
from adaline.data.words import Words
from adaline.design import MAX_INPUTS
from adaline.errors import InputError
from adaline.formats import whole_number

_REAL_TYPES = (
    *("int8", "int16", "int24", "int32", "uint8", "uint16", "uint24", "uint32"),
    *("float32", "float64"),
)
# Each complex type, and the type of its parts.
_COMPLEX_TYPES = {
    **dict.fromkeys(("complex64", "cf32", "fc32"), "float32"),
    **dict.fromkeys(("complex128", "cf64", "fc64"), "float64"),
    **dict.fromkeys(("cs16", "sc16", "ci16"), "int16"),
    **dict.fromkeys(("cs8", "sc8", "ci8"), "int8"),
    "cu8": "uint8",
}
# The suffixes that say their type.
SUFFIXES = {".f32": "float32", ".cfile": "complex64"} | {
    f".{name}": name for name in _COMPLEX_TYPES if not name.startswith("complex")
}


class Run(NamedTuple):
    """Samples that follow one another in a file."""

    offset: int  # in bytes
    length: int


def read_raw(file: DataFile) -> Recording:
    name = file.reading.raw or SUFFIXES[file.suffix]
    form, is_complex = _form(name, file.suffix or ".raw")
    if file.reading.iq and not is_complex:
        form = _iq_form(form)
    channels = (file.reading.channels or 1) if is_complex else file.interleaved
    channels = whole_number("channels", channels, 1, MAX_INPUTS)
    if not file.path.is_file():
        raise InputError("samples are read more than once, so a pipe won't do: save them first")
    size = file.path.stat().st_size
    length, spare = divmod(size, form.sample_bytes * channels * (1 + is_complex))
    type_is_sure = not (file.reading.raw or file.reading.channels)
    if not size:
        raise InputError("it holds no samples")
    if not length or (spare and not type_is_sure):
        raise InputError(
            f"its {size:,} bytes make no whole number of {name} samples"
            f"{f' in {channels} channels' * (channels > 1)}: check --raw and --channels"
        )
    if spare:
        file.notes.append("Left out its last sample, which is cut short.")
    reader = BareSamples(file.path.resolve(), form, channels, is_complex, [Run(0, length)])
    return reader.recording(file.path.stem)


def fraction_form(suffix: str, dtype: str, bits: int) -> RawForm:
    """Integers with a full scale of ±1. Unsigned ones have their zero in the middle."""
    half = 1 << bits - 1
    zero = half * (np.dtype(dtype).kind == "u")
    return RawForm(suffix, Words(bits, unit=1 / half), dtype=dtype, zero=zero, step=1 / half)


def _form(name: str, suffix: str) -> tuple[RawForm, bool]:
    """The form of a type's parts, and whether it is complex."""
    match = re.fullmatch(r"([a-z]+[0-9]+)[-_]?([bl]e)?", name.lower())
    if not match or (part := _COMPLEX_TYPES.get(match[1], match[1])) not in _REAL_TYPES:
        raise InputError(
            f"--raw can't be {name!r}: choose from {', '.join(_REAL_TYPES)}, "
            "complex64, complex128, cs16, cs8 and cu8, and add `be` for big-endian"
        )
    kind, bits, order = part[0], int(part.lstrip("uintfloa")), ">" if match[2] == "be" else "<"
    words = None if kind == "f" else Words(bits, unsigned=kind == "u")
    form = RawForm(suffix, words, dtype=f"{order}{kind}{4 if bits == 24 else bits // 8}")
    return (_iq_form(form), True) if match[1] in _COMPLEX_TYPES else (form, False)


def _iq_form(form: RawForm) -> RawForm:
    if not (words := form.words):
        return form
    form = fraction_form(form.suffix, form.dtype, words.bits)
    if words == Words(8, unsigned=True):
        # An RTL-SDR's zero lies between two codes, so its samples are odd words of nine bits.
        return replace(form, words=Words(9, unit=2**-8), zero=127.5)
    return form


@dataclass(frozen=True, eq=False)
class BareSamples:
    path: Path
    form: RawForm
    channels: int
    is_complex: bool
    runs: Sequence[Run]
    unpacked: bytes | None = None  # the content, where the file is compressed

    def recording(self, name: str, rate: float | None = None) -> Recording:
        length, names = sum(run.length for run in self.runs), channel_names(name, self.channels)
        return Recording(self, length, names, rate, (self.form,), self.is_complex)

    def __call__(self, start: int, stop: int) -> Samples:
        form, columns = self.form, self.channels * (1 + self.is_complex)
        with naming(self.path), np.errstate(invalid="ignore"):  # a NaN is refused with its place
            stored = self._bytes(start, stop, form.sample_bytes * columns)
            if form.sample_bytes == 3:
                whole = np.zeros((len(stored) // 3, 4), np.uint8)
                whole[:, form.stored] = stored.reshape(-1, 3)
                words = Words(24, unsigned=np.dtype(form.dtype).kind == "u")
                numbers = words.values_of(whole.view(form.dtype).astype(np.int64))
            else:
                numbers = stored.view(form.dtype)
            samples = real_columns(numbers.reshape(-1, columns), "the signal", start)
        if form.step:
            samples -= form.zero
            samples *= form.step
        return samples.view(complex) if self.is_complex else samples

    def _bytes(self, start: int, stop: int, frame: int) -> NDArray[np.uint8]:
        pieces, first = [], 0
        for offset, length in self.runs:
            begin, end = max(start, first), min(stop, first + length)
            if begin < end:
                count, offset = (end - begin) * frame, offset + (begin - first) * frame
                if self.unpacked is None:
                    pieces.append(np.fromfile(self.path, np.uint8, count, offset=offset))
                else:
                    pieces.append(np.frombuffer(self.unpacked, np.uint8, count, offset))
                if len(pieces[-1]) < count:
                    raise InputError(
                        f"it breaks off at sample {begin + len(pieces[-1]) // frame:,}"
                    )
            first += length
        return pieces[0] if len(pieces) == 1 else np.concatenate([np.zeros(0, np.uint8), *pieces])
