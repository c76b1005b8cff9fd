"""Where a table stands in its file, judged from the first rows: separator, header and data."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from adaline.data.cells import Cell, is_blank, is_value, number, spell, unit_of
from adaline.errors import InputError

HEAD_ROWS = 200
_SAMPLED_CELLS = 4_000

Row = Sequence[Cell]


class Layout(NamedTuple):
    names: list[str] | None  # None without a header
    first_data: int  # the index of the first row below all headings
    skipped: list[int]  # rows above it that are neither empty nor the header


def split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line at which each starts. No separator means one column."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True)
    rows, starts = [], [0]
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)
    return rows, starts


def find_separator(lines: list[str]) -> str:
    lines = [line[:20_000] for line in lines if line.strip() and not is_remark(line)]
    if _one_column_of_decimal_commas([line.strip() for line in lines]):
        return ""
    shares = {}
    # In 0,5+0,3i the commas are decimal marks.
    has_decimal_commas = any(re.search(r"[0-9][-+][0-9]+,[0-9]+(E-?[0-9]+)?[ij]", x) for x in lines)
    for separator in "\t;| " if has_decimal_commas else "\t;|, ":
        rows = split(lines, separator)[0]
        rows = rows[len(rows) // 2 :]
        if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            continue
        shares[separator] = _share_of_numbers(rows)
        # Commas and spaces also occur inside cells, so the rarer marks come first.
        if shares[separator] and separator in "\t;|":
            return separator
    return max(shares, key=lambda separator: shares[separator], default="")


def find_layout(rows: Sequence[Row], header: bool | None) -> Layout:
    """Tell titles, the header and a row of units from the data. `header` overrules the guess."""
    if not header and any("-i" in row for row in rows):  # then `i` is a number, as Excel spells it
        rows = [["1i" if cell == "i" else cell for cell in row] for row in rows]
    used = [n for n, row in enumerate(rows) if any(map(spell, row)) and not is_remark(row[0])]
    if not used:
        raise InputError("it is empty")
    body = [rows[n] for n in used[len(used) // 2 :]]
    body = body[: max(5, _SAMPLED_CELLS // len(body[0]))]
    measured = [(c, unit_of(cell)) for row in body for c, cell in enumerate(row)]
    counts = Counter(c for c, unit in measured if unit is not None)
    usual = {(c, unit) for c, unit in measured if unit is not None} | {(c, "") for c in counts}
    numeric = [c for c, count in counts.items() if 2 * count >= len(body)]
    if not numeric and not counts:
        raise InputError("it has no rows of numbers")
    numeric = numeric or list(counts)
    width = Counter(map(_filled, body)).most_common(1)[0][0]

    def values(row: Row) -> int:
        return sum(c < len(row) and (c, unit_of(row[c])) in usual for c in numeric)

    def words(row: Row) -> list[Cell]:
        odd = (row[c] for c in numeric if c < len(row) and (c, unit_of(row[c])) not in usual)
        return [cell for cell in odd if number(cell, ".") is None]

    data = (n for n in used if 2 * values(rows[n]) > len(numeric) and _filled(rows[n]) >= width)
    first = next(data, used[-1])
    above = [_uncommented(row) for row in rows[:first]]
    headings = [
        n
        for n, row in enumerate(above)
        if 2 * len(words(row)) >= len(numeric)
        and len(words(row)) > values(row)
        and _filled(row) > width // 2
        and (not is_remark(rows[n][0]) or _filled(row) == width > 1)
    ]
    chosen = None
    opening = next((n for n in used if n < first and _filled(rows[n]) >= width), first)
    if header is not False and headings:
        # Of the headings just above the data, names are fuller than groups and precede units.
        block = [n for n in headings if all(map(_filled, above[n : headings[-1]]))]
        chosen = max(block, key=lambda n: len({spell(cell) for cell in above[n]} - {""}))
    elif header or (header is None and _is_numbered_header(rows[opening], body)):
        chosen = opening
    elif header is None and words(rows[opening]):
        raise InputError(
            f"row {opening + 1} mixes numbers with {spell(words(rows[opening])[0])!r}: "
            "if it names the columns, give --header; else correct that cell"
        )

    if chosen is None:
        start = next((n for n in used if n < first and _is_gappy_data(rows[n], numeric)), first)
        start = min(start, opening)
    else:
        start = next((n for n in used if n > chosen and values(rows[n])), len(rows))
    skipped = [n for n in used if n < start and n != chosen]
    names = None if chosen is None else [spell(cell) for cell in _uncommented(rows[chosen])]
    return Layout(names, start, skipped)


def is_remark(cell: Cell) -> bool:
    """Whether a row that starts so is a comment, a code fence or Excel's `sep=` hint."""
    return isinstance(cell, str) and bool(re.match(r"\s*(# |#$|```|sep=)", cell))


def _uncommented(row: Row) -> Row:
    """NumPy writes a header as a comment."""
    if not row or not str(row[0]).startswith("#") or not is_remark(row[0]):
        return row
    name = str(row[0])[1:].strip()
    return [name, *row[1:]] if name else row[1:]


def _filled(row: Row) -> int:
    return sum(bool(spell(cell)) for cell in row)


def _share_of_numbers(rows: list[list[str]]) -> float:
    """A wrong separator leaves commas behind, and words that pass for changing units."""
    cells = ((c, cell) for row in rows for c, cell in enumerate(row) if cell.strip())
    units = [
        (c, None if cell.endswith(",") else unit_of(cell))
        for c, cell in islice(cells, _SAMPLED_CELLS)
    ]
    kinds = Counter(c for c, _ in set(units))
    numbers = sum(unit == "" or (unit is not None and kinds[c] == 1) for c, unit in units)
    return numbers / max(len(units), 1)


def _is_gappy_data(row: Row, numeric: list[int]) -> bool:
    return len(row) > max(numeric) and all(is_value(row[c]) or is_blank(row[c]) for c in numeric)


def _is_numbered_header(row: Row, body: list[Row]) -> bool:
    """Whether the row is 0, 1, 2, … over columns of fractions, as pandas heads an array."""
    found = [value for cell in row if is_value(cell) and (value := number(cell, ".")) is not None]
    fractions = any(re.search(r"[.,][0-9]*[1-9]", spell(cell)) for row in body for cell in row)
    counting = len(found) > 1 and found == list(range(len(found)))
    return counting and fractions and all(spell(cell).isalnum() for cell in row if spell(cell))


def _one_column_of_decimal_commas(lines: list[str]) -> bool:
    """`0,5` may be two columns, but not `0,05` or `-0,5`, nor below a single name.

    Two names, or numbers that are padded with zeros, mean two columns.
    """
    if not all(re.fullmatch(r"-?[0-9]+(,[0-9]+([eE][-+]?[0-9]+)?)?", line) for line in lines[1:]):
        return False
    two_names = bool(lines) and re.fullmatch(r"[^,]*[^\W\d][^,]*,[^\W\d][^,]*", lines[0])
    if any(re.match("-?0[0-9]", line) for line in lines) or (
        two_names and "\n-0," not in "\n".join(lines)
    ):
        return False
    return any("," not in line or re.search(r"^-0,|,0[0-9]|,[0-9]+[eE]-", line) for line in lines)
