"""How long to train, and how the step falls on the way."""

import math
from dataclasses import replace

from adaline.course import Course, SignalCourse
from adaline.design import MAX_SHRINK_BITS, Design
from adaline.errors import InputError
from adaline.rule_two import RESTART_EPOCHS

HALVINGS = 7
_SAMPLE_BUDGET = 2_000_000  # a large table gets fewer epochs, down to two
_HISTORY_BUDGET = 1 << 25  # weights, as each epoch's are kept


def default_epochs(design: Design, course: Course) -> tuple[int, str]:
    """A count, and the reason for it."""
    rows, recordable = len(course), _HISTORY_BUDGET // math.prod(design.layers[0])

    def epochs(samples: int, usual: int, most: int) -> int:
        return min(max(samples // rows, min(usual, _SAMPLE_BUDGET // rows), 2), most, recordable)

    if design.update == "batch" and course.optimum:
        needed = 24 + math.ceil(8 * course.optimum.spread)
        affordable = max(epochs(10 * _SAMPLE_BUDGET, 0, 2000), 24)
        return min(needed, affordable), "by the inputs' eigenvalue spread"
    if isinstance(course, SignalCourse):
        return 1, "one pass, as a core would hear it"
    if design.rule == "madaline-2":
        return epochs(_SAMPLE_BUDGET, 0, 20 * RESTART_EPOCHS), "or until every row is right"
    if design.learns_from_signs:
        return epochs(60_000, 48, 1000), "or until every row is right"
    return epochs(12_000, 28, 400), f"to settle on {rows:,} rows"


def with_halving(design: Design, rows: int) -> Design:
    """The step holds for half the run, then halves at even intervals, whole epochs if it can."""
    if not design.shrink_bits:
        raise InputError(f"a halving step needs 1 to {MAX_SHRINK_BITS} shrink bits, not 0")
    epochs, halvings = design.recipe.epochs, min(HALVINGS, design.max_shrink)
    steady = epochs * rows // 2
    every = max(steady // halvings, 1)
    if every >= rows:
        steady, every = epochs // 2 * rows, every // rows * rows
    recipe = replace(design.recipe, halvings=halvings, steady=steady, halve_every=every)
    return replace(design, recipe=recipe)
