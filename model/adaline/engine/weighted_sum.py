"""The adaptive linear combiner: net = fit(round(Σ c·x))."""

from adaline.engine.arithmetic import Arithmetic, Number, Vector, append, drop, fit, round_off
from adaline.engine.compiling import inline, kernel
from adaline.engine.tally import NET, Counts, file_notes, new_notes, noted


@inline
def weighted_sum(w: Vector, x: Vector, q: Arithmetic, counts: Counts) -> Number:
    """net = w·x + bias"""
    total = drop(w[len(x)], q.dropped) * q.input_one if q.bias else 0
    for i in range(len(x)):
        total += drop(w[i], q.dropped) * x[i]
    return net_of(total, q, counts)


@inline
def complex_sum(
    w_re: Vector, w_im: Vector, x: Vector, q: Arithmetic, counts: Counts
) -> tuple[Number, Number]:
    """The same for complex values. Those of x lie part by part."""
    taps = len(x) >> 1
    re = drop(w_re[taps], q.dropped) * q.input_one if q.bias else 0
    im = drop(w_im[taps], q.dropped) * q.input_one if q.bias else 0
    for i in range(taps):
        c_re, c_im = drop(w_re[i], q.dropped), drop(w_im[i], q.dropped)
        re += c_re * x[2 * i] - c_im * x[2 * i + 1]
        im += c_re * x[2 * i + 1] + c_im * x[2 * i]
    return net_of(re, q, counts), net_of(im, q, counts)


@inline
def net_of(total: Number, q: Arithmetic, counts: Counts) -> Number:
    exact = append(total, q.net_padding)
    rounded = round_off(exact, q.net_cut)
    net = fit(rounded, q.output)
    file_notes(
        counts, NET, noted(new_notes(counts), exact, q.net_cut.places, rounded, rounded, net)
    )
    return net


@kernel
def sum_of_squares(values: Vector) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * values[i]
    return total
