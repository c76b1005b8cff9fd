"""`EqualizerCourse`: takes an equalizer through its capture, and scores the last quarter."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from adaline import stability
from adaline.course.control import control_bytes, core_epochs, held, stretches
from adaline.course.equalizer import review
from adaline.course.equalizer.capture import Capture, last_quarter, within
from adaline.course.equalizer.delays import with_feedback
from adaline.course.equalizer.quality import in_phase, measured
from adaline.course.equalizer.scores import sent_for
from adaline.course.equalizer.symbols import nearest
from adaline.course.protocol import Course, Defaults, Review, Terms, Variant
from adaline.course.run import History, Run
from adaline.course.scaling import as_stream, as_values, count_clipped, peak, scaled_inputs
from adaline.course.scoring import Progress, Score, Sink
from adaline.data import Recording, Signals
from adaline.data.signals import BLOCK
from adaline.design import Design, learning_form
from adaline.errors import InputError
from adaline.learner import Learner, energy
from adaline.optimum import LeastSquares, least_squares
from adaline.options import Options
from adaline.parts import Values
from adaline.stream import Stream

_LEAST_STRETCH = 64  # symbols in a point of the learning curve
_FITTED_VALUES = 1 << 21  # that least squares is solved on
_HELD_VALUES = 1 << 23  # a longer capture is read anew for each run, by any worker
_JUDGED_EIGHTHS = (5, 6, 7)  # of the capture, from its start


class EqualizerCourse(Course):
    task: Signals
    wanted: Recording
    defaults = Defaults(
        one_pass=True,
        standardises=False,
        input_headroom=1.5,
        output_headroom=2,
        keeps_target_bits=False,
        has_its_step=True,
    )

    def __init__(self, design: Design, capture: Capture) -> None:
        self.design, self.capture, self.task = design, capture, capture.signals
        self.final = last_quarter(capture.active(design))
        self.block, self.scored = max(BLOCK // design.port_inputs, 1), len(self.final)
        self.wanted = self.task.reference.for_symbols(design.samples_per_symbol, design.outputs)
        curve = "The running error, against the sent symbols where they are known and in step, and "
        curve += "else against the decisions. The optimum is the best fixed filter."
        self.terms = Terms("symbols", "no equalizer", curve, "symbols", 1)
        # The start and the scored outputs of the latest run in float, and in fixed point.
        self._latest_runs: dict[bool, tuple[Design, Values]] = {}

    @staticmethod
    def of(design: Design, signals: Signals) -> "EqualizerCourse":
        streams = len(signals.desired.channels) if signals.desired else design.outputs
        if (signals.channels, streams) != (design.inputs, design.outputs):
            raise InputError(
                f"the design takes {design.inputs} channels to {design.outputs} outputs, and the "
                f"capture has {signals.channels} and {streams}: give the data that it is for"
            )
        if signals.is_complex != design.is_complex or len(signals) < design.samples_per_symbol:
            kind = "complex" if design.is_complex else "real"
            raise InputError(f"the design takes {kind} samples: give it such a capture")
        return EqualizerCourse(design, Capture(design, signals))

    def __len__(self) -> int:
        return self.capture.symbols

    def _blocks(self) -> Iterator[range]:
        return (range(len(self))[n : n + self.block] for n in range(0, len(self), self.block))

    def _stream(self, design: Design, results: range, epoch: int) -> Stream:
        targets, flags = self.capture.lessons(design, results)
        flags |= control_bytes(design, epoch, results.start, results.stop, len(self))
        return as_stream(design, self.capture.inputs(results), targets, flags)

    def streams(self, design: Design) -> Iterator[Stream]:
        for epoch in range(core_epochs(design)):
            for results in self._blocks():
                yield self._stream(design, results, epoch)

    def epochs(self, run: Run, sink: Sink | None, points: int) -> Iterator[tuple[int, Score]]:
        design, epochs = run.design, max(run.design.recipe.epochs, 1)
        stretch = max(-(-len(self) // max(points // epochs, 1)), _LEAST_STRETCH)
        run.clipped = sum(self.clipped(design))
        for epoch in range(epochs):
            meter = _Meter(self, design, sink if epoch == epochs - 1 else None)
            for results in self._blocks():
                stream = self._stream(design, results, epoch)
                for part in stretches(results.start, len(results), stretch):
                    meter.add(results[part], *run.feed(stream[part]))
                    if results[part].stop % stretch == 0 or results[part].stop == len(self):
                        run.mark(meter.stretch())
            score = meter.score()
            run.watch(score.mse, 1.0)
            if design.learns_on_chip and epoch == epochs - 1:
                self._latest_runs[design.precision is None] = design, np.vstack(meter.final)
            yield min(epoch + 1, design.recipe.epochs), score

    def final_score(self, trained: Design, last: Score, sink: Sink | None) -> Score:
        return self.score(trained, sink) if trained.frozen else last

    def score(
        self, design: Design, sink: Sink | None = None, progress: Progress | None = None
    ) -> Score:
        learner, meter = Learner(design), _Meter(self, design, sink)
        for results in self._blocks():
            targets, _ = self.capture.lessons(design, results)
            stream = as_stream(design, self.capture.inputs(results), targets, held(len(results)))
            meter.add(results, *learner.nets_and_errors(stream))
        return meter.score()

    def outputs(self, start: Design, shown: range) -> Values:
        """Of these results, in the last pass of a fresh run. A frozen design holds its weights."""
        learner, kept, epochs = Learner(start), [], core_epochs(start)
        for epoch in range(epochs):
            for results in self._blocks():
                nets, _ = learner.nets_and_errors(self._stream(start, results, epoch))
                kept += [as_values(start, nets[within(results, shown)])] * (epoch == epochs - 1)
        return np.vstack(kept)

    def scored_run(self, trained: Design) -> Values:
        """The scored outputs of the run that ended as this design."""
        learns, in_float = trained.learns_on_chip and trained.recipe.epochs, not trained.precision
        start = replace(trained, weights=self.design.weights) if learns else trained
        if in_float not in self._latest_runs or self._latest_runs[in_float][0] != start:
            self._latest_runs[in_float] = start, self.outputs(start, self.final)
        return self._latest_runs[in_float][1]

    @cached_property
    def _studied(self) -> range:
        """The results that least squares is solved on, and then the scored ones."""
        start = self.final.start - _FITTED_VALUES // self.design.fan_in
        return range(max(start, self.final.start - len(self.final), 0), self.final.stop)

    @cached_property
    def _symbols(self) -> Values:
        """For those results: the sent ones if all are known, else what float decides."""
        design, sent, first = self.design, self.capture.sent, self.design.recipe.first_symbol
        in_step = design.recipe.training_symbols > 0
        if sent and in_step and sent.known(first, self._studied) == self._studied:
            return sent.at(first, self._studied)
        return nearest(
            design.slicer, np.nan_to_num(self.outputs(learning_form(design), self._studied))
        )

    @cached_property
    def optimum(self) -> LeastSquares:
        fitted = self._studied[: -len(self.final)] or self._studied
        x = self.capture.vectors(fitted)
        return least_squares(
            *with_feedback(self.design, x, self._symbols[: len(fitted)]), self.design.bias
        )

    @cached_property
    def unequalized(self) -> Values:
        """For each output, the one sample that is most like its symbols, at the best gain."""
        symbols = self._symbols[-len(self.final) :][: _FITTED_VALUES // self.design.fan_in]
        x = self.capture.vectors(self.final[: len(symbols)])
        sizes = np.linalg.norm(x, axis=0)
        x = x / np.where(sizes > 0, sizes, 1)
        gains = x.conj().T @ symbols
        best = abs(gains).argmax(axis=0)
        return x[:, best] * gains[best, range(len(best))]

    def trivial_score(self, design: Design) -> Score:
        symbols = self._symbols[-len(self.final) :][: len(self.unequalized)]
        score = measured(design.slicer, self.unequalized, symbols)
        known = sent_for(self.capture, design, self.final[: len(symbols)], symbols)[1] is not None
        return score if known else replace(score, ser=None)

    @cached_property
    def typical_inputs(self) -> Values:
        return self.capture.inputs(self.final[:BLOCK])

    @cached_property
    def input_peak(self) -> float:
        fed_back = self.target_peak * bool(self.design.feedback_taps)
        return max(peak(scaled_inputs(self.design, self.capture.survey.ends)), fed_back)

    @cached_property
    def target_peak(self) -> float:
        targets, _ = self.capture.lessons(self.design, self.capture.active(self.design)[:BLOCK])
        return max(peak(targets), peak(np.array(self.design.slicer.symbols)), 1.0)

    def levels(self, design: Design, stale: bool = False) -> stability.Levels:
        return self.capture.levels

    def reach(self, trained: Design) -> tuple[float, float]:
        return self.input_peak, self.defaults.output_headroom * self.target_peak

    def clipped(self, design: Design) -> tuple[int, int]:
        q = design.precision
        if q is None or (q.input.holds(self.input_peak) and q.output.holds(self.target_peak)):
            return 0, 0
        counts = np.zeros(2, int)
        for results in self._blocks():
            targets, _ = self.capture.lessons(design, results)
            counts += count_clipped(design, self.capture.inputs(results), targets)
        return int(counts[0]), int(counts[1])

    def scored_outputs(
        self, trained: Design, sunk: list[tuple[Values, Values]]
    ) -> tuple[Values, Values]:
        outputs, errors = np.concatenate(sunk, axis=1)[:, self.final.start : self.final.stop]
        return in_phase(trained.slicer, outputs).ravel(), in_phase(trained.slicer, errors).ravel()

    def step_trial(self, design: Design) -> None:
        return None

    def review(self, trained: Design, score: Score, history: History, given: Options) -> Review:
        ending = review.Ending(self.capture, trained, self.scored_run(trained), score, history)
        return ending.review(given, self.trivial_score(trained))

    def remarks(self, design: Design, score: Score, history: History) -> tuple[str, ...]:
        return review.Ending(
            self.capture, design, self.scored_run(design), score, history
        ).account()

    def part(self, design: Design, samples: int) -> Variant:
        """From where learning begins, as an equalizer has no other start."""
        recipe, kept = design.recipe, self.capture.active(design)[:samples]
        first = recipe.first_symbol - kept.start
        training = min(recipe.training_symbols, len(kept) // 2 - first)
        recipe = replace(recipe, first_symbol=first, training_symbols=training)
        return self._held(replace(design, recipe=recipe), kept)

    def in_memory(self, design: Design) -> Variant:
        small = len(self) * design.port_inputs <= _HELD_VALUES
        return self._held(design, range(len(self))) if small else (design, self)

    def _held(self, design: Design, results: range) -> Variant:
        start, stop = (end * design.samples_per_symbol for end in (results.start, results.stop))
        reference = Recording.from_array(self.task.reference.read(start, stop), rate=self.task.rate)
        signals = replace(self.task, reference=reference)
        return self.moved(design, EqualizerCourse.of(replace(design, precision=None), signals))

    def draws(self, design: Design, whole: bool) -> tuple[list[Variant], list[Variant]]:
        active = len(self.capture.active(design))
        judged = [self.part(design, math.ceil(active * n / 8)) for n in _JUDGED_EIGHTHS]
        return judged, [] if whole else [(design, self)]

    def draws_text(self, judged: int) -> str:
        return f"Judged on {judged} shorter runs of the capture, and confirmed on all of it"


class _Meter:
    """Scores one pass, block by block, and hands the results to the sink."""

    def __init__(self, course: EqualizerCourse, design: Design, sink: Sink | None) -> None:
        self.course, self.design, self.sink = course, design, sink
        self.final: list[Values] = []
        self.energy = self.marked_energy = 0.0
        self.values = self.marked_values = 0

    def add(self, results: range, nets: Values, errors: Values) -> None:
        design, sent = self.design, self.course.capture.sent
        outputs, errors = as_values(design, nets), as_values(design, errors)
        if self.sink:
            self.sink(*(each[:, 0] if design.outputs == 1 else each for each in (outputs, errors)))
        self.final.append(outputs[within(results, self.course.final)].copy())
        if sent and design.recipe.training_symbols:
            known, errors = sent.known(design.recipe.first_symbol, results), errors.copy()
            rows = within(results, known)
            errors[rows] = sent.at(design.recipe.first_symbol, known) - outputs[rows]
        self.energy += energy(in_phase(design.slicer, errors))
        self.values += errors.size

    def stretch(self) -> float:
        """The mean square error since the last call."""
        mse = (self.energy - self.marked_energy) / (self.values - self.marked_values)
        self.marked_energy, self.marked_values = self.energy, self.values
        return mse

    def score(self) -> Score:
        course, design = self.course, self.design
        shown = sent_for(course.capture, design, course.final, np.vstack(self.final))
        return replace(measured(design.slicer, *shown), mse=self.energy / self.values)
