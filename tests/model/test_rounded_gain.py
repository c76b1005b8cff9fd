"""A step that is no power of two, with its gain rounded to the error's width."""

from dataclasses import replace

import numpy as np
import pytest

from adaline.data import load
from adaline.design import Design
from adaline.formats import Precision
from adaline.learner import Learner
from adaline.options import Options, blank_design
from adaline.planning import plan
from adaline.reference import Reference
from adaline.stream import Stream
from tests.campaigns.random_designs import random_design, random_modem
from tests.model.test_learner import assert_witnessed, random_stream
from tests.model.test_reference import assert_equal_runs
from tests.model.witness import Witness


@pytest.mark.parametrize(
    ("rounding", "error", "gain"),
    [("half-even", 6, 4), ("half-up", 6, 5), ("truncate", -3, -3), ("half-even", 1, 1)],
)
def test_by_hand(rounding, error, gain):
    """The step is ¾·2⁻¹, so the gain is round(¾·error) halved."""
    q = Precision("Q4.0", "Q8.8", "Q8.0", rounding=rounding)
    learner = Learner(Design(bias=False, step=3 / 8, rounded_gain=True, precision=q))
    learner.run(Stream(np.array([[5]]), np.array([[error]]), np.zeros(1, np.uint8)))
    assert q.weight.to_reals(learner.weights).item() == 5 * gain / 2


@pytest.mark.parametrize("draw", [random_design, random_modem])
def test_the_engine_equals_the_reference(draw):
    for seed in range(24):
        design = draw(seed, step=0.043, rounded_gain=True)
        stream = random_stream(np.random.default_rng(seed), design, 30)
        assert_equal_runs(design, Learner(design), Reference(design), stream)


def test_words_equal_apytypes():
    for seed in range(12):
        rule = ("lms", "nlms", "sign-data")[seed % 3]
        design = random_design(seed, 4, arch="direct", rule=rule, hum=0.0, frozen=False, step=0.043)
        learner = Learner(design := replace(design, rounded_gain=True))
        stream = random_stream(np.random.default_rng(seed), design, 30)
        assert_witnessed(learner, Witness(design, learner.weights), stream)


def test_it_is_automatic_only_beside_automatic_formats():
    options = Options(taps=4, step=0.01)
    assert blank_design(options).rounded_gain
    assert plan(load("iris"), Options(step=0.01, epochs=1)).design.rounded_gain
    assert not blank_design(options, fixed=False).rounded_gain
    for given in {"output_format": "Q1.15"}, {"rounded_gain": False}:
        assert not blank_design(replace(options, **given)).rounded_gain
