"""Whole runs from a task and a few options."""

import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from adaline import Options, Precision, design_file
from adaline.comparison import compare
from adaline.course import training_streams
from adaline.data import Recording, Signals, Table, load, synthetic
from adaline.errors import DivergenceError, InputError
from adaline.learner import Learner
from adaline.options import blank_design, overridden
from adaline.planning import plan
from adaline.prediction import filter_signals, predict, unit_nets
from tests.campaigns.random_designs import FILTER_RULES, PLAIN_RULES
from tests.model.test_hum import band_db


def compared(task, **options):
    return compare(plan(task, Options(**options)))


def error_signal(signals, **options):
    blocks = []
    plan(signals, Options(**options)).train(sink=lambda _, error: blocks.append(error))
    return np.concatenate(blocks)


def pcm(values):
    return np.round(values * 32768) / 32768


@pytest.fixture(scope="module")
def speech(shared_data):
    return load(shared_data / "echo-far.wav", shared_data / "echo-mic.wav")


@pytest.mark.parametrize(
    ("name", "least_squares_accuracy"),
    [("iris", 0.8467), ("wine", 1), ("breast-cancer", 0.9649), ("digits", 0.9471)],
)
def test_defaults_come_near_least_squares(name, least_squares_accuracy):
    table = load(name)
    assert compared(table, holdout=0).optimum.accuracy == pytest.approx(
        least_squares_accuracy, abs=1e-4
    )
    found = compared(table)
    assert found.fixed.score.accuracy == pytest.approx(found.optimum.accuracy, abs=0.015)
    assert found.fixed.score.accuracy == pytest.approx(least_squares_accuracy, abs=0.015)
    assert not any(tally.overflows for tally in found.fixed.tallies)
    assert found.remarks == ()


def test_regression_is_scored_in_the_users_units():
    table = load("diabetes")
    found = compared(table, holdout=0)
    assert found.optimum.mse == pytest.approx(2859.696)
    assert found.trivial.mse == pytest.approx(table.targets.var())
    assert found.fixed.score.mse < 1.01 * found.optimum.mse
    errors = predict(found.fixed.design, table.inputs) - table.targets
    assert np.mean(errors**2) == pytest.approx(found.fixed.score.mse)


def test_banknotes(shared_data):
    assert compared(load(shared_data / "banknote.csv"), holdout=0).fixed.score.accuracy >= 0.975


@pytest.mark.parametrize(
    "options",
    [
        *({"rule": rule} for rule in (*PLAIN_RULES, "perceptron", "least-squares")),
        {"update": "batch"},
        {"update": 32},
        {"arch": "pipelined"},
        {"input_format": "bipolar"},
        {"bias": False},
        {"units": (3,)},
        {"units": (4, 3)},
        {"frozen": True, "arch": "pipelined"},
    ],
    ids=str,
)
def test_a_saved_design_and_its_data_replay_the_training(options):
    table = load("breast-cancer")
    training = plan(table, Options(**options)).train(tally=True)
    assert training.score.accuracy > 0.92
    assert not any(tally.overflows for tally in training.tallies)
    start = design_file.loads(design_file.dumps(training.start))
    learner = Learner(start)
    for stream in training_streams(start, table):
        learner.run(stream)
    assert np.array_equal(learner.real_weights, training.design.layer_weights()[0])


def test_held_out_rows_touch_neither_scaling_nor_training():
    table = load("breast-cancer")
    first = plan(table, fixed=False)
    spoiled = table.inputs.copy()
    spoiled[first.course.held_rows] *= -50
    second = plan(replace(table, inputs=spoiled), fixed=False)
    assert len(first.course.held_rows) == 113
    assert second.train().design == first.train().design
    assert second.train().score.holdout_accuracy < 0.7 < first.train().score.holdout_accuracy


def test_the_seed_alone_decides_a_run():
    table = load("wine")
    designs = [plan(table, Options(seed=seed)).train().design for seed in (1, 1, 2)]
    assert designs[0] == designs[1]
    assert designs[0].weights != designs[2].weights


def test_a_given_step_stays_constant_and_goes_with_lms():
    planned = plan(synthetic.echo(), Options(step=0.03))
    assert (planned.design.rule, planned.design.shrink_bits) == ("lms", 0)
    assert planned.float_training.design.step == planned.design.step == 123 / 4096
    assert ("step", "0.03", "given") in planned.choices
    assert plan(load("iris"), Options(step=2**-6)).design.recipe.halvings == 0


def test_the_schedule_halves_the_step_through_tuser():
    table = load("iris")
    design = plan(table, Options(epochs=28)).design
    control = np.array([stream.control for stream in training_streams(design, table)])
    assert (control[:, 0] >> 1).tolist() == [0] * 14 + np.repeat(range(1, 8), 2).tolist()
    assert np.array_equal(control >> 7, np.tile(np.arange(150) == 149, (28, 1)))


