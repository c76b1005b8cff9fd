"""Which steps are stable, and which to start from, for every rule."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.delay import update_delay
from adaline.design import Design
from adaline.errors import DivergenceError
from adaline.formats import step_text

RUNAWAY = 1000  # an error this many times the largest target has left learning behind
WORSE_THAN_NOTHING = 10  # so has a mean square error this many times the first, on an unstable step
UNBOUNDED_RULES = ("lms", "nlms", "sign-data")  # their updates grow with the error


class Levels(NamedTuple):
    """How large the data is, in the learner's units. A power is a ‖x‖², the bias's 1 included."""

    power: float  # the mean where rows come mixed; a recording's peak, as loud samples come in runs
    peak_power: float
    target: float  # root mean square
    strongest: float = 1.0  # the share of `power` that lies along one direction: λmax / trace R
    rows: int = 1  # in a full batch


def full_scale(design: Design) -> Levels:
    """The worst that the formats allow, for want of data. Float is taken to stay within ±1."""
    q = design.precision
    peak = 1.0 if q is None else -q.input.min_word * q.input.lsb
    power = design.signal_inputs * peak**2 + design.bias
    return Levels(power, power, target=peak / 64)


def stable_step(design: Design, levels: Levels) -> float:
    """The step below which the weights can't run away."""
    alone = 2 / _gain(design, levels.peak_power, levels)
    return min(alone, _lag_limit(design, levels)) if _lags(design) else alone


def safe_step(design: Design, levels: Levels) -> float:
    """The largest power of two that is well inside the stable range."""
    if design.rule == "madaline-2":
        return 0.5
    step = 1 / _gain(design, levels.power, levels)
    if design.rule == "madaline-1":
        step = min(step, 2**-3)
    else:
        step = min(step / 2, 2 / _gain(design, levels.peak_power, levels))
    if _lags(design):
        step = min(step, _lag_limit(design, levels) / 2)
    return 2.0 ** min(max(math.frexp(step)[1] - 1, -200), 200)


def runaway_error(weights: NDArray[np.float64], input_peak: float, target_peak: float) -> float:
    """An error that a learner starting from these weights only meets by diverging."""
    first_nets = float(np.abs(weights).sum(axis=1).max()) * max(input_peak, 1)
    return RUNAWAY * (target_peak + first_nets)


def divergence(design: Design, levels: Levels) -> DivergenceError:
    stable = stable_step(design, levels)
    cure = min(safe_step(design, levels), design.step / 2)
    return DivergenceError(
        f"learning diverged at step {step_text(design.step)}: the stable bound on this data is "
        f"{stable:.4g}, so use step {step_text(cure)}, or leave the step out",
        stable,
        cure,
    )


def _gain(design: Design, power: float, levels: Levels) -> float:
    """The share of its own error that one update removes, per unit of step."""
    if design.rule in ("nlms", "madaline-2") or not power:
        return 1.0
    gain = math.sqrt(design.fan_in * power) if design.rule in ("sign-data", "sign-sign") else power
    # A sign stands for an error of 1, where a useful one is a fraction of the target.
    if design.rule in ("sign-error", "sign-sign") and levels.target:
        return gain * 4 / levels.target
    return gain


def _lags(design: Design) -> bool:
    return design.batched or (design.arch == "pipelined" and not design.frozen)


def _lag_limit(design: Design, levels: Levels) -> float:
    """Updates made from stale weights add up along the strongest direction."""
    strongest = _gain(design, levels.power, levels) * levels.strongest
    if design.batched:
        return 2 / (strongest * (levels.rows if design.update == "batch" else int(design.update)))
    return 2 * math.sin(math.pi / (4 * update_delay(design) + 2)) / strongest
