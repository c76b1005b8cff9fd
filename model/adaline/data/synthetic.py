"""Made-up tasks: the textbook tables, and signals with a known answer. All are seeded."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from adaline.data.forms import CSV, WAV
from adaline.data.signals import Recording, Signals
from adaline.data.table import Table
from adaline.parts import Values, as_parts, from_parts
from adaline.spec.constellations import CONSTELLATIONS

_CALL_RATE, _LEAD_RATE = 8_000, 1_000


def logic(bits: int, is_true: Callable[[int], bool]) -> Table:
    """A truth table in ±1. `is_true` is given the count of inputs that are +1."""
    inputs = np.array(list(product((-1, 1), repeat=bits)))
    labels = [1 if is_true(count) else -1 for count in (inputs > 0).sum(axis=1)]
    return Table.from_arrays(inputs, labels, classify=True, target="d")


def parity(bits: int = 3) -> Table:
    return logic(bits, lambda count: count % 2 == 1)


def batch_table() -> Table:
    inputs = [(1, 1), (1, 2), (2, 1), (2, 2)]
    return Table.from_arrays(inputs, [-1, 1, 1, 1], classify=True, target="d")


def least_squares_table() -> Table:
    inputs = [(1, 1, 0), (1, 0, 1), (1, 1, 1)]
    return Table.from_arrays(inputs, [1, 1, -1], classify=True, target="d")


def moons(rows: int = 400, noise: float = 0.1, seed: int = 0) -> Table:
    """Two half circles, each reaching into the other."""
    lower = np.arange(rows) % 2 == 1
    angle = np.linspace(0, np.pi, rows)
    points = np.column_stack([np.cos(angle), np.sin(angle)])
    points[lower] = (1, 0.5) - points[lower]
    points += np.random.default_rng(seed).normal(0, noise, points.shape)
    labels = np.where(lower, "lower", "upper")
    return Table.from_arrays(points, labels, classify=True, target="moon")


def echo(samples: int = 16_000, seed: int = 0) -> Signals:
    """Coloured noise in bursts, through a ringing 24-tap path, with noise 40 dB under the echo."""
    random = np.random.default_rng(seed)
    loudness = np.maximum(np.sin(2 * np.pi * 3 * np.arange(samples) / _CALL_RATE) + 0.7, 0.02)
    far = _filtered(random.normal(size=samples), 0.6 ** np.arange(16)) * loudness
    far *= 0.7 / np.abs(far).max()
    heard = _filtered(far, _echo_path())
    return _call(far, heard + random.normal(0, 0.01 * heard.std(), samples))


def double_talk(seconds: int = 6, seed: int = 0) -> Signals:
    """A call between two buzzing voices. The near one joins in for the middle third."""
    random, samples = np.random.default_rng(seed), seconds * _CALL_RATE
    far = 0.7 * voice(samples, 110, random)
    heard = _filtered(far, _echo_path())
    near = voice(samples, 210, random) * (np.arange(samples) * 3 // samples == 1)
    near *= heard.std() / near.std() / 3**0.5
    return _call(far, heard + near + random.normal(0, 0.01 * heard.std(), samples))


def voice(samples: int, pitch: float, random: np.random.Generator) -> NDArray[np.float64]:
    """Syllables of pulses or hiss, each through two resonances of its own. It peaks at 1."""
    syllables, ring = list[NDArray[np.float64]](), np.arange(80)
    while sum(map(len, syllables)) < samples:
        length = int(random.uniform(0.1, 0.3) * _CALL_RATE)
        first, last = pitch * random.uniform(0.8, 1.25, 2)
        cycles = np.cumsum(np.linspace(first, last, length)) / _CALL_RATE
        source = np.diff(cycles // 1, prepend=0) + random.normal(0, 0.02, length)
        if random.random() < 0.2:
            source = random.normal(0, 0.04, length)
        formants = random.uniform((300, 900), (900, 3000))[:, None] / _CALL_RATE
        tract = (1, 0.5) @ (0.94**ring * np.cos(2 * np.pi * formants * ring))
        pause = np.zeros(int(random.exponential(0.04) * _CALL_RATE))
        syllables += [_filtered(source, tract) * np.hanning(length) ** 0.5, pause]
    speech = np.concatenate(syllables)[:samples]
    return speech / np.abs(speech).max()


def _echo_path() -> NDArray[np.float64]:
    ring = np.arange(20)
    return np.concatenate([np.zeros(4), 0.4 * 0.8**ring * np.cos(1.1 * ring)])


def _call(far: NDArray[np.float64], heard: NDArray[np.float64]) -> Signals:
    reference, desired = (
        Recording.from_array(values, name, _CALL_RATE, WAV)
        for name, values in (("far end", far), ("microphone", heard))
    )
    return Signals(reference, desired)


def hum(samples: int = 10_000, seed: int = 0) -> Signals:
    """A pulse train under 50 Hz hum, with the mains' sine and cosine as references."""
    phase = 2 * np.pi * 50 * (np.arange(samples) / _LEAD_RATE)
    waves = np.column_stack([np.sin(phase), np.cos(phase)])
    mains = Recording.from_array(waves, "", _LEAD_RATE, CSV)
    return Signals(
        replace(mains, channels=("sine", "cosine")), _lead(0.4 * np.sin(phase + 1), seed)
    )


