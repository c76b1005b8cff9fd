"""A saved equalizer on another capture. It goes on learning, as each has a phase of its own."""

from pathlib import Path
from typing import NamedTuple

from adaline.course import course_for, of_capture
from adaline.course.equalizer.outline import placed_on
from adaline.course.equalizer.scores import fault_in
from adaline.course.scoring import Score
from adaline.design import Design
from adaline.errors import CheckError
from adaline.revision import check_formats
from adaline.training import train
from adaline_cli.jobs.results import signal_sink, signals_folder, staged_names
from adaline_cli.jobs.source import Source
from adaline_cli.observer import SILENT, Observer


class Equalized(NamedTuple):
    score: Score
    files: list[Path]
    fault: str  # why the output isn't the symbols; or nothing

    def require(self) -> None:
        if self.fault:
            raise CheckError(
                f"{self.fault}: give training symbols with --desired, or train on this capture"
            )


def equalize(
    design: Design,
    data: Source | str | Path,
    folder: str | Path | None = None,
    *,
    force: bool = False,
    observer: Observer = SILENT,
) -> Equalized:
    """Write the output and the error, a value for each symbol. A closed eye is returned."""
    check_formats(design)
    source = Source.of(data)
    signals = source.capture(design)
    observer.loaded(signals)
    course = of_capture(course_for(design, signals), "this design is no equalizer")
    design = placed_on(design, course.capture)
    course, paths = type(course)(design, course.capture), []
    with signals_folder(folder, course.wanted, force, source.files) as stage:
        with signal_sink(stage, course.wanted, len(course), observer) as sink:
            progress = observer.begin("Equalizing")
            training = train(design, course, progress=progress, sink=sink, points=1)
        if stage and folder:
            paths = [folder / name for name in staged_names(stage)]
    score, trained = training.score, training.design
    fault = fault_in(course.scored_run(trained), score, course.capture, trained)
    return Equalized(score, paths, fault)
