"""The forms in which a signal is stored. A filter's results are written in the desired signal's."""

import errno
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from adaline.data.spelling import Spelling
from adaline.data.words import Integers, Words

Samples = NDArray[np.float64]
Append = Callable[[Samples], object]


@dataclass(frozen=True)
class Form:
    """A number on each line. Other forms overrule the writer."""

    suffix: str
    words: Words | None = None
    is_audio: ClassVar[bool] = False

    @property
    def span(self) -> tuple[float, float] | None:
        """The least and the greatest value that it holds, if it has such limits."""
        return self.words.span if self.words else None

    @contextmanager
    def writer(self, path: Path, length: int, rate: float | None) -> Iterator[Append]:
        """Yield a function that appends samples within the span, in a file of one channel."""
        with path.open("w") as text:
            yield lambda samples: text.writelines(f"{value!r}\n" for value in samples.tolist())

    def _integers(self, samples: Samples) -> Integers:
        return np.rint(samples / (self.words.unit if self.words else 1)).astype(np.int64)


@dataclass(frozen=True)
class ArrayForm(Form):
    suffix: str = ".npy"

    @contextmanager
    def writer(self, path: Path, length: int, rate: float | None) -> Iterator[Append]:
        with path.open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (length,)}
            np.lib.format.write_array_header_1_0(file, header)
            yield lambda samples: file.write(samples.astype("<f8").tobytes())


@dataclass(frozen=True)
class VariableForm(Form):
    """A `.mat` or `.npz` file, with a variable of the file's own name, and the rate as `fs`."""

    @contextmanager
    def writer(self, path: Path, length: int, rate: float | None) -> Iterator[Append]:
        blocks: list[Samples] = []
        yield blocks.append
        variables = {path.stem: np.concatenate(blocks)} | ({"fs": np.array(rate)} if rate else {})
        if self.suffix == ".npz":
            np.savez(path, **variables)  # type: ignore[arg-type]
        else:
            from scipy.io import savemat

            savemat(path, variables, oned_as="column")


@dataclass(frozen=True, kw_only=True)
class RawForm(Form):
    dtype: str  # NumPy's, of a sample or, for 24 bits, of the integer that holds it

    @property
    def sample_bytes(self) -> int:
        return self.words.bits // 8 if self.words else np.dtype(self.dtype).itemsize

    @property
    def stored(self) -> slice:
        """Which of the dtype's bytes are in the file."""
        little = self.dtype.startswith("<")
        return slice(self.sample_bytes) if little else slice(-self.sample_bytes, None)

    @contextmanager
    def writer(self, path: Path, length: int, rate: float | None) -> Iterator[Append]:
        def packed(samples: Samples) -> bytes:
            numbers = (self._integers(samples) if self.words else samples).astype(self.dtype)
            return numbers.view(np.uint8).reshape(len(samples), -1)[:, self.stored].tobytes()

        with path.open("wb") as file:
            yield lambda samples: file.write(packed(samples))


@dataclass(frozen=True, kw_only=True)
class WordForm(Form):
    """Words as text. `head` may use {length} and {name}, and `line` the word's {number}."""

    words: Words
    spelling: Spelling
    head: str = ""
    line: str = "{word}\n"
    last_line: str = ""  # if it differs
    tail: str = ""

    @contextmanager
    def writer(self, path: Path, length: int, rate: float | None) -> Iterator[Append]:
        line, last_line = (
            each.format(word=self.spelling.template(), number="{1}")
            for each in (self.line, self.last_line or self.line)
        )
        written = 0

        def append(samples: Samples) -> None:
            nonlocal written
            numbers = self._integers(samples)
            if not self.spelling.minus:
                numbers &= (1 << self.words.bits) - 1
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

    @contextmanager
    def writer(self, path: Path, length: int, rate: float | None) -> Iterator[Append]:
        import soundfile

        settings = int(rate or 0), 1, self.subtype
        try:
            with soundfile.SoundFile(path, "w", *settings, format=self.container) as audio:
                yield audio.write
        except soundfile.LibsndfileError as error:
            raise OSError(errno.EIO, f"{error.error_string} Is the disk full?", path) from None


CSV, NPY = Form(".csv"), ArrayForm()
WAV = AudioForm(".wav", container="WAV", subtype="PCM_16")


def word_form(suffix: str, words: Words, spelling: Spelling) -> WordForm:
    """A word a line: with a minus sign in decimal, and else with all the digits of its width."""
    minus = spelling.minus or spelling.radix == 10
    spelling = replace(spelling, minus=minus, digits=words.digits, uneven=False)
    return WordForm(suffix, words=words, spelling=spelling)
