"""A table's rows, split into training and held-out ones, and served epoch after epoch."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline import steps
from adaline.course.control import control_bytes, held, passes
from adaline.data import Table
from adaline.design import Design, Recipe
from adaline.errors import InputError
from adaline.learner import Learner, decide, output_scores
from adaline.optimum import LeastSquares, least_squares
from adaline.passes import energy, peak
from adaline.scaling import (
    Reals,
    as_reals,
    as_stream,
    count_clipped,
    scaled_inputs,
    scaled_targets,
    user_errors,
)
from adaline.scoring import Score
from adaline.stream import Stream

_BLOCK_VALUES = 1 << 17


class Rows(NamedTuple):
    """In the learner's units."""

    inputs: Reals
    targets: Reals
    decisions: NDArray[np.int64] | None  # the right ones, for classes


def split_rows(table: Table, recipe: Recipe) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Training and held-out rows. Each class gives up the same share, but never its last row."""
    kept = np.ones(len(table), bool)
    if recipe.holdout:
        order = np.random.default_rng([recipe.seed, 2]).permutation(len(table))
        groups = table.targets[order] if table.classes else np.zeros(len(table))
        for group in range(max(len(table.classes), 1)):
            rows = order[groups == group]
            kept[rows[: min(round(len(rows) * recipe.holdout), len(rows) - 1)]] = False
    return np.flatnonzero(kept), np.flatnonzero(~kept)


class TableCourse:
    """Variants of the design may differ in anything but shape, scaling and held-out rows."""

    def __init__(self, design: Design, table: Table, bipolar: bool) -> None:
        _check_fit(design, table)
        self.task, self.bias = table, design.bias
        self.rows, self.held_rows = split_rows(table, design.recipe)
        everything = not len(self.held_rows)
        self.training = _rows_of(design, table, bipolar, slice(None) if everything else self.rows)
        self.held_out = None if everything else _rows_of(design, table, bipolar, self.held_rows)
        self.inputs, self.targets, _ = self.training
        self.block = max(_BLOCK_VALUES // (design.inputs + design.nets), 1)
        self._converted: tuple[object, Stream] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def total_samples(self, design: Design) -> int:
        return passes(design) * len(self)

    def streams(self, design: Design) -> Iterator[Stream]:
        for _, epoch in zip(range(passes(design)), self.epochs(design), strict=False):
            yield from epoch

    def epochs(self, design: Design) -> Iterator[Iterator[Stream]]:
        """Endless. Each epoch is in a new order if the recipe shuffles."""
        rng, examples = np.random.default_rng([design.recipe.seed, 3]), self.examples(design)
        for epoch in range(1 << 62):
            order = rng.permutation(len(self)) if design.recipe.shuffle else None
            yield self._epoch(design, examples, epoch, order)

    def _epoch(
        self, design: Design, examples: Stream, epoch: int, order: NDArray[Any] | None
    ) -> Iterator[Stream]:
        for start in range(0, len(self), self.block):
            stop = min(start + self.block, len(self))
            control = control_bytes(design, epoch, start, stop, len(self))
            if order is None:
                yield Stream(examples.inputs[start:stop], examples.targets[start:stop], control)
            else:
                rows = order[start:stop]
                yield Stream(examples.inputs.take(rows, 0), examples.targets.take(rows, 0), control)

    def examples(self, design: Design) -> Stream:
        """The training rows in the design's arithmetic, frozen. The last conversion is kept."""
        q = design.precision
        formats, converted = q and (q.input, q.output), self._converted
        if converted is None or converted[0] != formats:
            converted = formats, as_stream(design, self.inputs, self.targets, held(len(self)))
            self._converted = converted
        return converted[1]

    def score(self, design: Design) -> Score:
        """With the design's weights held."""
        learner = Learner(design)
        score = self.training_score(learner)
        if self.held_out is None:
            return score
        inputs, targets, _ = self.held_out
        stream = as_stream(design, inputs, targets, held(len(inputs)))
        unseen = self._examine(learner, stream, self.held_out)
        return replace(score, holdout_mse=unseen.mse, holdout_accuracy=unseen.accuracy)

    def training_score(self, learner: Learner) -> Score:
        return self._examine(learner, self.examples(learner.design), self.training)

    def _examine(self, learner: Learner, stream: Stream, rows: Rows) -> Score:
        design, error_energy, right = learner.design, 0.0, 0
        for start in range(0, len(stream), self.block):
            part = slice(start, start + self.block)
            nets, _ = learner.nets_and_errors(stream[part])
            outputs = as_reals(design, output_scores(design, nets))
            if design.learns_from_signs:
                outputs = np.where(outputs >= 0, 1.0, -1.0)
            error_energy += energy(user_errors(design, rows.targets[part] - outputs))
            if rows.decisions is not None:
                right += int(np.count_nonzero(decide(design, nets) == rows.decisions[part]))
        accuracy = None if rows.decisions is None else right / len(stream)
        return Score(error_energy / rows.targets.size, accuracy)

    def trivial_score(self, design: Design) -> Score:
        """Of always answering with the training rows' mean: for classes, the commonest."""

        def guessed(rows: Rows) -> tuple[float, float | None]:
            mse = energy(user_errors(design, rows.targets - mean)) / rows.targets.size
            return mse, None if rows.decisions is None else float(np.mean(rows.decisions == guess))

        mean = self.targets.mean(axis=0, keepdims=True)
        guess = decide(Design(outputs=design.outputs), mean)
        return Score(*guessed(self.training), *(guessed(self.held_out) if self.held_out else ()))

    def clipped(self, design: Design) -> int:
        parts = (slice(start, start + self.block) for start in range(0, len(self), self.block))
        return sum(count_clipped(design, self.inputs[part], self.targets[part]) for part in parts)

    @cached_property
    def optimum(self) -> LeastSquares:
        targets = self.targets[:, 0] if self.targets.shape[1] == 1 else self.targets
        return least_squares(self.inputs, targets, self.bias)

    @cached_property
    def input_peak(self) -> float:
        return peak(self.inputs)

    @cached_property
    def target_peak(self) -> float:
        return peak(self.targets)

    def levels(self, design: Design) -> steps.Levels:
        power = np.einsum("ij,ij->i", self.inputs, self.inputs) + self.bias
        target = (energy(self.targets) / self.targets.size) ** 0.5
        levels = steps.Levels(float(power.mean()), float(power.max()), target, rows=len(self))
        if (design.batched or design.arch == "pipelined") and levels.power:
            return levels._replace(strongest=self.optimum.eigenvalues[-1] / levels.power)
        return levels

    def stable_step(self, design: Design) -> float:
        return steps.stable_step(design, self.levels(design))


