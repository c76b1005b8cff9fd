"""How well a learner did. Errors are taken against the true targets, in the user's units."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from adaline.course.scaling import Reals

Sink = Callable[[Reals, Reals], None]  # a block of output and of error, in the user's units
Progress = Callable[[int, int], None]  # samples done, of how many

MAX_DB = 120.0  # past this a ratio tells of the arithmetic, and no longer of the signals
# Shares of the targets' power. On a task with no noise float goes on to 0, which no word can.
EXACT = 1e-10
NEGLIGIBLE = 1e-7  # where 16-bit words end
FINISHED = 1e-4  # of the targets' power: an error this low isn't held against a lower one
NEAR_DB = 3.0  # a smaller gain is no finding
BEHIND_DB = 5.0  # of least squares; the fastest step alone costs 3

_MEASURES = (
    *("mse", "accuracy", "holdout_mse", "holdout_accuracy", "final_mse", "reduction_db"),
    *("mer_db", "evm", "ser"),
)


@dataclass(frozen=True)
class Score:
    """Classes count as targets of ±1. A perceptron's or MADALINE's output is its sign."""

    mse: float  # a table's training rows with the weights held; a signal's running error
    accuracy: float | None = None
    holdout_mse: float | None = None
    holdout_accuracy: float | None = None
    final_mse: float | None = None  # a signal's last quarter, a silent end apart
    reduction_db: float | None = None  # the desired signal's variance over the error's, there
    # An equalizer's, there too. With no sent symbols the first two are estimates.
    mer_db: float | None = None
    evm: float | None = None  # the error's root mean square, as a share of the symbols'
    ser: float | None = None  # the share of sent symbols that it got wrong
    power: float = 0.0  # the variance of the targets that `settled_mse` is about
    unseen: int = 0  # rows that the held-out scores rest on
    folds: int = 0  # of cross-validation, if that is where they come from
    # [true class][class decided], on unseen rows if there are any.
    confusion: tuple[tuple[int, ...], ...] = ()

    @property
    def settled_mse(self) -> float:
        """A table's error with the weights held, or a signal's in its last quarter."""
        return self.mse if self.final_mse is None else self.final_mse

    @property
    def unseen_kind(self) -> str:
        return "cross-validated" if self.folds else "held-out"

    @property
    def recall(self) -> list[float | None]:
        """The share of each class's rows that were found; None for a class with no rows."""
        return [row[n] / sum(row) if any(row) else None for n, row in enumerate(self.confusion)]

    def as_dict(self) -> dict[str, Any]:
        """Its measures. An equalizer's `ser` is always among them, if only as None."""
        known = {name: value for name in _MEASURES if (value := getattr(self, name)) is not None}
        return known if self.mer_db is None else known | {"ser": self.ser}


def decibels(power: float, reference: float) -> float:
    if power == reference:
        return 0.0
    if not power or not reference:
        return MAX_DB if power else -MAX_DB
    return min(max(10 * (math.log10(power) - math.log10(reference)), -MAX_DB), MAX_DB)


def error_floor(real: float, power: float) -> float:
    """The error that counts as none, beside float's. It is more where float is exact."""
    return power * (NEGLIGIBLE if real < EXACT * power else EXACT)


def loss_db(fixed: float, real: float, power: float) -> float:
    floor = error_floor(real, power)
    return decibels(max(fixed, floor), max(real, floor))
