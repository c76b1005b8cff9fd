"""`Course`: all that training, planning and analysis may ask of a table or a signal."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from adaline import stability
from adaline.answer import Answer
from adaline.course.control import core_epochs
from adaline.course.run import History, Run
from adaline.course.scaling import Reals
from adaline.course.scoring import Progress, Score, Sink
from adaline.data import Recording
from adaline.design import Design
from adaline.finding import Finding
from adaline.optimum import LeastSquares
from adaline.options import Options
from adaline.stream import Stream

Variant = tuple[Design, "Course"]  # the same learner on other data, or in another order


class Defaults(NamedTuple):
    """What suits this kind of data, where the options are silent."""

    one_pass: bool  # else it is shuffled for many epochs, and the step falls on the way
    standardises: bool
    input_headroom: float  # times the largest value met, which the format must hold
    output_headroom: float
    keeps_target_bits: bool  # the output's headroom comes on top of its 16 bits
    has_its_step: bool = False  # the outline chose it, together with other settings


class Terms(NamedTuple):
    """How results speak of this kind of data."""

    samples: str
    trivial: str  # what `trivial_score` scores
    curve: str  # what a learning curve shows
    time: str  # and its unit,
    samples_per_time: float  # which is so long


class Review(NamedTuple):
    """Whether a run does its job, and what in the data keeps it from doing better."""

    answer: Answer
    findings: tuple[Finding, ...] = ()


class Course(Protocol):
    """Variants of the design may differ in anything but shape, scaling, delays and holdout."""

    task: Any  # the `Table` or the `Signals`
    defaults: Defaults
    terms: Terms
    block: int  # samples that are served at a time
    scored: int  # samples that a settled score rests on
    wanted: Recording | None = None  # a filter's results are written as this is
    may_be_a_call: bool = False  # audio with a desired signal, in which someone may talk

    def __len__(self) -> int:
        """Samples in an epoch."""

    @property
    def optimum(self) -> LeastSquares | None:
        """The best linear weights, unless they are too many to solve."""

    @property
    def input_peak(self) -> float: ...

    @property
    def target_peak(self) -> float: ...

    @property
    def port_peaks(self) -> tuple[float, float]:
        """The largest input and target that the data's type of file allows; 0 if it has none."""
        return 0.0, 0.0

    @property
    def port_places(self) -> tuple[int | None, int | None]:
        """The input's and the output's fraction bits, where the data's words are the core's."""
        return None, None

    @property
    def typical_inputs(self) -> Reals:
        """Some or all of them, in the learner's units."""

    def settled_errors(self, history: History, score: Score) -> list[tuple[float, float]]:
        """The mean square errors that formats mustn't spoil, each with its targets' power."""
        return [(score.settled_mse, score.power)]

    def levels(self, design: Design, stale: bool = False) -> stability.Levels:
        """With `stale`, fit for batches and delayed updates even if the design has neither."""

    def unseen_peaks(self, trained: Design) -> tuple[float, float]:
        """The largest input and output among rows that are held out, which must fit too."""
        return 0.0, 0.0

    def reach(self, trained: Design) -> tuple[float, float]:
        """The largest input and output to allow for, training aside."""

    def clipped(self, design: Design) -> tuple[int, int]:
        """How many input values, and how many targets, the design's formats can't hold."""

    def streams(self, design: Design) -> Iterator[Stream]:
        """The design's whole training run, as its core gets it."""

    def epochs(self, run: Run, sink: Sink | None, points: int) -> Iterator[tuple[int, Score]]:
        """Train, and yield each epoch's number and score."""

    def final_score(self, trained: Design, last: Score, sink: Sink | None) -> Score:
        """The run's score, given that of its last epoch."""

    def score(
        self, design: Design, sink: Sink | None = None, progress: Progress | None = None
    ) -> Score:
        """With the design's weights held."""

    def trivial_score(self, design: Design) -> Score:
        """Of not learning at all."""

    def scored_outputs(
        self, trained: Design, sunk: list[tuple[Reals, Reals]]
    ) -> tuple[Reals, Reals]:
        """The outputs and errors of the `scored` samples, for a run that gave its sink these."""

    def remarks(self, design: Design, score: Score, history: History) -> tuple[str, ...]:
        """What a user should know: that the learner suits the task badly, or what it cancelled."""

    def fails_in_double_talk(self, design: Design) -> bool:
        return False

    def review(self, trained: Design, score: Score, history: History, given: Options) -> Review: ...

    def folds(self, design: Design) -> Iterator[Variant]:
        """For cross-validation, where nothing is held out: each holds out other rows."""
        return iter(())

    def step_trial(self, design: Design) -> Callable[[Design], float] | None:
        """A quick run that returns its error, to choose a step by. None where theory will do."""

    def part(self, design: Design, samples: int) -> Variant:
        """About so many samples, which stand for the whole."""

    def in_memory(self, design: Design) -> Variant:
        """The whole, ready to be sent to other processes if it is small enough."""

    def draws(self, design: Design, whole: bool) -> tuple[list[Variant], list[Variant]]:
        """Runs to judge formats on, and others to confirm them on. The `whole` task is neither."""

    def draws_text(self, judged: int) -> str: ...

    def total_samples(self, design: Design) -> int:
        return core_epochs(design) * len(self)

    def stable_step(self, design: Design) -> float:
        return stability.stable_step(design, self.levels(design))

    def moved(self, design: Design, other: "Course") -> Variant:
        """The design on another course. The step's schedule shrinks with the data."""
        recipe, share = design.recipe, len(other) / len(self)
        steady, every = round(recipe.steady * share), max(round(recipe.halve_every * share), 1)
        return replace(design, recipe=replace(recipe, steady=steady, halve_every=every)), other
