"""`load`: from a file's or an example's name to a task."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

import numpy as np

from adaline.data.examples import EXAMPLES, Example
from adaline.data.readers import choose_reader, direct_raw_type
from adaline.data.reading import DataFile, Reading, naming
from adaline.data.sheet import find_names
from adaline.data.signal_files import read_capture, read_recording, read_signals
from adaline.data.signals import Recording, Signals
from adaline.data.table import Table
from adaline.data.table_files import read_table
from adaline.data.words import Words
from adaline.design import Design
from adaline.errors import InputError

Task = TypeVar("Task", Table, Signals)


def load(
    data: str | Path,
    desired: str | Path | None = None,
    *,
    signal: bool = False,
    capture: bool = False,
    target: str | None = None,
    features: Sequence[str] = (),
    task: str | None = None,
    reading: Reading | None = None,
    like: Design | None = None,
) -> Table | Signals:
    """Read a table or, given a recording, a `desired` file or `signal`, a filter's signals.

    A `capture` is an equalizer's task, in which `desired` or `target` gives the sent symbols.
    Where the file allows, its words and its I and Q are `like` those that a design learned from.
    """
    if example := find_example(data):
        if desired or target or task:
            raise InputError(f"the example {data} has its own target: leave that option out")
        return _with_features(example.load(), features)
    reading = reading or Reading()
    file = DataFile(Path(data), reading, features=features, target=target)
    with naming(file.path):
        signal = bool(
            signal or capture or desired or (choose_reader(file).for_signals and not task)
        )
    if not signal:
        return read_table(file, task)
    if task:
        raise InputError("--task is for tables: leave it out for signals")
    inputs, targets = expected_words(like)
    read = read_capture if capture else read_signals

    def signals(reading: Reading) -> Signals:
        file.reading, file.signal, file.is_capture = reading, True, capture
        if desired is None:
            file.like = inputs + targets
            return read(file)
        file.target, file.like, chosen = None, inputs, () if target is None else [target]
        other = DataFile(Path(desired), reading._replace(channels=None), True, chosen, like=targets)
        direct_raw_type(file, other)
        return read(file, other)

    return _paired_for(like, reading, signals)


def load_references(
    data: str | Path, design: Design, features: Sequence[str] = (), reading: Reading | None = None
) -> tuple[Recording, list[str]]:
    """All of a file's channels, read for a saved design, and what reading them decided."""
    file = DataFile(Path(data), signal=True, features=features, like=expected_words(design)[0])

    def references(reading: Reading) -> Signals:
        file.reading = reading
        recording, notes = read_recording(file)
        return Signals(recording, notes=tuple(notes), is_capture=True)

    found = _paired_for(design, reading or Reading(), references)
    return found.reference, list(found.notes)


def _paired_for(
    design: Design | None, reading: Reading, read: Callable[[Reading], Signals]
) -> Signals:
    """A design knows whether it takes I and Q, so --iq need not be given again."""
    if design is None or reading.iq is not None:
        return read(reading)
    if not design.is_complex:
        return read(reading._replace(iq=False))
    for iq in None, True:
        with suppress(InputError):
            signals = read(reading._replace(iq=iq))
            if signals.is_complex and signals.channels == design.inputs:
                note = "Took the channels as I and Q in turn, since the design is complex."
                return replace(signals, notes=(*signals.notes, note)) if iq else signals
    return read(reading)


def expected_words(design: Design | None) -> tuple[list[Words], list[Words]]:
    """The references' type and the target's, or none for each."""
    x, d = (design.input_words, design.target_words) if design else (None, None)
    return [Words.parse(x)] if x else [], [Words.parse(d)] if d else []


def find_example(data: str | Path) -> Example | None:
    """The example of that name, unless a file has it. Refuses a name that is neither."""
    path = Path(data)
    if path.exists() and not path.is_dir():
        return None
    if str(data) in EXAMPLES:
        return EXAMPLES[str(data)]
    if path.is_dir():
        raise InputError(f"{data} is a folder: name a file in it")
    if close := get_close_matches(str(data), EXAMPLES, 1, 0.7):
        raise InputError(f"there is no file {data}: did you mean the example {close[0]}?")
    bare = not path.suffix and path.name == str(data)
    cure = f"name one, or an example: {', '.join(EXAMPLES)}" if bare else "check the path"
    raise InputError(f"there is no file {data}: {cure}")


def of_kind(kind: type[Task], task: Table | Signals, refusal: str) -> Task:
    if not isinstance(task, kind):
        raise InputError(refusal)
    return task


def _with_features(task: Table | Signals, features: Sequence[str]) -> Table | Signals:
    if not features:
        return task
    task = of_kind(
        Table, task, f"the example {task.name} has its own references: leave --features out"
    )
    chosen = find_names(task.features, features)
    names = tuple(task.features[index] for index in chosen)
    return replace(task, inputs=np.ascontiguousarray(task.inputs[:, chosen]), features=names)
