"""A filter's plots: what it takes away, what it leaves, and the response that it learned."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from adaline.comparison import Comparison
from adaline.course import of_signals
from adaline.course.control import held
from adaline.course.scaling import as_values, user_outputs, user_weights
from adaline.course.signals import SignalCourse
from adaline.design import Design, given_its_inputs
from adaline.errors import InputError
from adaline.learner import Learner
from adaline.optimum import optimal_design
from adaline.parts import Values
from adaline.training import Training
from adaline_cli.plots import canvas
from adaline_cli.plots.canvas import FIXED, FLOAT, OPTIMUM, in_decibels, legend, line, panels

SPECTRUM_VALUES = 1 << 17  # of a long recording's last quarter
BINS = 512
_GUARD_WARMING = 64  # blocks
_NO_SIGNAL = "a table has no spectrum or response: plot its weights"
_HELD: dict[str, Any] = {
    "color": canvas.BLUE,
    "alpha": 0.15,
    "linewidth": 0,
    "label": "learning held",
}


def reduction(comparison: Comparison) -> Figure:
    """The desired signal and what is kept of it, and the one over the other, through the run."""
    course, history = _signal_course(comparison), comparison.fixed.history
    assert history.power is not None
    figure, (upper, lower) = panels(1, 1)
    edges = np.append(0, history.samples) / course.terms.samples_per_time
    time = (edges[1:] + edges[:-1]) / 2
    heard, kept = in_decibels(history.power), in_decibels(history.mse)
    line(upper, time, heard, color=canvas.GREY, linewidth=1.1, label="desired signal")
    line(upper, time, kept, **FIXED | {"label": "kept"})
    line(lower, time, heard - kept, color=canvas.GREEN, linewidth=1.3)
    if history.held is not None:
        for axes in upper, lower:
            held = (history.held > 0.5).repeat(2)
            across = axes.get_xaxis_transform()
            axes.fill_between(edges.repeat(2)[1:-1], 0, 1, where=held, transform=across, **_HELD)
    upper.set_ylabel("power, dB")
    lower.set(xlabel=course.terms.time, ylabel="reduction, dB")
    lower.set_xmargin(0)
    legend(figure)
    return figure


def spectra(comparison: Comparison) -> Figure:
    """The desired signal, and the error that is left of it, in the last quarter.

    A complex signal's spectrum has two sides.
    """
    course = _signal_course(comparison)
    figure, (axes,) = panels()
    desired, real = _late_signals(course, comparison.float)
    _, fixed = _late_signals(course, comparison.fixed)
    size = max(min(2 * BINS, len(desired) // 24 * 2), 2)
    for signal, style in (
        (desired, {"color": canvas.GREY, "linewidth": 1.1, "label": "desired signal"}),
        (real, FLOAT | {"label": "error, float"}),
        (fixed, FIXED | {"label": "error, fixed point"}),
    ):
        window = np.hanning(size + 2)[1:-1]
        rate = course.task.rate or 1
        power, frequencies = mlab.psd(signal, size, rate, window=window, noverlap=size // 2)
        line(axes, frequencies, in_decibels(power), **style)
    axes.set_ylabel("power density, dB")
    _label_frequency(axes, course.task.rate)
    legend(figure)
    return figure


def response(comparison: Comparison) -> Figure:
    """The learned impulse response in the user's units, and the strongest channel's gain.

    Complex taps are shown by their magnitude, and their gain on both sides, with its phase.
    """
    design, optimum = comparison.fixed.design, None
    if not design.taps:
        raise InputError(_NO_SIGNAL)
    if comparison.least_squares:
        optimum = optimal_design(design, comparison.least_squares)
    figure, (upper, *lower) = panels(*[1] * (1 + design.parts), sharex=False)
    size, rate = max(2 * BINS, 2 * design.taps), comparison.plan.course.task.rate
    bins = np.arange(-size // 2 if design.is_complex else 0, size // 2 + 1)
    frequencies, channel = bins * (rate or 1) / size, abs(_taps(design)).sum(axis=1).argmax()
    for trained, style in (comparison.float.design, FLOAT), (optimum, OPTIMUM), (design, FIXED):
        if trained:
            taps = _taps(trained)
            shown = (abs(taps) if design.is_complex else taps).ravel()
            line(upper, range(taps.size), shown, marker="." if taps.size <= 16 else None, **style)
            gain = np.fft.fft(taps[channel], size)[bins]
            for axes, curve in zip(
                lower, (in_decibels(abs(gain) ** 2), _turns(gain)), strict=False
            ):
                line(axes, frequencies, curve, **style)
    upper.set_xlabel("tap" + ", channel after channel" * (design.inputs > 1))
    upper.set_ylabel("|weight|" if design.is_complex else "weight")
    upper.locator_params("x", integer=True)
    for axes, name in zip(lower, ("gain, dB", "phase, turns"), strict=False):
        axes.set(ylabel=name, xmargin=0)
    for axes in lower[:-1]:
        axes.xaxis.set_major_formatter(NullFormatter())
    _label_frequency(lower[-1], rate)
    legend(figure)
    return figure


def _taps(design: Design) -> Values:
    """(channels, taps) of the first output."""
    return user_weights(design)[0][0, : design.signal_inputs].reshape(design.inputs, -1)


def _turns(gains: Values) -> Values:
    """The phase, unwrapped so that it is within half a turn of 0 in the middle."""
    turns = np.unwrap(np.angle(gains)) / (2 * np.pi)
    return turns - turns[len(turns) // 2].round()


def _signal_course(comparison: Comparison) -> SignalCourse:
    return of_signals(comparison.plan.course, _NO_SIGNAL)


def _late_signals(course: SignalCourse, training: Training) -> tuple[Values, Values]:
    """The desired signal and the running error, replayed from the weights of that moment."""
    design = given_its_inputs(replace(training.design, frozen=False))
    history, samples, final = training.history, len(course), course.survey.final
    epoch = max(training.epochs, 1) - 1
    places = history.samples - epoch * samples
    warming = _GUARD_WARMING * design.guard_block * design.guarded  # its state isn't recorded
    point = max(int(np.searchsorted(places, final.start - warming, "right")) - 1, 0)
    start = int(np.clip(places[point], 0, final.start))
    lead = min(design.taps, start)  # fills the delay line
    stop = min(start + warming + max(SPECTRUM_VALUES // design.inputs, BINS), final.stop)
    block, learner = course.read(start - lead, stop, aligned=True), Learner(design)
    learner.load([history.weights[point]])
    stream = course.stream(design, block, epoch)
    stream.control[:lead] = held(lead)
    output = user_outputs(design, as_values(design, learner.nets_and_errors(stream)[0]))
    shown = slice(lead + min(warming, final.start - start), None)
    return block.desired[shown, 0], (block.desired - output)[shown, 0]


def _label_frequency(axes: Axes, rate: float | None) -> None:
    axes.set_xlabel("frequency, " + ("Hz" if rate else "cycles per sample"))
    axes.set_xmargin(0)
