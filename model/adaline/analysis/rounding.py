"""Findings about the last place: updates that vanish, lean one way, or drown in noise."""

import bisect
import functools
from collections.abc import Callable, Iterator

import numpy as np

from adaline.analysis.retry import (
    HARM_DB,
    cured_design,
    first_cure,
    fixed_mse,
    harmed,
    retry,
    tallies,
)
from adaline.analysis.theory import linear_step
from adaline.analysis.variants import format_of, work
from adaline.comparison import Comparison
from adaline.course.scaling import user_errors
from adaline.course.scoring import decibels, error_floor
from adaline.finding import Cure, Finding, count_text
from adaline.formats import Q
from adaline.parts import Values, from_rows

STUCK_DB = 0.01
CURED_DB = 0.1  # a cure must come this near to what any number of bits would give
UNEXCITED = 1e-4  # of the largest eigenvalue
STRAY = 0.05  # of the float weights' length

_LEAK_SHIFTS = (20, 18, 16, 14, 12, 10, 8)
_MOST_EXTRA_BITS = 24
_BISECT_UP_TO = 1 << 30  # work; on a longer run, bits are added eight at a time


def stall(comparison: Comparison) -> Iterator[Finding]:
    tally, q = tallies(comparison).weight, comparison.fixed.design.fixed.weight
    vanishing = tally.vanished / max(tally.nonzero, 1)
    # Where nearly nothing moves, the fault is plain before it has cost much.
    stuck = vanishing >= 0.99 and comparison.loss_db > STUCK_DB
    if not stuck and not (vanishing >= 0.1 and harmed(comparison)):
        return
    if found := _fewest_bits(comparison, "weight", fixed_mse, STUCK_DB if stuck else HARM_DB):
        cure, extra, gain = found
        evidence = (
            f"{count_text(tally.vanished, tally.nonzero, 'updates')} rounded to nothing: the mean "
            f"one is {tally.size / tally.nonzero:.2g} of {q}'s last place. Float went on "
            f"improving, and weights of {q.bits + extra} bits win back {gain:.3g} dB."
        )
        yield Finding("stall", evidence, cure)


def quantization(comparison: Comparison) -> Iterator[Finding]:
    """A last place so coarse that its noise sets the error."""
    design, course = comparison.fixed.design, comparison.plan.course
    if not harmed(comparison):
        return
    real = comparison.float.score
    floor = error_floor(real.settled_mse, real.power)

    def error(run: Comparison) -> float:
        return max(run.fixed.score.settled_mse, floor)

    # How many times larger a last place can be by the time it reaches the net.
    weights = from_rows(comparison.float.history.weights[-1], design.is_complex)
    gains = {
        "input": float(np.linalg.norm(weights, axis=1).max()),
        "coefficient": design.fan_in**0.5 * max(course.input_peak, design.bias),
        "output": 1.0,
    }
    for name, gain in gains.items():
        q = format_of(design.fixed, name)
        noise = design.parts * float((user_errors(design, np.array([gain * q.lsb])) ** 2).max())
        if q.bipolar or noise < 0.01 * error(comparison):
            continue
        if found := _fewest_bits(comparison, name, error, HARM_DB):
            cure, extra, won = found
            evidence = (
                f"The {name}s' last place, 2^{-q.fraction}, is too coarse for this task: "
                f"{q.bits + extra} bits in place of {q.bits} win {won:.3g} dB."
            )
            yield Finding("quantization", evidence, cure)


def rounding_bias(comparison: Comparison) -> Iterator[Finding]:
    design, counts = comparison.fixed.design, tallies(comparison)
    q, cure = design.fixed, {"rounding": "half-even"}
    leans = [
        f"each {what} by {tally.rounding_error / tally.count:+.2f}"
        for what, tally in (("update", counts.weight), ("net", counts.net))
        if abs(tally.rounding_error) > 0.02 * tally.count
    ]
    off = _length(_difference(comparison)[-1])
    # A MADALINE takes another path after the least change, so its weights say nothing.
    astray = off > _tolerable(comparison) and not design.learns_from_signs
    if q.rounding == "half-even" or not leans or not (astray or harmed(comparison)):
        return
    after = retry(comparison, cure)
    assert after is not None
    gain = decibels(fixed_mse(comparison), fixed_mse(after))
    nearer = _length(_difference(after)[-1])
    if gain > HARM_DB or (astray and nearer < off / 4):
        evidence = (
            f"On average, {q.rounding} moves {' and '.join(leans)} of a last place. The weights "
            f"end {off:.3g} from float's, against {nearer:.3g} with half-even"
        )
        evidence += f", which also wins {gain:.3g} dB." if gain > HARM_DB else "."
        yield Finding("rounding-bias", evidence, cure)


