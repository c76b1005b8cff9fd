"""The learning curves as text, for the terminal."""

from collections.abc import Iterator

import numpy as np
from rich.text import Text

from adaline.comparison import Comparison

_HEIGHT = 9
_FLOAT, _FIXED, _BOTH = ("o", "cyan"), ("x", "magenta"), ("*", "green")
_OPTIMUM = ("-", "dim")


def learning_curves(comparison: Comparison, width: int) -> Iterator[Text]:
    """The mean square error, on a scale of logarithms, against the samples seen."""
    histories = comparison.float.history, comparison.fixed.history
    end = max(int(history.samples[-1]) for history in histories)
    errors = np.concatenate([history.mse for history in histories])
    if not end or not errors.any():
        return
    floor = max(errors[errors > 0].min(), errors.max() * 1e-12)
    edges = np.linspace(0, end, width)
    curves = [
        np.interp(edges, history.samples, np.log10(np.maximum(history.mse, floor)), right=np.nan)
        for history in histories
    ]
    low, high = np.nanmin(curves), np.nanmax(curves)
    least = None
    if comparison.optimum and comparison.optimum.settled_mse > floor / 100:
        least = np.log10(comparison.optimum.settled_mse)
        low, high = min(low, least), max(high, least)
    high = max(high, low + 0.01)

    def row_of(level: float) -> int:
        return round((high - level) / (high - low) * (_HEIGHT - 1))

    grid = [[(" ", "")] * width for _ in range(_HEIGHT)]
    if least is not None:
        grid[row_of(least)] = [_OPTIMUM] * width
    for curve, mark in zip(curves, (_FLOAT, _FIXED), strict=True):
        for column in np.flatnonzero(~np.isnan(curve)):
            row = grid[row_of(curve[column])]
            row[column] = _BOTH if row[column] == _FLOAT else mark

    key: list[str | tuple[str, str]] = [_FLOAT, " float  ", _FIXED, " fixed  ", _BOTH, " both  "]
    key += [] if least is None else [_OPTIMUM, " optimum"]
    yield Text.assemble(f"{'MSE':>9}  ", *key)
    for index, row in enumerate(grid):
        level = 10 ** (high - (high - low) * index / (_HEIGHT - 1))
        yield Text.assemble(f"{level:9.3g} |" if index % 4 == 0 else f"{'|':>11}", *row)
    unit = "symbols" if comparison.fixed.design.constellation else "samples"
    yield Text(f"{'0':>12}{f'{end:,} {unit}':>{width - 1}}")
