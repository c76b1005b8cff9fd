"""Recordings from audio, `.npy` and text files, and the filter's task that they make up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from adaline.data.arrays import real_columns
from adaline.data.cells import fold
from adaline.data.sheet import Column, Reading, find_name, find_names, listed
from adaline.data.sheet_files import naming, open_array, read_sheet
from adaline.data.signals import Recording, Samples, Signals, channel_names
from adaline.data.table_files import choose_inputs
from adaline.design import MAX_INPUTS
from adaline.errors import InputError

AUDIO = (".wav", ".flac", ".aif", ".aiff", ".ogg", ".w64")

_TIME_NAME = re.compile(r"(t|n|time|samples?|seconds|year)([ _]?[(\[]?(s|ms|us|μs|sec)[)\]]?)?")
_SECONDS = re.compile(r"seconds|(t|time)[ _(\[]+(s|sec)[)\]]?")


def read_signals(
    path: str | Path,
    desired: str | Path | None = None,
    *,
    target: str | None = None,
    features: Sequence[str] = (),
    reading: Reading | None = None,
) -> Signals:
    """Read a filter's task. `features` chooses reference channels, and `target` the desired one.

    Without a `desired` file, the last of several channels is the desired signal, and a lone
    channel is predicted from its own past.
    """
    path, reading = Path(path), reading or Reading()
    notes: list[str] = []
    if desired is not None:
        reference = _read(path, features, reading, notes)
        wanted = _read(Path(desired), () if target is None else [target], reading, notes)
        if reference.length != wanted.length:
            notes.append(
                f"{path.name} has {reference.length:,} samples and {Path(desired).name} "
                f"{wanted.length:,}: took them to start together, and cut the longer."
            )
        return Signals(reference, wanted, path.name, tuple(notes))

    named = [*features, target] if features and target is not None else features
    whole = _read(path, named, reading, notes, target)
    if len(whole.channels) == 1:
        return Signals(whole, None, path.name, tuple(notes))
    if features and target is None:
        raise InputError("name the signal to learn, with --target or --desired")
    goal = len(whole.channels) - 1
    others = list(range(goal))
    if target is None:
        notes.append(f"Took {whole.channels[goal]!r} as the desired signal; --target chooses.")
    return Signals(whole.picked(others), whole.picked([goal]), path.name, tuple(notes))


def read_recording(
    path: str | Path, features: Sequence[str] = (), reading: Reading | None = None
) -> Recording:
    """Read the channels chosen, or all."""
    return _read(Path(path), features, reading or Reading(), [])


def _read(
    path: Path, chosen: Sequence[str], reading: Reading, notes: list[str], last: str | None = None
) -> Recording:
    """The chosen channels, or all; the one named `last` comes last."""
    suffix = path.suffix.lower()
    with naming(path):
        if suffix in AUDIO:
            recording = _audio(path)
        elif suffix == ".npy" and not open_array(path).dtype.names:
            recording = _array(path)
        else:
            return _columns(path, chosen, reading, notes, last)
        names = recording.channels
        order = find_names(names, chosen, "channel") or list(range(len(names)))
        if last is not None:
            goal = find_name(names, last, "channel")
            order = [*(index for index in order if index != goal), goal]
        return recording if order == list(range(len(names))) else recording.picked(order)


def _audio(path: Path) -> Recording:
    import soundfile

    with path.open("rb") as file:
        try:
            info = soundfile.info(file)
        except soundfile.LibsndfileError as error:
            raise InputError(f"it can't be read as audio: {error.error_string}") from None
    if not info.frames:
        raise InputError("it holds no samples")
    names = channel_names(path.stem, info.channels)
    reader = _AudioFile(path.resolve())
    return Recording(reader, info.frames, names, info.samplerate, path.suffix.lower(), info.subtype)


def _array(path: Path) -> Recording:
    samples = _ArrayFile(path.resolve()).mapped()
    if samples.shape[1] > MAX_INPUTS:
        raise InputError(f"it has {samples.shape[1]:,} channels: the limit is {MAX_INPUTS:,}")
    names = channel_names(path.stem, samples.shape[1])
    return Recording(_ArrayFile(path.resolve()), len(samples), names)


def _columns(
    path: Path, chosen: Sequence[str], reading: Reading, notes: list[str], last: str | None
) -> Recording:
    sheet = read_sheet(path, reading)
    if len(sheet) == 1 and not sheet.has_header:
        row = [column.numbers()[0] for column in sheet.columns]
        return Recording.from_array(row, path.stem, suffix=".csv")
    goal = None if last is None else sheet.column(last)
    clocks = [column for column in sheet.columns[:-1] if column is not goal and _is_clock(column)]
    if clocks and not chosen:
        sheet.columns = [column for column in sheet.columns if column not in clocks]
        sheet.notes.append(f"Left out {listed([c.name for c in clocks])}, which tells the time.")
    columns = [column for column in choose_inputs(sheet, None, chosen) if column is not goal]
    columns += [goal] if goal else []
    for column in columns:
        if column.missing:
            gaps = np.isnan(column.numbers())
            raise column.fault(gaps, "a gap in the signal: fill it in, or cut the signal there")
    if gap_count := int(np.count_nonzero(np.diff(columns[0].rows) > 1)):
        sheet.notes.append(f"Closed {gap_count:,} gaps of rows without a value.")
    samples = sheet.matrix(columns)
    notes.extend(f"{path.name}: {note}" for note in sheet.notes)
    rate = None
    if clocks and _SECONDS.fullmatch(fold(clocks[0].name)):
        rate = float(f"{(len(sheet) - 1) / np.ptp(clocks[0].numbers()):.5g}")
    suffix = path.suffix.lower() if path.suffix.lower() in (".txt", ".tsv", ".npy") else ".csv"
    recording = Recording.from_array(samples, path.stem, rate, suffix)
    if len(sheet.columns) > 1 or sheet.has_header:
        return replace(recording, channels=tuple(column.name for column in columns))
    return recording


def _is_clock(column: Column) -> bool:
    """Whether the column rises in even steps, or is called time and rises."""
    if column.has_words or len(column.cells) < 3:
        return False
    steps = np.diff(column.numbers())
    if _TIME_NAME.fullmatch(fold(column.name)):
        return bool((steps >= 0).all() and steps.any())
    return bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-2, atol=0))


@dataclass(frozen=True)
class _AudioFile:
    path: Path

    def __call__(self, start: int, stop: int) -> Samples:
        import soundfile

        with naming(self.path):
            try:
                samples = soundfile.read(self.path, start=start, stop=stop, always_2d=True)[0]
            except soundfile.LibsndfileError as error:
                raise InputError(f"the audio is damaged: {error.error_string}") from None
            if len(samples) < stop - start:
                raise InputError(f"it breaks off at sample {start + len(samples):,}")
            return real_columns(samples, "the signal", start)


@dataclass(frozen=True)
class _ArrayFile:
    path: Path

    def mapped(self) -> Samples:
        """Time runs along the longer side."""
        array = open_array(self.path)
        array = array.reshape(len(array), -1)
        return array.T if array.shape[1] > len(array) else array

    def __call__(self, start: int, stop: int) -> Samples:
        with naming(self.path):
            return real_columns(np.array(self.mapped()[start:stop]), "the signal", start)
