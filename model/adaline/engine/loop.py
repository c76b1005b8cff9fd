"""The per-sample loops, which take each sample through the stages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.engine.adc import Adc, converted
from adaline.engine.arithmetic import Arithmetic, Vector, unbounded
from adaline.engine.compiling import inline, kernel
from adaline.engine.criterion import difference, error_of
from adaline.engine.decider import Decider, feed_back, judge, take_taps
from adaline.engine.intrinsics import dot, plus_scaled, put_tuple, tuple_at, window
from adaline.engine.madaline import least_disturbed
from adaline.engine.regressor import read_ahead
from adaline.engine.step import Rate, Step, rate_for
from adaline.engine.tally import Counts
from adaline.engine.update import DELTA_RULE, Update, adapt, adapt_complex
from adaline.engine.weighted_sum import complex_total, net_of, weighted_sum
from adaline.stream import FREEZE, LAST


class Piece(NamedTuple):
    """A piece of a stream, and room for its results. The arrays are flat, sample after sample."""

    line: Vector
    stride: int  # values that each sample adds to the line
    targets: Vector
    control: NDArray[np.uint8]
    nets: Vector
    errors: Vector


@kernel
def one_unit(
    piece: Piece,
    w: Vector,
    level: Vector,
    step: Step,
    update: Update | None,
    q: Arithmetic,
    adc: Adc | None,
    words: Vector | None,
) -> None:
    """One ADALINE that learns from its net, each update before the next sample.

    With an `adc`, the line holds real values, and `words` has room for one row of them.
    """
    line, stride, targets, control, nets, errors = piece
    width = len(w) - q.bias
    for n in range(len(control)):
        x = converted(adc, window(line, n * stride, width), words)
        read_ahead(line, n, stride)
        rate = rate_for(control[n], x, window(targets, n, 1), level, step, q)
        net = weighted_sum(w, x, q, None)
        error = difference(targets[n], net, q, None)
        nets[n], errors[n] = net, error
        if control[n] & FREEZE:
            continue
        if update is None:  # the delta rule, compiled without the other choices
            adapt(w, x, error, rate, DELTA_RULE, q, None)
        else:
            adapt(w, x, error, rate, update, q, None)


@kernel
def short_filter(
    piece: Piece, weights: Vector, like: tuple[float, ...], level: Vector, step: Step, q: Arithmetic
) -> None:
    """`one_unit` for the delta rule in float with no bias, compiled for as many weights as `like`.

    A short filter mostly waits for its weights to pass through memory. Here they never do.
    """
    line, stride, targets, control, nets, errors = piece
    w = tuple_at(weights, 0, like)
    for n in range(len(control)):
        x = tuple_at(line, n * stride, w)
        rate = rate_for(control[n], x, window(targets, n, 1), level, step, q)
        net = dot(w, x)
        error = targets[n] - net
        w = plus_scaled(w, (0.0 if control[n] & FREEZE else rate.factor) * error, x)
        nets[n], errors[n] = net, error
    put_tuple(weights, w)


class Learning(NamedTuple):
    """Each stage's choice, and when updates reach the sums."""

    criterion: int
    step: Step
    update: Update
    voters: int
    votes_needed: int
    learns: bool
    batched: bool
    delay: int  # the most samples whose updates wait
    beat: int  # samples whose changes reach the weights as one; a power of two


class Memory(NamedTuple):
    """What `any_rule` carries from one call to the next. Its queue is a ring of 2**k samples."""

    weights: Vector  # (units, fan-in): where updates go
    seen: Vector  # what the sums read: the same array, except with batches
    level: Vector  # NLMS's two peaks, for each place in a beat
    position: NDArray[np.int64]  # the ring's newest slot, and how many updates wait in it
    queued_errors: Vector  # (ring, units)
    queued_learners: NDArray[np.bool_]  # (ring, units)
    queued_factors: Vector  # (ring,)
    queued_shifts: NDArray[np.int64]  # (ring,)


