import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import padasip
import pytest

from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import OVERFLOWS, ROUNDINGS, Precision, Q
from adaline.learner import Learner
from adaline.stream import FREEZE, KNOWN, LAST, SHRINK_SHIFT, Stream
from tests.campaigns.random_designs import PLAIN_RULES
from tests.model.witness import Witness, from_word, to_word, whole

LEARNING_RULES = (*PLAIN_RULES, "perceptron", "madaline-1")


def random_design(rng, rule, rounding="half-even", overflow="saturate"):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def any_format(most):
        return Q(int(rng.integers(1, 5)), int(rng.integers(1, most)))

    while True:
        taps = pick(0, 0, 1, 3, 9)
        formats = pick(any_format(6), any_format(24), "bipolar"), any_format(44), any_format(20)
        try:
            return Design(
                inputs=pick(1, 2, 5),
                taps=taps,
                outputs=1 if taps else pick(1, 1, 3),
                bias=pick(True, False),
                units=(pick(2, 3, 4),) if rule == "madaline-1" else (),
                vote=pick("majority", "or", "and"),
                rule=rule,
                step=pick(1, 1, 0.7) * 2.0 ** pick(2, 0, -1, -3, -6, -12, -40),
                update=pick("online", "online", "online", "batch"),
                leak=pick(0, 0, 0, 2.0**-1, 2.0**-6),
                epsilon=pick(None, None, 0.01),
                shrink_bits=pick(0, 2, 4),
                precision=Precision(*formats, int(rng.integers(2, 30)), rounding, overflow),
                arch=pick("direct", "direct", "pipelined"),
            )
        except InputError:
            continue


def random_words(rng, q, shape):
    if q.bipolar:
        return rng.choice([-1, 1], shape)
    words = rng.integers(q.min_word, q.max_word + 1, shape) >> rng.choice([0, 0, 3, 9], shape)
    return np.where(rng.random(shape) < 0.2, rng.choice([q.min_word, q.max_word, 0], shape), words)


def random_stream(rng, design, samples):
    control = (
        (rng.random(samples) < 0.1) * FREEZE
        | (rng.random(samples) < 0.07) * LAST
        | rng.integers(0, design.max_shrink + 1, samples) << SHRINK_SHIFT
    ).astype(np.uint8)
    control[-1] |= LAST
    if design.constellation:
        control[rng.random(samples) < 0.3] |= KNOWN
    if design.precision is None:
        inputs = rng.normal(size=(samples, design.port_inputs))
        return Stream(inputs, rng.normal(size=(samples, design.port_targets)), control)
    inputs = random_words(rng, design.fixed.input, (samples, design.port_inputs))
    return Stream(
        inputs, random_words(rng, design.fixed.output, (samples, design.port_targets)), control
    )


def assert_witnessed(learner, witness, stream):
    results = learner.run(stream)
    for n, control in enumerate(stream.control.tolist()):
        flags = control & FREEZE, (control & ~LAST) >> SHRINK_SHIFT, control & LAST
        expected = witness.sample(stream.inputs[n], stream.targets[n], *flags)
        ours = results.nets[n].tolist(), results.errors[n].tolist()
        assert ours == expected, (n, learner.design)
    assert learner.weights.tolist() == [list(map(to_word, row)) for row in witness.weights]


