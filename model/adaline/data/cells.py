"""What one cell of a table holds: a number however it is spelled, a word, or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable

from adaline.errors import InputError

Cell = str | float

BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>")
_BLANK = re.compile(r"|na|n/a|-?nan|null|\?|<na>|#(n/a|div/0!|value!|ref!|name\?|num!|null!)")
_NO_NUMBER = {"none", "missing", "-", "--", "–", "—", "."}  # but any may name a class
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_DEBIT = re.compile(r"\(([0-9.,]+)\)|([0-9.,]+)-")  # negative, as accountants write it
_UNIT = re.compile(r"([-+−]?)([$€£¥]?) ?([-+−]?[0-9][0-9.,]*) ?((?:[^\W\d]|[%°/$€£¥]){0,6})")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:e[-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_UNGROUPED = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}
SIZE = r"(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"  # a number without its sign
_COMPLEX = re.compile(
    rf"\(?(?:(?P<real>[-+]?{SIZE}) ?(?=[-+]))?(?P<sign>(?:\+ ?)?-?) ?"
    rf"(?:(?P<before>{SIZE}) ?\*?(?:im|i|j)|[ij]\*?(?P<after>-?{SIZE})?)\)?"
)


def fold(cell: Cell) -> str:
    """The form in which two spellings of one word are equal."""
    return " ".join(unicodedata.normalize("NFKC", spell(cell)).casefold().split())


def label_key(cell: Cell, cased: bool = False) -> str:
    """Labels that differ only in padding, a final full stop or, unless `cased`, case are one."""
    text = " ".join(spell(cell).split()) if cased else fold(cell)
    return text.rstrip(".") or text


def spell(cell: Cell) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\0", "").strip()
    if isinstance(cell, complex):
        return str(cell).strip("()")
    return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")


def is_blank(cell: Cell) -> bool:
    return bool(_BLANK.fullmatch(fold(cell)))


def is_complex(cell: Cell) -> bool:
    """Alone, `i` and `i2` may be names, and `5 J` an amount."""
    parts = complex_parts(cell)
    return bool(parts and (parts["real"] or re.search(".[ij]$", spell(cell))))


def complex_parts(cell: Cell) -> re.Match[str] | None:
    """The `real` part, the `sign`, and the size that stands `before` or `after` the i."""
    return _COMPLEX.fullmatch(fold(cell).replace("−", "-"))


def number(cell: Cell, decimal: str) -> float | None:
    """The cell's value: NaN if it is missing, None if it is a word."""
    if not isinstance(cell, str):
        return float(cell)
    text = fold(cell).replace("−", "-")
    if _BLANK.fullmatch(text) or text in _NO_NUMBER:
        return math.nan
    if debit := _DEBIT.fullmatch(text):
        text = f"-{debit[1] or debit[2]}"
    if text.lstrip("+-") in ("inf", "infinity", "∞"):
        return -math.inf if text[0] == "-" else math.inf
    return float(text.translate(_UNGROUPED[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def measure(cell: Cell, decimal: str) -> tuple[float, str] | None:
    """A value and its unit, as in `12 kg`, `$5` or `40%`. True and false are 1 and 0."""
    if (plain := number(cell, decimal)) is not None:
        return plain, ""
    if fold(cell) in _TRUTHS:
        return _TRUTHS[fold(cell)], "true or false"
    match = _UNIT.fullmatch(" ".join(spell(cell).split()))
    value = number(match[1] + match[3], decimal) if match else None
    return (value, match[2] + match[4]) if match and value is not None else None


def unit_of(cell: Cell) -> str | None:
    """None unless the cell is a measurement, under either decimal mark."""
    if is_complex(cell):
        return ""
    found = measure(cell, ".") or measure(cell, ",")
    return None if found is None or math.isnan(found[0]) else found[1]


def is_value(cell: Cell) -> bool:
    return unit_of(cell) is not None


def decimal_mark(cells: Iterable[Cell], separator: str) -> str:
    """The mark that the cells bear out, if any. `1,234` alone fits both, and isn't guessed at."""
    votes = {".": 0, ",": 0}
    doubtful = []
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            point, comma = measure(cell, "."), measure(cell, ",")
            if point and comma and is_value(cell):
                doubtful.append(cell)
            elif bool(point) != bool(comma):
                votes["." if point else ","] += 1
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    usual, other = (",", ".") if separator == ";" else (".", ",")
    for cell in doubtful:
        if other in cell:
            raise InputError(
                f"{cell.strip()!r} may hold decimals or thousands: "
                "say which with --decimal point or --decimal comma"
            )
    return usual if doubtful else ""
