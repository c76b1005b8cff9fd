"""What each format's last place is expected to add to the mean square error."""

from typing import NamedTuple

import numpy as np

from adaline import stability
from adaline.design import Design
from adaline.parts import from_rows, squares


class Noises(NamedTuple):
    """In the learner's units."""

    input: float
    weight: float
    coefficient: float
    output: float


def rounding_noises(trained: Design, power: float) -> Noises:
    """For inputs with this mean ‖x‖², whose values fall anywhere between two words."""
    q, weights = trained.fixed, from_rows(trained.layer_weights()[0], trained.is_complex)
    gain = float(squares(weights[:, : trained.fan_in - trained.bias]).sum(axis=1).max())
    pushed = 0.0
    if trained.learns_on_chip and power and q.rounding == "truncate":
        # Each update loses half a last place, until the error is large enough to make that up.
        lean = q.weight.lsb / 2 * trained.fan_in / stability.last_mean_step(trained, power)
        pushed = float(np.square(lean) / power)
    each_part = Noises(
        input=0.0 if q.input.bipolar else gain * q.input.lsb**2 / 12,
        weight=pushed,
        coefficient=power * q.coefficient.lsb**2 / 3,  # its low bits are dropped, not rounded
        output=q.output.lsb**2 / 12,
    )
    return Noises(*(trained.parts * noise for noise in each_part))
