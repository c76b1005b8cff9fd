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
        self._seen, self._look, self._start = 0, _FIRST_LOOK, 0
        self._pieces: list[tuple[Reals, Reals, Reals]] = []

    @property
    def room(self) -> int:
        """Samples until its next look."""
        return self._look - self._seen

    def take(self, inputs: Reals, targets: Reals, nets: Reals) -> float | None:
        """At most `room` samples. Once the nets follow the targets, the gain to expect."""
        skipped = max(self._start - self._seen, 0)
        self._seen += len(targets)
        if skipped < len(targets):
            self._pieces.append(
                (inputs[skipped:].copy(), targets[skipped:].copy(), nets[skipped:].copy())
            )
        if self.room:
            return None
        x, d, y = map(np.concatenate, zip(*self._pieces, strict=True))
        self._look += min(self._look, _LONGEST_WAIT)
        self._start, self._pieces = max(self._look - _WINDOW, self._seen), []
        # Differences, as any filter can follow an offset or a slow swell by chance.
        agreement = np.diff(d, axis=0) * np.diff(y, axis=0)
        if not agreement.sum() > _BEYOND_CHANCE * math.sqrt(energy(agreement)):
            return None
        channels = x.shape[1] // d.shape[1]
        return gain_to_expect(math.sqrt(energy(d) * channels / (energy(x) or math.inf)))
