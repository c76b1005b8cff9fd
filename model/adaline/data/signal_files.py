"""Which of a file's channels are a filter's references and its desired signal."""

import re
from dataclasses import replace

import numpy as np

from adaline.data.cells import fold, spell
from adaline.data.forms import Form, Samples
from adaline.data.readers import read_file
from adaline.data.reading import DataFile, naming
from adaline.data.sheet import Column, Sheet, find_name, find_names, listed
from adaline.data.signals import BLOCK, Recording, Signals
from adaline.data.spelling import TELLING
from adaline.data.table_files import choose_inputs, refuse_strangers, usual_target
from adaline.data.word_types import doubt_width, is_smoother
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
_SECONDS = re.compile(r"seconds|(t|time)[ _(\[]+(s|sec)[)\]]?")


def read_signals(file: DataFile, desired: DataFile | None = None) -> Signals:
    """Read a filter's task.

    Without a `desired` file, the last of several channels is the desired signal, and a lone
    channel is predicted from its own past.
    """
    if desired is not None:
        return _from_two_files(file, desired)
    name, (whole, notes) = file.path.name, read_recording(file, has_target=True)
    if len(whole.channels) == 1:
        return Signals(whole, None, name, tuple(notes))
    if file.features and file.target is None:
        raise InputError("name the signal to learn, with --target or --desired")
    goal = len(whole.channels) - 1
    if file.target is None:
        notes.append(f"Took {whole.channels[goal]!r} as the desired signal; --target chooses.")
    return Signals(whole.picked(list(range(goal))), whole.picked([goal]), name, tuple(notes))


def read_capture(file: DataFile, symbols: DataFile | None = None) -> Signals:
    """Read an equalizer's task. Each channel is a reference, and nothing is cut."""
    reference, notes = read_recording(file)
    sent, more = read_recording(symbols) if symbols else (None, [])
    return Signals(reference, sent, file.path.name, (*notes, *more), is_capture=True)


def read_recording(file: DataFile, has_target: bool = False) -> tuple[Recording, list[str]]:
    """The channels that are asked for, or all, and notes on what was left out or decided.

    With `has_target`, the desired channel comes last.
    """
    file.notes.clear()
    with naming(file.path):
        found = read_file(file)
        if isinstance(found, Sheet):
            recording, notes = _from_columns(found, file, has_target), found.notes
        else:
            recording, notes = _chosen_channels(found, file), file.notes
    return recording, [f"{file.path.name}: {note}" for note in notes]


def _from_two_files(file: DataFile, desired: DataFile) -> Signals:
    """One file's words can show that the other's were misread."""
    read = [read_recording(file), read_recording(desired)]
    for side, source in enumerate((file, desired)):
        found, partner = read[side][0], read[1 - side][0]
        if partner.words and _is_hex_too(found, partner.words, partner.suffix):
            source.like = [partner.words]
        elif _suits_unsigned(found) is False and _suits_unsigned(partner):
            source.reading = source.reading._replace(unsigned=False)
        else:
            continue
        read[side] = read_recording(source)
    (reference, notes), (wanted, more) = read
    notes += more
    if reference.length != wanted.length:
        notes.append(
            f"{file.path.name} has {reference.length:,} samples and {desired.path.name} "
            f"{wanted.length:,}: took them to start together, and cut the longer."
        )
    if reference.is_audio or wanted.is_audio:
        reference, wanted = reference.as_fractions(), wanted.as_fractions()
    return Signals(reference, wanted, file.path.name, tuple(notes))


def _is_hex_too(found: Recording, words: Words, suffix: str) -> bool:
    """A square wave of 2000 and 6000 shows no letters, but is as long as its partner's words."""
    if found.words or words.radix != 16 or found.suffix != suffix:
        return False
    spelled = list(map(spell, np.unique(_opening(found)).tolist()))
    return len(spelled) < TELLING and all(s.isdecimal() and len(s) == words.digits for s in spelled)


def _suits_unsigned(recording: Recording) -> bool | None:
    """For words that were read as unsigned, what their steps say. None if that is nothing."""
    if not (words := recording.words) or not words.unsigned:
        return None
    numbers, signed = _opening(recording).astype(np.int64), Words(words.bits)
    if is_smoother(numbers, signed, words):
        return False
    return is_smoother(numbers, words, signed) or None


def _opening(recording: Recording) -> Samples:
    return recording.read(0, min(recording.length, BLOCK))[:, 0]


def _chosen_channels(recording: Recording, file: DataFile) -> Recording:
    names = recording.channels
    order = find_names(names, file.features, "channel") or list(range(len(names)))
    if file.target is not None:
        goal = find_name(names, file.target, "channel")
        order = [*(index for index in order if index != goal), goal]
    return recording if order == list(range(len(names))) else recording.picked(order)


def _from_columns(sheet: Sheet, file: DataFile, has_target: bool) -> Recording:
    stem = file.path.stem
    if len(sheet) == 1 and not sheet.has_header:
        row = [column.numbers()[0] for column in sheet.columns]
        return Recording.from_array(row, stem, form=sheet.columns[0].form)
    goal = None if file.target is None else sheet.column(file.target)
    clocks = _clocks(sheet, goal)
    if clocks and not file.features:
        sheet.columns = [column for column in sheet.columns if column not in clocks]
        sheet.notes.append(f"Left out {listed([c.name for c in clocks])}, which tells the time.")
    columns = choose_inputs(sheet, None, file.features)
    if has_target and not file.features and len(columns) > 1:
        guessed = goal or (_named_as_desired(columns) if sheet.ordered else usual_target(columns))
        if guessed is not goal or not sheet.ordered:
            refuse_strangers([column for column in columns if column is not guessed])
        goal = guessed
    columns = [column for column in columns if column is not goal] + ([goal] if goal else [])
    for column in columns:
        if column.missing:
            gaps = np.isnan(column.numbers())
            raise column.fault(gaps, "a gap in the signal: fill it in, or cut the signal there")
        if type(column.form) is Form and file.reading.unsigned is None:
            _doubt_decimals(column)
    if gap_count := int(np.count_nonzero(np.diff(columns[0].rows) > 1)):
        sheet.notes.append(f"Closed {gap_count:,} gaps of rows without a value.")
    rate = sheet.rate
    if clocks and _SECONDS.fullmatch(fold(clocks[0].name)):
        rate = rate or float(f"{(len(sheet) - 1) / np.ptp(clocks[0].numbers()):.5g}")
    recording = Recording.from_array(sheet.matrix(columns), stem, rate)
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


def _clocks(sheet: Sheet, goal: Column | None) -> list[Column]:
    """The columns that tell the time. A ramp under another name is a signal."""

    def is_clock(column: Column) -> bool:
        if column is goal or column.aside or column.has_words or len(column.cells) < 3:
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
