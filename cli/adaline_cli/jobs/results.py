"""A filter's signals and response as files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

import numpy as np

from adaline import files
from adaline.course.scaling import user_weights
from adaline.course.scoring import Sink
from adaline.data import Recording
from adaline.data.forms import Samples
from adaline.data.signals import channel_names
from adaline.data.writing import csv_text, signal_writer
from adaline.design import Design
from adaline.errors import InputError
from adaline.parts import Values, as_parts, part_names
from adaline_cli.observer import Observer

RESPONSE_FILE, FEEDBACK_FILE = "response.csv", "feedback.csv"


def signal_names(like: Recording) -> list[str]:
    return [name + like.suffix for name in ("output", "error")]


def signals_folder(
    folder: str | Path | None, like: Recording, force: bool, inputs: Iterable[files.PathLike]
) -> AbstractContextManager[Path | None]:
    """A staged folder for a saved design's output and error, if one is asked for."""
    if folder is None:
        return nullcontext()
    if Path(folder).suffix.lower() == like.suffix:
        names = " and ".join(signal_names(like))
        raise InputError(f"name a folder with -o: it will hold {names}")
    return files.staged_folder(folder, force=force, inputs=inputs)


@contextmanager
def signal_sink(
    folder: Path | None, like: Recording | None, samples: int, observer: Observer
) -> Iterator[Sink | None]:
    """A sink that writes a filter's output and error in the desired signal's type of file."""
    if folder is None or like is None:
        yield None
        return
    clipped = 0
    with ExitStack() as stack:
        writers = [
            stack.enter_context(signal_writer(folder / name, like, samples, is_error))
            for name, is_error in zip(signal_names(like), (False, True), strict=True)
        ]

        def sink(*blocks: Samples) -> None:
            nonlocal clipped
            clipped += sum(write(block) for write, block in zip(writers, blocks, strict=True))

        yield sink
    if clipped:
        observer.note(f"{clipped:,} samples pass full scale, and are clipped in the files.")


def staged_names(stage: Path) -> list[Path]:
    drafts = (path for path in stage.rglob("*") if path.is_file() and path.name != files.MANIFEST)
    return sorted((path.relative_to(stage) for path in drafts), key=lambda p: (len(p.parts), p))


def write_response(folder: Path, design: Design) -> None:
    """The learned impulse response of each channel, in the user's units, and any feedback taps."""
    forward, feedback = np.hsplit(user_weights(design)[0], [design.signal_inputs])
    if design.taps:
        text = _taps_text(forward, design.lags, design.features)
        (folder / RESPONSE_FILE).write_text(text, "utf-8")
    if design.feedback_taps:
        ages, names = range(1, design.feedback_taps + 1), channel_names("symbol", design.outputs)
        (folder / FEEDBACK_FILE).write_text(_taps_text(feedback, ages, names), "utf-8")


def _taps_text(weights: Values, lags: range, sources: Sequence[str]) -> str:
    """A row for each lag, and a column for each output, source and part."""
    if len(weights) > 1:
        outputs = channel_names("output", len(weights))
        sources = [f"{source} to {output}" for output in outputs for source in sources]
    taps = as_parts(weights.reshape(-1, len(lags)).T).tolist()
    rows = ([lag, *parts] for lag, parts in zip(lags, taps, strict=True))
    return csv_text(["tap", *part_names(sources, np.iscomplexobj(weights))], rows)
