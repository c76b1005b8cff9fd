"""The adaptive linear combiner: net = fit(round(Σ c·x))."""

from adaline.engine.arithmetic import (
    Arithmetic,
    Complex,
    Number,
    Vector,
    append,
    drop,
    fit,
    product,
    round_off,
)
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
def complex_total(w: tuple[Vector, Vector], x: Vector, q: Arithmetic) -> Complex:
    """w·x + bias, before it is rounded. The values of x lie part by part."""
    (w_re, w_im), taps = w, len(x) >> 1
    re = drop(w_re[taps], q.dropped) * q.input_one if q.bias else 0
    im = drop(w_im[taps], q.dropped) * q.input_one if q.bias else 0
    for i in range(taps):
        term = complex_term((w_re[i], w_im[i]), (x[2 * i], x[2 * i + 1]), q.dropped)
        re, im = re + term[0], im + term[1]
    return re, im


@inline
def complex_term(w: Complex, x: Complex, dropped: int) -> Complex:
    return product((drop(w[0], dropped), drop(w[1], dropped)), x)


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
