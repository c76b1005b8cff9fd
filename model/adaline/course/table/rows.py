"""Which of a table's rows are trained on, how often, and what the learner sees of them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from adaline.course.scaling import Reals, peak, scaled_inputs, scaled_targets
from adaline.data import Table
from adaline.design import Design, Recipe
from adaline.errors import InputError
from adaline.learner import ScaledRows

SAMPLE_FROM = 50  # rows; fewer may be a truth table: all the cases that there are
FOLDS = 5
_MOST_GROWTH = 4  # of an epoch, when rare classes are repeated

Indices = NDArray[np.intp]


class Rows:
    """Some of a table's rows, in the learner's units."""

    def __init__(
        self, design: Design, table: Table, bipolar: bool, rows: Indices | None = None
    ) -> None:
        """With no `rows` it has them all, and scales their inputs only as they are needed."""
        picked = slice(None) if rows is None else rows
        inputs, targets = table.inputs[picked], table.targets[picked]
        self._design = design
        if bipolar or rows is not None:
            self.inputs = scaled_inputs(design, inputs.astype(float, copy=False), bipolar)
            self.scaled = ScaledRows(self.inputs, (), ())
        else:
            self.scaled = ScaledRows(inputs, design.input_offset, design.input_scale)
        self.decisions: NDArray[np.int64] | None = None  # the right ones, for classes
        if not table.classes:
            self.targets = scaled_targets(design, targets[:, None])
            return
        classes = design.classes or table.classes
        indices = np.array([classes.index(label) for label in table.classes])
        if design.outputs == 1:
            self.decisions = (2 * indices - 1).take(targets)
            self.targets = self.decisions[:, None].astype(float)
        else:
            self.decisions = indices.take(targets)
            self.targets = (2 * np.eye(design.outputs) - 1).take(self.decisions, axis=0)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def inputs(self) -> Reals:
        return scaled_inputs(self._design, self.scaled.values.astype(float, copy=False))

    @cached_property
    def input_peak(self) -> float:
        return peak(self.inputs)


def split_rows(table: Table, recipe: Recipe) -> tuple[Indices, Indices]:
    """Training and held-out rows. Each class gives up the same share, but never its last row."""
    if not recipe.holdout:
        return np.arange(len(table)), np.arange(0)
    kept = np.ones(len(table), bool)
    order = np.random.default_rng([recipe.seed, 2]).permutation(len(table))
    groups = table.targets[order] if table.classes else np.zeros(len(table))
    for group in range(max(len(table.classes), 1)):
        rows = order[groups == group]
        kept[rows[: min(round(len(rows) * recipe.holdout), len(rows) - 1)]] = False
    return np.flatnonzero(kept), np.flatnonzero(~kept)


def fold_rows(table: Table, seed: int) -> Iterator[tuple[Indices, Indices]]:
    """The same for each fold. The classes are dealt out evenly."""
    order = np.random.default_rng([seed, 5]).permutation(len(table))
    if table.classes:
        order = order[np.argsort(table.targets[order], kind="stable")]
    held_out = (np.sort(order[fold::FOLDS]) for fold in range(min(FOLDS, len(table))))
    return ((np.setdiff1d(order, rows), rows) for rows in held_out)


def balanced(table: Table, rows: Indices, seed: int) -> Indices:
    """The rows, repeated so that each class has as many as the commonest, or as fit."""
    order = np.random.default_rng([seed, 6]).permutation(rows)
    groups = [order[table.targets[order] == group] for group in np.unique(table.targets[rows])]
    quota = min(max(map(len, groups)), _MOST_GROWTH * len(rows) // len(groups))
    return np.transpose([np.resize(group, quota) for group in groups]).ravel()


def is_truth_table(table: Table) -> bool:
    """Whether the inputs have two values each, and the few rows hold most of their cases."""
    if len(table) >= SAMPLE_FROM:
        return False
    values = [len(np.unique(column)) for column in table.inputs.T]
    return max(values) <= 2 and 2 * len(np.unique(table.inputs, axis=0)) > 2 ** values.count(2)


def outputs_for(table: Table) -> int:
    return len(table.classes) if len(table.classes) > 2 else 1


def check_fit(design: Design, table: Table) -> None:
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
