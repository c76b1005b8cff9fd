"""`GainWatch`: finds, as the samples come, that a target is far larger than its inputs.

NLMS's automatic ε follows the target as well as the inputs, so that a loud target teaches nothing
while the inputs pause. A true gain of 1,000 looks the same, until the output proves to follow it.
"""

import math

import numpy as np

from adaline.course.scaling import Reals
from adaline.learner import energy
from adaline.options import gain_to_expect

_FIRST_LOOK, _LONGEST_WAIT = 128, 1 << 14
_WINDOW = 1024
_BEYOND_CHANCE = 5  # standard errors


class GainWatch:
    """It looks at the same samples however they are split into pieces."""

    def __init__(self) -> None:
        self._look = 0
        self._wait(_FIRST_LOOK)

    def _wait(self, samples: int) -> None:
        self._look += samples
        self.room = samples  # until its next look
        self._window, self._kept = min(samples, _WINDOW), 0
        self._x, self._d, self._y = bytearray(), bytearray(), bytearray()  # they grow quickly

    def skips(self, samples: int) -> bool:
        """Whether so many come before those that it looks at. If not, it must `take` them."""
        if self.room - samples < self._window:
            return False
        self.room -= samples
        return True

    def take(self, samples: int, inputs: Reals, targets: Reals, nets: Reals) -> float | None:
        """At most `room` samples of float64. Once the nets follow the targets, gives the gain."""
        self.room -= samples
        self._x += inputs.tobytes()
        self._d += targets.tobytes()
        self._y += nets.tobytes()
        self._kept += samples
        return None if self.room else self._gain()

    def _gain(self) -> float | None:
        kept = self._x, self._d, self._y
        x, d, y = (np.frombuffer(each).reshape(self._kept, -1)[-self._window :] for each in kept)
        self._wait(min(self._look, _LONGEST_WAIT))
        # Differences, as any filter can follow an offset or a slow swell by chance.
        agreement = np.diff(d, axis=0) * np.diff(y, axis=0)
        if not agreement.sum() > _BEYOND_CHANCE * math.sqrt(energy(agreement)):
            return None
        channels = x.shape[1] // d.shape[1]
        return gain_to_expect(math.sqrt(energy(d) * channels / (energy(x) or math.inf)))
