"""Synthetic modem links whose truth is known, and scores that share no code with the product."""

from typing import NamedTuple

import numpy as np

_SIDES = {"qpsk": 2, "16qam": 4, "64qam": 8, "bpsk": 2, "pam4": 4}
# The MER at which about one symbol in a thousand is wrong.
OPEN_DB = {"bpsk": 10, "qpsk": 10.5, "pam4": 17, "8psk": 16, "16qam": 17.7, "64qam": 24}


def points(name):
    if name == "8psk":
        return np.exp(2j * np.pi * np.arange(8) / 8)
    levels = np.arange(1 - _SIDES[name], _SIDES[name], 2.0)
    grid = levels if name in ("bpsk", "pam4") else np.add.outer(levels, 1j * levels).ravel()
    return grid / np.sqrt(np.mean(abs(grid) ** 2))


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)) @ [1, 1j] / 2**0.5


def received(rng, sent, channel, snr_db, per_symbol=1):
    """Of unit power, before the noise."""
    x = np.convolve(np.kron(sent, np.eye(per_symbol)[0]), channel)[: per_symbol * len(sent)]
    noise = gaussian(rng, len(x)) if np.iscomplexobj(x) else rng.normal(size=len(x))
    return x / x.std() + 10 ** (-snr_db / 20) * noise


def raised_cosine(per_symbol, late=0.0, roll_off=0.35):
    time = np.arange(-6 * per_symbol, 6 * per_symbol + 1) / per_symbol - late + 1e-9
    return np.sinc(time) * np.cos(np.pi * roll_off * time) / (1 - (2 * roll_off * time) ** 2)


def least_squares_db(x, sent, taps, per_symbol=1):
    """The MER of the best fixed filter at its best delay, in the last quarter."""
    rows = np.arange(len(sent) * 3 // 4, len(sent))
    lines = x[(rows * per_symbol + per_symbol - 1)[:, None] - np.arange(taps)]
    targets = sent[rows[:, None] - np.arange(taps // per_symbol + 16)]
    left = targets - lines @ np.linalg.lstsq(lines, targets)[0]
    return -10 * np.log10((np.mean(abs(left) ** 2, axis=0) / np.mean(abs(targets) ** 2, 0)).min())


def mer_db(output, sent, turns=1, delays=range(40)):
    """In the last quarter, at the best of the delays and of so many rotations."""
    rows = np.arange(len(output) * 3 // 4, len(output))
    errors = (
        np.mean(abs(output[rows] - sent[rows - delay] * np.exp(2j * np.pi * turn / turns)) ** 2)
        / np.mean(abs(sent[rows - delay]) ** 2)
        for delay in delays
        for turn in range(turns)
    )
    return -10 * np.log10(min(errors))


class Link(NamedTuple):
    x: np.ndarray
    sent: np.ndarray
    taps: int
    per_symbol: int
    best_db: float  # of least squares


def random_link(seed, name, symbols=20_000):
    """A fading multipath channel, at any level, that least squares can open."""
    rng = np.random.default_rng(seed)
    while True:
        per_symbol, paths = rng.choice([1, 1, 2]), rng.integers(2, 7)
        away = abs(np.arange(paths) - rng.integers(0, min(paths, 3)))
        channel = gaussian(rng, paths) * rng.uniform(0.2, 0.7) ** away
        if per_symbol > 1:
            channel = np.convolve(channel, raised_cosine(per_symbol, rng.random()))
        sent, taps = rng.choice(points(name), symbols), rng.choice([7, 11, 15]) * per_symbol
        x = received(rng, sent, channel, OPEN_DB[name] + rng.uniform(4, 16), per_symbol)
        if (best := least_squares_db(x, sent, taps, per_symbol)) > OPEN_DB[name]:
            return Link(x * 10 ** rng.uniform(-2, 2), sent, int(taps), int(per_symbol), best)