def test_another_precision_changes_only_the_fixed_run():
    found = pickle.loads(pickle.dumps(compared(load("diabetes"))))
    coarse = found.with_precision(Precision("Q5.3", "Q2.4", "Q4.4"))
    assert coarse.float is found.float
    assert abs(found.loss_db) < 0.001 < 0.1 < coarse.loss_db


def test_constant_columns_and_more_columns_than_rows():
    inputs = np.c_[np.random.default_rng(0).normal(size=(6, 20)), np.full(6, 0.1), np.zeros(6)]
    found = compared(Table.from_arrays(inputs, [0, 1] * 3, classify=True))
    assert found.fixed.score.accuracy == found.optimum.accuracy == 1
    assert found.fixed.design.weights[0][20:22] == (0, 0)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_a_tables_units_dont_matter(unit):
    table = load("diabetes")
    rescaled = replace(table, inputs=table.inputs * unit, targets=table.targets * unit)
    assert compared(rescaled).fixed.score.mse / unit**2 == pytest.approx(
        compared(table).fixed.score.mse
    )


def test_layered_nets_give_their_first_layers_nets():
    table = load("moons")
    design = plan(table, Options(units=(4, 3))).train().design
    scaled = (table.inputs - design.input_offset) * design.input_scale
    expected = np.c_[scaled, np.ones(len(table))] @ design.layer_weights()[0].T
    assert unit_nets(design, table.inputs) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("gain", [1, 0.1, 32768])
def test_speech_echo_at_any_level(speech, gain):
    x, d = speech.read()
    found = compared(Signals.from_arrays(pcm(x * gain), pcm(d * gain)), taps=128)
    assert found.fixed.score.reduction_db > 39
    assert abs(found.loss_db) < 0.2
    assert not any(tally.overflows for tally in found.fixed.tallies)


def test_speech_echo_agrees_with_plain_nlms_and_lms(speech):
    nlms = compared(speech, taps=128, rule="nlms", step=0.5, epsilon=0.01)
    assert nlms.float.score.reduction_db == pytest.approx(38.4, abs=0.05)
    assert nlms.fixed.score.reduction_db == pytest.approx(38.4, abs=0.2)
    lms = compared(speech, taps=128, step=2**-3)
    assert lms.float.score.reduction_db == pytest.approx(39.2, abs=0.05)
    with pytest.raises(DivergenceError, match=r"0\.2649, so use step 2\^-4"):
        plan(speech, Options(taps=128, step=2**-1))


@pytest.mark.parametrize("path", [f"D{number}" for number in range(2, 10)])
def test_every_telephone_echo_path(speech, shared_data, path):
    paths = np.genfromtxt(
        shared_data / "g168_echo_paths.csv", None, names=True, delimiter=",", encoding="utf-8"
    )
    taps = paths[paths["model"] == path]
    x = speech.read()[0][:, 0]
    echo = np.convolve(x, 0.5 * taps["coefficient"] * taps["gain"])[: len(x)]
    heard = pcm(echo + np.random.default_rng(0).normal(0, 0.01 * echo.std(), len(x)))
    assert plan(Signals.from_arrays(x, heard), Options(taps=128)).train().score.reduction_db > 38


@pytest.mark.parametrize("options", [{}, {"step": 2**-6}], ids=str)
@pytest.mark.parametrize("centred", [True, False])
def test_hum_leaves_an_ecg_and_the_heartbeat_stays(shared_data, centred, options):
    ecg = np.loadtxt(shared_data / "ecg50hz.csv")
    ecg -= centred * ecg.mean()
    phase = 2 * np.pi * 50 * np.arange(len(ecg)) / 1000
    mains = np.c_[np.sin(phase), np.cos(phase)]
    cleaned = error_signal(Signals.from_arrays(mains, ecg), taps=1, **options)

    assert band_db(ecg, 49.5, 50.5) - band_db(cleaned, 49.5, 50.5) >= 28
    assert abs(band_db(ecg, 1, 40) - band_db(cleaned, 1, 40)) < 0.2


@pytest.mark.parametrize(
    ("rule", "arch"),
    [*((rule, "direct") for rule in FILTER_RULES), *((rule, "pipelined") for rule in PLAIN_RULES)],
)
def test_each_rule_has_a_step_that_works_on_bursts(rule, arch):
    found = compared(synthetic.echo(samples=60_000), taps=32, rule=rule, arch=arch)
    # Delayed LMS that is stable at full scale needs a far longer recording than this.
    assert found.fixed.score.reduction_db > (9 if (rule, arch) == ("lms", "pipelined") else 20)


