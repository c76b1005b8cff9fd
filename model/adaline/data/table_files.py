"""Which columns of a file are the inputs and the target, and what the target means."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from adaline.data.cells import fold, spell
from adaline.data.labels import check_class_count, worded_classes
from adaline.data.readers import read_sheet
from adaline.data.reading import DataFile, naming
from adaline.data.sheet import Column, Sheet, listed
from adaline.data.table import Table
from adaline.design import MAX_INPUTS, MAX_OUTPUTS, Label
from adaline.errors import InputError
from adaline.formats import one_of

TASKS = ("classes", "regression")
MOST_NUMBERED_CLASSES = 20

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|index|idx|no\.?|nr\.?|#|row|rownames|unnamed: 0(\.[0-9]+)?|level_0)"
    r"|.*[a-z]I[dD]"
)
_SPECIMEN_NAME = re.compile(
    r"(specimen|sample|patient|subject|participant|case|serial|record|accession|customer|unit|code)"
    r"([ _.-]?(code|number|num|no|nr|#)\.?)*|.*[ _.-](number|num|no|nr|#)\.?"
)
_TARGET_NAMES = (r"(.*\.)?(d|desired|mic|target|label|class|gnd)(e?s)?", r"(.*\.)?y")
_DATE_NAME = re.compile(r"(.*[ _.-])?(date|datetime|timestamp)([ _.-].*)?")


def read_table(file: DataFile, task: str | None = None) -> Table:
    """Read a table. The target is the last column unless named; `notes` says what was left out."""
    if task is not None:
        one_of("the task", task, TASKS)
    with naming(file.path):
        sheet = read_sheet(file)
        if len(sheet.columns) < 2:
            raise InputError("it has one column: a table needs inputs too, and a signal --taps")
        if file.target is not None:
            goal = sheet.column(file.target)
        else:
            goal = sheet.columns[-1] if sheet.ordered else usual_target(sheet.columns)
        targets, classes = _targets(goal, task, file.reading.match_case, sheet.notes)
        if file.reading.header is None:
            _refuse_heading_as_class(sheet, targets, classes)
        columns = choose_inputs(sheet, goal, file.features)
        if not (sheet.ordered or file.features) and sheet.groups:
            refuse_strangers(columns)
        inputs = real_matrix(sheet, columns)

        gaps = {column.name: column.missing for column in columns}
        gaps[goal.name] = int(np.isnan(targets).sum())
        if any(gaps.values()):
            whole = ~(np.isnan(inputs).any(axis=1) | np.isnan(targets))
            where = ", ".join(f"{name!r} ({count:,})" for name, count in gaps.items() if count)
            if whole.sum() < 2:
                raise InputError(f"too few rows are whole: cells are missing in {where}")
            sheet.notes.append(
                f"Left out {len(whole) - whole.sum():,} of {len(whole):,} rows "
                f"for missing cells in {where}."
            )
            inputs, targets = inputs[whole], targets[whole]
        names = tuple(column.name for column in columns)
        _check_variety(inputs, targets, names, goal.name, classes, sheet.notes)
        table = Table(inputs, targets, names, goal.name, (), file.path.name, tuple(sheet.notes))
        if not classes:
            return table
        present, indices = np.unique(targets.astype(np.int64), return_inverse=True)
        return replace(table, targets=indices, classes=tuple(classes[n] for n in present))


def real_matrix(sheet: Sheet, columns: Sequence[Column]) -> NDArray[np.float64]:
    for column in columns:
        column.refuse_complex()
    return sheet.matrix(columns)


def usual_target(columns: Sequence[Column]) -> Column:
    """MATLAB sorts its variables by name, so only a name can say which is to be learned."""
    for pattern in _TARGET_NAMES:
        found = [column for column in columns if re.fullmatch(pattern, fold(column.name))]
        if len(found) == 1:
            return found[0]
    names = listed([column.name for column in columns])
    raise InputError(f"any of {names} may be the one to learn: name it with --target")


def refuse_strangers(inputs: Sequence[Column]) -> None:
    """A saved workspace may also hold a test set, or the answer. `x1` and `x2` go together."""
    stems = list(dict.fromkeys(re.sub(r"[ _]?[0-9]+$", "", column.name) for column in inputs))
    if len(stems) > 1:
        raise InputError(
            f"any of {listed(stems)} may be an input: name them with --features, and give --target"
        )


def choose_inputs(sheet: Sheet, goal: Column | None, features: Sequence[str]) -> list[Column]:
    """The columns named or, with a note on each that is left out, all that can be inputs."""
    if features:
        chosen = sheet.chosen(features)
        if goal in chosen:
            raise InputError(f"{goal.name!r} is the target, so it is no input: see --target")
    else:
        others = [column for column in sheet.columns if column is not goal]
        reasons = {column: _unusable(column) for column in others}
        labelling = {column: _labelling(column) for column in others if not reasons[column]}
        if sheet.columns[0] in labelling and _is_saved_index(sheet):
            labelling[sheet.columns[0]] = "row numbers"
        elif sheet.columns[0] in labelling and _is_serial_number(sheet.columns[0]):
            labelling[sheet.columns[0]] = "an ID"
        if not all(labelling.values()):
            reasons |= labelling
        chosen = [column for column in others if not reasons[column]]
        left_out = ", ".join(f"{c.name!r} ({reason})" for c, reason in reasons.items() if reason)
        if not chosen:
            raise InputError(f"no column can be an input: {left_out}")
        if left_out:
            sheet.notes.append(f"Left out {left_out}; --features chooses the inputs.")
    if len(chosen) > MAX_INPUTS:
        raise InputError(f"{len(chosen):,} inputs pass the limit of {MAX_INPUTS:,}: use --features")
    return chosen


def _unusable(column: Column) -> str:
    if column.aside:
        return column.aside
    if column.is_complex:
        return ""
    column.refuse_complex()
    if column.is_text:
        return "dates" if _holds_dates(column) else "text"
    share = column.missing / len(column.cells)
    return "empty" if share == 1 else f"{share:.0%} empty" if share > 0.5 else ""


def _labelling(column: Column) -> str:
    """Numbers that only tell rows apart. In a sorted file they would give the class away."""
    if column.is_complex:
        return ""
    if _DATE_NAME.fullmatch(fold(column.name)):
        return "dates"
    if column.named and _ID_NAME.fullmatch(column.name) and not column.has_words:
        numbers = column.numbers()
        if not (numbers % 1 > 0).any() and len(np.unique(numbers)) > 2:
            return "an ID"
    if column.named and _SPECIMEN_NAME.fullmatch(fold(column.name)) and _tells_rows_apart(column):
        return "an ID"
    return "row numbers" if not column.named and _counts_rows(column, 5) else ""


def _tells_rows_apart(column: Column) -> bool:
    """Whole numbers, of which few repeat, as when a specimen was measured twice."""
    if column.has_words or column.is_complex or column.missing or len(column.cells) < 10:
        return False
    numbers = column.numbers()
    return not (numbers % 1).any() and len(np.unique(numbers)) >= 0.75 * len(numbers)


def _is_serial_number(column: Column) -> bool:
    """With no name to go by: long, unrounded numbers that mostly rise, or repeat beyond chance."""
    if column.named or not _tells_rows_apart(column):
        return False
    numbers = column.numbers()
    if np.median(numbers) < 1e4 or np.mean(numbers % 10 == 0) > 0.3:
        return False
    by_chance = len(numbers) ** 2 / np.ptp(np.quantile(numbers, [0.25, 0.75])) / 4
    repeats = len(numbers) - len(np.unique(numbers))
    return bool(np.mean(np.diff(numbers) >= 0) > 0.8 or repeats > 2 + 8 * by_chance)


def _is_saved_index(sheet: Sheet) -> bool:
    """A data frame's index comes first and has no name. It may be shuffled, and have gaps."""
    first = sheet.columns[0]
    if first.named or first.has_words:
        return False
    if sheet.has_header:
        return sheet.columns[-1].named
    numbers = np.sort(first.numbers())
    return bool(len(numbers) >= 20 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _counts_rows(column: Column, least: int) -> bool:
    if column.has_words or len(column.cells) < least:
        return False
    return bool(column.numbers()[0] in (0, 1) and (np.diff(column.numbers()) == 1).all())


def _holds_dates(column: Column) -> bool:
    pattern = r"[0-9]{1,4}([-/. ])\w{1,9}\1[0-9]{1,4}\b.*|[0-9]{4}-[0-9]{2}-[0-9]{2}T.*"
    return bool(re.fullmatch(pattern, spell(column.cells[0])))


def _targets(
    goal: Column, task: str | None, match_case: bool | None, notes: list[str]
) -> tuple[NDArray[np.float64], list[Label]]:
    """Values or class indices, NaN where missing, and the classes if there are any."""
    goal.refuse_complex()
    task = task or ("classes" if goal.nominal else None)
    worded = goal.is_text or goal.unit == "true or false"
    if task != "regression" and (worded or (task and goal.has_words)):
        return worded_classes(goal, match_case, notes)
    values = goal.numbers()
    found = np.unique(values[~np.isnan(values)])
    if not len(found):
        raise InputError(f"the target {goal.name!r} is empty: choose another with --target")
    whole = not (found % 1).any()
    if task is None:
        unique = len(found) == len(values)
        if (unique and _labelling(goal) == "an ID") or _counts_rows(goal, 100):
            raise InputError(
                f"the target {goal.name!r} only numbers the rows: "
                "choose another with --target, or insist with --task regression"
            )
        few = whole and len(found) <= min(MOST_NUMBERED_CLASSES, len(values) // 3)
        task = "classes" if few or len(found) <= 2 else "regression"
        if whole and 2 < len(found) <= MAX_OUTPUTS and not unique:
            other = "regression" if few else "classes"
            notes.append(
                f"{goal.name!r} has {len(found)} different whole numbers, taken as "
                f"{'classes' if few else 'amounts'}; --task {other} says otherwise."
            )
    if task == "regression":
        return values, []
    check_class_count(goal, len(found))
    indices = np.where(np.isnan(values), np.nan, np.searchsorted(found, values))
    return indices, [
        int(value) if whole and abs(value) < 2**53 else value for value in found.tolist()
    ]


def _refuse_heading_as_class(
    sheet: Sheet, targets: NDArray[np.float64], classes: list[Label]
) -> None:
    """A header such as `400,410,420,class` looks like data, but for its class of one."""
    if sheet.has_header or not classes or len(sheet) <= 4 * len(classes):
        return
    if (targets == targets[0]).sum() == 1 and isinstance(classes[int(targets[0])], str):
        raise InputError(
            f"only the first row has the class {classes[int(targets[0])]!r}: "
            "give --header if that row names the columns, else --no-header"
        )


def _check_variety(
    inputs: NDArray[np.float64],
    targets: NDArray[np.float64],
    names: Sequence[str],
    target: str,
    classes: list[Label],
    notes: list[str],
) -> None:
    if (targets == targets[0]).all():
        only = f"class, {classes[int(targets[0])]!r}" if classes else f"value, {targets[0]:g}"
        raise InputError(
            f"the target {target!r} has one {only}: add other rows, or choose another --target"
        )
    constant = (inputs == inputs[0]).all(axis=0)
    if constant.all():
        raise InputError("every input is constant, so there is nothing to learn from")
    if constant.any():
        notes.append(f"Constant in every row: {listed(np.array(names)[constant].tolist())}.")
    if len(inputs) < len(names):
        notes.append(
            f"With {len(names):,} inputs and {len(inputs):,} rows, "
            "a perfect fit says nothing about new rows."
        )
