"""A table's columns matched to a saved design: by name, in any order."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.data.labels import class_indices
from adaline.data.readers import read_sheet
from adaline.data.reading import DataFile, Reading, naming
from adaline.data.sheet import Column, Sheet, listed, match_name, positional_name
from adaline.data.table import Table
from adaline.data.table_files import real_matrix
from adaline.design import Design
from adaline.errors import InputError


class Query(NamedTuple):
    """Rows to predict for, in the file's order."""

    inputs: NDArray[np.float64]  # (rows, design.inputs); NaN where a cell is missing
    # The file's own values or class indices: NaN if missing, −1 for a class that the design lacks.
    truth: NDArray[np.float64] | None
    notes: tuple[str, ...]

    @property
    def complete(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.inputs).any(axis=1))

    def table(self, design: Design, name: str) -> Table:
        """The rows that the design can learn from."""
        if self.truth is None:
            raise InputError(f"{name} has no column {design.target!r} to learn: give --target")
        if design.classes and (self.truth < 0).any():
            known = listed(design.classes)
            raise InputError(f"{name} has a class that isn't one of {known}: train on it first")
        whole = self.complete & ~np.isnan(self.truth)
        if not whole.any():
            raise InputError(f"every row of {name} has a missing cell")
        targets = self.truth[whole].astype(np.int64 if design.classes else float)
        names = design.features, design.target, design.classes, name
        return Table(self.inputs[whole], targets, *names, self.notes)


def read_query(
    path: str | Path,
    design: Design,
    *,
    target: str | None = None,
    features: Sequence[str] = (),
    reading: Reading | None = None,
) -> Query:
    """`features` and `target` name the columns where the file calls them something else."""
    file = DataFile(Path(path), reading or Reading(), features=features, target=target)
    with naming(file.path):
        return _query(read_sheet(file), design, target, features)


def query_of(table: Table, design: Design) -> Query:
    rows = np.arange(len(table)) + 1
    truth = table.targets
    if table.classes:
        truth = np.array(list(map(str, table.classes)), object)[truth]
    cells = zip((*table.features, table.target), (*table.inputs.T, truth), strict=True)
    with naming(Path(table.name)):
        sheet = Sheet([Column(name, values, rows) for name, values in cells], True, [*table.notes])
        return _query(sheet, design, None, ())


def _query(sheet: Sheet, design: Design, target: str | None, features: Sequence[str]) -> Query:
    goal = None if target is None else sheet.column(target)
    if features:
        columns = sheet.chosen(features)
        if len(columns) != design.inputs:
            raise InputError(f"the design takes {design.inputs} --features, not {len(columns)}")
        named = match_name(sheet.names, design.target)
        found = None if named is None else sheet.columns[named]
    else:
        columns, found = _by_name(sheet, design) or _by_position(sheet, design, goal)
    goal = goal or found
    inputs = real_matrix(sheet, columns)
    truth = None
    if goal is not None and design.classes:
        truth = class_indices(goal, design.classes)
    elif goal is not None and not goal.has_words:
        goal.refuse_complex()
        truth = goal.numbers()
    if gaps := int(np.isnan(inputs).any(axis=1).sum()):
        sheet.notes.append(f"Passed over {gaps:,} of {len(sheet):,} rows for missing cells.")
    return Query(inputs, truth, tuple(sheet.notes))


def _by_name(sheet: Sheet, design: Design) -> tuple[list[Column], Column | None] | None:
    """None where the design or the file has no names to go by."""
    names = sheet.names
    if all(re.fullmatch(r"column [0-9]+", name) for name in design.features):
        if not design.features or len(names) <= design.inputs:
            return None
        names = [positional_name(n) for n in range(len(names))] if sheet.has_header else names
    elif not sheet.has_header:
        return None
    found = {name: match_name(names, name) for name in design.features}
    if len(found) < len(design.features):
        twice = next(name for name, count in Counter(design.features).items() if count > 1)
        raise InputError(
            f"the design has two inputs named {twice!r}: rename one in its features, "
            "or name the columns in the design's order with --features"
        )
    absent = [name for name, index in found.items() if index is None]
    if absent and not (sheet.sparse and len(absent) < len(found)):
        raise InputError(
            f"the design needs {listed(absent)}, but it has {listed(names)}: "
            "rename them, or name them in the design's order with --features"
        )
    goal = match_name(names, design.target)
    if sheet.sparse and (unknown := [n for n in sheet.names[:-1] if n not in found]):
        if "feature 0" in {*unknown, *absent}:
            raise InputError("it numbers its features otherwise than the design: start both at 1")
        sheet.notes.append(f"Passed over {listed(unknown)}, which the design doesn't know.")
    zeros = Column("", np.zeros(len(sheet)), sheet.columns[0].rows)
    columns = [zeros if index is None else sheet.columns[index] for index in found.values()]
    return columns, None if goal is None else sheet.columns[goal]


def _by_position(
    sheet: Sheet, design: Design, goal: Column | None
) -> tuple[list[Column], Column | None]:
    columns = [column for column in sheet.columns if column is not goal]
    if goal is None and len(columns) == design.inputs + 1:
        # One column too many is the target only if it can be nothing else.
        labelled = design.classes and (class_indices(columns[-1], design.classes) != -1).all()
        if labelled or not design.features:
            goal = columns.pop()
    if len(columns) != design.inputs:
        raise InputError(
            f"it has {len(columns)} columns for the design's {design.inputs} inputs: "
            "name them in a header, or give their numbers with --features"
        )
    return columns, goal
