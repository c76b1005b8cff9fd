"""Between the user's units, the learner's real values and the core's words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.design import Design
from adaline.formats import BIPOLAR
from adaline.learner import quantise
from adaline.stream import Stream

Reals = NDArray[np.float64]


def scaled_inputs(design: Design, values: Reals, bipolar: bool = False) -> Reals:
    """With `bipolar` they become ±1 already, so that float and optimum see what the core does."""
    scaled = _scaled(values, design.input_offset, design.input_scale)
    return BIPOLAR.to_reals(BIPOLAR.to_words(scaled)) if bipolar else scaled


def scaled_targets(design: Design, values: Reals) -> Reals:
    return _scaled(values, design.target_offset, design.target_scale)


def user_errors(design: Design, errors: Reals) -> Reals:
    return errors / np.array(design.target_scale) if design.target_scale else errors


def squared_unit(design: Design) -> float:
    """A squared error of 1 in the learner's units, in the user's."""
    return float((user_errors(design, np.ones(design.outputs)) ** 2).max())


def user_outputs(design: Design, nets: Reals) -> Reals:
    outputs = user_errors(design, nets)
    return outputs + np.array(design.target_offset) if design.target_offset else outputs


def user_weights(design: Design) -> tuple[Reals, Reals]:
    """The first layer's coefficients and intercepts, for inputs in the user's units."""
    weights = design.layer_weights()[0]
    coefficients = weights[:, : design.signal_inputs].copy()
    intercepts = weights[:, -1] if design.bias else np.zeros(len(weights))
    if design.input_scale:
        coefficients *= np.repeat(design.input_scale, max(design.taps, 1))
    if design.input_offset:
        intercepts = intercepts - coefficients @ np.repeat(design.input_offset, max(design.taps, 1))
    return user_errors(design, coefficients.T).T, user_outputs(design, intercepts)


def as_stream(design: Design, inputs: Reals, targets: Reals, control: NDArray[np.uint8]) -> Stream:
    """The learner's real values, in the design's arithmetic."""
    q, inputs = design.precision, inputs[:, : design.port_inputs]
    if q is None:
        return Stream(inputs, targets, control)
    return Stream(quantise(q.input, inputs)[0], quantise(q.output, targets)[0], control)


def as_reals(design: Design, results: NDArray[Any]) -> Reals:
    """Nets or errors as the learner's real values."""
    return results if design.precision is None else design.precision.output.to_reals(results)


def count_clipped(design: Design, inputs: Reals, targets: Reals) -> NDArray[np.int64]:
    """How many of the inputs, and of the targets, don't fit their formats."""
    q = design.precision
    return np.array([quantise(q.input, inputs)[1], quantise(q.output, targets)[1]] if q else [0, 0])


def peak(values: NDArray[Any]) -> float:
    """The largest magnitude, or NaN if there is one."""
    return float(max(values.max(), -values.min()))


def _scaled(values: Reals, offset: tuple[float, ...], scale: tuple[float, ...]) -> Reals:
    if not offset and not scale:
        return values
    scaled = values - np.array(offset or 0.0)
    scaled *= np.array(scale or 1.0)
    return scaled
