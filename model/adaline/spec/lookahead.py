"""Which form of look-ahead LMS a design gets, and the formats of its correction."""

import math
from typing import NamedTuple

from adaline.formats import Q, split_step
from adaline.spec.core import CoreSpec

COUPLING_BITS = 18  # one DSP multiplier
_LEAST_COUPLING_FRACTION = 12
_MOST_TERMS = 32  # more than the longest filter's delay
# The two-clock form cancels a pole at g_1, which has to stay well inside the unit circle.
_TWO_CLOCK_COUPLING = 0.5
_STALE_HEADROOM = 2  # stale weights can be further off than the error's format allows


class Form(NamedTuple):
    two_clock: bool
    largest_coupling: float  # the most that |g_k| = μ·|u[n−k]·u[n]| can be, for any input
    coupling: Q
    stale_error: Q


def form_of(design: CoreSpec) -> Form:
    q = design.fixed
    largest = design.step * (design.signal_inputs * q.input.full_scale**2 + design.bias)
    integer = max(1, math.frexp(largest)[1] + 1)
    return Form(
        two_clock=largest <= _TWO_CLOCK_COUPLING,
        largest_coupling=largest,
        coupling=Q(integer, max(COUPLING_BITS - integer, _LEAST_COUPLING_FRACTION)),
        stale_error=Q(q.output.integer + _STALE_HEADROOM, q.output.fraction),
    )


def corrected_format(design: CoreSpec, terms: int) -> Q:
    """The format that holds a stale error less so many terms of the correction."""
    form, output = form_of(design), design.fixed.output
    # Rounding a coupling down can add an LSB to its size, and a product of two adds another.
    g = form.largest_coupling + 2 * form.coupling.lsb
    in_full_scales = 2**_STALE_HEADROOM * (1 + g) + terms * (g + g * g * form.two_clock)
    integer = output.integer + math.frexp(in_full_scales + 1)[1]  # 1 for the rounding
    return Q(integer, output.fraction + form.coupling.fraction)


def largest_intermediate(design: CoreSpec) -> int:
    """The largest word that the model meets in the correction."""
    correlation = design.fan_in * design.fixed.input.min_word**2 * split_step(design.step)[0]
    return max(correlation, 1 << corrected_format(design, _MOST_TERMS).bits)
