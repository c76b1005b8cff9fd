"""From a task and a few options to a whole design, with a record of what was chosen and why."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from adaline import ranges, steps
from adaline.course import Course, SignalCourse, TableCourse
from adaline.course.signals import Progress, Sink, survey
from adaline.course.table import outputs_for, split_rows
from adaline.data import Signals, Table
from adaline.design import Design, Recipe, with_weights
from adaline.errors import InputError
from adaline.formats import Precision, rounded_step, step_text
from adaline.options import Options
from adaline.passes import peak
from adaline.probing import best_step
from adaline.recipes import HALVINGS, default_epochs, with_halving
from adaline.training import CURVE_POINTS, Training, train

DEFAULT_TAPS = 32
HOLDOUT = 0.2
HOLDOUT_FROM_ROWS = 250  # with under 50 rows held out, their score is mostly luck


class Choice(NamedTuple):
    name: str
    value: str
    reason: str  # "given", if it was


@dataclass(frozen=True, eq=False)
class Plan:
    design: Design  # untrained
    course: Course
    choices: tuple[Choice, ...]
    tolerance: float | None = None
    keep_best: bool = False
    float_training: Training | None = None  # the run that the formats were chosen from

    def train(
        self,
        design: Design | None = None,
        *,
        tally: bool = False,
        progress: Progress | None = None,
        sink: Sink | None = None,
        points: int = CURVE_POINTS,
    ) -> Training:
        """Train the plan's design, or a variant of it with another precision, step or seed."""
        return train(
            design or self.design,
            self.course,
            tolerance=self.tolerance,
            keep_best=self.keep_best,
            tally=tally,
            progress=progress,
            sink=sink,
            points=points,
        )


def plan(
    task: Table | Signals,
    options: Options | None = None,
    fixed: bool = True,
    progress: Progress | None = None,
) -> Plan:
    """Choose whatever `options` leaves open. A fixed-point plan is first tried in float."""
    planner = _Planner(options or Options())
    design, course = planner.table(task) if isinstance(task, Table) else planner.signals(task)
    design = planner.step(planner.recipe(design, course), course)
    tolerance = planner.options.tolerance
    keep_best = design.learns_from_signs and planner.options.epochs is None
    result = Plan(design, course, (), tolerance, keep_best)
    if fixed:
        result = planner.formats(result, progress)
    return replace(result, choices=tuple(planner.choices))


