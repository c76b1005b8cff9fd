"""Complex filters and equalizers: the engine equals the reference, and both equal APyTypes."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from adaline.design import Design
from adaline.errors import InputError
from adaline.formats import OVERFLOWS, ROUNDINGS, Precision, Q
from adaline.learner import Learner, decide
from adaline.reference import Reference
from adaline.spec.constellations import CONSTELLATIONS
from adaline.stream import KNOWN, Stream
from tests.campaigns.random_designs import PLAIN_RULES, with_random_weights
from tests.model.test_learner import assert_witnessed, random_stream
from tests.model.test_reference import assert_equal_runs, in_float
from tests.model.witness import ComplexWitness


def modem_design(seed, constellation, **fixed):
    draw = random.Random(seed)
    while True:
        formats = [Q(draw.randint(1, 4), draw.randint(3, 14)) for _ in range(3)]
        modes = draw.randint(4, 18), draw.choice(ROUNDINGS), draw.choice(OVERFLOWS)
        fields = {
            "inputs": draw.randint(1, 2),
            "taps": draw.randint(1, 5),
            "bias": draw.random() < 0.3,
            "rule": draw.choice(("lms", *PLAIN_RULES)),
            "step": 2.0 ** -draw.randint(1, 7) * draw.choice([1, 1, 0.7]),
            "leak": draw.choice([0, 0, 2**-5]),
            "shrink_bits": draw.choice([0, 2, 4]),
            "arch": draw.choice(["direct", "pipelined"]),
            "frozen": draw.random() < 0.05,
            "precision": Precision(*formats, *modes),
            "is_complex": not constellation or draw.random() < 0.6,
        }
        if constellation:
            fields |= {"outputs": draw.randint(1, 2), "blind": draw.random() < 0.7}
            fields |= {
                "samples_per_symbol": draw.randint(1, 3),
                "feedback_taps": draw.randint(0, 2),
            }
            fields |= {
                "tracking_halvings": draw.randint(0, 3),
                "blind_halvings": draw.randint(0, 3),
            }
        else:
            fields |= {
                "update": draw.choice(["online", "batch"]),
                "bulk_delay": draw.choice([0, 3]),
            }
        with suppress(InputError):
            return with_random_weights(Design(constellation=constellation, **fields | fixed), seed)


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
@pytest.mark.parametrize("constellation", ["", *CONSTELLATIONS])
def test_the_engine_equals_the_reference(constellation, fixed):
    blind = 0
    for seed in range(10 if constellation else 24):
        design = modem_design(f"{constellation}{seed}", constellation)
        design = design if fixed else in_float(design)
        learner, rng = Learner(design, seed % 3 == 0), np.random.default_rng(seed)
        expected, stream = Reference(design), random_stream(rng, design, 70)
        for piece in stream[:9], stream[9:]:
            assert_equal_runs(design, learner, expected, piece)
        blind += learner.blind_samples
    assert bool(blind) == bool(constellation)


@pytest.mark.parametrize("rule", PLAIN_RULES)
def test_complex_words_equal_apytypes(rule):
    overflows = 0
    for seed in range(12):
        settings = {"inputs": 1, "update": "online", "bulk_delay": 0, "frozen": False}
        design = modem_design(f"{rule}{seed}", "", rule=rule, **settings)
        learner = Learner(design)
        witness = ComplexWitness(design, learner.weights)
        assert_witnessed(learner, witness, random_stream(np.random.default_rng(seed), design, 40))
        overflows += witness.overflows
    assert overflows > 50


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_the_lock_is_lost_on_noise_and_won_on_symbols(name):
    symbols, rng = np.array(CONSTELLATIONS[name].symbols), np.random.default_rng(0)
    noise = rng.normal(size=(500, 2)) @ [1, 1j] * 0.9
    x = np.append(noise, rng.choice(symbols, 200))[:, None].view(float)
    settings = {"taps": 1, "bias": False, "step": 2**-20, "weights": ((1,), (0,)), "blind": True}
    q = Precision("Q3.13", "Q2.30", "Q3.13")
    design = Design(is_complex=True, constellation=name, precision=q, **settings)
    stream = Stream(q.input.to_words(x), np.zeros((700, 2), int), np.zeros(700, np.uint8))
    learner, expected, blind = Learner(design), Reference(design), []
    locks = []
    for piece in stream[:450], stream[450:500], stream[500:680], stream[680:]:
        assert_equal_runs(design, learner, expected, piece)
        blind.append(learner.blind_samples)
        locks.append(learner.locked)
    assert (blind[1] - blind[0], blind[3] - blind[2]) == (50, 0)
    assert locks == [False, False, True, True]


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_the_slicer_takes_the_nearest_of_symbols_with_unit_power(name):
    slicer, nets = CONSTELLATIONS[name], np.random.default_rng(0).normal(size=(3000, 2))
    symbols = np.array(slicer.symbols)
    assert np.mean(abs(symbols) ** 2) == pytest.approx(1)
    distances = abs(nets.view(complex) - symbols)
    nearest = np.array(slicer.codes)[distances.argmin(axis=1)]
    clear = np.diff(np.sort(distances)[:, :2])[:, 0] > 1e-3  # 8PSK's borders lie 0.01° off
    codes = decide(Design(taps=1, is_complex=True, constellation=name), nets)
    assert np.array_equal(codes[clear], nearest[clear])


def test_float_equals_complex_lms_as_the_textbook_writes_it():
    rng, weights, line = np.random.default_rng(0), np.zeros(3, complex), np.zeros(3, complex)
    x, d = rng.normal(size=(2, 200, 2))
    for new, target in zip(x @ [1, 1j], d @ [1, 1j], strict=True):
        line = np.append(new, line[:-1])
        weights += 2**-5 * (target - weights @ line) * line.conj()
    design = Design(taps=3, bias=False, is_complex=True)
    for trained in design, replace(design, constellation="qpsk"):
        learner = Learner(trained)
        learner.run(Stream(x, d, np.full(200, KNOWN * bool(trained.constellation), np.uint8)))
        assert [1, 1j] @ learner.weights == pytest.approx(weights)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constellation": "qpsk"}, "needs complex samples"),
        ({"constellation": "32apsk"}, "choose from bpsk"),
        ({"feedback_taps": 2}, "give --constellation"),
        ({"constellation": "bpsk", "feedback_taps": 2, "arch": "pipelined"}, "direct or folded"),
        ({"constellation": "pam4", "precision": Precision()}, "use Q3.13"),
        ({"constellation": "pam4", "update": "batch"}, "learns online"),
        ({"is_complex": True, "rule": "two-path", "bias": False}, "takes no two-path"),
        ({"is_complex": True, "arch": "lookahead"}, "can't look ahead"),
        ({"is_complex": True, "taps": 0}, "give --taps"),
    ],
)
def test_what_is_not_built_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Design(**{"taps": 4} | settings)