@pytest.mark.parametrize("overflow", OVERFLOWS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("rule", LEARNING_RULES)
def test_words_equal_the_formulas_in_apytypes(rule, rounding, overflow):
    rng = np.random.default_rng(list((rule + rounding + overflow).encode()))
    overflows = 0
    for trial in range(40 if rule == "lms" else 10):
        design = random_design(rng, rule, rounding, overflow)
        learner = Learner(design, tally=trial % 3 == 0)
        learner.weights = random_words(rng, design.fixed.weight, design.layers[0])
        witness = Witness(design, learner.weights, design.update_delay)
        assert_witnessed(learner, witness, random_stream(rng, design, 40))
        if trial % 3 == 0:
            assert sum(tally.overflows for tally in learner.tallies) == witness.overflows
        overflows += witness.overflows
    assert overflows > 50


def test_layers_feed_exact_signs_forward():
    rng = np.random.default_rng(0)
    q = Precision("Q3.5", "Q2.14", "Q3.6", coefficient_bits=9)
    design = Design(inputs=4, outputs=3, units=(5, 4), rule="madaline-2", precision=q)
    layers = [random_words(rng, q.weight, shape) for shape in design.layers]
    design = replace(design, weights=[row * q.weight.lsb for layer in layers for row in layer])
    stream = random_stream(rng, design, 50)
    results, witness = Learner(design).run(stream), Witness(design, [])
    for n, words in enumerate(stream.inputs):
        x = [from_word(word, q.input) for word in words]
        for layer in layers:
            rows = [[from_word(word, q.weight) for word in row] for row in layer]
            nets = [witness.net(row, [*x, whole(1)]) for row in rows]
            x = [whole(1 if net >= 0 else -1) for net in nets]
        assert results.nets[n].tolist() == list(map(to_word, nets))
        assert results.decisions[n] == nets.index(max(nets))


@pytest.mark.parametrize(
    ("rule", "peer"),
    [
        ("lms", lambda: padasip.filters.FilterLMS(12, mu=0.02, w="zeros")),
        ("nlms", lambda: padasip.filters.FilterNLMS(12, mu=0.02, eps=0.01, w="zeros")),
        ("sign-sign", lambda: padasip.filters.FilterSSLMS(12, mu=0.02, w="zeros")),
    ],
)
def test_float_equals_padasip(rule, peer):
    rng = np.random.default_rng(1)
    x, d = rng.normal(size=(2, 2000))
    windows = np.lib.stride_tricks.sliding_window_view(np.r_[np.zeros(11), x], 12)[:, ::-1]
    theirs = peer()
    outputs, errors, _ = theirs.run(d, windows)
    ours = Learner(Design(taps=12, bias=False, rule=rule, step=0.02, epsilon=0.01))
    results = ours.run(Stream(x[:, None], d[:, None], np.zeros(2000, np.uint8)))
    assert results.nets[:, 0] == pytest.approx(outputs, abs=1e-12, rel=0)
    assert results.errors[:, 0] == pytest.approx(errors, abs=1e-12, rel=0)
    assert ours.weights[0] == pytest.approx(theirs.w, abs=1e-12, rel=0)


@pytest.mark.parametrize("rule", [rule for rule in LEARNING_RULES if rule != "nlms"])
def test_float_is_fixed_point_without_the_rounding(rule):
    rng = np.random.default_rng(2)
    q = Precision("Q4.8", "Q6.40", "Q8.32", coefficient_bits=46)
    for _ in range(10):
        real = replace(random_design(rng, rule), precision=None, step=2**-6)
        stream = random_stream(rng, real, 60)
        words = Stream(
            q.input.to_words(stream.inputs), q.output.to_words(stream.targets), stream.control
        )
        stream = replace(stream, inputs=q.input.to_reals(words.inputs))
        fixed = Learner(replace(real, precision=q)).run(words)
        assert Learner(real).run(stream).nets == pytest.approx(fixed.nets * 2.0**-32, abs=1e-7)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("rule", [*LEARNING_RULES, "two-path"])
def test_any_split_gives_the_same_bits(rule, fixed):
    rng = np.random.default_rng(3)
    for _ in range(12):
        design = random_design(rng, rule)
        if not fixed:
            design = replace(design, precision=None, step=2**-9, taps=design.taps * 5)
        stream = random_stream(rng, design, 5000)
        whole_run, pieces = Learner(design), Learner(design)
        expected, nets = whole_run.run(stream).nets, []
        for start, stop in pairwise([0, 0, 1, 3, *np.sort(rng.integers(3, 5000, 3)), 5000]):
            nets.append(pieces.run(stream[start:stop]).nets)
            pieces = pickle.loads(pickle.dumps(pieces))
        assert np.array_equal(np.concatenate(nets), expected)
        assert np.array_equal(pieces.weights, whole_run.weights)


def test_tallies_count_updates_that_round_to_nothing():
    q = Precision("Q1.15", "Q2.14", "Q1.15")
    learner = Learner(Design(bias=False, step=2**-7, precision=q), tally=True)
    x, d = np.full((100, 1), 2**11), np.full((100, 1), 2**10)
    learner.run(Stream(x, d, np.zeros(100, np.uint8)))
    weight = learner.tallies.weight
    assert learner.weights.tolist() == [[0]]
    assert (weight.count, weight.nonzero, weight.vanished) == (100, 100, 100)
    assert (weight.size, weight.rounding_error) == (25, -25)  # a quarter of an LSB each time
    assert learner.tallies.error.peak == 2**-5


def test_a_stream_of_the_wrong_kind_is_refused():
    learner = Learner(Design(inputs=2, precision=Precision()))
    control = np.zeros(3, np.uint8)
    with pytest.raises(InputError, match=r"needs \(3, 2\)"):
        learner.run(Stream(np.zeros((3, 1), int), np.zeros((3, 1), int), control))
    with pytest.raises(InputError, match="takes words"):
        learner.run(Stream(np.zeros((3, 2)), np.zeros((3, 1)), control))
