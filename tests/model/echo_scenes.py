"""Calls whose true echo is known, for the tests and the benchmark. All are mixed here."""

import functools
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
from scipy import signal

RATE = 8000


class Scene(NamedTuple):
    far: np.ndarray  # in 16-bit steps, as is the microphone's signal
    mic: np.ndarray
    echo: np.ndarray
    taps: int = 128


def through(x, response):
    return signal.fftconvolve(x, response)[: len(x)]


def heard(far, echo, noise_db=40, taps=128, other=0.0, seed=0):
    noise = np.random.default_rng([seed, 1]).normal(size=len(far)) * 10 ** (-noise_db / 20)
    mic = echo + other + noise * echo.std()
    return Scene(*(np.round(32768 * each) / 32768 for each in (far, mic)), echo, taps)


@functools.cache
def path(data, name):
    """One of ITU-T G.168's, 6 dB down."""
    rows = pd.read_csv(data / "g168_echo_paths.csv").query("model == @name")
    return (rows.coefficient * rows.gain / 2).to_numpy()


def call(data, name, near_db=None, new_path=None, onset=13.5, level=1):
    """Recorded speech. From the onset: four seconds of a second talker, or a new path."""
    far, near = (soundfile.read(data / f"echo-{end}.wav")[0] for end in ("far", "near"))
    paths = [path(data, each) for each in (name, new_path) if each]
    return mixed(level * np.tile(far, 3), near, *paths, near_db=near_db, onset=onset)


def mixed(far, near, response, new_response=None, near_db=None, onset=13.5):
    far, start = np.round(32768 * far) / 32768, round(onset * RATE)
    echo, other, talk = through(far, response), np.zeros(len(far)), slice(start, start + 4 * RATE)
    if new_response is not None:
        echo[start:] = through(far, new_response)[start:]
    if near_db is not None:
        near = near[: 4 * RATE]
        other[talk] = near / near.std() * echo[talk].std() * 10 ** (near_db / 20)
    return heard(far, echo, other=other)


def room(seed, taps=1024):
    response = np.random.default_rng(seed).normal(size=taps) * np.exp(-7 * np.arange(taps) / taps)
    return response / np.linalg.norm(response) / 2


def drifting(echo, ppm):
    fine = signal.resample_poly(echo, 32, 1)
    return np.interp(np.arange(len(echo)) * (1 - ppm * 1e-6) * 32, np.arange(len(fine)), fine)


def hard_scenes(far, response, seed):
    """Where a guard that expects a deep and steady echo would fall behind NLMS."""
    count, random = len(far), np.random.default_rng(seed)
    in_room, top = drifting(through(far, room(seed)), 100), abs(far).max()

    def tone(*choices, hold=count):
        hertz = random.choice(choices, count // hold + 1).repeat(hold)[:count]
        return 0.2 * np.sin(2 * np.pi * np.cumsum(hertz) / RATE)

    def played(x, speaker=lambda x: x, noise_db=40):
        x = np.round(32768 * x) / 32768
        return heard(x, through(speaker(x), response), noise_db, seed=seed)

    keys = tone(697, 770, 852, 941, hold=800) + tone(1209, 1336, 1477, hold=800)
    sweep = 0.3 * signal.chirp(np.arange(count) / RATE, 100, count / RATE, 3500)
    return {
        "room, 100 ppm of drift": heard(far, in_room, taps=1024, seed=seed),
        "the same, noise 10 dB down": heard(far, in_room, 10, 1024, seed=seed),
        "line, noise 10 dB down": played(far, noise_db=10),
        "loudspeaker clips at half its peak": played(far, lambda x: x.clip(-top / 2, top / 2)),
        "at a fifth": played(far, lambda x: x.clip(-top / 5, top / 5)),
        "loudspeaker compresses": played(far, lambda x: np.tanh(3 * x / top) * top / 3),
        "one tone": played(tone(1000)),
        "two tones": played(tone(697) + tone(1209)),
        "dialling": played(keys * (np.arange(count) // 800 % 2)),
        "a sweep": played(sweep),
        "a new tone each second": played(tone(*random.uniform(200, 3400, 1000), hold=RATE)),
    }


def reduction(echo, left, span):
    return 10 * np.log10(np.sum(echo[span] ** 2) / np.sum(left[span] ** 2))


def seconds_to_30_db(echo, left, start):
    """Until the end of the first quarter second in which the echo is 30 dB down."""
    window = np.ones(RATE // 4)
    before, after = (
        signal.fftconvolve(each[start:] ** 2, window, "valid") for each in (echo, left)
    )
    reached = np.flatnonzero(1000 * after < before)
    return (reached[0] + len(window)) / RATE if len(reached) else np.inf
