"""Results as users' own kinds of file: CSV, and signals written block by block."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from adaline.data.forms import Extent, Samples
from adaline.data.signals import Recording


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue()


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which a spreadsheet takes no text for a formula."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_text, header))
    writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)


def as_text(cell: str) -> str:
    """A leading apostrophe is how spreadsheets mark text."""
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    formula = len(cell) > 1 and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell


@contextmanager
def signal_writer(
    path: Path, like: Recording, length: int, is_difference: bool = False
) -> Iterator[Callable[[Samples], int]]:
    """Yield a function that appends samples in the form of `like`, and counts those it clips.

    A block is (samples,) or (samples, channels), and is complex if `like` is.
    NaN stands for no value, and in audio and words becomes silence. In unsigned words, silence is
    the middle of the range, and a difference swings around it.
    """
    form = like.forms[0]
    extent = Extent(length, like.rate, len(like.channels), like.is_complex)
    middle = form.words.middle if form.words else 0.0

    def append(samples: Samples) -> int:
        if not len(samples):
            return 0
        numbers = np.ascontiguousarray(samples, extent.dtype).view(float)
        rows = numbers.reshape(len(samples), extent.columns)
        if form.span is None:
            write(rows)
            return 0
        rows = np.nan_to_num(rows + middle * is_difference, nan=middle)
        held = np.clip(rows, *form.span)
        write(held)
        return int(np.count_nonzero((held != rows).any(axis=1)))

    with form.writer(path, extent) as write:
        yield append
