"""Synthetic tasks that the analysis tests share."""

import numpy as np

from adaline.data import Signals
from adaline.data.examples import EXAMPLES
from adaline.options import Options
from adaline.planning import plan

AUDIO = {"input_format": "Q1.15", "output_format": "Q1.15"}


def example_plan(name, **options):
    example = EXAMPLES[name]
    return plan(example.load(), Options(**{**example.options, **options}))


def identification(taps, samples, noise, seed=0, level=0.25):
    """White noise through a path that depends on `taps` alone."""
    path = np.random.default_rng(taps).normal(size=taps)
    path *= 0.6 / np.linalg.norm(path)
    random = np.random.default_rng([seed, 1])
    x = random.uniform(-1, 1, samples) * level * 3**0.5
    return Signals.from_arrays(x, np.convolve(x, path)[:samples] + random.normal(0, noise, samples))


def truncation_plan(samples=100_000):
    """16 taps, step 2⁻⁷, and noise that holds float at −60 dB."""
    options = Options(**AUDIO, taps=16, step=2**-7, weight_format="Q2.30")
    return plan(identification(16, samples, noise=1e-3), options)
