"""Hum removal with no reference, against signals whose hum is known."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import signal

from adaline import AdaptiveFilter, Precision
from adaline.course import course_for
from adaline.data import Signals
from adaline.errors import InputError
from adaline.learner import Learner, Oscillator
from adaline.reference import Reference
from adaline.spec import mains
from adaline_sim import scenes
from adaline_sim.bursts import first_samples
from tests.campaigns.random_designs import random_design
from tests.model.test_reference import assert_equal_runs, in_float

BOTH = pytest.mark.parametrize("precision", [None, Precision()], ids=["float", "fixed"])


def hum_at(hertz, rate, sizes=(0.3, 0, 0.1), seconds=8):
    phase = 2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate
    carried = enumerate(sizes[: mains.harmonics_below_half(hertz, rate)], 1)
    return sum(size * np.sin(n * phase + n) for n, size in carried)


def band_db(values, low, high, rate=1000):
    """After two seconds."""
    frequencies, power = signal.periodogram(values[2 * rate :], rate, "hann")
    return 10 * np.log10(power[(frequencies >= low) & (frequencies <= high)].sum())


def falls_db(hum, rate, /, **options):
    """After two seconds, beside a slow signal that must stay."""
    wanted = 0.1 * np.sin(2 * np.pi * 1.3 * np.arange(len(hum)) / rate)
    cleaned = AdaptiveFilter(sample_rate=rate, **options).process(wanted + hum)[1]
    late = slice(round(2 * rate), None)
    return 10 * np.log10(hum[late].var() / (cleaned - wanted)[late].var())


@BOTH
@pytest.mark.parametrize("rate", [90, 128, 250, 360, 1000, 8000, 44_100, 192_000])
@pytest.mark.parametrize(("hum", "off"), [(50, 0.1), (60, -0.1), (50, -0.4)])
def test_hum_that_is_a_little_off_falls_at_any_rate(rate, hum, off, precision):
    assert falls_db(hum_at(hum + off, rate), rate, hum=hum, precision=precision) > 25


def test_it_is_the_following_that_does_that():
    assert falls_db(hum_at(50.1, 1000), 1000, hum=50, followed_harmonic=0) < 12


def test_a_buzz_with_no_first_harmonic_is_followed_by_its_second():
    buzz = hum_at(50.1, 1000, (0, 0.3, 0, 0.1))
    assert falls_db(buzz, 1000, hum=50, followed_harmonic=2) > 25


@pytest.mark.parametrize("hertz", [49.2, 49.95, 50, 50.8])
def test_the_oscillator_finds_the_mains_beside_an_offset(hertz):
    design = AdaptiveFilter(hum=50, sample_rate=500).design
    oscillator = Oscillator(design)
    oscillator.waves(3 + hum_at(hertz, 500))
    assert mains.frequency(design, oscillator.correction) == pytest.approx(hertz, abs=0.01)


def test_a_steady_oscillator_makes_the_textbook_notch():
    """Widrow and others (1975): the notch is step / 2 radians a sample wide on each side."""
    step, rate = 2**-6, 1024
    edge = 64 + step / 2 * rate / (2 * np.pi)
    tone = np.sin(2 * np.pi * edge * np.arange(20 * rate) / rate)
    notch = AdaptiveFilter(step=step, hum=64, sample_rate=rate, harmonics=1, followed_harmonic=0)
    assert notch.process(tone)[1][rate:].var() / tone.var() == pytest.approx(0.5, rel=0.03)


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
def test_the_engine_equals_the_reference(fixed):
    retuned = 0
    for seed in range(12):
        design = random_design(seed, arch="direct", hum=50, rule="lms", sample_rate=220)
        call = list(first_samples(scenes.bursts(design, seed), 300))
        design = design if fixed else in_float(design)
        learner, expected = Learner(design), Reference(design)
        for stream in (burst.stream for burst in call):
            stream = stream if fixed else replace(stream, targets=stream.targets / 1000.1)
            assert_equal_runs(design, learner, expected, stream)
            assert learner.oscillator.correction == expected.mains.correction
        retuned += bool(learner.oscillator.correction)
    assert retuned > 4


@BOTH
def test_any_split_gives_the_same_bits(precision):
    noisy, results = hum_at(50.2, 1000), []
    whole, pieces = (AdaptiveFilter(hum=50, sample_rate=1000, precision=precision) for _ in "ab")
    for start, stop in pairwise([0, 1, 1, 140, 4000, len(noisy)]):
        results.append(pieces.process(noisy[start:stop]))
        pieces = pickle.loads(pickle.dumps(pieces))
    assert np.array_equal(np.hstack(results), whole.process(noisy))


def test_a_course_serves_the_cores_own_sines_in_any_order():
    noisy, design = hum_at(50.2, 1000, seconds=30), AdaptiveFilter(hum=50, sample_rate=1000).design
    course, waves = course_for(design, Signals.from_arrays(noisy)), Oscillator(design).waves(noisy)
    for start, stop in (20_000, 21_000), (5, 9), (20_500, 30_000), (0, 20_000):
        assert np.array_equal(course.read(start, stop).inputs, waves[start:stop])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hum": 50}, "give --sample-rate"),
        ({"hum": 50, "sample_rate": 50}, "looks like an offset"),
        ({"hum": 50, "sample_rate": 250, "harmonics": 5}, "use 1 to 4"),
        ({"hum": 50, "sample_rate": 1000, "taps": 8}, "leave out --taps"),
        ({"hum": 50, "sample_rate": 1000, "frozen": True}, "leave --frozen out"),
        ({"hum": 50, "sample_rate": 1000, "arch": "pipelined"}, "direct or folded"),
        ({"hum": -50, "sample_rate": 1000}, "give it in Hz"),
        ({"harmonics": 3}, "give --hum"),
    ],
    ids=str,
)
def test_what_cannot_work_is_refused_with_the_cure(options, message):
    with pytest.raises(InputError, match=message):
        AdaptiveFilter(**options)
