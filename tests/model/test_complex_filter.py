"""The kernel for one complex output equals the reference, wherever its lanes and blocks end."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from adaline.design import Design
from adaline.engine import layer
from adaline.formats import Precision
from adaline.learner import Learner
from adaline.reference import Reference
from adaline.spec.constellations import CONSTELLATIONS
from tests.campaigns.random_designs import with_random_weights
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


@pytest.mark.parametrize(
    "formats",
    [
        ("Q1.31", "Q2.14", "Q1.15"),
        ("Q1.32", "Q2.14", "Q1.15"),
        ("Q1.15", "Q2.40", "Q1.15", 32),
        ("Q1.15", "Q2.40", "Q1.15", 33),
        ("Q1.15", "Q2.30", "Q1.31"),
        ("Q1.15", "Q2.30", "Q1.32"),
    ],
    ids=str,
)
def test_words_at_the_limit_of_the_lanes_and_beyond_it(formats):
    design = Design(taps=3, is_complex=True, step=2**-2, precision=Precision(*formats))
    assert_equal_in_pieces(with_random_weights(design, 0), (40,))