def test_prediction_sees_only_the_past():
    rng = np.random.default_rng(0)
    noise, tone = rng.normal(0, 0.1, 20_000), 0.5 * np.sin(0.3 * np.arange(20_000))
    assert compared(Signals.from_arrays(noise), taps=8).fixed.score.reduction_db < 0.05
    found = compared(Signals.from_arrays(tone), taps=8, ahead=5)
    assert found.fixed.score.reduction_db > 60
    assert found.trivial.mse == pytest.approx(0.25 * (1 - np.cos(1.5)), rel=0.01)
    held = filter_signals(found.fixed.design, Signals.from_arrays(-tone))
    assert held.reduction_db > 60


def test_a_filter_needs_no_desired_signal_to_run():
    design, blocks = blank_design(Options(taps=2, init=[0.5, 0.25])), []
    filter_signals(design, Signals.from_arrays([0.5, 0, 0]), lambda y, _: blocks.append(y))
    assert np.concatenate(blocks).tolist() == [0.25, 0.125, 0]


def test_delays_and_scores_hold_across_blocks():
    x = np.random.default_rng(0).uniform(-0.5, 0.5, 150_000)
    signals = Signals.from_arrays(x, x)
    found = compared(signals, taps=4, delay=3, step=0.25)
    error = error_signal(signals, taps=4, delay=3, step=0.25)
    assert found.fixed.design.weights[0] == pytest.approx((0, 0, 0, 1), abs=1e-4)
    assert found.fixed.score.mse == pytest.approx(np.mean(error**2), rel=1e-3)
    assert len(error) == found.fixed.history.samples[-1] == 150_000


def test_silence_is_no_error():
    found = compared(Signals.from_arrays(np.zeros(100), np.zeros(100)), taps=4)
    assert found.as_dict()["fixed"] == {"mse": 0, "final_mse": 0, "reduction_db": 0}


@pytest.mark.long
def test_a_long_recording_is_never_held_whole():
    def tone(start, stop):
        return 0.5 * np.sin(0.3 * np.arange(start, stop))[:, None]

    def peak_memory(samples):
        recording = Recording(tone, samples, ("tone",))
        tracemalloc.start()
        compared(Signals(recording, recording), taps=4)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    compared(synthetic.echo(), taps=4)  # compiling takes memory of its own
    assert peak_memory(8_000_000) < 1.2 * peak_memory(400_000) < 8 * 8_000_000


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("iris", {"taps": 4}, "this is a table"),
        ("iris", {"inputs": 3}, "has 4 inputs"),
        ("iris", {"delay": 1}, "this is a table"),
        ("iris", {"vote": "or"}, "only Rule I votes"),
        ("iris", {"rule": "least-squares", "units": (3,)}, "can't solve a MADALINE"),
        ("iris", {"holdout": 1.0}, "holdout"),
        ("iris", {"init": [1, 2]}, "5 weights"),
        ("iris", {"input_format": "Q0.3"}, "sign bit"),
        ("iris", {"input_format": "Q4.49"}, "the model has 64"),
        ("iris", {"step": float("nan")}, "positive number"),
        ("iris", {"schedule": "halving", "shrink_bits": 0}, "shrink bits"),
        ("diabetes", {"units": (3,)}, "learns classes"),
        ("echo", {"taps": 10**9}, "16,384"),
        ("echo", {"holdout": 0.2}, "in order"),
        ("echo", {"delay": 20_000}, "shorter delay"),
    ],
    ids=str,
)
def test_options_that_dont_fit_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        plan(load(name), Options(**options))


def test_blank_designs():
    design = blank_design(Options(taps=16, step=2**-5, weight_format="Q2.22"))
    assert (design.rule, design.bias, design.precision) == ("lms", False, Precision(weight="Q2.22"))
    assert blank_design(Options(taps=16)).rule == "nlms"
    assert blank_design(Options(taps=16, arch="lookahead")).step == 2**-5
    assert blank_design(Options(inputs=15)).step == 2**-5
    with pytest.raises(InputError, match="--taps or --inputs"):
        blank_design(Options())


def test_overriding_keeps_the_weights_or_refuses():
    design = plan(load("wine")).train().design
    folded = overridden(design, Options(lanes=2, frozen=True))
    assert folded == replace(design, arch="folded", lanes=2, frozen=True)
    assert overridden(folded, Options(arch="direct", frozen=False)) == design
    for options in Options(inputs=3), Options(epochs=3), Options(rule="least-squares"):
        with pytest.raises(InputError, match="belongs to training"):
            overridden(design, options)


def test_describing_a_design_needs_no_compiler():
    code = "import sys, adaline.options, adaline.design_file; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
