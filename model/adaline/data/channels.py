"""Which of a file's columns or channels are references, and which are the target."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaline.data.cells import fold, is_complex
from adaline.data.complex_text import with_complex_cells
from adaline.data.forms import Form
from adaline.data.iq import Pair, named_pairs, paired
from adaline.data.reading import DataFile
from adaline.data.sheet import Column, Sheet, find_names, listed
from adaline.data.signals import Recording
from adaline.data.table_files import choose_inputs, refuse_strangers, usual_target
from adaline.data.word_types import doubt_width
from adaline.data.words import Words
from adaline.errors import InputError

_TIME_NAME = re.compile(r"(t|n|time|samples?|seconds|year)([ _]?[(\[]?(s|ms|us|μs|ns|sec)[)\]]?)?")
# Names that tell the time only if the column rises at every step.
_COUNT_NAME = re.compile(
    r"[ikt#]|(.*[^a-z])?(time(stamp)?|zeit|temps|tiempo|tempo|tijd|index|idx|no|nr|count(er)?"
    r"|cycles?|ticks?|frames?|rows?|samples?|seconds?|minutes?|hours?|days?|months?|years?"
    r"|[mμun]?s|secs?|millis|micros|elapsed)([^a-z].*)?"
)
_BUS_NAME = r"(.*/)?({})([ _]?(in|end))?(\[.*\])?"
_REFERENCE_NAME = re.compile(_BUS_NAME.format("x|ref|reference|far|input"))
_DESIRED_NAME = re.compile(_BUS_NAME.format("d|desired|mic|microphone|near|target"))
_SYMBOLS_NAME = re.compile(r"(tx|sent|sym(bol)?s?|train(ing)?|preamble|desired|d)([^a-z].*)?")
_SECONDS = re.compile(r"seconds|(t|time)[ _(\[]+(s|sec)[)\]]?")


class Sides(NamedTuple):
    references: Recording | None  # None if the target is all that there is
    target: Recording | None  # None unless it is named, by the user or by the file


def sides_of_recording(recording: Recording, file: DataFile) -> Sides:
    names = recording.channels
    goals = find_names(names, [file.target] if file.target is not None else [], "channel")
    others = find_names(names, file.features, "channel") or list(range(len(names)))

    def side(places: list[int]) -> Recording | None:
        chosen = recording.picked(places) if places else None
        if chosen and file.reading.iq and not chosen.is_complex and len(places) > 1:
            pairs = paired(chosen.channels, True)
            is_all = len(names) == 2
            return chosen.paired([pairs[0]._replace(name=file.path.stem)] if is_all else pairs)
        return chosen

    return Sides(side([place for place in others if place not in goals]), side(goals))


def sides_of_sheet(sheet: Sheet, file: DataFile, has_target: bool) -> Sides:
    """With `has_target`, the columns' names may say which is the target."""
    if len(sheet) == 1 and not sheet.has_header:
        return Sides(_from_row(sheet, file), None)
    sheet.columns = [with_complex_cells(column) for column in sheet.columns]
    others, goals, clocks = _asked_columns(sheet, file)
    if file.is_capture and not file.features and len(others) > 1:
        _refuse_symbols_as_references(others)
    if has_target and not file.features and len(others + goals) > 1:
        guessed = None
        if not (goals or file.is_capture):
            guessed = _named_as_desired(others) if sheet.ordered else usual_target(others)
        if guessed:
            others, goals = [column for column in others if column is not guessed], [guessed]
        if guessed or not sheet.ordered:
            refuse_strangers(others)
    if gap_count := int(np.count_nonzero(np.diff((others + goals)[0].rows) > 1)):
        sheet.notes.append(f"Closed {gap_count:,} gaps of rows without a value.")
    rate = sheet.rate
    if clocks and _SECONDS.fullmatch(fold(clocks[0].name)):
        times = clocks[0].numbers()
        rate = rate or float(f"{(len(times) - 1) / np.ptp(times):.5g}")
    return Sides(_recording(others, sheet, file, rate), _recording(goals, sheet, file, rate))


def _asked_columns(sheet: Sheet, file: DataFile) -> tuple[list[Column], ...]:
    """The references, the target if it is named, and those that tell the time."""
    pairs = [] if file.reading.iq is False else named_pairs(sheet.names)
    parts = {pair.name: [sheet.columns[place] for place in pair.places] for pair in pairs}
    sheet.groups |= {name: [part.name for part in both] for name, both in parts.items()}
    goals = [] if file.target is None else sheet.chosen([file.target])
    clocks, candidates = _clocks(sheet, goals), sheet
    if clocks and not file.features:
        sheet.columns = [column for column in sheet.columns if column not in clocks]
        sheet.notes.append(f"Left out {listed([c.name for c in clocks])}, which tells the time.")
    if file.is_capture and not file.features:  # a short preamble is no column half empty
        rest = [column for column in sheet.columns if column not in goals]
        candidates = replace(sheet, columns=rest or goals)
    others = [c for c in choose_inputs(candidates, None, file.features) if c not in goals]
    split = [both for both in parts.values() if set(both) & set(goals) and set(both) & set(others)]
    others = _channels(others, sheet, file)
    goals = _channels(_without_empty_end(goals) if file.is_capture else goals, sheet, file)
    if split and any(column.is_complex for column in others + goals):
        raise InputError(
            f"{listed([column.name for column in split[0]])} are the parts of one signal: "
            "give both to --target, or keep all columns real with --no-iq"
        )
    return others, goals, clocks


