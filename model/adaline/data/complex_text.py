"""Complex numbers as text, in the spellings of NumPy, MATLAB, Excel, Julia and C++."""

import re
from dataclasses import replace

import numpy as np

from adaline.data.cells import SIZE, Cell, complex_parts, is_complex, number, spell
from adaline.data.forms import ComplexTextForm, Form
from adaline.data.reading import DataFile
from adaline.data.sheet import Column
from adaline.errors import InputError

_SAMPLED_CELLS = 200
_SPACES = re.compile(
    r"(?<=[0-9.])(?: +([-+−]) *|([-+−]) +)"
    rf"(?=-?{SIZE} ?\*?(?:im|i|j)\b|[ij]\*?-?[0-9.]|[ij]\b)"
)
_BRACKETED_PARTS = re.compile(r"\(([-+]?[0-9.][-+0-9.eE]*), ?([-+]?[0-9.][-+0-9.eE]*)\)")
_COMMON_FACTOR = re.compile(r"(?m)^\s*[0-9.]+e[-+][0-9]+ \*\s*$")


def needs_closing_up(file: DataFile) -> bool:
    """In a table, `(1,2)` is more likely a label."""
    head = file.head_text
    return bool(_SPACES.search(head) or (file.signal and _BRACKETED_PARTS.search(head)))


def closed_up(text: str) -> str:
    """`1 + 2i` and `(1,2)` without the marks that would part them into several cells."""
    if _COMMON_FACTOR.search(text):
        raise InputError("it is MATLAB's display, with a factor apart: save it with writematrix")
    return _BRACKETED_PARTS.sub(r"(\1+\2j)", _SPACES.sub(r"\1\2", text))


def with_complex_cells(column: Column) -> Column:
    """The column as complex numbers, if that is what its text holds."""
    if not (column.has_words or column.unit in ("i", "j")):
        return column
    cells, codes = column.distinct
    sample = list(filter(None, map(spell, cells[:: len(cells) // _SAMPLED_CELLS + 1])))
    if 4 * sum(_value(cell) is not None for cell in sample) <= len(sample):
        return column
    if (example := next(filter(is_complex, map(spell, cells)), None)) is None:
        return column
    values = list(map(_value, cells))
    if (wrong := np.array([value is None for value in values])).any():
        raise column.fault(wrong[codes], "which is no complex number: correct it")
    form = column.form
    if type(form) is Form:
        unit = "j" if "j" in example else "i"
        form = ComplexTextForm(form.suffix, unit=unit, bracketed=example.startswith("("))
    return replace(column, cells=np.array(values, complex)[codes], form=form)


def _value(cell: Cell) -> complex | None:
    """NaN if the cell is empty, and None if it is a word."""
    if not isinstance(cell, str):
        return cell
    try:
        return complex(cell.replace("i", "j"))  # most cells, and far faster than the pattern
    except ValueError:
        parts = complex_parts(cell)
    if not parts:
        return number(cell, "," if "," in cell else ".")
    real, imaginary = (
        float(size.replace(",", "."))
        for size in (parts["real"] or "0", parts["before"] or parts["after"] or "1")
    )
    return complex(real, -imaginary if "-" in parts["sign"] else imaginary)
