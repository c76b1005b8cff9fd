"""The forms in which a signal is stored. A filter's results are written in the desired signal's."""

import csv
import errno
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.data.spelling import Spelling
from adaline.data.words import Integers, Words

Samples = NDArray[Any]  # float64, or complex128
Append = Callable[[Samples], object]


class Extent(NamedTuple):
    """What a file is to hold."""

    length: int
    rate: float | None
    channels: int
    is_complex: bool

    @property
    def columns(self) -> int:
        return self.channels * (1 + self.is_complex)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.length,) if self.channels == 1 else (self.length, self.channels)

    @property
    def dtype(self) -> str:
        return "<c16" if self.is_complex else "<f8"


@dataclass(frozen=True)
class Form:
    """A sample on each line, with any parts in columns I and Q. Other forms overrule this."""

    suffix: str
    words: Words | None = None
    is_audio: ClassVar[bool] = False

    @property
    def span(self) -> tuple[float, float] | None:
        """The least and the greatest value that it holds, if it has such limits."""
        return self.words.span if self.words else None

    def for_floats(self, is_complex: bool) -> "Form":
        """The nearest form that neither clips a value nor rounds it to a word."""
        return self

    def for_parts(self, headings: tuple[str, ...]) -> "Form":
        """The form of a complex channel whose parts are two columns in this one."""
        return PartsForm(self.suffix, headings=headings) if type(self) is Form else self

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        """Yield a function that appends rows of real numbers within the span.

        A row has each channel in turn, and a complex channel's real part before its imaginary.
        """
        separator = "," if self.suffix == ".csv" else "\t"
        with path.open("w", encoding="utf-8") as text:
            if headings := self._headings(extent):
                csv.writer(text, delimiter=separator, lineterminator="\n").writerow(headings)
            yield lambda rows: text.writelines(
                separator.join(cells) + "\n" for cells in zip(*self._cells(rows), strict=True)
            )

    def _headings(self, extent: Extent) -> list[str]:
        numbers = [""] if extent.channels == 1 else range(1, extent.channels + 1)
        return [f"{part}{n}" for n in numbers for part in "IQ" if extent.is_complex]

    def _cells(self, rows: Samples) -> list[Iterator[str]]:
        return [map(repr, column) for column in rows.T.tolist()]

    def _integers(self, samples: Samples) -> Integers:
        return np.rint(samples / (self.words.unit if self.words else 1)).astype(np.int64)


@dataclass(frozen=True, kw_only=True)
class PartsForm(Form):
    """Two columns for each channel, of numbers or of words."""

    headings: tuple[str, ...]  # of one channel's columns, or none
    spelling: Spelling | None = None

    def for_floats(self, is_complex: bool) -> Form:
        return replace(self, words=None, spelling=None)

    def _headings(self, extent: Extent) -> list[str]:
        is_kept = extent.channels == 1 or not self.headings
        return list(self.headings) if is_kept else super()._headings(extent)

    def _cells(self, rows: Samples) -> list[Iterator[str]]:
        if not (self.words and self.spelling):
            return super()._cells(rows)
        numbers = _as_written(self._integers(rows), self.words, self.spelling)
        return [map(self.spelling.template().format, column) for column in numbers.T.tolist()]


@dataclass(frozen=True, kw_only=True)
class ComplexTextForm(Form):
    """A cell such as `1.5-2.0i` for each channel."""

    unit: str
    bracketed: bool

    def _headings(self, extent: Extent) -> list[str]:
        return []

    def _cells(self, rows: Samples) -> list[Iterator[str]]:
        cell = "{!r}{:+}" + self.unit
        spelled, parts = (f"({cell})" if self.bracketed else cell).format, rows.T.tolist()
        return [map(spelled, *pair) for pair in zip(parts[::2], parts[1::2], strict=True)]


@dataclass(frozen=True)
class ArrayForm(Form):
    suffix: str = ".npy"

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        with path.open("wb") as file:
            header = {"descr": extent.dtype, "fortran_order": False, "shape": extent.shape}
            np.lib.format.write_array_header_1_0(file, header)
            yield lambda samples: file.write(samples.astype("<f8").tobytes())


@dataclass(frozen=True)
class VariableForm(Form):
    """A `.mat` or `.npz` file, with a variable of the file's own name, and the rate as `fs`."""

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        blocks: list[Samples] = []
        yield blocks.append
        samples = np.concatenate(blocks).view(extent.dtype).reshape(-1, *extent.shape[1:])
        variables = {path.stem: samples} | ({"fs": np.array(extent.rate)} if extent.rate else {})
        if self.suffix == ".npz":
            np.savez(path, **variables)  # type: ignore[arg-type]
        else:
            from scipy.io import savemat

            savemat(path, variables, oned_as="column")


