"""`DataFile`: a file to read, with what the user has said about it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

from adaline.data.words import Words
from adaline.errors import InputError

_HEAD_BYTES = 1 << 16


class Reading(NamedTuple):
    """Answers to what a file may leave open. None lets the file speak."""

    header: bool | None = None
    decimal: str | None = None  # "." or ","
    sheet: str | None = None  # of a workbook
    encoding: str = "utf-8-sig"
    radix: str | None = None  # "hex", "bin" or "dec"
    unsigned: bool | None = None
    word_bits: Sequence[int] = ()  # a signal's words take the least of these that holds them
    raw: str | None = None  # the type of a file of bare samples, such as "int16"
    channels: int | None = None  # that take turns in such a file, or in one of words
    match_case: bool | None = None  # whether labels that differ only in case are two classes
    iq: bool | None = None  # whether real channels are I and Q in turn; else their names say


@dataclass
class DataFile:
    path: Path
    reading: Reading = field(default_factory=Reading)
    signal: bool = False  # whether it is to be a recording, if it could be a table too
    features: Sequence[str] = ()
    target: str | None = None
    like: Sequence[Words] = ()  # what words are expected, as a design learned from such
    is_capture: bool = False  # an equalizer's: `target` names sent symbols, of their own length
    notes: list[str] = field(default_factory=list)  # what reading left out or decided

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def interleaved(self) -> int:
        """How many real channels take turns, where the file doesn't say."""
        return self.reading.channels or (2 if self.reading.iq else 1)

    @property
    def has_decimal_words(self) -> bool:
        """Whether plain whole numbers are words, as $display prints a register with no sign."""
        return bool(self.reading.word_bits) or any(words.radix == 10 for words in self.like)

    def binary(self) -> BinaryIO:
        return self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    def text(self, errors: str = "strict") -> TextIO:
        return io.TextIOWrapper(self.binary(), self.reading.encoding, errors)

    @cached_property
    def head(self) -> bytes:
        with self.binary() as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        """Whole lines, where the head has any."""
        text = "\n".join(self.head.decode(self.reading.encoding, "replace").splitlines())
        return (len(self.head) == _HEAD_BYTES and text.rpartition("\n")[0]) or text

    @cached_property
    def _piped(self) -> bytes | None:
        """A pipe can be read only once."""
        return None if self.path.is_file() else self.path.read_bytes()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror or error}") from None
