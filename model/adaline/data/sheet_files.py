"""Readers that turn delimited text, workbooks and `.npy` files into a `Sheet`."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from adaline.data import cells as cell
from adaline.data.layout import HEAD_ROWS, Layout, find_layout, find_separator, is_remark, split
from adaline.data.sheet import Column, Reading, Sheet, find_name, listed, positional_name
from adaline.design import MAX_INPUTS
from adaline.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_COLUMNS = 2 * MAX_INPUTS
_SAMPLED_CELLS = 20_000
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror or error}") from None


def read_sheet(path: Path, reading: Reading) -> Sheet:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _array_sheet(open_array(path))
    if suffix in WORKBOOKS:
        return _workbook_sheet(path, reading)
    try:
        with path.open(encoding=reading.encoding) as file:
            return _text_sheet(file if file.seekable() else io.StringIO(file.read()), reading)
    except UnicodeError:
        raise InputError(
            f"it isn't {reading.encoding.removesuffix('-sig')} text: save it as CSV UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except csv.Error as error:
        raise InputError(f"it is no table ({error}): save it as CSV") from None


def open_array(path: Path) -> NDArray[Any]:
    """Map a `.npy` file without reading it. Pickled objects are never loaded."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise InputError("it is no array of numbers: save one with numpy.save") from None
    if array.dtype.kind == "c":
        raise InputError("it is complex: give the real and imaginary parts as two columns")
    if not array.size or not 1 <= array.ndim <= 2:
        raise InputError(f"its shape is {array.shape}: give rows and columns")
    return array


def _array_sheet(array: NDArray[Any]) -> Sheet:
    names = list(array.dtype.names or ()) or None
    _check_width(len(names) if names else array.size // len(array))
    parts = [array[name] for name in names] if names else list(array.reshape(len(array), -1).T)
    if any(part.dtype.kind == "c" or part.ndim > 1 for part in parts):
        raise InputError("a field is complex or nested: give one real number in each")
    columns = [
        np.array(part, float) if part.dtype.kind in "biuf" else part.astype(str).astype(object)
        for part in parts
    ]
    return _assemble(columns, Layout(names, 0, []), 1, ".", lost=range(len(array)))


def _workbook_sheet(path: Path, reading: Reading) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        titles = book.sheet_names
        wanted = [titles[find_name(titles, reading.sheet, "sheet")]] if reading.sheet else titles
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in wanted
        }
    except CalamineError as error:
        raise InputError(f"it is no workbook that can be read ({error}): save it again") from None

    def numbers(title: str) -> int:
        return sum(type(value) in (int, float) for row in grids[title] for value in row)

    # A cover or a summary often comes before the data.
    most = max(map(numbers, grids))
    title = next(title for title in grids if 4 * numbers(title) >= most)
    rows = [list(map(_workbook_cell, row)) for row in grids[title]]
    layout = find_layout(rows[:HEAD_ROWS], reading.header)
    body = np.array(rows[layout.first_data :], object).reshape(-1, len(rows[0]))
    body[body == ""] = np.nan
    decimal = reading.decimal or cell.decimal_mark(body.flat[:_SAMPLED_CELLS], "")
    sheet = _assemble(list(body.T), layout, layout.first_data + 1, decimal)
    if sum(map(bool, grids.values())) > 1:
        sheet.notes.insert(0, f"Read the sheet {title!r} of {listed(titles)}; --sheet chooses.")
    return sheet


def _workbook_cell(value: Any) -> cell.Cell:
    return float(value) if type(value) in (int, float) else str(value)


