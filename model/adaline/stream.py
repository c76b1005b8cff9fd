"""What goes into a learner and what comes out, sample by sample: the same for model and core."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A control byte is the core's TUSER, with TLAST in its top bit. On the bus, KNOWN follows the
# design's last shrink bit.
FREEZE = 0x01
SHRINK_SHIFT = 1
SHRINK_MASK = 0x0F
KNOWN = 0x20  # an equalizer's target is a symbol that was sent
LAST = 0x80


@dataclass(frozen=True)
class Stream:
    """Samples as a learner takes them: int64 words in fixed point, else float64 values.

    A complex value is two of them, the real part first. An equalizer takes a row for each symbol.
    """

    inputs: NDArray[Any]  # (samples, design.port_inputs); a filter gets each channel's newest value
    targets: NDArray[Any]  # (samples, design.port_targets)
    control: NDArray[np.uint8]  # (samples,)

    def __len__(self) -> int:
        return len(self.control)

    def __getitem__(self, samples: slice) -> "Stream":
        return Stream(self.inputs[samples], self.targets[samples], self.control[samples])


class Results(NamedTuple):
    """One row per sample, from the weights as they were before its update."""

    nets: NDArray[Any]  # (samples, design.nets)
    errors: NDArray[Any]  # (samples, design.nets)
    # (samples,): ±1 for one output, else the winning output's index. An equalizer's are its
    # constellation's codes, one for each net: (samples, design.nets).
    decisions: NDArray[Any]
