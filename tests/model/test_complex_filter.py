"""The kernel for one complex output equals the reference, wherever its lanes and blocks end."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from adaline import Equalizer
from adaline.course.equalizer import receiver
from adaline.design import Design
from adaline.engine import layer, regressor
from adaline.engine.complex_filter import suits_lanes
from adaline.formats import ROUNDINGS, Precision
from adaline.learner import Learner
from adaline.reference import Reference
from adaline.spec.constellations import CONSTELLATIONS
from adaline.stream import Stream
from tests.campaigns.random_designs import with_random_weights
from tests.model import test_modem_arithmetic
from tests.model.test_learner import random_stream
from tests.model.test_modem_arithmetic import modem_design
from tests.model.test_reference import assert_equal_runs, in_float


def assert_equal_in_pieces(design, ends):
    learner, expected = Learner(design), Reference(design)
    stream = random_stream(np.random.default_rng(design.taps), design, ends[-1])
    for start, stop in pairwise((0, *ends)):
        assert_equal_runs(design, learner, expected, stream[start:stop])


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
@pytest.mark.parametrize("constellation", ["", *CONSTELLATIONS])
def test_it_equals_the_reference(constellation, fixed, monkeypatch):
    monkeypatch.delattr(layer, "any_rule")
    usual = {"is_complex": True, "outputs": 1, "arch": "direct", "update": "online"}
    monkeypatch.setattr(test_modem_arithmetic, "OVERFLOWS", ["saturate"])
    for taps in range(1, 10):
        rule = ("lms", "nlms", "sign-error")[(taps + len(constellation)) % 3]
        seed = f"lanes{constellation}{taps}"
        design = modem_design(seed, constellation, taps=taps, rule=rule, frozen=False, **usual)
        assert_equal_in_pieces(design if fixed else in_float(design), (1, 3, 30))


@pytest.mark.parametrize("precision", [None, Precision("Q3.13", "Q2.30", "Q3.13")])
@pytest.mark.parametrize("settings", [{}, {"constellation": "16qam", "samples_per_symbol": 2}])
def test_no_update_is_lost_between_blocks(settings, precision):
    design = Design(taps=5, is_complex=True, bias=False, step=2**-7, shrink_bits=1, **settings)
    assert_equal_in_pieces(replace(design, precision=precision), (256, 256 + 530))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(
    ("formats", "leak", "in_lanes"),
    [
        (("Q1.23", "Q2.30", "Q1.23", 28), 0, True),  # the sum fills a float
        (("Q1.23", "Q2.40", "Q1.31", 36), 0, False),
        (("Q1.24", "Q2.44", "Q1.25"), 0, True),  # the update does
        (("Q1.29", "Q2.50", "Q1.29"), 0, False),
        (("Q1.15", "Q2.49", "Q1.15"), 2**-50, True),  # the weight does
        (("Q1.15", "Q2.51", "Q1.15"), 2**-4, False),
    ],
)
def test_words_at_the_limit_of_a_float_and_beyond_it(formats, leak, in_lanes, rounding):
    precision = Precision(*formats, rounding=rounding)
    design = Design(taps=3, is_complex=True, step=2**-2, leak=leak, precision=precision)
    assert suits_lanes(design) == in_lanes
    assert_equal_in_pieces(with_random_weights(design, 0), (40,))


@pytest.mark.parametrize("settings", [{"taps": 1}, {"taps": 6}, {"taps": 6, "arch": "pipelined"}])
def test_the_parts_of_complex64_give_the_same_as_when_they_are_widened(settings, monkeypatch):
    monkeypatch.setattr(regressor, "_WIDENED", 14)
    design = Design(is_complex=True, **settings)
    stream = random_stream(np.random.default_rng(0), design, 50)
    x, d = np.float32(stream.inputs), np.float32(stream.targets)
    narrow, wide = Learner(design), Learner(design)
    for part in slice(23), slice(23, 50):
        found = narrow.nets_and_errors(Stream(x, d, stream.control)[part])
        expected = wide.nets_and_errors(Stream(np.float64(x), np.float64(d), stream.control)[part])
        assert np.array_equal(found, expected)
        narrow = pickle.loads(pickle.dumps(narrow))


@pytest.mark.parametrize("precision", [None, Precision("Q3.13", "Q2.30", "Q3.13")])
def test_an_equalizer_gives_the_same_in_blocks_of_any_size(precision, monkeypatch):
    symbols, rng = np.array(CONSTELLATIONS["16qam"].symbols), np.random.default_rng(0)
    sent = rng.choice(symbols, 300)
    x = np.convolve(sent.repeat(2), [4, 1j]).astype(np.complex64)
    equalizer = Equalizer(5, "16qam", 2, precision=precision, step=2**-4, delay=1)
    outputs, decided = equalizer.process(x.astype(complex), sent[:150])
    nearest = symbols[abs(outputs[:, None] - symbols).argmin(axis=1)]
    assert np.array_equal(decided[2:], nearest[2:])  # the first outputs are 0, a tie
    assert np.array_equal(decided[151:], sent[150:-1])

    monkeypatch.setattr(receiver, "_BLOCK_VALUES", 28)
    equalizer.reset()
    pieces = equalizer.process(x[:401], sent[:150]), *map(equalizer.process, (x[401:402], x[402:]))
    assert np.array_equal(np.hstack(pieces), (outputs, decided))


def test_new_weights_leave_no_trace_of_a_divergence():
    design = Design(taps=1, is_complex=True, bias=False, step=1)
    learner, x, control = Learner(design), np.ones((200, 2)), np.zeros(200, np.uint8)
    learner.run(Stream(1e3 * x, x, control))
    assert np.isnan(learner.weights).all()
    learner.weights = [[0], [0]]
    learner.run(Stream(x / 2, x, control))
    assert learner.weights[:, 0] == pytest.approx([2, 0])