@dataclass(frozen=True, kw_only=True)
class RawForm(Form):
    dtype: str  # NumPy's, of a sample or, for 24 bits, of the integer that holds it
    zero: float = 0  # the stored integer that stands for 0
    step: float = 0  # what a step of that integer is worth, if the type has a full scale of ±1

    @property
    def sample_bytes(self) -> int:
        return self.words.bits // 8 if self.words else np.dtype(self.dtype).itemsize

    @property
    def stored(self) -> slice:
        """Which of the dtype's bytes are in the file."""
        little = self.dtype.startswith("<")
        return slice(self.sample_bytes) if little else slice(-self.sample_bytes, None)

    def for_floats(self, is_complex: bool) -> Form:
        return RawForm(".cf32" if is_complex else ".f32", dtype="<f4") if self.words else self

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        def packed(samples: Samples) -> bytes:
            if self.step:
                samples = np.rint(samples / self.step + self.zero)
            elif self.words:
                samples = self._integers(samples)
            numbers = samples.astype(self.dtype)
            return numbers.view(np.uint8).reshape(samples.size, -1)[:, self.stored].tobytes()

        with path.open("wb") as file:
            yield lambda samples: file.write(packed(samples))


@dataclass(frozen=True, kw_only=True)
class SigmfForm(RawForm):
    """A `.sigmf-meta` file with its `.sigmf-data` beside it, or an archive of both."""

    def for_floats(self, is_complex: bool) -> Form:
        return SigmfForm(self.suffix, dtype="<f4") if self.words else self

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        import sigmf

        data, part = path.with_suffix(".sigmf-data"), np.dtype(self.dtype)
        with super().writer(data, extent) as append:
            yield append
        order = {"<": "_le", ">": "_be", "|": ""}[part.str[0]]
        fields = {
            sigmf.DATATYPE_KEY: f"{'rc'[extent.is_complex]}{part.kind}{8 * part.itemsize}{order}",
            sigmf.NUM_CHANNELS_KEY: extent.channels,
        } | ({sigmf.SAMPLE_RATE_KEY: extent.rate} if extent.rate else {})
        recording = sigmf.SigMFFile(global_info=fields)
        recording.add_capture(0)
        if is_archive := self.suffix == ".sigmf":
            recording.data_file = data
        recording.tofile(path, skip_validate=True, overwrite=True)
        if is_archive:
            data.unlink()


@dataclass(frozen=True, kw_only=True)
class WordForm(Form):
    """Words as text. `head` may use {length} and {name}, and `line` the word's {number}."""

    words: Words
    spelling: Spelling
    head: str = ""
    line: str = "{word}\n"
    last_line: str = ""  # if it differs
    tail: str = ""

    def for_floats(self, is_complex: bool) -> Form:
        return CSV

    def for_parts(self, headings: tuple[str, ...]) -> Form:
        return PartsForm(self.suffix, self.words, headings=headings, spelling=self.spelling)

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        line, last_line = (
            each.format(word=self.spelling.template(), number="{1}")
            for each in (self.line, self.last_line or self.line)
        )
        length, written = extent.length * extent.columns, 0

        def append(samples: Samples) -> None:
            nonlocal written
            numbers = _as_written(self._integers(samples.ravel()), self.words, self.spelling)
            lines = list(map(line.format, numbers.tolist(), count(written)))
            written += len(lines)
            if lines and written == length:
                lines[-1] = last_line.format(numbers[-1], length - 1)
            text.write("".join(lines))

        with path.open("w") as text:
            text.write(self.head.format(length=length, name=path.stem))
            yield append
            text.write(self.tail)


@dataclass(frozen=True, kw_only=True)
class AudioForm(Form):
    """In libsndfile's terms. Full scale is ±1."""

    container: str
    subtype: str
    is_audio: ClassVar[bool] = True

    @property
    def span(self) -> tuple[float, float]:
        """libsndfile would let a loud sample wrap round in µ-law and A-law."""
        return (-math.inf, math.inf) if self.subtype in ("FLOAT", "DOUBLE") else (-1, 1)

    def for_floats(self, is_complex: bool) -> Form:
        return self if math.isinf(self.span[1]) else replace(WAV, subtype="FLOAT")

    @contextmanager
    def writer(self, path: Path, extent: Extent) -> Iterator[Append]:
        import soundfile

        settings = round(extent.rate or 0), extent.columns, self.subtype
        try:
            with soundfile.SoundFile(path, "w", *settings, format=self.container) as audio:
                yield audio.write
        except soundfile.LibsndfileError as error:
            raise OSError(errno.EIO, f"{error.error_string} Is the disk full?", path) from None


CSV, NPY = Form(".csv"), ArrayForm()
WAV = AudioForm(".wav", container="WAV", subtype="PCM_16")


def _as_written(numbers: Integers, words: Words, spelling: Spelling) -> Integers:
    return numbers if spelling.minus else numbers & (1 << words.bits) - 1


def word_form(suffix: str, words: Words, spelling: Spelling) -> WordForm:
    """A word a line: with a minus sign in decimal, and else with all the digits of its width."""
    minus = spelling.minus or spelling.radix == 10
    spelling = replace(spelling, minus=minus, digits=words.digits, uneven=False)
    return WordForm(suffix, words=words, spelling=spelling)
