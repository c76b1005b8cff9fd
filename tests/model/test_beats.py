"""Several samples a clock: the arithmetic, the stable step, and how well it learns."""

from dataclasses import replace

import numpy as np
import pytest

from adaline import stability
from adaline.assessment import assess
from adaline.comparison import compare
from adaline.data import Signals
from adaline.design import Design, direct_form
from adaline.errors import InputError
from adaline.formats import Precision
from adaline.learner import Learner, energy
from adaline.options import Options, blank_design
from adaline.planning import plan
from adaline.reference import Reference
from adaline.revision import revised
from adaline.spec.constellations import CONSTELLATIONS
from adaline.stream import LAST, Stream
from tests.campaigns import channels
from tests.campaigns.random_designs import PLAIN_RULES, random_design, random_modem
from tests.model.test_learner import assert_witnessed, random_stream
from tests.model.test_reference import assert_equal_runs, in_float
from tests.model.witness import ComplexWitness, Witness

FILTER = Design(taps=16, bias=False, arch="pipelined", samples_per_clock=4)


def wide(seed):
    return {"arch": "pipelined", "samples_per_clock": 2 + 2 * (seed % 2)}


def run(design, x, d):
    if q := design.precision:
        x, d = q.input.to_words(x), q.output.to_words(d)
    stream = Stream(x[:, None], d[:, None], np.zeros(len(x), np.uint8))
    return Learner(design).nets_and_errors(stream)[1][:, 0] * (q.output.lsb if q else 1)


def test_a_beat_by_hand():
    """Both changes of ¼·1·x come from the first weight, and only their sum is saturated."""
    q = Precision("Q3.3", "Q1.5", "Q3.3")
    design = replace(FILTER, taps=1, step=0.25, samples_per_clock=2, precision=q)
    learner = Learner(replace(design, weights=((0.75,),)))
    x, d = q.input.to_words([[2.0], [-1.0]]), q.output.to_words([[2.5], [0.25]])
    errors = learner.run(Stream(x, d, np.array([0, LAST], np.uint8))).errors
    assert q.output.to_reals(errors).tolist() == [[1], [1]]
    assert learner.real_weights.tolist() == [[31 / 32]]  # ¾ + ½ − ¼ is 1; in turn they leave 23/32


@pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "float"])
def test_the_engine_equals_the_reference(fixed):
    for seed in range(48):
        draw = random_modem if seed % 4 > 1 else random_design
        design = draw(seed, **wide(seed))
        design = design if fixed else in_float(design)
        learner, expected = Learner(design, seed % 3 == 0), Reference(design)
        stream = random_stream(np.random.default_rng(seed), design, 130)
        stream.control[20:110] &= ~np.uint8(LAST)  # long enough for the pipeline to fill
        for piece in stream[:33], stream[33:]:
            assert_equal_runs(design, learner, expected, piece)


@pytest.mark.parametrize("rule", PLAIN_RULES)
def test_words_equal_apytypes(rule):
    for seed in range(8):
        if seed % 4 > 1:
            plain = {"constellation": "", "inputs": 1, "update": "online", "bulk_delay": 0}
            design = random_modem(seed, rule=rule, frozen=False, **plain, **wide(seed))
            witness = ComplexWitness(design, Learner(design).weights)
        else:
            design = random_design(seed, 5, rule=rule, frozen=False, **wide(seed))
            witness = Witness(design, Learner(design).weights, design.update_delay)
        stream = random_stream(np.random.default_rng(seed), design, 100)
        stream.control[20:95] &= ~np.uint8(LAST)
        assert_witnessed(Learner(design), witness, stream)


def test_the_lock_changes_hands_as_in_the_reference():
    design = replace(FILTER, taps=1, is_complex=True, constellation="qpsk", blind=True)
    design = replace(design, samples_per_clock=2, step=2**-12, weights=((1,), (0,)))
    rng, learner, expected = np.random.default_rng(0), Learner(design), Reference(design)
    noise = rng.normal(size=(900, 2)) * 0.9
    symbols = rng.choice(CONSTELLATIONS["qpsk"].symbols, (400, 1)).view(float)
    for x, locked in (noise, False), (symbols, True):
        assert_equal_runs(design, learner, expected, Stream(x, 0 * x, np.zeros(len(x), np.uint8)))
        assert learner.locked == locked


@pytest.mark.parametrize("beat", [2, 4])
def test_the_stable_bound_is_where_a_constant_input_runs_away(beat):
    design, ones = replace(FILTER, samples_per_clock=beat), np.ones(40_000)
    bound = stability.stable_step(design, stability.full_scale(design))
    under, over = (run(replace(design, step=bound * share), ones, ones) for share in (0.97, 1.03))
    assert abs(under[-500:]).max() < 1e-3
    assert abs(over[-500:]).max() > 1e3


@pytest.mark.parametrize(("level", "step"), [(0.25, 2**-5), (0.5, 2**-7)])
def test_on_white_input_it_settles_as_plain_lms_does(level, step):
    rng = np.random.default_rng(1)
    x = np.clip(rng.normal(size=60_000) * level, -0.99, 0.99)
    d = np.convolve(x, rng.uniform(-0.1, 0.1, 16))[: len(x)] + rng.normal(size=len(x)) * 1e-3
    design = replace(FILTER, step=step, precision=Precision())
    late, plain = (energy(run(each, x, d)[20_000:]) for each in (design, direct_form(design)))
    assert plain / 40_000 == pytest.approx(1e-6, rel=0.05)
    assert 0 < 10 * np.log10(late / plain) < 0.5


def test_the_option_brings_its_architecture_and_a_step_that_is_safe():
    narrow = blank_design(Options(taps=16, rule="lms", arch="pipelined"))
    blank = blank_design(Options(taps=16, rule="lms", samples_per_clock=4))
    widened, notes = revised(replace(narrow, step=2 * narrow.step), Options(samples_per_clock=4))
    for design in blank, widened:
        assert (design.arch, design.samples_per_clock) == ("pipelined", 4)
        assert design.step < stability.stable_step(design, stability.full_scale(design))
    assert "learns late" in notes[0]
    assert revised(blank, Options(arch="direct"))[0] == direct_form(blank)


def test_the_verdict_names_the_delay_where_that_costs_and_its_cure_works():
    def verdict(samples, **cure):
        rng = np.random.default_rng(2)
        x = rng.normal(size=samples) * 0.2
        d = np.convolve(x, rng.uniform(-0.3, 0.3, 16))[:samples] + rng.normal(size=samples) * 1e-3
        options = Options(taps=16, samples_per_clock=4, **cure)
        return assess(compare(plan(Signals.from_arrays(x, d), options)))

    short = verdict(5000)
    assert (short.status != "good", short.findings[0].kind) == (True, "late-learning")
    assert verdict(5000, **short.findings[0].cure).status == "good"
    assert verdict(30_000).status == "good"


def test_an_equalizer_that_the_delay_keeps_closed_is_told_so():
    _, verdict = channels.outcome(10_011, "64qam", 500, samples_per_clock=4)
    assert (verdict.status, verdict.findings[0].kind) == ("bad", "late-learning")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samples_per_clock": 3}, "give 1, 2 or 4"),
        ({"samples_per_clock": True}, "give 1, 2 or 4"),
        ({"arch": "lookahead"}, "use --arch pipelined"),
        ({"taps": 0}, "give --taps"),
        ({"leak": 0.25}, r"use --leak 2\^-3 or less"),
    ],
)
def test_what_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(FILTER, **change)
