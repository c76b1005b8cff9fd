"""Look-ahead LMS is plain LMS: exactly in float, and to within rounding in fixed point."""

import pickle
from dataclasses import replace

import numpy as np
import padasip
import pytest
import soundfile

from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import Precision
from adaline.learner import Learner
from adaline.spec.lookahead import form_of
from adaline.stream import FREEZE, LAST, SHRINK_SHIFT, Stream

FILTER = Design(taps=16, bias=False, step=2**-5, arch="lookahead")


def echo(x, seed=0, noise=1e-3):
    rng = np.random.default_rng(seed)
    path = rng.normal(size=16)
    return np.convolve(x, path / np.linalg.norm(path) / 2)[: len(x)] + rng.normal(0, noise, len(x))


def stream_of(design, x, d, control=None):
    control = np.zeros(len(d), np.uint8) if control is None else control
    x, d = x.reshape(len(d), -1), d[:, None]
    if design.precision:
        x, d = design.fixed.input.to_words(x), design.fixed.output.to_words(d)
    return Stream(x, d, control)


def errors_of(design, x, d, control=None):
    errors = Learner(design).run(stream_of(design, x, d, control)).errors[:, 0]
    return design.fixed.output.to_reals(errors) if design.precision else errors


def busy_control(count, seed=3):
    rng = np.random.default_rng(seed)
    control = (rng.random(count) < 0.2) * FREEZE + (rng.random(count) < 0.02) * LAST
    return (control + (rng.integers(0, 4, count) << SHRINK_SHIFT)).astype(np.uint8)


def test_float_equals_padasip():
    x = np.random.default_rng(1).uniform(-1, 1, 3000)
    d = echo(x)
    rows = np.lib.stride_tricks.sliding_window_view(np.pad(x, (15, 0)), 16)[:, ::-1]
    _, expected, _ = padasip.filters.FilterLMS(16, mu=2**-3, w="zeros").run(d, rows)
    assert np.abs(errors_of(replace(FILTER, step=2**-3), x, d) - expected).max() < 1e-10


@pytest.mark.parametrize("two_clock", [False, True])
def test_both_forms_equal_lms_across_freezes_step_changes_and_tlast(two_clock):
    design = replace(FILTER, inputs=2, taps=5, bias=True, shrink_bits=2)
    x = np.random.default_rng(2).uniform(-1, 1, (3000, 2))
    stream = stream_of(design, x, echo(x[:, 0]), busy_control(3000))
    learner = Learner(design)
    layer = learner._layers[0]
    layer.correction = layer.correction._replace(two_clock=two_clock)
    expected = Learner(replace(design, arch="direct")).run(stream).errors
    assert np.abs(learner.run(stream).errors - expected).max() < 1e-10


@pytest.mark.parametrize(("step", "two_clock"), [(2**-5, True), (2**-3, False)])
def test_fixed_point_stays_within_rounding_of_direct(step, two_clock):
    design = replace(FILTER, step=step, shrink_bits=2, precision=Precision())
    assert form_of(design).two_clock == two_clock
    x = np.random.default_rng(4).uniform(-0.7, 0.7, 5000)
    both = [
        errors_of(replace(design, arch=arch), x, echo(x), busy_control(5000))
        for arch in ("lookahead", "direct")
    ]
    assert np.abs(both[0] - both[1]).max() <= 4 * design.fixed.output.lsb


def test_the_two_clock_form_holds_on_a_full_scale_constant():
    design = replace(FILTER, precision=Precision())
    errors = errors_of(design, np.full(500, -1.0), np.full(500, 0.9))
    assert np.abs(errors[100:]).max() <= 2 * design.fixed.output.lsb


_TIME = np.arange(4000)
LOUD = {  # at a step of 2⁻², each brings μ·‖u‖² near 2, where LMS stops being stable
    "constant": np.full(len(_TIME), 0.69),
    "square": 0.69 * np.sign(np.sin(0.031 * _TIME + 0.1)),
    "tone": 0.96 * np.sin(0.4 * _TIME),
    "noise": np.random.default_rng(6).uniform(-1, 1, len(_TIME)),
}


@pytest.mark.parametrize("name", LOUD)
def test_the_one_clock_form_holds_at_the_edge_of_stability(name):
    design, x = replace(FILTER, step=2**-2, precision=Precision()), LOUD[name]
    ours, direct = (
        np.mean(errors_of(replace(design, arch=arch), x, echo(x) / 4)[2000:] ** 2)
        for arch in ("lookahead", "direct")
    )
    assert abs(10 * np.log10(ours / direct)) < 0.1
    assert direct < 1e-4


@pytest.mark.parametrize(("step", "delay_costs_db"), [(2**-2, 0.1), (2**-1, 20)])
def test_on_speech_it_matches_direct_where_delayed_lms_does_not(shared_data, step, delay_costs_db):
    x, _ = soundfile.read(shared_data / "echo-far.wav")
    design = replace(FILTER, step=step, precision=Precision())
    db = {
        arch: 10 * np.log10(np.mean(errors_of(replace(design, arch=arch), x, echo(x)) ** 2))
        for arch in ("direct", "lookahead", "pipelined")
    }
    assert abs(db["lookahead"] - db["direct"]) < 0.1
    assert db["pipelined"] > db["direct"] + delay_costs_db


def test_pieces_and_pickling_change_no_bit():
    design = replace(FILTER, precision=Precision())
    x = np.random.default_rng(5).uniform(-1, 1, 9000)
    stream = stream_of(design, x, echo(x))
    learner, pieces = Learner(design), []
    for piece in np.s_[:1], np.s_[1:8], np.s_[8:8], np.s_[8:5000], np.s_[5000:]:
        pieces.append(learner.run(stream[piece]).nets)
        learner = pickle.loads(pickle.dumps(learner))
    assert np.array_equal(np.concatenate(pieces), Learner(design).run(stream).nets)


def test_a_correction_past_64_bits_is_refused():
    with pytest.raises(InputError, match="look-ahead correction needs"):
        replace(FILTER, precision=Precision("Q1.31", "Q2.30", "Q1.15"))
