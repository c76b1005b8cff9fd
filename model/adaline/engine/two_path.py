"""The two-path rule: a fast filter learns in the background, and a guarded one gives the output."""

from typing import NamedTuple

from adaline.engine.arithmetic import Arithmetic, Cut, Number, Vector, drop, halved, share_of
from adaline.engine.compiling import inline, kernel
from adaline.engine.criterion import difference
from adaline.engine.guard import Guard, adopts, brake_for, ends_block, listen, norms
from adaline.engine.intrinsics import window
from adaline.engine.loop import Piece
from adaline.engine.step import Step, nearest_octave, power_of, scheduled, slowed
from adaline.engine.tally import WEIGHT, Counts, file_notes, new_notes
from adaline.engine.update import gain_for, moved
from adaline.engine.weighted_sum import net_of
from adaline.spec.guard import EMPHASIS_SHIFT, LONGEST_BRAKE
from adaline.stream import FREEZE

SLIDE = 1024  # samples for which a sum over the inputs slides, before float's is summed afresh
Lesson = tuple[Number, Cut]  # what multiplies each input, and how that product is rounded


class Paths(NamedTuple):
    foreground: Vector
    candidate: Vector
    background: Vector
    last: Vector  # the last sample's target and error


@inline
def _emphasised(now: Number, before: Number) -> Number:
    # One rounding goes down and the other up, as an offset would be learned.
    return share_of(now - before + halved(before, EMPHASIS_SHIFT), Cut(1, 1, 0))


@inline
def _copy(target: Vector, source: Vector) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inline
def lines_in(room: Vector, piece: Piece) -> tuple[Vector, Vector]:
    """The piece's line and its emphasis, each in a row of `room`, which has values to spare."""
    line, stride, plain, bright = piece.line, piece.stride, room[0], room[1]
    _copy(plain, line)
    later, emphasis = window(line, stride, len(line)), window(bright, stride, len(line))
    for i in range(len(line) - stride):
        emphasis[i] = _emphasised(later[i], line[i])
    return plain, bright


@inline
def lessons_of(
    piece: Piece,
    n: int,
    sums: tuple[Number, Number, Number],
    powers: tuple[Number, Number],
    last: Vector,
    guard: Guard,
    step: Step,
    q: Arithmetic,
    counts: Counts,
) -> tuple[Lesson, Lesson, bool]:
    """Give sample n its results. Returns what each path learns, and whether a block ends.

    `sums` has one for each set of weights. Only the foreground is counted.
    """
    d, net, control = piece.targets[n], net_of(sums[0], q, counts), piece.control[n]
    error = difference(d, net, q, counts)
    piece.nets[n], piece.errors[n] = net, error
    bright_d, bright_error = _emphasised(d, last[0]), _emphasised(error, last[1])
    last[0], last[1] = d, error
    if control & FREEZE:
        return no_lesson(step, q), no_lesson(step, q), False

    candidate_error = difference(d, net_of(sums[1], q, None), q, None)
    background_error = difference(bright_d, net_of(sums[2], q, None), q, None)
    listen(error, d, net, bright_error, background_error, guard)
    plain = nearest_octave(max(powers[0], step.epsilon))
    norm, bright_norm = norms(plain, nearest_octave(max(powers[1], step.epsilon)), error, guard)
    brake, (factor, shift) = brake_for(norm, guard), scheduled(control, step)
    own = gain_for(error * (brake <= LONGEST_BRAKE), slowed(factor, shift, norm + brake), q)
    behind = gain_for(background_error, slowed(factor, shift, bright_norm - 1), q)
    return own, behind, ends_block(error, candidate_error, net, d, guard)


@inline
def no_lesson(step: Step, q: Arithmetic) -> Lesson:
    return gain_for(0 * step.epsilon, step.rate, q)


@inline
def end_block(paths: Paths, guard: Guard) -> bool:
    """Make the copies. Returns whether the foreground has adopted the candidate."""
    adopted = adopts(guard)
    if adopted:
        _copy(paths.foreground, paths.candidate)
    _copy(paths.candidate, paths.background)
    return adopted


@inline
def _learned_sums(
    weights: tuple[Vector, Vector],
    lesson: Lesson,
    inputs: tuple[Vector, Vector],
    q: Arithmetic,
    counts: Counts,
) -> tuple[Number, Number]:
    """The delta rule on the first weights with the last sample's inputs; then each one's sum."""
    (w, rival), (gain, places), (last_x, x) = weights, lesson, inputs
    total = rival_total = 0 * gain
    notes = new_notes(counts)
    for i in range(len(w)):
        weight, notes = moved(w[i], gain * last_x[i], places, 0, q, notes)
        total += drop(weight, q.dropped) * x[i]
        rival_total += drop(rival[i], q.dropped) * x[i]
        w[i] = weight
    if gain:
        file_notes(counts, WEIGHT, notes)
    return total, rival_total


@kernel
def sample_by_sample(
    piece: Piece,
    room: Vector,
    paths: Paths,
    guard: Guard,
    step: Step,
    q: Arithmetic,
    counts: Counts,
) -> None:
    """One pass over the weights makes a sample's updates and the next one's sums."""
    (foreground, candidate, background, last), (plain, bright) = paths, lines_in(room, piece)
    width, stride, samples = len(foreground), piece.stride, len(piece.control)
    power = bright_power = 0 * step.epsilon
    own = behind = no_lesson(step, q)
    for n in range(samples + 1):
        before, start = n * stride, (n + 1) * stride
        x, bright_x = window(plain, start, width), window(bright, start, width)
        last_x, last_bright_x = window(plain, before, width), window(bright, before, width)
        own_sum, candidate_sum = _learned_sums((foreground, candidate), own, (last_x, x), q, counts)
        background_sum = _learned_sums(
            (background, candidate), behind, (last_bright_x, bright_x), q, None
        )[0]
        if n == samples:
            return

        if n % SLIDE:
            for i in range(stride):
                power += x[width - 1 - i] ** 2 - last_x[i] ** 2
                bright_power += bright_x[width - 1 - i] ** 2 - last_bright_x[i] ** 2
        else:
            power, bright_power = power_of(x, q), power_of(bright_x, q)
        sums, powers = (own_sum, candidate_sum, background_sum), (power, bright_power)
        own, behind, ends = lessons_of(piece, n, sums, powers, last, guard, step, q, counts)
        if ends and end_block(paths, guard):
            own = no_lesson(step, q)
