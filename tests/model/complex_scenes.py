"""Synthetic complex signals whose truth is known."""

import numpy as np

PATH = np.array([0.5 + 0.3j, -0.2 + 0.4j, 0.1 - 0.25j, -0.15j])


def noise(shape, seed):
    """White, of unit power."""
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary) / 2**0.5


def tone(samples, cycles):
    return np.exp(2j * np.pi * cycles * np.arange(samples))


def channel(samples, snr_db=30):
    """What goes into `PATH`, and what comes out."""
    x = 0.15 * noise(samples, 0)
    d = np.convolve(x, PATH)[:samples]
    return x, d + d.std() * 10 ** (-snr_db / 20) * noise(samples, 99)


def steering(degrees):
    """The phases at four antennas in a line, half a wavelength apart."""
    return np.exp(1j * np.pi * np.sin(np.radians(degrees)) * np.arange(4))


def array_scene(seed, samples=4000):
    """The antennas' signals, the wanted QPSK, and the steering of that and of an interferer.

    The two are at least 15° apart, the interferer is 10 dB louder, and noise is 20 dB down.
    """
    rng, angles = np.random.default_rng(seed), (0, 0)
    while abs(angles[0] - angles[1]) < 15:
        angles = rng.uniform(-60, 60, 2)
    wanted, unwanted = map(steering, angles)
    symbols = 1j ** (rng.integers(4, size=samples) + 0.5)
    x = np.outer(symbols, wanted) + np.outer(10**0.5 * noise(samples, [seed, 1]), unwanted)
    return x + noise(x.shape, [seed, 2]) / 10, symbols, wanted, unwanted


def null_db(weights, wanted, unwanted):
    """The array's gain toward the wanted signal, over that toward the interferer."""
    return 20 * np.log10(abs(weights @ wanted) / abs(weights @ unwanted))
