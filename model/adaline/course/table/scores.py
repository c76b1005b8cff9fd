"""How well weights do on a table's rows. Several sets of them are scored in one pass."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.course.scaling import Reals, as_values, squared_unit
from adaline.course.scoring import Score
from adaline.course.table.rows import Rows
from adaline.design import Design
from adaline.learner import Learner, decide, output_scores
from adaline.stream import Stream

_NETS_IN_CACHE, _FEWEST_ROWS = 1 << 15, 64

Nets = Iterable[tuple[slice, NDArray[Any]]]  # some rows, and their (units, sets, rows) nets


class Marks(NamedTuple):
    """An entry for each set of weights."""

    mse: list[float]
    accuracy: list[Any]  # each is None where there are no classes
    confusion: tuple[tuple[int, ...], ...]  # of the last set

    def last(self, power: float) -> Score:
        return Score(self.mse[-1], self.accuracy[-1], power=power, confusion=self.confusion)


def linear_nets(rows: Rows, weights: Reals) -> Nets:
    """For (sets, units, fan-in) weights of a design that `has_linear_nets`."""
    sets, units, _ = weights.shape
    by_unit = weights.swapaxes(0, 1).reshape(units * sets, -1)
    for part in blocks(len(rows), max(_NETS_IN_CACHE // len(by_unit), _FEWEST_ROWS)):
        yield part, rows.scaled.nets(by_unit, part)[0].reshape(units, sets, -1)


def learners_nets(learner: Learner, stream: Stream, size: int) -> Nets:
    for part in blocks(len(stream), size):
        yield part, learner.nets_and_errors(stream[part])[0].T[:, None]


def blocks(rows: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))


def marks_of(design: Design, rows: Rows, blocks_of_nets: Nets, by_class: bool = False) -> Marks:
    energies: Any = 0.0
    right: Any = 0
    last_decisions = []
    for part, block in blocks_of_nets:
        units, sets, _ = block.shape
        nets = block.reshape(units, -1).T
        outputs = as_values(design, output_scores(design, nets))
        if design.learns_from_signs:
            outputs = (outputs >= 0) * 2.0 - 1
        targets = rows.targets[part].T[:, None]
        targets = np.ascontiguousarray(targets) if sets > 1 else targets
        errors = outputs.T.reshape(design.outputs, sets, -1) - targets
        energies += np.einsum("usr,usr->s", errors, errors)
        if rows.decisions is not None:
            decided = decide(design, nets).reshape(sets, -1)
            right += np.array([np.count_nonzero(each) for each in decided == rows.decisions[part]])
            last_decisions += [decided[-1]] * by_class
    share = squared_unit(design) / rows.targets.size
    mse = [energy * share for energy in energies.tolist()]
    if rows.decisions is None:
        return Marks(mse, [None] * len(mse), ())
    confusion = (
        _confusion(design, rows.decisions, np.concatenate(last_decisions)) if by_class else ()
    )
    return Marks(mse, (right / len(rows)).tolist(), confusion)


def _confusion(
    design: Design, right: NDArray[np.int64], decided: NDArray[np.int64]
) -> tuple[tuple[int, ...], ...]:
    classes = max(design.outputs, 2)
    pairs = np.maximum(right, 0) * classes + np.maximum(decided, 0)  # one output decides by ±1
    counts = np.bincount(pairs, minlength=classes**2).reshape(classes, classes)
    return tuple(map(tuple, counts.tolist()))
