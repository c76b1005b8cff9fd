"""Scaling and number formats, from the ranges that data and a float run cover."""

import math
from typing import Any

import numpy as np

from adaline.course.signals import Survey
from adaline.errors import InputError
from adaline.formats import MAX_BITS, Precision, Q
from adaline.options import Options
from adaline.scaling import Reals
from adaline.training import Peaks

DATA_BITS = 16
WEIGHT_BITS = 32
COEFFICIENT_BITS = 18
_NATURAL_PEAKS = (2**-4, 4)  # signals that peak between these go into the core as they are


def standardising(values: Reals, centre: bool) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Each column's offset and scale, for a mean square of 1. A constant one centres to 0."""
    # Measured from the first row, a constant column's mean is exact.
    deviations = values - values[0] if centre else values
    mean = np.einsum("ij->j", deviations) / len(values)
    if centre:
        deviations -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(values))
    return tuple(values[0] + mean) if centre else (), tuple(1 / np.where(spread > 0, spread, 1))


def needs_scaling(survey: Survey, options: Options) -> bool:
    """A given step is in the signals' own units, so then only a format too small is a reason."""
    peaks = survey.peaks.tolist()
    formats = [options.input_format] * (len(peaks) - 1) + [options.output_format]
    for peak, name in zip(peaks, formats, strict=True):
        q = None if name is None else Q.parse(name)
        if q and not q.bipolar and peak > -q.min_word * q.lsb:
            return True
    low, high = _NATURAL_PEAKS
    given = options.given("step", "epsilon") or not isinstance(options.init, str | None)
    return not given and any(peak and not low <= peak <= high for peak in peaks)


def signal_scaling(survey: Survey) -> dict[str, Any]:
    """Powers of two that bring each peak to between ¼ and ½. They are shifts, and lose nothing."""
    scales = [2.0 ** -(max(math.frexp(peak)[1], -300) + 1) if peak else 1 for peak in survey.peaks]
    return {"input_scale": scales[:-1], "target_scale": scales[-1:]}


def precision_for(
    input_peak: float, target_peak: float, peaks: Peaks, options: Options, is_table: bool
) -> Precision:
    """The formats given, and for the rest, ones with room to spare."""
    largest = max(target_peak, peaks.net, peaks.error)
    formats: dict[str, Any] = {}
    if options.input_format is None:
        # Later rows may lie further out. Audio stays at Q1.15, where its words are its samples.
        formats["input"] = _holding(input_peak * (2 if is_table else 1), DATA_BITS, "an input")
    if options.output_format is None:
        output = _holding(largest * (2 if is_table else 1.25), DATA_BITS, "an output")
        fraction = (output if is_table else _holding(target_peak, DATA_BITS, "a target")).fraction
        formats["output"] = Q(output.integer, fraction)
    if options.weight_format is None:
        gain = min(largest / (input_peak or 1), 1)
        weight = formats["weight"] = _holding(max(2 * peaks.weight, gain), WEIGHT_BITS, "a weight")
        formats["coefficient_bits"] = COEFFICIENT_BITS + weight.bits - WEIGHT_BITS
    return options.precision(Precision(**formats))


def _holding(peak: float, bits: int, what: str) -> Q:
    """`bits` wide, or wider if the values lie so far from 1 that the point would fall outside."""
    integer = math.frexp(peak)[1] + 1
    spare = max(-3 - integer, 0)
    q = Q(max(integer, 1), max(bits - max(integer, 1), 0) + spare)
    if q.bits > min(bits + 12, MAX_BITS):
        raise InputError(f"{what} of {peak:.3g} is too far from 1 for fixed point: use --scale")
    return q
