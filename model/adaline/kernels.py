"""The per-sample loops.

`line` holds the inputs sample after sample, behind as many earlier samples as the delay line and
the delayed updates still need. So any sample's input vector is one slice of it, oldest tap first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.adc import Adc, converted
from adaline.arithmetic import Rate, sgn
from adaline.compiling import kernel
from adaline.rules import (
    Arithmetic,
    Rule,
    Vector,
    adapt,
    error_of,
    least_disturbed,
    nlms_rate,
    power_of,
    rate_for,
    weighted_sum,
)
from adaline.stream import FREEZE, LAST
from adaline.tally import Counts
from adaline.vectors import dot, plus_scaled, prefetch, tuple_at, window

# In values. Long rows come from memory, so each is asked for while earlier ones are worked on.
_LONG_ROW, _CACHE_LINE, _READ_AHEAD = 32, 8, 1024


@kernel
def one_unit(
    line: Vector,
    stride: int,
    targets: Vector,
    control: NDArray[np.uint8],
    nets: Vector,
    errors: Vector,
    w: Vector,
    level: Vector,
    q: Arithmetic,
    rule: Rule,
    adc: Adc | None,
    words: Vector | None,
) -> None:
    """One ADALINE that learns from its net, each update before the next sample.

    With an `adc`, the line holds real values, and `words` has room for one row of them.
    """
    width = len(w) - q.bias
    for n in range(len(control)):
        x = converted(adc, window(line, n * stride, width), words)
        if stride >= _LONG_ROW:
            for i in range(0, stride, _CACHE_LINE):
                prefetch(line, n * stride + i + _READ_AHEAD)
        rate = rate_for(control[n], q)
        if rule.normalise:
            rate = nlms_rate(rate, power_of(x, q), window(targets, n, 1), level, rule)
        net = weighted_sum(w, x, q, None)
        error = error_of(targets[n], net, q, None)
        nets[n], errors[n] = net, error
        if control[n] & FREEZE:
            continue
        if rule.sign_error or rule.sign_data or rule.leak:
            teaching = sgn(error) if rule.sign_error else error
            adapt(w, x, teaching, rate, q, rule.sign_data, rule.leak, None)
        else:  # the same, in a copy that is compiled without those choices
            adapt(w, x, error, rate, q, False, 0, None)


@kernel
def short_filter(
    line: Vector,
    stride: int,
    targets: Vector,
    control: NDArray[np.uint8],
    nets: Vector,
    errors: Vector,
    w: tuple[float, ...],
    level: Vector,
    q: Arithmetic,
    rule: Rule,
) -> tuple[float, ...]:
    """`one_unit` for float LMS and NLMS with no bias or leak, compiled for one number of weights.

    A short filter mostly waits for its weights to pass through memory. Here they never do.
    """
    for n in range(len(control)):
        x = tuple_at(line, n * stride, w)
        rate = rate_for(control[n], q)
        if rule.normalise:
            rate = nlms_rate(rate, dot(x, x), window(targets, n, 1), level, rule)
        net = dot(w, x)
        error = targets[n] - net
        step = 0.0 if control[n] & FREEZE else rate.factor
        w = plus_scaled(w, step * error, x)
        nets[n], errors[n] = net, error
    return w


class Memory(NamedTuple):
    """What `any_rule` carries from one call to the next. Its queue is a ring of 2**k samples."""

    weights: Vector  # (units, fan-in): where updates go
    seen: Vector  # what the sums read: the same array, except with batches
    level: Vector  # (2,): NLMS's
    position: NDArray[np.int64]  # the ring's newest slot, and how many updates wait in it
    queued_errors: Vector  # (ring, units)
    queued_learners: NDArray[np.bool_]  # (ring, units)
    queued_factors: Vector  # (ring,)
    queued_shifts: NDArray[np.int64]  # (ring,)


@kernel
def any_rule(
    line: Vector,
    stride: int,
    targets: Vector,
    control: NDArray[np.uint8],
    nets: Vector,
    errors: Vector,
    memory: Memory,
    q: Arithmetic,
    rule: Rule,
    counts: Counts,
) -> None:
    """A layer of ADALINEs under any rule, online, delayed or in batches."""
    weights, seen, level, position, queued_errors, learners, factors, shifts = memory
    units, width = len(weights), weights.shape[1] - q.bias
    ring, voters = len(factors) - 1, max(rule.voters, 1)
    slot, waiting = position[0], position[1]

    for n in range(len(control)):
        start = (n + rule.delay) * stride
        x = window(line, start, width)
        learns = rule.learns and not control[n] & FREEZE
        slot = (slot + 1) & ring

        rate = rate_for(control[n], q)
        if rule.normalise:
            rate = nlms_rate(rate, power_of(x, q), targets[n], level, rule)
        factors[slot], shifts[slot] = rate

        for output in range(targets.shape[1]):
            first = output * voters
            for unit in range(first, first + voters):
                net = weighted_sum(seen[unit], x, q, counts)
                sign = q.output_one if net >= 0 else -q.output_one
                error = error_of(targets[n, output], sign if rule.perceptron else net, q, counts)
                nets[n, unit], errors[n, unit] = net, error
                queued_errors[slot, unit] = sgn(error) if rule.sign_error else error
                learners[slot, unit] = learns and not rule.voters
            if learns and rule.voters:
                ballot = nets[n, first : first + voters]
                chosen = least_disturbed(ballot, targets[n, output], rule.votes_needed)
                if chosen >= 0:
                    learners[slot, first + chosen] = True

        waiting += 1
        while waiting > (0 if control[n] & LAST else rule.delay):
            waiting -= 1
            due = (slot - waiting) & ring
            x = window(line, start - waiting * stride, width)
            for unit in range(units):
                if learners[due, unit]:
                    error, rate = queued_errors[due, unit], Rate(factors[due], shifts[due])
                    adapt(weights[unit], x, error, rate, q, rule.sign_data, rule.leak, counts)

        if rule.batched and control[n] & LAST:
            for unit in range(units):
                for i in range(weights.shape[1]):
                    seen[unit, i] = weights[unit, i]

    position[0], position[1] = slot, waiting