@kernel
def any_rule(
    piece: Piece,
    memory: Memory,
    rule: Learning,
    q: Arithmetic,
    counts: Counts,
    paired: bool | None,
    decider: Decider | None,
) -> None:
    """A layer of ADALINEs under any rule, online, delayed or in batches.

    Units that are `paired` are the two parts of a complex output. An equalizer has a `decider`.
    """
    line, stride, targets, control, nets, errors = piece
    weights, seen, level, position, queued_errors, learners, factors, shifts = memory
    units, parts = len(weights), 2 if paired is not None and paired else 1
    width = (weights.shape[1] - q.bias) * parts
    ring, voters = len(factors) - 1, max(rule.voters, 1)
    slot, waiting, outputs = position[0], position[1], units // voters

    for n in range(len(control)):
        start = (n + rule.delay) * stride
        x, d = window(line, start, width), window(targets, n * outputs, outputs)
        if decider is not None and decider.feedback.values:
            take_taps(decider, x)
            x = decider.x
        own_nets, own_errors = window(nets, n * units, units), window(errors, n * units, units)
        learns = rule.learns and not control[n] & FREEZE
        slot = (slot + 1) & ring
        heard = d if decider is None else decider.no_targets
        place = waiting & (rule.beat - 1)  # as updates leave in whole beats
        peaks = window(level, 2 * place, 2)
        factors[slot], shifts[slot] = rate_for(control[n], x, heard, peaks, rule.step, q)

        if paired is not None and paired:
            for unit in range(0, units, 2):
                re, im = complex_total((seen[unit], seen[unit + 1]), x, q)
                own_nets[unit], own_nets[unit + 1] = net_of(re, q, counts), net_of(im, q, counts)
        for output in range(outputs):
            first = output * voters
            for unit in range(first, first + voters):
                if paired is None or not paired:
                    own_nets[unit] = weighted_sum(seen[unit], x, q, counts)
                if decider is None:
                    error = error_of(d[output], own_nets[unit], rule.criterion, q, counts)
                    own_errors[unit] = queued_errors[slot, unit] = error
                learners[slot, unit] = learns and not rule.voters
            if learns and rule.voters:
                ballot = window(own_nets, first, voters)
                chosen = least_disturbed(ballot, d[output], rule.votes_needed)
                if chosen >= 0:
                    learners[slot, first + chosen] = True
        if decider is not None:
            for unit in range(0, units, parts):
                last = unit + parts - 1
                net, target = (own_nets[unit], own_nets[last] * (parts - 1)), (d[unit], d[last])
                output, flags = unit // parts, control[n]
                shown, taught = judge(decider, output, flags, place == 0, net, target, q, counts)
                own_errors[last], queued_errors[slot, last] = shown[1], taught[1]
                own_errors[unit], queued_errors[slot, unit] = shown[0], taught[0]

        waiting += 1
        while waiting > (0 if control[n] & LAST else rule.delay):
            # Of a beat's samples that learn, the first takes the leak, and the last fits the sum.
            update = rule.update
            for later in range(min(rule.beat, waiting) - 1, -1, -1):
                waiting -= 1
                due, is_last = (slot - waiting) & ring, True
                for ahead in range(1, later + 1):
                    is_last &= not learners[(due + ahead) & ring, 0]
                if rule.delay:
                    x = window(line, start - waiting * stride, width)
                _learn(memory, due, x, update, q if is_last else unbounded(q), counts, paired)
                if learners[due, 0]:
                    update = Update(update.error_factor, update.data_factor, 0)
        if decider is not None:
            feed_back(decider)

        if rule.batched and control[n] & LAST:
            for unit in range(units):
                for i in range(weights.shape[1]):
                    seen[unit, i] = weights[unit, i]

    position[0], position[1] = slot, waiting


@inline
def _learn(
    memory: Memory,
    slot: int,
    x: Vector,
    update: Update,
    q: Arithmetic,
    counts: Counts,
    paired: bool | None,
) -> None:
    """From the sample that waits in this slot."""
    weights, errors = memory.weights, memory.queued_errors
    rate = Rate(memory.queued_factors[slot], memory.queued_shifts[slot])
    for unit in range(0, len(weights), 2 if paired is not None and paired else 1):
        if not memory.queued_learners[slot, unit]:
            continue
        if paired is None or not paired:
            adapt(weights[unit], x, errors[slot, unit], rate, update, q, counts)
        else:
            w, error = (
                (weights[unit], weights[unit + 1]),
                (errors[slot, unit], errors[slot, unit + 1]),
            )
            adapt_complex(w, x, error, rate, update, q, counts)