def drift(comparison: Comparison) -> Iterator[Finding]:
    """Weights that wander where the inputs have no power: the error can't pull them back."""
    if not (evidence := _drifting(comparison)):
        return
    design = comparison.fixed.design
    for shift in _LEAK_SHIFTS:
        leak = 2.0**-shift
        leaky = retry(comparison, {"leak": leak}) if leak > design.leak else None
        if leaky and not _drifting(leaky):
            cost = decibels(fixed_mse(leaky), fixed_mse(comparison))
            if cost <= HARM_DB:
                yield Finding("drift", evidence, {"leak": leak})
                return
            evidence += f" A leak of 2^-{shift} stops it, but costs {cost:.3g} dB."
            break
    cures = [{"rounding": "half-even"}, *_extra_bits(comparison, "weight")[7::8]]
    if cure := first_cure(comparison, cures, lambda run: not _drifting(run)):
        yield Finding("drift", evidence, cure)


def _drifting(comparison: Comparison) -> str | None:
    design, optimum = comparison.fixed.design, comparison.least_squares
    if optimum is None or design.learns_from_signs or not design.recipe.epochs:
        return None
    tally, tolerable = tallies(comparison).weight, _tolerable(comparison)
    difference = _difference(comparison)
    biased = design.fixed.rounding == "truncate" and not design.leak
    if not biased and _length(difference[-1]) <= tolerable:
        return None
    powers, directions = np.linalg.eigh(optimum.R)
    weak = powers <= UNEXCITED * powers[-1]
    powers, directions = np.maximum(powers[weak], 1e-12 * powers[-1]), directions[:, weak]
    halfway, final = difference[[len(difference) // 2, -1]] @ directions.conj()
    stray, samples = _length(final), int(comparison.fixed.history.samples[-1])
    growing = tally.overflows or stray > 1.5 * _length(halfway)
    # Weights that are as far off in every other direction have another fault.
    if not growing or stray <= _length(difference[-1]) / 4 * (stray > tolerable):
        return None
    evidence = (
        f"The inputs leave {weak.sum()} of {len(weak)} directions all but unexcited. Along them "
        f"the weights moved {stray:.3g} from float's in {samples:,} samples, unseen by the error"
    )
    if stray > tolerable:
        rail = ", and reached the rail." if tally.overflows else "."
        return evidence + rail
    if not biased or not (step := linear_step(design, optimum)):
        return None
    # A core runs for longer than any recording: where would truncation's steady push end?
    push = abs(tally.rounding_error / tally.count * design.fixed.weight.lsb * directions.sum(0))
    push *= design.parts**0.5
    if _length(np.minimum(abs(final) / samples, push) / (step * powers)) <= tolerable:
        return None
    left = 2 ** (design.fixed.weight.integer - 1) / abs(final @ directions.T).max() * samples
    return f"{evidence}. At that rate they reach the rail after some {left:.1g} samples."


def _difference(comparison: Comparison) -> Values:
    """Fixed point's weights less float's, at each point of the history that both have."""
    fixed, real = comparison.fixed.history.weights, comparison.float.history.weights
    return from_rows(fixed[: len(real)] - real[: len(fixed)], comparison.fixed.design.is_complex)


def _tolerable(comparison: Comparison) -> float:
    """How far the weights may lie from float's for no worse reason than their last place."""
    weights, q = comparison.float.history.weights[-1], comparison.fixed.design.fixed
    return max(STRAY * _length(weights), 4 * q.weight.lsb * weights.size**0.5)


def _length(weights: Values) -> float:
    return float(np.linalg.norm(weights))


def _extra_bits(comparison: Comparison, name: str) -> list[Cure]:
    """One more fraction bit, two more, and so on while a design can be built."""
    precision = comparison.fixed.design.fixed
    q, cures = format_of(precision, name), list[Cure]()
    for extra in range(1, _MOST_EXTRA_BITS + 1):
        cure: Cure = {f"{name}_format": str(Q(q.integer, q.fraction + extra))}
        if name == "coefficient":
            cure = {"coefficient_bits": q.bits + extra}
            if q.bits + extra > precision.weight.bits:
                break
        if cured_design(comparison, cure) is None:
            break
        cures.append(cure)
    return cures


def _fewest_bits(
    comparison: Comparison, name: str, error: Callable[[Comparison], float], harm_db: float
) -> tuple[Cure, int, float] | None:
    """The shortest format as good as the longest, its extra bits and its gain; if that matters."""
    cures = _extra_bits(comparison, name)

    @functools.cache
    def gain(extra: int) -> float:
        after = retry(comparison, cures[extra - 1])
        assert after is not None
        return decibels(error(comparison), error(after))

    if not cures or gain(len(cures)) <= harm_db:
        return None
    enough = gain(len(cures)) - min(CURED_DB, harm_db / 2)
    extras = range(len(cures), 0, -1 if work(comparison.plan) <= _BISECT_UP_TO else -8)[::-1]
    extra = extras[bisect.bisect(extras, False, key=lambda extra: gain(extra) >= enough)]
    return cures[extra - 1], extra, gain(extra)
