"""Cancel a synthetic line echo in 20 ms frames, in float and bit for bit as a core would."""

import numpy as np

from adaline import AdaptiveFilter, Precision
from adaline.data import load

FRAME = 160
far, heard = load("echo").read()
frames = [slice(start, start + FRAME) for start in range(0, len(heard), FRAME)]
late = slice(len(heard) * 3 // 4, None)

for name, precision in [
    ("float", None),
    ("24-bit weights", Precision(weight="Q2.22")),
    ("10-bit weights", Precision(weight="Q2.8")),
]:
    canceller = AdaptiveFilter(taps=32, precision=precision)
    error = np.concatenate([canceller.process(far[frame], heard[frame])[1] for frame in frames])
    print(f"{name}: {10 * np.log10(np.sum(heard[late] ** 2) / np.sum(error[late] ** 2)):.1f} dB")