def mains(samples: int = 10_000, seed: int = 0) -> Signals:
    """The same pulses alone, under hum at 50.1 Hz and its third harmonic."""
    phase = 2 * np.pi * 50.1 * np.arange(samples) / _LEAD_RATE
    return Signals(_lead(0.4 * np.sin(phase + 1) + 0.12 * np.sin(3 * phase), seed))


def _lead(hum: NDArray[np.float64], seed: int) -> Recording:
    time = np.arange(len(hum)) / _LEAD_RATE
    pulses = 0.3 * np.exp(-(((time % 0.8 - 0.4) / 0.015) ** 2))
    noise = np.random.default_rng(seed).normal(0, 0.002, len(hum))
    return Recording.from_array(pulses + hum + noise, "lead", _LEAD_RATE, CSV)


def equalizer(width: float = 3.1, samples: int = 20_000, seed: int = 0) -> Signals:
    """±1 symbols through a raised-cosine channel, with noise of variance 0.001.

    The filter hears the channel's output and is to give back the symbols, 7 samples late.
    """
    random = np.random.default_rng(seed)
    symbols = random.choice((-1.0, 1.0), samples)
    channel = np.concatenate([[0], (1 + np.cos(2 * np.pi * np.arange(-1, 2) / width)) / 2])
    received = _filtered(symbols, channel) + random.normal(0, 0.001**0.5, samples)
    return Signals(
        Recording.from_array(received, "received", form=CSV),
        Recording.from_array(symbols, "symbols", form=CSV),
    )


def qam(symbols: int = 12_000, seed: int = 0) -> Signals:
    """The preamble alone is known, and the burst begins after 300 symbols of noise."""
    random = np.random.default_rng(seed)
    sent = random.choice(CONSTELLATIONS["16qam"].symbols, symbols)
    echoes = np.concatenate((np.zeros(300), [0.15j, 0.6 - 0.5j, -0.2 - 0.25j, 0.1]))
    return Signals.capture(_noisy(_filtered(sent, echoes), 30, random), sent[:1000])


def blind_qpsk(symbols: int = 12_000, seed: int = 0) -> Signals:
    """Raised-cosine pulses, sampled off their peaks, and an echo."""
    random = np.random.default_rng(seed)
    pulses = np.kron(random.choice(CONSTELLATIONS["qpsk"].symbols, symbols), [1, 0])
    time = np.arange(-8, 9) / 2 + 0.2
    pulse = np.sinc(time) * np.cos(0.4 * np.pi * time) / (1 - (0.8 * time) ** 2)
    heard = _filtered(pulses, np.convolve(pulse, [0.8 + 0.4j, 0, 0, -0.3 + 0.35j]))
    return Signals.capture(_noisy(heard, 22, random))


def backplane(symbols: int = 12_000, seed: int = 0) -> Signals:
    """Real samples. All the sent symbols are known, as in a test with a pattern generator."""
    random = np.random.default_rng(seed)
    sent = random.choice(np.real(CONSTELLATIONS["pam4"].symbols), symbols)
    heard = _filtered(sent, np.array([0.15, 1, 0.8, 0.45, 0.2]))
    return Signals.capture(_noisy(heard, 30, random), sent)


def _noisy(signal: Values, snr_db: float, random: np.random.Generator) -> Values:
    noise = from_parts(random.normal(size=as_parts(signal).shape), np.iscomplexobj(signal))
    return signal + noise * signal.std() / noise.std() * 10 ** (-snr_db / 20)


def _filtered(signal: Values, response: Values) -> Values:
    return np.convolve(signal, response)[: len(signal)]