def _text_sheet(file: TextIO, reading: Reading) -> Sheet:
    lines = list(islice(file, HEAD_ROWS))
    separator = find_separator(lines)
    rows, starts = split(lines, separator)
    if len(rows) == 1 and len(rows[0]) > MAX_COLUMNS:
        raise InputError("its values are all in one row: put each sample on a line of its own")
    _check_width(max(map(len, rows), default=0))
    layout = find_layout(rows, reading.header)
    body = rows[layout.first_data :]
    sample = islice((value for row in body for value in row), _SAMPLED_CELLS)
    decimal = reading.decimal or cell.decimal_mark(sample, separator)

    import pandas as pd

    def from_first_data() -> TextIO:
        file.seek(0)
        for _ in range(starts[layout.first_data]):
            file.readline()
        return file

    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                from_first_data(),
                sep={" ": r"\s+", "": "\x1f"}.get(separator, separator),
                decimal="." if separator == "," else decimal or ".",
                dtype=str if separator == decimal == "," else None,
                names=range(max(map(len, body), default=0) + 1),  # room for a stray separator
                na_values=cell.BLANKS,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        if match := re.search(r"in line ([0-9]+), saw", str(error)):
            raise _too_long(int(match[1]) + layout.first_data) from None
        if "memory" in str(error):
            raise MemoryError from None
        raise InputError("a quotation mark is never closed: close it, or remove it") from None
    # pandas gives a row of NAs and an empty row alike, but only the first is a lost sample.
    void = frame.isna().all(axis=1).to_numpy()
    lost = []
    if void.any():
        suspects = compress(enumerate(from_first_data()), void)
        lost = [n for n, line in suspects if line.strip(f'{separator}" \t\n')]
    columns = [_cells(series.to_numpy()) for _, series in frame.items()]
    if layout.names and separator in (" ", "\t") and _has_row_names(body, len(layout.names)):
        layout.names.insert(0, "")
    widths = Counter(len(row) for row in body if row and not is_remark(row[0]))
    width = len(layout.names or ()) or max(widths, key=lambda n: widths[n], default=0)
    if separator == " " and widths and width > max(widths):
        raise InputError(
            f"the header has {width} words for {max(widths)} columns: "
            "put quotation marks around names that hold spaces"
        )
    return _assemble(columns, layout, layout.first_data + 1, decimal, width, lost)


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


def _assemble(
    columns: list[NDArray[Any]],
    layout: Layout,
    first_row: int,
    decimal: str,
    width: int = 0,
    lost: Sequence[int] = (),
) -> Sheet:
    """Name the columns, and drop what isn't data: empty rows and columns, remarks and totals."""
    _check_width(len(columns))
    rows = np.arange(len(columns[0])) + first_row
    filled = [_filled(column) for column in columns]
    keep = np.any(filled, axis=0)
    keep[np.asarray(lost, int)] = True
    notes = []
    if layout.skipped:
        notes.append(f"Skipped the heading in row {listed([n + 1 for n in layout.skipped])}.")
    if columns[0].dtype == object:
        for at in np.flatnonzero(keep & (np.sum(filled, axis=0) < max(width, 2))):
            keep[at] = not is_remark(columns[0][at])
    if not (np.any(filled, axis=0) & keep).any():
        raise InputError("it has no rows of numbers")
    for extra in filled[width or len(columns) :]:
        if (extra & keep).any():
            raise _too_long(rows[(extra & keep).argmax()])
    while _is_summary(columns, keep):
        last = np.flatnonzero(keep)[-1]
        keep[last] = False
        notes.append(f"Left out row {rows[last]:,}, which sums up the others.")

    chosen = slice(None) if keep.all() else keep
    rows = rows[chosen]
    headings = layout.names or []
    seen: Counter[str] = Counter()
    named = []
    for index, column in enumerate(columns):
        heading = headings[index] if index < len(headings) else ""
        if heading or (filled[index] & keep).any():
            name = heading or positional_name(index)
            seen[name] += 1
            name += f" ({seen[name]})" * (seen[name] > 1)
            named.append(Column(name, _tightened(column[chosen]), rows, decimal, bool(heading)))
    return Sheet(named, layout.names is not None, notes)


def _filled(column: NDArray[Any]) -> NDArray[np.bool_]:
    if column.dtype != object:
        return ~np.isnan(column)
    return np.array([bool(v.strip()) if isinstance(v, str) else v == v for v in column], bool)


def _tightened(column: NDArray[Any]) -> NDArray[Any]:
    plain = column.dtype == object and not any(isinstance(value, str) for value in column)
    return column.astype(float) if plain else column


def _is_summary(columns: list[NDArray[Any]], keep: NDArray[np.bool_]) -> bool:
    """Whether the last row is headed `Total` or the like, or holds each column's sum."""
    if keep.sum() < 3:
        return False
    last = np.flatnonzero(keep)[-1]
    for column in columns:
        word = cell.fold(column[last])
        if _SUMMARY.fullmatch(word) and not (column[:last] == column[last]).any():
            return True
    sums = [
        np.isclose(np.nansum(column[:last]), column[last], rtol=1e-9, atol=0)
        for column in columns
        if column.dtype != object and 0 < abs(column[last]) < np.inf
        if not (column[:last] == column[last]).any()
    ]
    return bool(keep.sum() > 5 and len(sums) > 1 and all(sums))


def _too_long(row: int) -> InputError:
    return InputError(
        f"row {row:,} has more cells than the table has columns: "
        "put quotation marks around a cell that holds the separator"
    )


def _check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns: the limit is {MAX_INPUTS:,} inputs")
