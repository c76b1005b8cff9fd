"""An equalizer's symbols, before it and after it."""

import numpy as np
from matplotlib.figure import Figure

from adaline.comparison import Comparison
from adaline.course import of_capture
from adaline_cli.plots import canvas

SHOWN = 3000  # symbols


def constellation(comparison: Comparison) -> Figure:
    """The first output in fixed point. Real symbols are spread out in time."""
    course = of_capture(comparison.plan.course, "only an equalizer has a constellation")
    design, shown = comparison.fixed.design, course.final[:SHOWN]
    sides = (
        ("before", course.unequalized, comparison.trivial, canvas.GREY),
        ("after", course.scored_run(design), comparison.fixed.score, canvas.ORANGE),
    )
    figure = Figure(canvas.SIZE, layout="constrained")
    symbols = np.array(design.slicer.symbols)
    edge = 1.5 * abs(symbols.real).max() + 0.2
    for axes, (name, values, score, colour) in zip(
        figure.subplots(1, 2, sharey=True), sides, strict=True
    ):
        points = values[:SHOWN, 0]
        dots = {"markersize": 1.2, "alpha": 0.6, "color": colour, "marker": "o", "linestyle": ""}
        canvas.styled(axes).set_title(
            f"{name}: MER {score.mer_db:z.1f} dB", color=canvas.INK, size=canvas.TEXT
        )
        if design.is_complex:
            axes.plot(points.real, points.imag, rasterized=True, markeredgewidth=0, **dots)
            axes.plot(symbols.real, symbols.imag, "+", color=canvas.INK, markersize=3.5, mew=0.7)
            axes.set(xlim=(-edge, edge), aspect="equal", xlabel="in-phase")
        else:
            axes.plot(shown[: len(points)], points, rasterized=True, markeredgewidth=0, **dots)
            axes.set(xlabel="symbol", yticks=symbols.real.round(2))
        axes.set_ylim(-edge, edge)
    figure.axes[0].set_ylabel("quadrature" if design.is_complex else "level")
    return figure
