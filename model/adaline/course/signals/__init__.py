"""A recording, scaled and delayed as its design says, and served in blocks."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaline import stability
from adaline.course.control import control_bytes, core_epochs, held, stretches
from adaline.course.protocol import Course, Defaults, Review, Terms, Variant
from adaline.course.run import History, Run
from adaline.course.scaling import (
    as_stream,
    as_values,
    at_rest,
    count_clipped,
    peak,
    scaled_inputs,
    scaled_targets,
    squared_unit,
    user_errors,
    user_outputs,
)
from adaline.course.scoring import Progress, Score, Sink
from adaline.course.signals.account import echo_account
from adaline.course.signals.carrier import carrier_account
from adaline.course.signals.fitting import Excerpt
from adaline.course.signals.meter import SignalMeter
from adaline.course.signals.ports import port_peaks, port_places
from adaline.course.signals.rehearsal import Rehearsal
from adaline.course.signals.survey import Survey, survey
from adaline.data import Recording, Signals
from adaline.data.signals import BLOCK
from adaline.design import Design
from adaline.errors import InputError
from adaline.learner import Learner
from adaline.optimum import MAX_SOLVED_WEIGHTS, LeastSquares, wiener
from adaline.options import Options
from adaline.parts import Values
from adaline.stream import Stream

_FAINTEST = 1e-8  # of the loudest power: what formats are still made to serve
_EXCERPT = 1 << 18  # values that choices are tried on
_HELD_VALUES = 1 << 23  # a longer recording is read anew for each run, by any worker
# In eighths of a signal. A run is scored on its last quarter, and no judged one sees the signal's.
_JUDGED_STRETCHES = ((0, 6), (0, 5), (1, 6), (0, 4))
_CONFIRMING_STRETCHES = ((0, 8), (0, 7))


class Block(NamedTuple):
    start: int
    inputs: Values  # in the learner's units
    targets: Values
    desired: Values  # (samples, 1), in the user's


class SignalCourse(Course):
    task: Signals
    # Audio stays at Q1.15, where its words are its samples.
    defaults = Defaults(
        one_pass=True,
        standardises=False,
        input_headroom=1,
        output_headroom=1.25,
        keeps_target_bits=True,
    )

    def __init__(self, design: Design, signals: Signals, bipolar: bool) -> None:
        if signals.channels != design.inputs or design.outputs != 1:
            raise InputError(
                f"the design takes {design.inputs} channels to {design.outputs} outputs, "
                f"and the signals have {signals.channels} and 1: give the data that it is for"
            )
        if signals.is_complex and not design.is_complex:
            raise InputError("the design is real and the signals are complex: train it on these")
        if design.is_complex and not signals.is_complex:
            raise InputError(
                "the design is complex and the signals are real: pair their channels with --iq"
            )
        self.task, self.design, self.bipolar = signals, design, bipolar
        if max(design.input_delay + design.bulk_delay, design.target_delay) >= len(signals):
            raise InputError(f"the signal ends after {len(signals):,} samples: use a shorter delay")
        self.block, self.scored = max(BLOCK // signals.channels, 1), len(signals) // 4
        self.wanted = signals.wanted
        sides = signals.reference, signals.desired
        self.may_be_a_call = all(side and side.is_audio and not side.is_complex for side in sides)
        self.terms = Terms(
            "samples",
            "no filter" if signals.desired else "last value",
            "The running error. The optimum is the best fixed filter, in the last quarter.",
            "seconds" if signals.rate else "samples",
            signals.rate or 1,
        )

    def __len__(self) -> int:
        return len(self.task)

    def read(self, start: int, stop: int, aligned: bool = False) -> Block:
        """As the core's ports take it or, if `aligned`, as it leaves the bulk delay."""
        design, task = self.design, self.task
        delay = design.input_delay + aligned * design.bulk_delay
        x = _delayed(task.reference, start, stop, delay, at_rest(design, design.input_offset))
        rest = at_rest(design, design.target_offset)
        desired = _delayed(task.wanted, start, stop, design.target_delay, rest)
        inputs = scaled_inputs(design, x, self.bipolar)
        return Block(start, inputs, scaled_targets(design, desired), desired)

    def blocks(self, aligned: bool = False) -> Iterator[Block]:
        for first in range(0, len(self), self.block):
            yield self.read(first, min(first + self.block, len(self)), aligned)

    def _pairs(self) -> Iterator[tuple[Values, Values]]:
        return ((block.inputs, block.targets) for block in self.blocks(aligned=True))

    def stream(self, design: Design, block: Block, epoch: int) -> Stream:
        stop = block.start + len(block.inputs)
        control = control_bytes(design, epoch, block.start, stop, len(self))
        return as_stream(design, block.inputs, block.targets, control)

    def applied(self, design: Design, block: Block) -> Stream:
        """As a trained design is given it, to be scored."""
        return as_stream(design, block.inputs, block.targets, held(len(block.inputs)))

    def streams(self, design: Design) -> Iterator[Stream]:
        for epoch in range(core_epochs(design)):
            for block in self.blocks():
                yield self.stream(design, block, epoch)

    def epochs(self, run: Run, sink: Sink | None, points: int) -> Iterator[tuple[int, Score]]:
        design, epochs = run.design, max(run.design.recipe.epochs, 1)
        stretch = max(-(-len(self) // max(points // epochs, 1)), min(16, len(self)))
        silence = float(self.survey.mean_squares[-1]) * squared_unit(design)
        before, mean = math.inf, user_outputs(design, self.survey.means[-1:]).item()
        for epoch in range(epochs):
            meter = SignalMeter(self.survey.final, mean)
            last_sink = sink if epoch == epochs - 1 else None
            for block in self.blocks():
                stream = self.stream(design, block, epoch)
                if not epoch:
                    run.clipped += int(count_clipped(design, block.inputs, block.targets).sum())
                for part in stretches(block.start, len(stream), stretch):
                    results = run.feed(stream[part])
                    _deliver(design, block.desired[part], *results, meter, last_sink)
                    if meter.seen % stretch == 0 or meter.seen == len(self):
                        error, power = meter.stretch()
                        run.mark(error, power=power)
            score = meter.score()
            run.watch(score.mse, silence, before)
            before = score.mse
            yield min(epoch + 1, design.recipe.epochs), score

    def final_score(self, trained: Design, last: Score, sink: Sink | None) -> Score:
        return self.score(trained, sink) if trained.frozen else last

    def score(
        self, design: Design, sink: Sink | None = None, progress: Progress | None = None
    ) -> Score:
        learner, meter = Learner(design), SignalMeter(self.survey.final)
        for block in self.blocks():
            stream = self.applied(design, block)
            _deliver(design, block.desired, *learner.nets_and_errors(stream), meter, sink)
            if progress:
                progress(meter.seen, len(self))
        return meter.score()

    def trivial_score(self, design: Design) -> Score:
        """Of no filter at all, or for prediction, of repeating the last value known."""
        meter = SignalMeter(self.survey.final)
        for block in self.blocks(aligned=True):
            if self.task.desired is None:
                span, delay = (block.start, block.start + len(block.desired)), design.delays
                meter.add(block.desired, _delayed(self.task.wanted, *span, delay, np.zeros(1)))
            else:
                meter.add(block.desired, user_outputs(design, np.zeros_like(block.desired)))
        return meter.score()

    @cached_property
    def survey(self) -> Survey:
        """In the learner's units."""
        return survey(self._pairs(), len(self), max(self.design.taps, 1))

    @cached_property
    def excerpt(self) -> Excerpt:
        return self.excerpt_of(*self.survey.liveliest(self.excerpt_size))

    @property
    def excerpt_size(self) -> int:
        return max(_EXCERPT // self.design.inputs, 16 * self.design.fan_in)

    def excerpt_of(self, span: range, settled: int) -> Excerpt:
        """Less the first samples, for which a delayed signal has nothing yet."""
        start = min(max(span.start, self.design.delays), settled)
        _, inputs, targets, _ = self.read(start, span.stop, aligned=True)
        return Excerpt(start, inputs, targets, settled - start)

    @property
    def typical_inputs(self) -> Values:
        return self.excerpt.inputs

    @cached_property
    def optimum(self) -> LeastSquares | None:
        design = self.design
        if design.fan_in > MAX_SOLVED_WEIGHTS:
            return None
        return wiener(self._pairs(), design.inputs, max(design.taps, 1), design.bias)

    @cached_property
    def input_peak(self) -> float:
        waiting = self.read(len(self) - self.design.bulk_delay - 1, len(self)).inputs
        return max(float(self.survey.peaks[:-1].max()), peak(waiting))

    @property
    def target_peak(self) -> float:
        return float(self.survey.peaks[-1])

    @property
    def port_peaks(self) -> tuple[float, float]:
        return port_peaks(self.design, self.task)

    @property
    def port_places(self) -> tuple[int | None, int | None]:
        return port_places(self.design, self.task)

    def levels(self, design: Design, stale: bool = False) -> stability.Levels:
        power = self.survey.peak_power + design.bias
        target = math.sqrt(self.survey.mean_squares[-1])
        levels = stability.Levels(power, power, target, rows=len(self))
        if design.update == "batch" and design.learning_rule.is_lms and power and self.optimum:
            return levels._replace(strongest=self.optimum.largest_eigenvalue / power)
        return levels

    def settled_errors(self, history: History, score: Score) -> list[tuple[float, float]]:
        """Also for each later eighth of the last pass in which the filter takes something away."""
        places = (history.samples - 1) % len(self)
        last = history.samples > history.samples[-1] - len(self)
        powers = self.survey.target_variances * squared_unit(self.design)
        eighths = np.arange(len(powers)) * self.survey.cell * 8 // len(self)
        found = super().settled_errors(history, score)
        for eighth in np.unique(eighths)[1:]:
            if (points := last & (places * 8 // len(self) == eighth)).any():
                error, power = history.mse[points].mean(), powers[eighths == eighth].mean()
                if error < power / 2 and power > _FAINTEST * powers.max():
                    found.append((float(error), float(power)))
        return found

    def reach(self, trained: Design) -> tuple[float, float]:
        return self.input_peak, self.target_peak

    def clipped(self, design: Design) -> tuple[int, int]:
        return tuple(sum(count_clipped(design, b.inputs, b.targets) for b in self.blocks()))  # type: ignore[arg-type]

    def scored_outputs(
        self, trained: Design, sunk: list[tuple[Values, Values]]
    ) -> tuple[Values, Values]:
        outputs, errors = np.hstack(sunk)[:, self.survey.final.start : self.survey.final.stop]
        return outputs, errors

    def step_trial(self, design: Design) -> Callable[[Design], float] | None:
        """A recording runs at one step throughout, so that is tried on an excerpt."""
        return None if design.update == "batch" else self._rehearsal.cost

    def review(self, trained: Design, score: Score, history: History, given: Options) -> Review:
        return self._rehearsal.review(trained, history, given, self.may_be_a_call)

    def fails_in_double_talk(self, design: Design) -> bool:
        return self._rehearsal.depth_in_double_talk(design) is not None

    def remarks(self, design: Design, score: Score, history: History) -> tuple[str, ...]:
        spin = carrier_account(self._rehearsal.carrier_offset, design.sample_rate)
        return (*spin, *echo_account(design, history, self.terms))

    @cached_property
    def _rehearsal(self) -> Rehearsal:
        return Rehearsal(self.design, self.excerpt, self.survey, self.task.desired is None)

    def part(self, design: Design, samples: int) -> Variant:
        start = min(self.survey.liveliest(samples)[0].start, len(self) - samples)
        return self.window(design, start, start + samples)

    def in_memory(self, design: Design) -> Variant:
        small = len(self) * design.inputs <= _HELD_VALUES
        return self.window(design, 0, len(self)) if small else (design, self)

    def draws(self, design: Design, whole: bool) -> tuple[list[Variant], list[Variant]]:
        def stretch(first: int, last: int) -> Variant:
            if len(self) // 2 <= 2 * design.delays + design.fan_in:
                return design, self  # too short to cut
            return self.window(design, len(self) * first // 8, len(self) * last // 8)

        judged = [stretch(*ends) for ends in _JUDGED_STRETCHES]
        return judged, [stretch(*ends) for ends in _CONFIRMING_STRETCHES[whole:]]

    def draws_text(self, judged: int) -> str:
        return f"Judged on {judged} stretches of the signal, and confirmed on all of it"

    def window(self, design: Design, start: int, stop: int) -> Variant:
        """A stretch of the signals, held in memory."""
        x, d = self.task.read(start, stop)
        signals = Signals.from_arrays(x, d if self.task.desired else None, rate=self.task.rate)
        return self.moved(design, type(self)(design, signals, self.bipolar))


def _deliver(
    design: Design,
    desired: Values,
    nets: Values,
    errors: Values,
    meter: SignalMeter,
    sink: Sink | None,
) -> None:
    """Score a block's results, and hand them to the sink."""
    output = user_outputs(design, as_values(design, nets))
    meter.add(desired, output)
    if sink:
        sink(output[:, 0], user_errors(design, as_values(design, errors))[:, 0])


def _delayed(recording: Recording, start: int, stop: int, delay: int, rest: Values) -> Values:
    """Before its start, a recording lies at `rest`: its offsets, or 0."""
    if start >= delay:
        return recording.read(start - delay, stop - delay)
    known = max(stop - delay, 0)
    values = recording.read(0, max(known, 1))[:known]
    return np.vstack((np.full((stop - start - known, values.shape[1]), rest), values))
