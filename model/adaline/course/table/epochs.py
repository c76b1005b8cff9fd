"""The order of a table's rows in each epoch, and the float delta rule's quick way through them."""

from collections.abc import Iterator

import numpy as np

from adaline.course.control import control_bytes
from adaline.course.run import Run
from adaline.course.table.rows import Indices, Rows
from adaline.course.table.scores import Marks, linear_nets, marks_of
from adaline.design import Recipe
from adaline.learner import Shuffler

_ROWS_A_CALL = 1 << 15  # of a small table's epochs


def epoch_orders(recipe: Recipe, rows: int, epochs: int, singly: bool = False) -> Iterator[Indices]:
    """(epochs, rows), for some epochs at a time. Each is a new order if the recipe shuffles."""
    at_once = 1 if singly else max(_ROWS_A_CALL // rows, 1)
    shuffler = Shuffler([recipe.seed, 3]) if recipe.shuffle else None
    for done in range(0, epochs, at_once):
        count = min(at_once, epochs - done)
        yield shuffler.orders(count, rows) if shuffler else np.arange(rows)[None].repeat(count, 0)


def delta_rule_epochs(run: Run, rows: Rows) -> Iterator[tuple[int, Marks]]:
    """Train, and yield the marks of the epochs since the last yield, the start's among the first.

    Unless the run may stop early they all come at the end, from one pass over the rows.
    """
    design, recipe, done = run.design, run.design.recipe, 0
    weights = run.layer_weights()[0]
    unmarked = [weights[None]]
    for orders in epoch_orders(recipe, len(rows), recipe.epochs, singly=run.may_stop):
        control = control_bytes(design, done, 0, orders.size, len(rows))
        reached, *peaks = rows.scaled.learn(design, weights, rows.targets, orders, control)
        run.count(orders.size, *peaks)
        weights, done = reached[-1], done + len(orders)
        unmarked.append(reached)
        if run.may_stop or done == recipe.epochs:
            sets, unmarked = np.concatenate(unmarked), []
            marks = marks_of(design, rows, linear_nets(rows, sets))
            run.mark_epochs(len(rows), marks.mse, marks.accuracy, sets)
            yield done, marks
