"""The mains oscillator: a regressor that makes its own x, in step with the hum in the target."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaline.engine.arithmetic import Number, Vector, halved, in_float
from adaline.engine.compiling import inline, kernel
from adaline.spec import mains
from adaline.spec.core import CoreSpec
from adaline.spec.mains import Tuning

_PLACES, _QUADRANT, _TURN = 1 << mains.TABLE_BITS, 1 << mains.SHARE_BITS, 1 << mains.ANGLE_BITS
_TINY = math.ulp(0)
_SAMPLES, _PHASE, _CORRECTION, _ANGLE, _TURNED = range(5)


@in_float(lambda part, rest: int(_QUADRANT * part / (part + rest + _TINY)))
def _share(part: Number, rest: Number) -> int:
    return _QUADRANT * part // (part + rest + 1)


@inline
def _angle(along: Number, across: Number) -> int:
    share = _share(abs(across), abs(along))
    share = share if across >= 0 else -share
    return share if along >= 0 else _TURN // 2 - share


@kernel
def oscillate(
    targets: Vector,
    x: Vector,
    table: Vector,
    tuning: Tuning,
    followed: int,
    state: NDArray[np.int64],
    sums: Vector,
) -> None:
    """Fill a row of `x` for each target. `followed` is the column of the sine that listens."""
    bits = tuning.block_bits
    for n in range(len(targets)):
        for harmonic in range(x.shape[1] // 2):
            place = (harmonic + 1) * state[_PHASE] >> tuning.phase_bits - mains.TABLE_BITS
            x[n, 2 * harmonic] = table[place & (_PLACES - 1)]
            x[n, 2 * harmonic + 1] = table[(place + _PLACES // 4) & (_PLACES - 1)]
        phase = state[_PHASE] + tuning.nominal + state[_CORRECTION]
        state[_PHASE] = phase & ((1 << tuning.phase_bits) - 1)

        count = state[_SAMPLES] & ((1 << bits) - 1)
        if count == 0:
            angle = _angle(halved(sums[1, 0], bits), halved(sums[1, 1], bits))
            state[_TURNED] = ((angle - state[_ANGLE] + _TURN // 2) & (_TURN - 1)) - _TURN // 2
            state[_ANGLE] = angle
        elif count == mains.RETUNED_AT and state[_SAMPLES] >> bits >= mains.BLIND_BLOCKS:
            wanted = state[_CORRECTION] + state[_TURNED]
            state[_CORRECTION] = min(max(wanted, -tuning.reach), tuning.reach)
        for wave in range(2):
            mean = halved(sums[0, wave], bits)
            sums[1, wave] += mean - halved(sums[1, wave], bits)
            sums[0, wave] += targets[n] * x[n, followed + wave] - mean
        state[_SAMPLES] += 1


class Oscillator:
    """Takes and gives words if the design has a precision, else real values."""

    def __init__(self, design: CoreSpec) -> None:
        half = np.sin(2 * np.pi * (np.arange(_PLACES // 2) + 0.5) / _PLACES)
        half = half if design.precision is None else design.precision.input.to_words(half)
        self._table = np.concatenate((half, -half))
        self._tuning, self._width = mains.tuning_of(design), design.inputs
        self._followed = mains.followed_sine(design)
        self._state = np.zeros(_TURNED + 1, np.int64)
        self._sums = np.zeros((2, 2), half.dtype)  # two averages in a row, of each product

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A copy goes on by itself. joblib and Dask may also hand arrays over read-only.
        vars(self).update(state, _state=state["_state"].copy(), _sums=state["_sums"].copy())

    @property
    def correction(self) -> int:
        """What the phase now gains in a sample, beyond what is nominal."""
        return int(self._state[_CORRECTION])

    def waves(self, targets: Vector) -> Vector:
        """A row of inputs for each of these C-ordered targets."""
        x = np.empty((len(targets), self._width), self._table.dtype)
        state = self._state, self._sums
        oscillate(targets.ravel(), x, self._table, self._tuning, self._followed, *state)
        return x
