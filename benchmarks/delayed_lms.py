"""What a delayed update costs on speech: three architectures on one recording, in fixed point.

python benchmarks/delayed_lms.py speech.wav plot.png
"""

import sys

import numpy as np
import soundfile
from matplotlib.figure import Figure

from adaline import AdaptiveFilter, Precision

WINDOW = 512
STYLES = {
    "pipelined": {"color": "#d55e00", "linewidth": 1.2},
    "direct": {"color": "#9ecae1", "linewidth": 4},
    "lookahead": {"color": "#08306b", "linewidth": 1},
}


def main(recording: str, picture: str) -> None:
    x, rate = soundfile.read(recording)
    rng = np.random.default_rng(0)
    path = rng.normal(size=16)
    d = np.convolve(x, path / np.linalg.norm(path) / 2)[: len(x)] + rng.normal(0, 1e-3, len(x))

    figure = Figure(figsize=(9, 3.3), layout="constrained")
    for axes, exponent in zip(figure.subplots(1, 2, sharey=True), (-2, -1), strict=True):
        for arch, style in STYLES.items():
            settings = {"step": 2.0**exponent, "rule": "lms", "precision": Precision()}
            squares = AdaptiveFilter(taps=16, arch=arch, **settings).process(x, d)[1] ** 2
            print(f"step 2^{exponent}, {arch}: {10 * np.log10(squares.mean()):.2f} dB")
            windows = squares[: len(x) // WINDOW * WINDOW].reshape(-1, WINDOW).mean(axis=1)
            seconds = np.arange(len(windows)) * WINDOW / rate
            axes.plot(seconds, 10 * np.log10(windows), label=arch, **style)
        axes.set(title=f"μ = $2^{{{exponent}}}$", xlabel="seconds")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("mean square error, dB")
    figure.axes[0].legend(frameon=False)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
