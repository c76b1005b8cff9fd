"""Every engine equals the NumPy reference, which in turn equals outside witnesses."""

import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import padasip
import pytest
from apytypes import APyFixed

from adaline import AdaptiveFilter, reference
from adaline.design import Design
from adaline.formats import OVERFLOWS, ROUNDINGS, Precision, Q
from adaline.learner import LayeredLearner, Learner
from adaline.reference import Reference
from adaline.reference_numbers import fitted, rounded, values_of
from adaline.spec.lookahead import form_of
from adaline.spec.rules import RULES
from adaline.stream import Stream
from tests.campaigns.random_designs import random_design
from tests.model import witness
from tests.model.test_learner import random_stream


def assert_equal_runs(design, learner, expected, stream):
    def same(ours, theirs):
        if design.precision:
            return np.array_equal(ours, theirs)
        return np.allclose(ours, theirs, rtol=1e-9, atol=1e-9)

    for ours, theirs in zip(learner.run(stream), expected.run(stream), strict=True):
        assert same(ours, theirs), design
    assert same(learner.weights, expected.weights), design


def in_float(design):
    return replace(design, precision=None, step=2**-7, weights=np_weights(design))


def np_weights(design):
    rng = np.random.default_rng(0)
    return [row for shape in design.layers for row in rng.uniform(-1, 1, shape).tolist()]


def test_lms_by_hand_and_against_padasip():
    weights, errors = reference.lms([[1, 1], [1, 2]], [1, -1], 0.25)
    assert (weights.tolist(), errors.tolist()) == ([-0.1875, -0.625], [1, -1.75])
    rng = np.random.default_rng(0)
    X, d = rng.normal(size=(500, 6)), rng.normal(size=500)
    theirs = padasip.filters.FilterLMS(6, mu=0.02, w="zeros")
    weights, errors = reference.lms(X, d, 0.02)
    assert errors == pytest.approx(theirs.run(d, X)[1], abs=1e-12)
    assert weights == pytest.approx(theirs.w, abs=1e-12)
    assert AdaptiveFilter(1, 0.02, channels=6).process(X, d)[1] == pytest.approx(errors, abs=1e-12)


def test_it_imports_no_numba():
    script = "import sys, adaline.reference; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(("rounding", "overflow"), list(itertools.product(ROUNDINGS, OVERFLOWS)))
def test_rounding_and_overflow_equal_apytypes_for_every_word(rounding, overflow):
    source, target = Q(4, 5), Q(2, 2)
    modes = witness.ROUNDINGS[rounding], witness.OVERFLOWS[overflow]
    words = np.arange(source.min_word, source.max_word + 1)
    ours = rounded(values_of(words, source), target, rounding)
    theirs = [APyFixed.from_float(word * source.lsb, 4, 5).cast(2, 2, *modes) for word in words]
    assert fitted(ours, target, overflow).tolist() == list(map(float, theirs))


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
@pytest.mark.parametrize(
    ("arch", "rule"),
    [
        (arch, name)
        for arch in ("direct", "pipelined")
        for name, rule in RULES.items()
        if arch == "direct" or not (rule.is_madaline or rule.is_guarded)
    ],
)
def test_each_rule_and_schedule(arch, rule, fixed):
    for seed in range(24):
        design = random_design(seed, arch=arch, rule=rule)
        design = design if fixed else in_float(design)
        stream = random_stream(np.random.default_rng(seed), design, 50)
        assert_equal_runs(design, Learner(design, seed % 3 == 0), Reference(design), stream)


@pytest.mark.parametrize("rule", ["lms", "nlms"])
@pytest.mark.parametrize("taps", [4, 25])
def test_the_kernels_for_short_and_long_float_filters(rule, taps):
    design = Design(taps=taps, bias=False, rule=rule, step=2**-6, shrink_bits=2)
    learner, stream = Learner(design), random_stream(np.random.default_rng(0), design, 5000)
    assert learner._layers[0].short == (taps == 4)
    assert_equal_runs(design, learner, Reference(design), stream)


def test_the_kernel_that_converts_rows_as_it_goes():
    design = Design(inputs=40, step=2**-7, precision=Precision("Q2.6", "Q2.14", "Q3.8"))
    x, d = np.split(np.random.default_rng(0).normal(size=(100, 41)), [40], axis=1)
    learner, control, q = Learner(design), np.zeros(100, np.uint8), design.fixed
    expected = Reference(design).run(Stream(q.input.to_words(x), q.output.to_words(d), control))
    assert learner.converts_rows
    assert np.array_equal(learner.learn_reals(x, d, control)[1], expected.errors)


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
def test_look_ahead_in_both_forms(fixed):
    forms = set()
    for seed in range(40):
        design = random_design(seed, arch="lookahead")
        forms.add(form_of(design).two_clock)
        design = design if fixed else in_float(design)
        stream = random_stream(np.random.default_rng(seed), design, 90)
        assert_equal_runs(design, Learner(design), Reference(design), stream)
    assert forms == {True, False}


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
def test_rule_two_learning(fixed):
    moved = 0
    for seed in range(30):
        units = (10, 3) if seed % 10 == 0 else (4, 3)[: 1 + seed % 2]
        settings = {"rule": "madaline-2", "units": units, "update": "online", "frozen": False}
        design = random_design(seed, arch="direct", **settings)
        design = design if fixed else replace(in_float(design), step=0.4)
        stream = random_stream(np.random.default_rng(seed), design, 30)
        learner = LayeredLearner(design)
        assert_equal_runs(design, learner, Reference(design, teach_layers=True), stream)
        moved += not np.array_equal(learner.weights, Learner(design).weights)
    assert moved > 15
