"""Delimited text, through pandas."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, islice
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from adaline.data import cells as cell
from adaline.data.complex_text import closed_up, needs_closing_up
from adaline.data.forms import Form
from adaline.data.readers import word_columns
from adaline.data.readers.assembly import (
    MAX_COLUMNS,
    SAMPLED_CELLS,
    assemble,
    check_width,
    too_long,
)
from adaline.data.readers.layout import (
    HEAD_ROWS,
    Layout,
    find_layout,
    find_separator,
    is_remark,
    split,
)
from adaline.data.reading import DataFile
from adaline.data.sheet import Sheet
from adaline.errors import InputError


def read_text(file: DataFile) -> Sheet:
    reading = file.reading
    with opened(file) as text:
        if needs_closing_up(file):
            text = io.StringIO(closed_up(text.read()))
        separator, rows, starts = _head(text)
        suspects = word_columns.suspects(rows, file)
        rows = word_columns.masked(rows, suspects) if suspects else rows
        layout = find_layout(rows, reading.header)
        body = rows[layout.first_data :]
        sample = islice((value for row in body for value in row), SAMPLED_CELLS)
        decimal = reading.decimal or cell.decimal_mark(sample, separator)
        width = max(map(len, body), default=0)
        spelled = range(width + 1) if separator == decimal == "," else suspects
        columns = parse(text, starts[layout.first_data], width, separator, decimal, spelled)
        lost = _lost_rows(text, starts[layout.first_data], columns, separator)
    if layout.names and separator in (" ", "\t") and _has_row_names(body, len(layout.names)):
        layout.names.insert(0, "")
    widths = Counter(len(row) for row in body if row and not is_remark(row[0]))
    width = len(layout.names or ()) or max(widths, key=lambda n: widths[n], default=0)
    if separator == " " and widths and width > max(widths):
        raise InputError(
            f"the header has {width} words for {max(widths)} columns: "
            "put quotation marks around names that hold spaces"
        )
    sheet = assemble(columns, layout, layout.first_data + 1, decimal, width, lost)
    form = Form(file.suffix if file.suffix in (".txt", ".tsv") else ".csv")
    sheet.columns = [replace(column, form=form) for column in sheet.columns]
    return word_columns.with_words(sheet, [c for c in sheet.columns if c.place in suspects], file)


def read_cells(file: DataFile, is_header: Callable[[list[str]], bool]) -> Sheet:
    """Every cell as it is spelled, below the first row that is the header."""
    with opened(file) as text:
        separator, rows, starts = _head(text)
        header = next((n for n, row in enumerate(rows) if is_header(row)), 0)
        names = list(map(cell.spell, rows[header]))
        width = len(names)
        columns = parse(text, starts[header + 1], width, separator, ".", range(width + 1))
    return assemble(columns, Layout(names, header + 1, []), header + 2, ".", width)


@contextmanager
def opened(file: DataFile) -> Iterator[TextIO]:
    try:
        with file.text() as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"it isn't {file.reading.encoding.removesuffix('-sig')} text: save it as CSV UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except csv.Error as error:
        raise InputError(f"it is no table ({error}): save it as CSV") from None


def parse(
    text: TextIO, skipped: int, width: int, separator: str, decimal: str, spelled: Iterable[int]
) -> list[NDArray[Any]]:
    """The columns below so many lines, and one more for a stray separator.

    Those that are `spelled` stay text.
    """
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                _from_line(text, skipped),
                sep={" ": r"\s+", "": "\x1f"}.get(separator, separator),
                decimal="." if separator == "," else decimal or ".",
                dtype=dict.fromkeys(spelled, object) or None,
                names=range(width + 1),
                na_values=cell.BLANKS,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        if match := re.search(r"in line ([0-9]+), saw", str(error)):
            raise too_long(int(match[1]) + skipped) from None
        if "memory" in str(error):
            raise MemoryError from None
        raise InputError("a quotation mark is never closed: close it, or remove it") from None
    if not isinstance(frame.index, pd.RangeIndex):  # pandas makes an index of surplus cells
        raise too_long(skipped + 1)
    return [_cells(series.to_numpy()) for _, series in frame.items()]


def _head(text: TextIO) -> tuple[str, list[list[str]], list[int]]:
    """The separator, the first rows, and the line at which each starts."""
    lines = list(islice(text, HEAD_ROWS))
    separator = find_separator(lines)
    rows, starts = split(lines, separator)
    if len(rows) == 1 and len(rows[0]) > MAX_COLUMNS:
        raise InputError("its values are all in one row: put each sample on a line of its own")
    check_width(max(map(len, rows), default=0))
    return separator, rows, starts


def _from_line(text: TextIO, line: int) -> TextIO:
    text.seek(0)
    for _ in range(line):
        text.readline()
    return text


def _lost_rows(text: TextIO, skipped: int, columns: list[NDArray[Any]], mark: str) -> list[int]:
    """pandas gives a row of NAs and an empty row alike, but only the first is a lost sample."""
    void = np.ones(len(columns[0]), bool)
    for column in columns:
        void &= column != column
        if not void.any():
            return []
    suspects = compress(enumerate(_from_line(text, skipped)), void)
    return [n for n, line in suspects if line.strip(f'{mark}" \t\n')]


def _cells(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind in "iuf":
        return values.astype(float, copy=False)
    import pandas as pd

    values = values.astype(object, copy=False)
    if pd.api.types.infer_dtype(values) == "string":
        return values
    # pandas has made truth values of some cells, which would pass for 1 and 0.
    return np.array([v if isinstance(v, float) else str(v) for v in values], object)


def _has_row_names(body: Sequence[Sequence[str]], names: int) -> bool:
    """R numbers the rows, and gives that column no heading."""
    return all(len(row) == names + 1 and row[0] == str(n + 1) for n, row in enumerate(body[:20]))
