"""`Sheet`: a file's table as named columns, whatever the kind of file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.data.cells import Cell, decimal_mark, fold, is_complex, measure, spell
from adaline.data.forms import CSV, Form
from adaline.errors import InputError

LARGEST = 1e100  # squares and their sums must stay finite
_SAMPLED_WORDS = 1_000
_KNOWN_NAMES = 1 << 14  # matching a wide table compares each name with every other


@dataclass(eq=False)
class Column:
    name: str
    cells: NDArray[Any]  # numbers, or objects where any cell is text; NaN is an empty cell
    rows: NDArray[np.int64]  # where each cell stands in the file, from 1
    decimal: str = ""  # empty if the first rows of the file had no mark to go by
    named: bool = True
    place: int = 0  # among the file's columns, empty ones included
    form: Form = CSV
    nominal: bool = False  # whether the file says that its values are classes, spelled as they are
    aside: str = ""  # why it is no input unless it is asked for

    @cached_property
    def distinct(self) -> tuple[list[Cell], NDArray[np.intp]]:
        """The different cells, and which of them each row holds."""
        if self.cells.dtype != object:
            values, codes = np.unique(self.cells, return_inverse=True)
            return values.tolist(), codes
        import pandas as pd

        codes, values = pd.factorize(self.cells, use_na_sentinel=False)
        return list(values), codes

    @cached_property
    def _parsed(self) -> tuple[NDArray[np.float64], NDArray[np.bool_], str]:
        """The numbers, which cells are words instead, and the unit that the numbers share."""
        if self.cells.dtype != object:
            return self.cells, np.zeros(len(self.cells), bool), ""
        cells, codes = self.distinct
        sample = cells[:: len(cells) // _SAMPLED_WORDS + 1]
        decimal = self.decimal or decimal_mark(sample, "") or "."
        if sum(measure(cell, decimal) is None for cell in sample) > _SAMPLED_WORDS // 2:
            found: list[tuple[float, str] | None] = [None] * len(cells)  # spares a million dates
        else:
            found = [measure(cell, decimal) for cell in cells]
        units: Counter[str] = Counter()
        for each, count in zip(found, np.bincount(codes).tolist(), strict=True):
            if each and not np.isnan(each[0]):
                units[each[1]] += count
        unit = max(units, key=lambda name: units[name], default="")
        values = [f[0] if f and (f[1] == unit or np.isnan(f[0])) else None for f in found]
        words = np.array([value is None for value in values])
        return np.array(values, float)[codes], words[codes], unit

    @property
    def unit(self) -> str:
        return self._parsed[2]

    @property
    def is_complex(self) -> bool:
        return self.cells.dtype.kind == "c"

    @property
    def is_text(self) -> bool:
        numbers, words, _ = self._parsed
        return words.sum() > np.count_nonzero(~np.isnan(numbers))

    @property
    def has_words(self) -> bool:
        return bool(self._parsed[1].any())

    @property
    def missing(self) -> int:
        numbers, words, _ = self._parsed
        return int(np.isnan(numbers).sum() - words.sum())

    def numbers(self) -> NDArray[np.float64]:
        """The values, with NaN for those missing. A word or an infinity is refused."""
        numbers, words, _ = self._parsed
        if words.any():
            raise self.fault(words, "which is no number: correct it, or empty the cell")
        if (huge := np.abs(numbers) > LARGEST).any():
            raise self.fault(huge, "which is too large to learn from: correct it, or empty it")
        return numbers

    def part(self, rows: slice | NDArray[np.intp]) -> "Column":
        return replace(self, cells=self.cells[rows], rows=self.rows[rows])

    def refuse_complex(self) -> None:
        """Text is complex if it shows both parts, as a code such as `320i` doesn't."""
        words = self._parsed[1]
        first = spell(self.cells[words.argmax()]) if words.any() else ""
        if self.is_complex or (is_complex(first) and re.search(r".[-+−]", first)):
            raise self.fault(
                words,
                "a complex number, which a table can't hold: "
                "give --taps for a filter, or the parts as two columns",
            )

    def fault(self, where: NDArray[np.bool_], problem: str) -> InputError:
        at = int(where.argmax())
        cell = spell(self.cells[at])[:40]
        return InputError(f"row {self.rows[at]:,} of {self.name!r} holds {cell!r}, {problem}")


@dataclass
class Sheet:
    columns: list[Column]
    has_header: bool
    notes: list[str] = field(default_factory=list)
    rate: float | None = None  # samples a second, where the file says
    ordered: bool = True  # whether the order of its columns means anything
    sparse: bool = False  # whether a column that it doesn't mention is all zeros
    groups: dict[str, list[str]] = field(default_factory=dict)  # names that stand for many columns

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def matrix(self, columns: Sequence[Column]) -> NDArray[np.float64]:
        """The columns' numbers side by side, with a note on any units that were dropped."""
        if units := [f"{column.name!r} in {column.unit}" for column in columns if column.unit]:
            self.notes.append(f"Read {', '.join(units)}.")
        return np.column_stack([column.numbers() for column in columns])

    def column(self, wanted: str) -> Column:
        return self.columns[find_name(self.names, wanted)]

    def chosen(self, wanted: Sequence[str]) -> list[Column]:
        groups, parts = list(self.groups), []
        for part in split_names(self.names, wanted):
            group = match_name(groups, part)
            parts += [part] if group is None else self.groups[groups[group]]
        return [self.columns[index] for index in find_names(self.names, parts)]


def positional_name(index: int) -> str:
    return f"column {index + 1}"


def match_name(names: Sequence[str], wanted: str) -> int | None:
    """The exact name, else the only one that differs in case, spacing, underscores or quotes.

    A bus such as `top/x[15:0]` also goes by `top/x` or `x`.
    """
    if wanted in names:
        return names.index(wanted)
    key = _name_key(wanted)
    alike = [index for index, name in enumerate(names) if _name_key(name) == key]
    alike = alike or [index for index, name in enumerate(names) if key in _bus_keys(name)]
    return alike[0] if len(alike) == 1 else None


def find_name(names: Sequence[str], wanted: str, kind: str = "column") -> int:
    """Find by name, or by number from 1; −1 is the last."""
    if (index := match_name(names, wanted)) is not None:
        return index
    if re.fullmatch(r"-?[0-9]{1,9}", wanted) and 1 <= abs(int(wanted)) <= len(names):
        return int(wanted) - 1 if int(wanted) > 0 else len(names) + int(wanted)
    raise InputError(
        f"there is no {kind} {wanted!r}: give a number from 1 to {len(names)}, "
        f"or one of {listed(names)}"
    )


def find_names(names: Sequence[str], wanted: Sequence[str], kind: str = "column") -> list[int]:
    return list(dict.fromkeys(find_name(names, part, kind) for part in split_names(names, wanted)))


def split_names(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Each entry is one of the names, or several with commas between."""
    return [
        part.strip()
        for entry in wanted
        for part in ([entry] if match_name(names, entry) is not None else entry.split(","))
    ]


def listed(names: Sequence[object], most: int = 16) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


@lru_cache(_KNOWN_NAMES)
def _name_key(name: str) -> str:
    return re.sub(r"[ _'\"]", "", fold(name))


@lru_cache(_KNOWN_NAMES)
def _bus_keys(name: str) -> tuple[str, ...]:
    bus = re.fullmatch(r"((?:.*/)?(.*))\[[0-9]+:[0-9]+\]", _name_key(name))
    return bus.groups() if bus else ()
