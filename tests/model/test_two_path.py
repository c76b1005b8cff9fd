"""The two-path rule against calls whose true echo is known, and against the reference."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from adaline import AdaptiveFilter, Design, Precision
from adaline.data.synthetic import voice
from adaline.errors import InputError
from adaline.learner import Learner
from adaline.reference import Reference
from adaline_sim import scenes as stimulus
from adaline_sim.bursts import first_samples
from tests.model import echo_scenes as scenes
from tests.model.echo_scenes import RATE
from tests.model.test_reference import assert_equal_runs

WORDS = Precision("Q1.15", "Q2.30", "Q2.15")
FAR = 0.6 * voice(24 * RATE, 110, np.random.default_rng(1))
NEAR = voice(4 * RATE, 210, np.random.default_rng(2))
LINE, OTHER_LINE = (scenes.room(seed, 64) for seed in (3, 4))
TALK = slice(8 * RATE, 12 * RATE)


def left_by(scene, rule="two-path", precision=WORDS, **options):
    canceller = AdaptiveFilter(scene.taps, rule=rule, precision=precision, **options)
    return scene.echo - canceller.process(scene.far, scene.mic)[0]


def depth(scene, span=TALK, **options):
    return scenes.reduction(scene.echo, left_by(scene, **options), span)


@pytest.mark.parametrize("precision", [None, WORDS], ids=["float", "fixed"])
@pytest.mark.parametrize("near_db", [None, 0, 6])
def test_a_second_talker_leaves_the_echo_cancelled(near_db, precision):
    scene = scenes.mixed(FAR, NEAR, LINE, near_db=near_db, onset=8)
    assert depth(scene, precision=precision) > 45
    assert near_db is None or depth(scene, rule="nlms") < 5


def test_a_new_path_is_learned_sooner_than_by_nlms():
    scene = scenes.mixed(FAR, NEAR, LINE, OTHER_LINE, onset=8)
    ours, nlms = (
        scenes.seconds_to_30_db(scene.echo, left_by(scene, rule), TALK.start)
        for rule in ("two-path", "nlms")
    )
    assert ours < min(nlms, 1.1)


@pytest.mark.parametrize(("far_gain", "echo_gain"), [(1e-4, 1), (3e4, 1), (1, 0.01), (1, 300)])
def test_no_threshold_depends_on_the_levels(far_gain, echo_gain):
    far, mic, echo, taps = scenes.mixed(FAR, NEAR, LINE, near_db=0, onset=8)
    scene = scenes.Scene(far * far_gain, *(far_gain * echo_gain * v for v in (mic, echo)), taps)
    assert depth(scene, precision=None) > 45


@pytest.mark.parametrize("times", [2, 6])
def test_the_guard_keeps_its_pace_at_higher_sample_rates(times):
    call = scenes.mixed(FAR[: TALK.stop], NEAR, LINE, near_db=0, onset=8)
    scene = scenes.Scene(*(signal.resample_poly(v, times, 1) for v in call[:3]), 96 * times)
    assert depth(scene, slice(times * TALK.start, None), sample_rate=times * RATE) > 30


HARD = scenes.hard_scenes(FAR, LINE, seed=5)


@pytest.mark.parametrize("name", HARD)
def test_it_keeps_up_with_nlms_where_the_echo_is_shallow_or_moves(name):
    late = slice(len(FAR) // 2, None)
    assert depth(HARD[name], late) > depth(HARD[name], late, rule="nlms") - 1.5


@pytest.mark.parametrize("level", [1, 0.1])
def test_recorded_speech_on_the_g168_paths(shared_data, level):
    talk, depths, seconds = slice(108_000, 140_000), [], []
    for number in range(3, 10):
        call = scenes.call(shared_data, f"D{number}", near_db=6, level=level)
        depths.append(depth(call, talk))
        call = scenes.call(shared_data, f"D{number}", new_path=f"D{number % 7 + 3}", level=level)
        seconds.append(scenes.seconds_to_30_db(call.echo, left_by(call), talk.start))
    assert min(depths) > 40
    assert np.median(seconds) < 1.1


@pytest.mark.parametrize("near_db", [0, -15])
@pytest.mark.parametrize("hertz", [425, 1000])
def test_a_talker_over_a_steady_tone_leaves_its_echo_cancelled(hertz, near_db):
    tone = 0.2 * np.sin(2 * np.pi * hertz / RATE * np.arange(TALK.stop))
    assert depth(scenes.mixed(tone, NEAR, LINE, near_db=near_db, onset=8)) > 40


def test_the_guard_comes_back_when_speech_follows_changing_tones():
    far = np.append(HARD["a new tone each second"].far[: 4 * RATE], FAR[: 12 * RATE])
    assert depth(scenes.mixed(far, NEAR, LINE, near_db=0, onset=12), slice(12 * RATE, None)) > 30


def test_it_holds_the_weights_while_the_talker_talks():
    scene = scenes.mixed(FAR, NEAR, LINE, near_db=0, onset=8)
    canceller = AdaptiveFilter(64, rule="two-path", precision=WORDS)
    canceller.process(scene.far[: TALK.start], scene.mic[: TALK.start])
    before = canceller.weights
    canceller.process(scene.far[TALK], scene.mic[TALK])
    assert canceller.weights == pytest.approx(before, abs=1e-3)
    assert before == pytest.approx(LINE, abs=0.01)


@pytest.mark.parametrize(
    ("inputs", "taps", "block", "fixed"),
    [
        *((*shape, fixed) for shape in ((1, 3, 8), (2, 3, 4), (1, 3, 512)) for fixed in (1, 0)),
        *((1, taps, block, 0) for taps, block in ((16, 8), (19, 32), (50, 512))),  # in groups
    ],
)
@pytest.mark.long
def test_the_engine_equals_the_reference_through_a_whole_call(inputs, taps, block, fixed):
    settings = {"rule": "two-path", "step": 0.5, "guard_block": block, "precision": WORDS}
    design = Design(inputs=inputs, taps=taps, bias=False, **settings)
    paced = replace(design, guard_block=8 if fixed else 32)
    call = list(first_samples(stimulus.bursts(paced, 0), stimulus.length(paced)))
    design = design if fixed else replace(design, precision=None)
    learner, expected = Learner(design), Reference(design)
    for stream in (burst.stream for burst in call):
        if not fixed:
            stream = replace(stream, inputs=stream.inputs / 2**15, targets=stream.targets / 2**15)
        assert_equal_runs(design, learner, expected, stream)
    assert learner.held_samples == expected.guard.held
    assert learner.held_samples > 50 or block > 8


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"bias": True}, "--rule nlms"),
        ({"leak": 2**-9}, "--rule nlms"),
        ({"update": 8}, "--rule nlms"),
        ({"epsilon": 0.1}, "--rule nlms"),
        ({"arch": "pipelined"}, "--arch direct or folded"),
        ({"guard_block": 100}, "power of two"),
    ],
    ids=str,
)
def test_what_it_lacks_is_refused_with_the_cure(options, cure):
    with pytest.raises(InputError, match=cure):
        AdaptiveFilter(8, rule="two-path", **options)