class _Planner:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.choices: list[Choice] = []

    def choose(self, option: str, default: Any, reason: str, show: Any = str) -> Any:
        """The option's value if it is set, else the default. Either goes on record."""
        given = getattr(self.options, option)
        value = default if given is None else given
        name = option.replace("_", " ")
        self.choices.append(Choice(name, show(value), reason if given is None else "given"))
        return value

    def outline(self, task: Table | Signals, inputs: int, outputs: int, **settings: Any) -> Design:
        for name, count in ("inputs", inputs), ("outputs", outputs):
            if getattr(self.options, name) not in (None, count):
                raise InputError(f"the data has {count} {name}: leave --{name} out")
        design = self.options.outline(
            inputs=inputs, outputs=outputs, features=task.features, target=task.target, **settings
        )
        reasons = {"nlms": "it stays stable through pauses and bursts", "lms": "the delta rule"}
        self.choose("rule", design.rule, reasons.get(design.rule, "it suits these units"))
        return design

    def table(self, table: Table) -> tuple[Design, Course]:
        if self.options.taps or self.options.given("delay", "ahead"):
            raise InputError(
                "--taps, --delay and --ahead are for signals, and this is a table: leave them out"
            )
        design = self.outline(table, len(table.features), outputs_for(table), classes=table.classes)
        if design.learns_from_signs and not table.classes:
            raise InputError(f"{design.rule} learns classes, and {table.target!r} holds none")
        for values in table.inputs, table.targets:
            if peak(values) > 1e100:
                raise InputError(
                    f"the table holds {peak(values):.3g}, too large to square: scale it down"
                )

        enough = len(table) >= HOLDOUT_FROM_ROWS
        reason = "to score on unseen rows" if enough else "too few rows to spare any"
        holdout = self.choose("holdout", HOLDOUT * enough, reason, "{:.0%}".format)
        design = replace(design, recipe=Recipe(holdout=holdout, seed=self.options.seed or 0))

        reason = "to mean 0 and variance 1 on the training rows"
        if self.choose("scale", True, reason, lambda on: "standardised" if on else "none"):
            rows = split_rows(table, design.recipe)[0] if holdout else slice(None)
            # Without a bias nothing could make up for an offset, but ±1 inputs need a threshold.
            offset, scale = ranges.standardising(table.inputs[rows], design.bias or self.bipolar)
            design = replace(design, input_offset=offset, input_scale=scale)
            if not table.classes:
                offset, scale = ranges.standardising(table.targets[rows, None], design.bias)
                design = replace(design, target_offset=offset, target_scale=scale)
        return design, TableCourse(design, table, self.bipolar)

    def signals(self, signals: Signals) -> tuple[Design, Course]:
        options = self.options
        if options.holdout or options.shuffle:
            raise InputError(
                "a signal is learned whole and in order: leave out --holdout, --shuffle"
            )
        taps = self.choose("taps", DEFAULT_TAPS, "a guess: cover the response with --taps")
        if not taps:
            raise InputError("a signal needs a delay line: give --taps 1 or more")
        predicting = signals.desired is None
        if predicting and (options.ahead == 0 or options.delay):
            raise InputError(
                "a signal can't be its own target: give --desired, or --ahead 1 or more"
            )
        design = self.outline(signals, signals.channels, 1, taps=taps, input_delay=int(predicting))
        if design.learns_from_signs:
            raise InputError(
                f"{design.rule} learns classes from a table: use lms or nlms on signals"
            )
        design = replace(design, recipe=Recipe(seed=options.seed or 0))

        found = survey(signals, taps)
        needed = ranges.needs_scaling(found, options)
        reason = "to bring each peak near ½" if needed else "the signals go in as they are"
        if self.choose("scale", needed, reason, lambda on: "powers of two" if on else "none"):
            design = replace(design, **ranges.signal_scaling(found))
        return design, SignalCourse(design, signals, self.bipolar, found)

    @property
    def bipolar(self) -> bool:
        return self.options.precision(Precision()).input.bipolar

    def recipe(self, design: Design, course: Course) -> Design:
        options, rows = self.options, len(course)
        if options.rule == "least-squares":
            if course.optimum is None:
                raise InputError(
                    f"{design.fan_in:,} weights are too many to solve: use --rule nlms"
                )
            design = with_weights(design, [course.optimum.weights])
            return replace(design, recipe=replace(design.recipe, epochs=0))

        is_table = isinstance(course, TableCourse)
        epochs = self.choose("epochs", *default_epochs(design, course))
        shuffle = is_table and design.update != "batch"
        if is_table:
            reason = f"a new order each epoch, from seed {design.recipe.seed}"
            reason = reason if shuffle else "a full batch has no order"
            shuffle = self.choose("shuffle", shuffle, reason, lambda on: "yes" if on else "no")

        halving = is_table and options.step is None and options.shrink_bits != 0
        halving = halving and design.update != "batch" and design.rule != "madaline-2"
        reason = "a falling step settles at the optimum" if halving else "the step stays as it is"
        schedule = self.choose("schedule", "halving" if halving else "constant", reason)
        design = replace(
            design, recipe=replace(design.recipe, epochs=epochs, shuffle=bool(shuffle))
        )
        if schedule == "constant":
            return design
        if options.shrink_bits is None:
            design = replace(design, shrink_bits=HALVINGS.bit_length())
        return with_halving(design, rows)

    def step(self, design: Design, course: Course) -> Design:
        step, reason = design.step, ""
        if self.options.step is None:
            levels = course.levels(design)
            step = steps.safe_step(design, levels)
            reason = f"well under the stable bound of {steps.stable_step(design, levels):.3g}"
            if design.learns_from_signs:
                reason = "small beside the inputs' power"
            elif _worth_trying(design):
                cautious = design.rule == "lms" or design.arch == "pipelined"
                if design.taps and cautious and not design.batched:
                    step *= 2  # these bounds allow for the loudest stretch already
                step = best_step(replace(design, step=step), course)
                reason = "the best of the stable steps, tried on the data"
        return replace(design, step=self.choose("step", step, reason, step_text))

    def formats(self, float_plan: Plan, progress: Progress | None) -> Plan:
        course, options = float_plan.course, self.options
        # The float run beside a fixed one takes the same, rounded step.
        design = replace(float_plan.design, step=rounded_step(float_plan.design.step))
        if design.step != float_plan.design.step:
            self.choices.append(Choice("rounded step", step_text(design.step), "to 8 bits"))
        training = float_plan.train(design, progress=progress)
        peaks = training.peaks
        if design.rule == "madaline-2":  # hidden nets aren't among the results, so bound them
            lengths = np.linalg.norm(training.history.weights, axis=2)
            reach = float(lengths.max()) * course.levels(design).peak_power ** 0.5
            peaks = peaks._replace(net=max(peaks.net, reach))
        if design.learns_from_signs:  # rounding sends these rules down other paths than float's
            peaks = peaks._replace(net=2 * max(peaks.net, 2), weight=2 * max(peaks.weight, 1))
        wanted = ranges.precision_for(
            course.input_peak, course.target_peak, peaks, options, isinstance(course, TableCourse)
        )
        self.choose("input_format", wanted.input, f"inputs reach {course.input_peak:.3g}")
        seen = training.peaks
        self.choose("weight_format", wanted.weight, f"weights reach {seen.weight:.3g} in float")
        reach = max(seen.net, seen.error, course.target_peak)
        self.choose("output_format", wanted.output, f"targets, nets and errors reach {reach:.3g}")
        return replace(
            float_plan, design=replace(design, precision=wanted), float_training=training
        )


def _worth_trying(design: Design) -> bool:
    """A recording runs at one step throughout, and the sign rules have no theory to go by."""
    return design.update != "batch" if design.taps else design.rule.startswith("sign")
