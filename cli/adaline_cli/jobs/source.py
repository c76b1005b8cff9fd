"""`Source`: the data that a job is given, and how to read it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from adaline.data import Reading, Recording, Signals, Table, load
from adaline.data.loading import find_example, load_references, of_kind
from adaline.data.queries import Query, query_of, read_query
from adaline.design import Design
from adaline.errors import InputError
from adaline.options import Options
from adaline.spec.modem import EQUALIZER_SETTINGS
from adaline_cli.observer import Observer


class Request(NamedTuple):
    task: Table | Signals
    options: Options
    reasons: dict[str, str]  # for the options that the user didn't give


@dataclass(frozen=True)
class Source:
    data: str | Path  # a file, or an example's name
    desired: str | Path | None = None
    target: str | None = None
    features: Sequence[str] = ()
    task: str | None = None
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str = Reading().encoding
    radix: str | None = None
    unsigned: bool | None = None
    word_bits: Sequence[int] = ()
    raw: str | None = None
    channels: int | None = None
    match_case: bool | None = None
    iq: bool | None = None

    @staticmethod
    def of(data: "Source | str | Path") -> "Source":
        return data if isinstance(data, Source) else Source(data)

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in (self.data, self.desired) if path and Path(path).is_file()]

    @property
    def reading(self) -> Reading:
        return Reading(*(getattr(self, name) for name in Reading._fields))

    def for_training(self, options: Options, observer: Observer) -> Request:
        """The task, and the options with an example's own filled in."""
        observer.progress("Reading")
        example = find_example(self.data)
        own = {**(example.options if example else {})}
        reasons = dict.fromkeys(own.keys() - options.given().keys(), "the example's own")
        asked, options = options, Options(**own | options.given())
        if options.hum:
            task: Table | Signals = self._noisy_signal().at_rate(options.sample_rate)
        elif options.constellation:
            task = self.capture()
        else:
            is_filter = asked.given("taps", "ahead", "delay", "bulk_delay", *EQUALIZER_SETTINGS)
            task = self._load(any(is_filter.values()))
        observer.loaded(task)
        return Request(task, options, reasons)

    def _noisy_signal(self, like: Design | None = None) -> Signals:
        if self.desired or self.features:
            raise InputError("--hum takes the noisy signal alone: give that as DATA, with --target")
        # The other leads aren't used, so a gap in one of them is no fault.
        lead = (self.target,) if self.target and not find_example(self.data) else ()
        task = replace(self, features=lead)._load(True, like)
        return of_kind(Signals, task, f"{self.data} is a table, with no hum").alone()

    def capture(self, like: Design | None = None) -> Signals:
        """An equalizer's samples, and any sent symbols."""
        task = self._load(True, like, capture=True)
        return of_kind(Signals, task, f"{self.data} is a table: an equalizer takes a capture")

    def signals_for(self, design: Design) -> Signals:
        """The channels that a filter knows by name if the file has them, else those asked for."""
        if design.constellation:
            return self.capture(design)
        if design.hum:
            with suppress(InputError):
                return replace(self, target=self.target or design.target)._noisy_signal(design)
            return self._noisy_signal(design)
        task = None
        if design.features and not (self.features or self.target):
            target = None if predicts(design) else design.target
            with suppress(InputError):
                task = replace(self, features=design.features, target=target)._load(True, design)
        refusal = f"{self.data} is a table, and the design is a filter"
        return of_kind(Signals, task or self._load(True, design), refusal)

    def references_for(self, design: Design) -> tuple[Recording | None, list[str]]:
        """The file's channels, if they are references alone, and what reading them decided."""
        own_target = predicts(design) or design.hum
        if self.desired or self.target or own_target or find_example(self.data):
            return None, []
        recording, notes = load_references(self.data, design, self.features, self.reading)
        if len(recording.channels) != design.inputs:
            return None, []
        if set(recording.channels) == set(design.features):
            recording = recording.picked([*map(recording.channels.index, design.features)])
        return recording, notes

    def query_for(self, design: Design) -> Query:
        """The rows of a table, with the columns that a design takes."""
        if self.desired:
            raise InputError("the design is no filter: give it a table, not recordings")
        if find_example(self.data):
            refusal = f"{self.data} is a signal, and the design is no filter"
            return query_of(of_kind(Table, self._load(False), refusal), design)
        return read_query(
            self.data, design, target=self.target, features=self.features, reading=self.reading
        )

    def task_for(self, design: Design) -> Table | Signals:
        """The data that a saved design is to learn from."""
        if design.taps:
            return self.signals_for(design)
        if not design.features:
            return self._load(False)
        return self.query_for(design).table(design, Path(self.data).name)

    def _load(
        self, signal: bool, like: Design | None = None, capture: bool = False
    ) -> Table | Signals:
        return load(
            self.data,
            self.desired,
            signal=signal,
            capture=capture,
            like=like,
            target=self.target,
            features=self.features,
            task=self.task,
            reading=self.reading,
        )


def predicts(design: Design) -> bool:
    """Whether a filter's target is its own input's future."""
    return design.input_delay > 0 and design.features in ((), (design.target,))
