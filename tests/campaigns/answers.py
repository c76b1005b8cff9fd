"""Default settings on random synthetic tasks whose truth is known.

Each result is set against the best constant-step LMS or NLMS, which is told the lag and the
offsets. The trained core is then driven at full scale, and 40 dB under its training level.
With --complex the signals are complex, and a quarter of them have a carrier offset.
"""

import argparse
import sys
from typing import NamedTuple

import numba
import numpy as np
from scipy import signal

from adaline import Options
from adaline.assessment import assess
from adaline.comparison import compare
from adaline.course.scaling import as_stream
from adaline.data import Signals
from adaline.learner import Learner
from adaline.parts import from_parts, from_rows
from adaline.planning import plan


class Task(NamedTuple):
    about: str
    taps: int
    x: np.ndarray
    d: np.ndarray
    lag: int
    offsets: tuple[float, float]
    truth: np.ndarray | None  # what the filter should take away; None if there is nothing
    scored: slice


class Result(NamedTuple):
    seed: int
    about: str
    short_db: float | None  # behind the best step, in error against the truth
    status: str
    loss_db: float
    stable: bool


def source(rng, kind, samples):
    x, time = rng.normal(size=samples), np.arange(samples)
    if kind == "tonal":
        tones = rng.uniform(0.05, 2.8, rng.integers(1, 4))
        x = sum(np.sin(f * time + rng.uniform(0, 6)) for f in tones) + x * rng.choice([1e-3, 0.05])
    elif kind == "pulses":
        x = np.exp(-(((time % rng.uniform(300, 900) - 100) / 12) ** 2)) + x / 50
        x -= x.mean()
    elif kind != "white":
        x = signal.lfilter([1], [1, -rng.uniform(0.3, 0.95)], x)
    if kind == "bursty":
        loudness = 10 ** rng.uniform(-0.7, 0, samples) * (rng.random(samples) < 0.6)
        x *= loudness[time // rng.integers(300, 1500)] + 0.003
    return x / x.std()


def complex_source(rng, kind, samples):
    """With the same bursts in both parts, and a spectrum that isn't centred."""
    turns = rng.uniform(-0.3, 0.3) * np.arange(samples) * rng.integers(2)
    return signal.hilbert(source(rng, kind, 2 * samples))[::2] * np.exp(2j * np.pi * turns) / 2**0.5


def draw(seed, is_complex=False):
    rng = np.random.default_rng([seed, 12])
    make, parts = (complex_source, 2) if is_complex else (source, 1)
    samples, taps = int(rng.choice([8000, 16000, 40000])), int(rng.choice([4, 8, 16, 32, 64]))
    kind = rng.choice(["white", "coloured", "tonal", "bursty"])
    wanted = rng.choice(["white", "coloured", "pulses", "bursty"])
    lag = int(rng.choice([0, 0, rng.integers(1, 600), -rng.integers(1, 100)]))
    gain, level, wanted_db = (
        10 ** rng.uniform(-3, 3),
        10 ** rng.uniform(-2, 2),
        rng.uniform(-20, 10),
    )
    if rng.random() < 0.25:
        wanted_db = rng.uniform(-50, -20)

    x, end = level * make(rng, kind, samples + 1400), samples
    silence = rng.choice(["none", "none", "start", "middle", "end"])
    first, last = {"start": (0, 0.25), "middle": (0.3, 0.5), "end": (0.7, 2)}.get(silence, (0, 0))
    x[int(700 * bool(first) + first * samples) : int(700 * bool(last) + last * samples)] = 0
    if silence == "end":
        end = int(first * samples) + min(lag, 0)
    length = rng.integers(max(taps // 2, 1), taps + 1)
    path = gain * from_parts(rng.normal(size=length * parts), is_complex)
    path *= np.exp(-np.arange(length) * rng.uniform(0, 4) / length)
    truth = np.convolve(x, path)[700 - lag :][:samples]
    rest = make(rng, wanted, samples) * truth.std() * 10 ** (wanted_db / 20)
    offsets = rng.choice([0, 0, 1]) * from_parts(rng.uniform(-30, 30, 2 * parts), is_complex)
    offsets *= (level, truth.std())
    learnable = rng.random() > 0.12

    about = f"{kind} input, {taps} taps, {samples} samples, lag {lag}, gain {gain:.2g}, "
    about += f"{wanted} signal at {wanted_db:+.0f} dB, silence: {silence}"
    about += ", offsets" * bool(offsets.any())
    if is_complex and rng.random() < 0.25:
        spin = rng.choice([-1, 1]) * 10 ** rng.uniform(-6, -2)
        truth *= np.exp(2j * np.pi * spin * np.arange(samples))
        about += f", a carrier offset of {spin:.2g}"
    # The last quarter, or more of the end if that is all but silent.
    energy = np.cumsum(abs(truth[: end - 100]) ** 2)
    scored = slice(min(end * 3 // 4, np.searchsorted(energy, 7 / 8 * energy[-1])), end - 100)
    x, d = x[700:][:samples] + offsets[0], truth * learnable + rest + offsets[1]
    return Task(
        about,
        taps,
        x,
        d,
        lag,
        offsets,
        truth if learnable else None,
        scored,
    )


@numba.njit(fastmath=True)
def textbook(x, d, taps, step, epsilon):
    """The outputs of LMS, or with an ε, of NLMS."""
    w, y = np.zeros(taps, x.dtype), np.zeros_like(x)
    for n in range(taps - 1, len(x)):
        power = epsilon
        for tap in range(taps):
            y[n] += w[tap] * x[n - tap]
            power += x[n - tap].real ** 2 + x[n - tap].imag ** 2
        gain = step * (d[n] - y[n]) / (power if epsilon else 1.0)
        for tap in range(taps):
            w[tap] += gain * np.conj(x[n - tap])
    return y


def best_error(task):
    x, d = np.roll(task.x - task.offsets[0], task.lag), task.d - task.offsets[1]
    x[: max(task.lag, 0)] = 0
    power = task.taps * x.var()
    outputs = (
        textbook(x, d, task.taps, 2.0**-halvings / (1 if epsilon else power), epsilon)
        for halvings in range(16)
        for epsilon in (0.0, power / 1000)
    )
    with np.errstate(all="ignore"):
        return np.nanmin([np.var((y - task.truth)[task.scored]) for y in outputs])


def stays_stable(design, level):
    """On noise, a tone and a square wave that reach `level`, the weights never run off the path."""
    q, time, path = design.fixed, np.arange(20_000), np.zeros(design.taps)
    path[0] = min(q.output.full_scale / q.input.full_scale, q.weight.full_scale) / 4
    noise = np.random.default_rng(0).uniform(-1, 1, len(time))

    def distance(learner):
        return np.linalg.norm(from_rows(learner.real_weights, design.is_complex) - path)

    for x in noise, np.sin(0.2 * time), np.sign(np.sin(0.01 * time)):
        parts = q.input.to_words(level * np.column_stack((x, np.roll(x, 8)))[:, : design.parts])
        x, learner = from_parts(q.input.to_reals(parts), design.is_complex), Learner(design)
        late = np.pad(x, ((design.bulk_delay, 0), (0, 0)))[: len(time)]
        stream = as_stream(design, x, path[0] * late, np.zeros(len(time), np.uint8))
        first = distance(learner)
        for start in range(0, len(time), 1000):
            learner.run(stream[start : start + 1000])
            if distance(learner) > 1.1 * first:
                return False
    return True


def attempt(seed, is_complex=False, **settings):
    task, blocks = draw(seed, is_complex), []
    planned = plan(Signals.from_arrays(task.x, task.d), Options(taps=task.taps, **settings))
    found = compare(planned, sink=lambda output, _: blocks.append(output))
    design, short = found.fixed.design, None
    if task.truth is not None:
        output = np.roll(np.concatenate(blocks), -design.target_delay) - task.offsets[1]
        missed = (output - task.truth)[task.scored.start : task.scored.stop - design.target_delay]
        short = 10 * np.log10(np.var(missed) / best_error(task))
    levels = design.fixed.input.full_scale, planned.course.input_peak / 100
    stable = all(stays_stable(design, level) for level in levels)
    return Result(seed, task.about, short, assess(found).status, found.loss_db, stable)


def failures(results):
    """The results that break a promise on their own."""
    return [
        result
        for result in results
        if not result.stable
        or (result.status == "good" and (result.short_db is None or result.short_db > 6))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--complex", action="store_true")
    parser.add_argument("--samples-per-clock", type=int)
    arguments = parser.parse_args()
    results = [
        attempt(seed, arguments.complex, samples_per_clock=arguments.samples_per_clock)
        for seed in range(arguments.seed, arguments.seed + arguments.tasks)
    ]
    learnable = sorted((r for r in results if r.short_db is not None), key=lambda r: -r.short_db)
    near = sum(result.short_db <= 3 for result in learnable)
    print(f"{near} of {len(learnable)} learnable tasks are within 3 dB of the best step.")
    print(f"The median is {np.median([result.short_db for result in learnable]):+.2f} dB.")
    for name, group in ("learnable", learnable), ("other", set(results) - set(learnable)):
        statuses = [result.status for result in group]
        print(f"The {name} tasks:", {s: statuses.count(s) for s in ("good", "doubtful", "bad")})
    losses = np.array([result.loss_db for result in results])
    print(f"Fixed point costs {max(losses):.2f} dB at most, and over 0.5 in {sum(losses > 0.5)}.")
    print(f"{sum(result.stable for result in results)} of {len(results)} cores stay stable.")
    for title, shown in ("The worst five:", learnable[:5]), ("Failures:", failures(results)):
        print(title)
        for r in shown:
            short = "nothing to learn" if r.short_db is None else f"{r.short_db:+.1f} dB"
            print(f"  seed {r.seed}: {short}, {r.status}{', unstable' * (not r.stable)}; {r.about}")
    return int(bool(failures(results)) or near < 0.95 * len(learnable))


if __name__ == "__main__":
    sys.exit(main())
