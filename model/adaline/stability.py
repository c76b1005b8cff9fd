"""Which steps are stable, which to start from, and when a run has diverged."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaline.design import Design
from adaline.errors import DivergenceError
from adaline.formats import power_of_two_under, step_text
from adaline.spec.guard import GUARDED_STEP
from adaline.spec.rules import is_sign

RUNAWAY = 1000  # an error this many times the largest target has left learning behind
WORSE_THAN_NOTHING = 10  # so has a mean square error this many times the first, on an unstable step


class Levels(NamedTuple):
    """How large the data is, in the learner's units. A power is a ‖x‖², the bias's 1 included."""

    power: float  # the mean where rows come mixed; a recording's peak, as loud samples come in runs
    peak_power: float
    target: float  # root mean square
    strongest: float = 1.0  # the share of `power` that lies along one direction: λmax / trace R
    rows: int = 1  # in a full batch


def full_scale(design: Design, peak: float = 1.0) -> Levels:
    """The worst that the input format allows. Float is taken to stay within the `peak`."""
    if design.precision:
        peak = design.precision.input.full_scale
    power = design.parts * (design.fan_in - design.bias) * peak**2 + design.bias
    return Levels(power, power, target=peak / 64)


def unit_power(design: Design) -> Levels:
    """What a modem's gain control hands an equalizer, with room for a channel's peaks."""
    return Levels(4.0 * design.fan_in, 16.0 * design.fan_in, target=1.0, strongest=0.25)


def expected_levels(design: Design) -> Levels:
    """What a core must bear when no data says."""
    return unit_power(design) if design.constellation else full_scale(design)


def stable_step(design: Design, levels: Levels) -> float:
    """The step below which the weights can't run away."""
    alone = 2 / _gain(design, levels.peak_power, levels)
    return min(alone, _lag_limit(design, levels)) if _lags(design) else alone


def safe_step(design: Design, levels: Levels) -> float:
    """The largest power of two that is well inside the stable range."""
    if design.learning_rule.is_guarded:
        return GUARDED_STEP
    if design.learning_rule.is_layered:
        return 0.5
    step = 1 / _gain(design, levels.power, levels)
    if design.learning_rule.votes:
        step = min(step, 2**-3)
    else:
        step = min(step / 2, 2 / _gain(design, levels.peak_power, levels))
    if _lags(design):
        step = min(step, _lag_limit(design, levels) / 2)
    return power_of_two_under(step)


def mean_step(design: Design, power: float) -> float:
    """The LMS step with about the same effect, on inputs of this mean power."""
    return design.step * _gain(design, power, Levels(0, 0, 0)) / power


def last_mean_step(design: Design, power: float) -> float:
    """The same, once the recipe's halvings are done and an equalizer follows its decisions."""
    return mean_step(design, power) / 2 ** (design.recipe.halvings + design.tracking_halvings)


def runaway_error(weights: NDArray[np.float64], input_peak: float, target_peak: float) -> float:
    """An error that a learner starting from these weights only meets by diverging."""
    first_nets = float(np.abs(weights).sum(axis=1).max()) * max(input_peak, 1)
    return RUNAWAY * (target_peak + first_nets)


def watch(
    design: Design,
    error: float,
    idle: float,
    levels: Callable[[], Levels],
    before: float = math.nan,
) -> None:
    """Stop a float run that has run away. Words saturate instead, as they do in the core.

    `error` is a mean or a sum of squares, and `idle` what it would be with no learning. `before`
    is the last epoch's: a full batch's bound is exact, so past it any rise counts.
    """
    rule = design.learning_rule
    exact = design.update == "batch" and rule.is_lms and not design.recipe.halvings
    limit = before if exact and not math.isnan(before) else WORSE_THAN_NOTHING * idle
    if design.precision or (math.isfinite(error) and not (error > limit and rule.can_run_away)):
        return
    found = levels()
    stable = stable_step(design, found)
    if design.step > stable or not math.isfinite(error):
        cure = min(safe_step(design, found), design.step / 2)
        raise DivergenceError(
            f"learning diverged at step {step_text(design.step)}: the stable bound on this data is "
            f"{stable:.4g}, so use step {step_text(cure)}, or leave the step out",
            stable,
            cure,
        )


def _gain(design: Design, power: float, levels: Levels) -> float:
    """The share of its own error that one update removes, per unit of step."""
    rule = design.learning_rule
    if rule.step != "constant" or not power:
        return 2.0 if rule.is_guarded else 1.0  # the background's step is doubled
    gain = math.sqrt(design.parts * design.fan_in * power) if is_sign(rule.data_factor) else power
    if is_sign(rule.error_factor) and levels.target:
        # A sign stands for an error of 1 in each part, where a useful one is part of the target.
        return gain * 4 * math.sqrt(design.parts) / levels.target
    return gain


def _lags(design: Design) -> bool:
    return design.batched or design.learns_late


def _lag_limit(design: Design, levels: Levels) -> float:
    """Updates made from stale weights add up along the strongest direction."""
    strongest = _gain(design, levels.power, levels) * levels.strongest
    if design.batched:
        return 2 / (strongest * (levels.rows if design.update == "batch" else int(design.update)))
    per_beat = design.samples_per_clock * strongest
    return 2 * math.sin(math.pi / (4 * design.update_delay + 2)) / per_beat