def _rows_of(design: Design, table: Table, bipolar: bool, rows: slice | NDArray[np.intp]) -> Rows:
    inputs, targets = scaled_inputs(design, table.inputs[rows], bipolar), table.targets[rows]
    if not table.classes:
        return Rows(inputs, scaled_targets(design, targets[:, None]), None)
    classes = design.classes or table.classes
    indices = np.array([classes.index(label) for label in table.classes])[targets]
    if design.outputs == 1:
        return Rows(inputs, 2.0 * indices[:, None] - 1, 2 * indices - 1)
    return Rows(inputs, np.where(indices[:, None] == np.arange(design.outputs), 1.0, -1.0), indices)


def outputs_for(table: Table) -> int:
    return len(table.classes) if len(table.classes) > 2 else 1


def _check_fit(design: Design, table: Table) -> None:
    if design.taps:
        raise InputError("a filter learns from signals, not a table: give --desired, or no --taps")
    if table.inputs.shape[1] != design.inputs:
        raise InputError(
            f"the table has {table.inputs.shape[1]} inputs and the design {design.inputs}: "
            "choose the columns with --features"
        )
    if not design.classes:
        if outputs_for(table) != design.outputs:
            raise InputError(
                f"the table needs {outputs_for(table)} outputs and the design has "
                f"{design.outputs}: choose the column to learn with --target"
            )
    elif not table.classes:
        raise InputError(f"the design tells classes apart, but {table.target!r} holds none")
    elif unknown := [label for label in table.classes if label not in design.classes]:
        raise InputError(f"the design knows no class {unknown[0]!r}: train it on this table")
