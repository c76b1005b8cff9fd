"""A saved design's answers for new data, with its weights held."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from adaline import prediction
from adaline.course.scoring import Score
from adaline.data import Signals
from adaline.data.queries import Query
from adaline.data.writing import write_csv
from adaline.design import Design
from adaline.errors import CheckError, ClippingWarning, InputError
from adaline.formats import counted
from adaline.parts import Values
from adaline.revision import check_formats
from adaline_cli.jobs.results import signal_names, signal_sink, signals_folder
from adaline_cli.jobs.source import Source
from adaline_cli.observer import SILENT, Observer


@dataclass(frozen=True)
class Predictions:
    design: Design
    query: Query
    values: list[Any]  # one for each row; None where a cell was missing or the answer withheld
    withheld: int = 0  # rows whose answer clipping changed

    def score(self) -> dict[str, float]:
        """Against the file's own target column, if it has one."""
        truth, classes = self.query.truth, self.design.classes
        answered = np.array([value is not None for value in self.values])
        if truth is None or not (known := answered & ~np.isnan(truth)).any():
            return {}
        values = [self.values[row] for row in np.flatnonzero(known)]
        if classes:
            index = {label: n for n, label in enumerate(classes)}
            return {"accuracy": float(np.mean([index[v] for v in values] == truth[known]))}
        return {"mse": float(np.mean((np.array(values).T - truth[known]) ** 2))}

    def write(self, file: TextIO) -> None:
        """One column of CSV, whose rows line up with the data's."""
        name, width = self.design.target or "prediction", 1
        if not self.design.classes and not self.design.learns_from_signs:
            width = self.design.outputs
        header = [name] if width == 1 else [f"{name} {n + 1}" for n in range(width)]
        rows: Iterator[list[Any]] = (v if isinstance(v, list) else [v] for v in self.values)
        write_csv(file, header, rows)


class Filtered(NamedTuple):
    score: Score | None  # if there is a desired signal, and no sample was withheld
    files: list[Path]
    withheld: int  # samples that clipping changed


def require_all(withheld: int, thing: str) -> None:
    if withheld:
        raise CheckError(
            f"left {counted(withheld, thing)} empty, as the core's formats would clip the answer: "
            "train on data that covers them, or give --clip for the core's own values"
        )


def predict_rows(design: Design, data: Source | str | Path, clip: bool = False) -> Predictions:
    check_formats(design)
    query = Source.of(data).query_for(design)
    complete = query.complete
    if not complete.any():
        raise InputError("every row has a missing cell: there is nothing to predict from")
    inputs = query.inputs if complete.all() else query.inputs[complete]
    with warnings.catch_warnings(action="ignore", category=ClippingWarning):
        found = prediction.predict(design, inputs, clip)
    withheld = np.equal(found, None) if design.classes else np.isnan(found)  # type: ignore[call-overload]
    withheld = withheld.reshape(len(found), -1).any(axis=1)
    answers = found.tolist()
    for row in np.flatnonzero(withheld):
        answers[row] = None
    each = iter(answers)
    values = [next(each) if whole else None for whole in complete]
    return Predictions(design, query, values, int(withheld.sum()))


def filter_recording(
    design: Design,
    data: Source | str | Path,
    folder: str | Path | None = None,
    *,
    clip: bool = False,
    force: bool = False,
    observer: Observer = SILENT,
) -> Filtered:
    """Write the output and, where there is a desired signal, the error."""
    check_formats(design)
    source = Source.of(data)
    references, notes = source.references_for(design)
    scored = references is None
    if references is None:
        signals = source.signals_for(design)
        observer.loaded(signals)
    else:  # held weights ignore the desired signal, so any channel can stand in for it
        signals = Signals(references, references.picked([0]))
        for note in notes:
            observer.note(note)
    names, withheld = signal_names(signals.wanted), 0
    if folder is None and not scored:
        raise InputError("without --desired there is only the output: give -o for its folder")

    with (
        warnings.catch_warnings(action="ignore", category=ClippingWarning),
        signals_folder(folder, signals.wanted, force, source.files) as stage,
    ):
        with signal_sink(stage, signals.wanted, len(signals), observer) as write:

            def sink(output: Values, error: Values) -> None:
                nonlocal withheld
                withheld += int(np.count_nonzero(np.isnan(output + error if scored else output)))
                if write:
                    write(output, error)

            progress = observer.begin("Filtering")
            score = prediction.filter_signals(design, signals, sink, progress, clip)
        if stage and not scored:
            for path in stage.glob(f"{Path(names.pop()).stem}.*"):  # SigMF has two
                path.unlink()
    paths = [] if folder is None else [Path(folder, name) for name in names]
    return Filtered(score if scored and not withheld else None, paths, withheld)