def _refuse_symbols_as_references(columns: list[Column]) -> None:
    """An equalizer that is fed the sent symbols opens any eye."""
    has_complex = any(column.is_complex for column in columns)
    for column in columns:
        if _SYMBOLS_NAME.fullmatch(fold(column.name)) or column.is_complex != has_complex:
            raise InputError(
                f"{column.name!r} may be no received signal: name those with --features, "
                "and any sent symbols with --target"
            )


def _from_row(sheet: Sheet, file: DataFile) -> Recording:
    first, cells = sheet.columns[0], [column.cells[0] for column in sheet.columns]
    if any(map(is_complex, cells)):
        row = replace(
            first, name="the row", cells=np.array(cells, object), rows=first.rows.repeat(len(cells))
        )
        row = with_complex_cells(row)
        return Recording.from_array(row.numbers(), file.path.stem, form=row.form)
    numbers = [column.numbers()[0] for column in sheet.columns]
    return Recording.from_array(numbers, file.path.stem, form=first.form)


def _without_empty_end(symbols: list[Column]) -> list[Column]:
    """The symbols may end before the samples beside them do."""
    ends = [np.flatnonzero(~np.isnan(column.numbers()))[-1:] + 1 for column in symbols]
    return [column.part(slice(np.concatenate(ends).max(initial=1))) for column in symbols]


def _channels(columns: list[Column], sheet: Sheet, file: DataFile) -> list[Column]:
    """The columns, if they are whole, with each I and its Q made one."""
    if len({len(column.cells) for column in columns}) > 1:
        raise InputError(f"{listed([c.name for c in columns])} differ in length: cut them to one")
    for column in columns:
        if column.missing:
            gaps = np.isnan(column.numbers())
            raise column.fault(gaps, "a gap in the signal: fill it in, or cut the signal there")
        if type(column.form) is Form and file.reading.unsigned is None and not column.is_complex:
            _doubt_decimals(column)
    whole = [place for place, column in enumerate(columns) if column.is_complex]
    pairs = paired([column.name for column in columns], file.reading.iq, whole)
    if not file.reading.iq and (joined := [p for p in pairs if len(p.places) == 2]):
        names = listed([columns[place].name for pair in joined for place in pair.places])
        sheet.notes.append(f"Took {names} as real and imaginary parts; --no-iq keeps them apart.")
    return [_joined(pair, columns, sheet, file) for pair in pairs]


def _joined(pair: Pair, columns: list[Column], sheet: Sheet, file: DataFile) -> Column:
    first, *_ = parts = [columns[place] for place in pair.places]
    if len(parts) == 1:
        return first
    headings = tuple(part.name for part in parts if all(part.named for part in parts))
    forms = [part.form for part in parts]
    widest = max(forms, key=lambda form: form.words.span[1] if form.words else np.inf)
    is_nameless = len(sheet.columns) == 2 and "," in pair.name
    return replace(
        first,
        name=file.path.stem if is_nameless else pair.name,
        cells=sheet.matrix(parts).view(complex)[:, 0],
        form=widest.for_parts(headings),
    )


def _recording(
    columns: list[Column], sheet: Sheet, file: DataFile, rate: float | None
) -> Recording | None:
    if not columns:
        return None
    recording = Recording.from_array(sheet.matrix(columns), file.path.stem, rate)
    named = len(sheet.columns) > 1 or sheet.has_header
    names = tuple(column.name for column in columns) if named else recording.channels
    return replace(recording, channels=names, forms=tuple(column.form for column in columns))


def _doubt_decimals(column: Column) -> None:
    """A testbench prints −5 as 65531, unless its register was declared signed."""
    numbers = column.numbers()
    if numbers.min() >= 0 and numbers.max() < 1 << 32 and not (numbers % 1).any():
        try:
            doubt_width(numbers.astype(np.int64), Words(33), "--unsigned")
        except InputError as error:
            raise InputError(f"in {column.name!r}, {error}") from None


def _named_as_desired(columns: list[Column]) -> Column | None:
    """The last column is the desired signal, unless others are named as that and its reference."""
    found = [column for column in columns if _DESIRED_NAME.fullmatch(fold(column.name))]
    has_reference = any(_REFERENCE_NAME.fullmatch(fold(column.name)) for column in columns)
    return found[0] if has_reference and len(found) == 1 and found[0] is not columns[-1] else None


def _clocks(sheet: Sheet, goals: Sequence[Column]) -> list[Column]:
    """The columns that tell the time. A ramp under another name is a signal."""

    def is_clock(column: Column) -> bool:
        if column in goals or column.aside or column.has_words or column.is_complex:
            return False
        if len(column.cells) < 3:
            return False
        steps, name = np.diff(column.numbers()), fold(column.name)
        if _TIME_NAME.fullmatch(name):
            return bool((steps >= 0).all() and steps.any())
        even = bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-2, atol=0))
        if not column.named:
            return even and column is not sheet.columns[-1]
        # An oscilloscope calls its sample numbers X.
        counts = name == "x" and column is sheet.columns[0] and steps[0] == 1
        jitters = (steps > 0).all() and column is not sheet.columns[-1]
        if _COUNT_NAME.fullmatch(name):
            return bool(even or jitters)
        return bool(even and counts and len(sheet.columns) > 2)

    clocks = list(filter(is_clock, sheet.columns))
    return clocks if len(clocks) < len(sheet.columns) else clocks[:-1]
