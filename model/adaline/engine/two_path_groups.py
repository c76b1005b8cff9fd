"""The two-path rule in float on one channel, with one pass over the weights for sixteen samples.

All the sums of a group are taken with the weights as they were before it. An update g·x[n] would
have added g·(x[n]·x[n+k]) to the sum k samples later, so that is added instead. These couplings
slide from one sample to the next (Benesty and Duhamel, 1992). It needs updates that aren't rounded.
"""

from adaline.engine.arithmetic import Arithmetic, Vector
from adaline.engine.compiling import inline, kernel
from adaline.engine.guard import Guard
from adaline.engine.intrinsics import window
from adaline.engine.lanes import Lanes, first, of_width, rest, store
from adaline.engine.loop import Piece
from adaline.engine.step import Step
from adaline.engine.two_path import SLIDE, Paths, end_block, lessons_of, lines_in

WIDTH = 16
lanes_at, zeros = of_width(WIDTH)


@inline
def _sums(
    weights: tuple[Vector, Vector, Vector], x: Vector, bright_x: Vector
) -> tuple[Lanes, Lanes, Lanes]:
    """For a group of samples, of the first two sets with x, and of the third with its emphasis."""
    own = rival = behind = zeros()
    for i in range(len(x)):
        own += lanes_at(x, i) * weights[0][i]
        rival += lanes_at(x, i) * weights[1][i]
        behind += lanes_at(bright_x, i) * weights[2][i]
    return own, rival, behind


@inline
def _slid(couplings: Lanes, x: Vector) -> Lanes:
    """From those of the sample whose inputs are x, to those of the next."""
    entering = lanes_at(x, len(x))
    return couplings + entering * first(entering) + lanes_at(x, 0) * -x[0]


@inline
def _learned(weights: Vector, start: int, gains: Vector, x: Vector) -> Lanes:
    moved = lanes_at(weights, start)
    for k in range(WIDTH):
        moved += lanes_at(x, start + k) * gains[k]
    return moved


@inline
def _learn(weights: Vector, gains: Vector, x: Vector) -> None:
    """A group's updates. The last lanes may overlap those before, so they are read first."""
    last = len(weights) - WIDTH
    tail = _learned(weights, last, gains, x)
    for start in range(0, last, WIDTH):
        store(weights, start, _learned(weights, start, gains, x))
    store(weights, last, tail)
    store(gains, 0, zeros())


@kernel
def group_by_group(
    piece: Piece, room: Vector, paths: Paths, guard: Guard, step: Step, q: Arithmetic, gains: Vector
) -> None:
    """`gains` is room for each path's of a group. A group is cut short where a block ends."""
    (foreground, candidate, background, last), (plain, bright) = paths, lines_in(room, piece)
    taps, samples = len(foreground), len(piece.control)
    couplings = bright_couplings = zeros()
    n = afresh = 0
    while n < samples:
        x, bright_x = window(plain, n + 1, taps), window(bright, n + 1, taps)
        if n >= afresh:
            couplings, _, bright_couplings = _sums((x, x, bright_x), x, bright_x)
            afresh = n + SLIDE
        own, rival, behind = _sums((foreground, candidate, background), x, bright_x)

        for k in range(min(WIDTH, samples - n)):
            sums = first(own), first(rival), first(behind)
            powers = first(couplings), first(bright_couplings)
            (gain, _), (bright_gain, _), ends = lessons_of(
                piece, n, sums, powers, last, guard, step, q, None
            )
            own, rival = rest(own) + rest(couplings) * gain, rest(rival)
            behind = rest(behind) + rest(bright_couplings) * bright_gain
            couplings = _slid(couplings, window(x, k, taps))
            bright_couplings = _slid(bright_couplings, window(bright_x, k, taps))
            n += 1
            gains[0, k] = gain
            if ends:
                break
            gains[1, k] = bright_gain

        _learn(foreground, gains[0], x)
        _learn(background, gains[1], bright_x)
        if ends:
            end_block(paths, guard)
            gains[1, k] = bright_gain  # the candidate is copied before this update
            _learn(background, gains[1], bright_x)
