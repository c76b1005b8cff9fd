"""Default choices against a known truth, and the verdict on them."""

import warnings
from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from adaline import Adaline, AdalineRegressor, AdaptiveFilter, Options, Precision
from adaline.assessment import assess
from adaline.comparison import compare
from adaline.course.signals.fitting import Excerpt, fit
from adaline.course.table.rows import fold_rows
from adaline.data import Signals, Table, load, synthetic
from adaline.errors import ClippingWarning
from adaline.planning import plan
from tests.campaigns import answers
from tests.model.analysis.tasks import example_plan

# The reduction in dB, or the training accuracy, that each must keep.
WORKING = {"echo": 38.04, "hum": 15.37, "equalizer": 27.51, "iris": 0.853, "wine": 1, "and": 1}
WORKING |= {"breast-cancer": 0.967, "digits": 0.952, "moons": 0.881, "least-squares": 1}


@pytest.mark.parametrize("name", [*WORKING, "diabetes"])
def test_the_examples_are_good(name):
    found = compare(example_plan(name))
    assert assess(found).status == "good"
    score = found.fixed.score
    assert (score.reduction_db or score.accuracy or 0) >= WORKING.get(name, 0)


@pytest.mark.parametrize("name", ["xor", "parity"])
def test_what_no_line_separates_is_bad_until_it_has_units(name):
    assert assess(compare(example_plan(name))).status == "bad"
    assert assess(compare(example_plan(name, units=(3,)))).status == "good"


def test_the_shared_echo_and_banknotes_are_good(shared_data):
    echo = load(shared_data / "echo-far.wav", shared_data / "echo-mic.wav")
    found = compare(plan(echo, Options(taps=128)))
    assert (assess(found).status, found.fixed.score.reduction_db > 40.1) == ("good", True)
    assert assess(compare(plan(load(shared_data / "banknote.csv")))).status == "good"


@pytest.mark.long
def test_a_sample_of_the_campaign():
    results = [answers.attempt(seed) for seed in range(20, 45)]
    shorts = [result.short_db for result in results if result.short_db is not None]
    assert answers.failures(results) == []
    assert 20 <= len(shorts) < len(results)
    assert np.mean(np.array(shorts) <= 3) >= 0.95


def test_the_campaign_notices_a_core_that_is_stable_only_when_quiet():
    design = plan(synthetic.echo(), Options(taps=32, step=2**-2)).train().design
    assert answers.stays_stable(design, 0.01)
    assert not answers.stays_stable(design, 1)


@pytest.mark.parametrize(
    ("rule", "arch"),
    [*product(["lms", "nlms", "sign-data"], ["direct", "pipelined"]), ("lms", "lookahead")],
)
def test_no_automatic_step_is_stable_only_at_the_training_level(rule, arch):
    x, d = synthetic.echo().read()
    options = Options(taps=32, rule=rule, arch=arch)
    design = plan(Signals.from_arrays(x / 8, d / 2), options).train().design
    assert answers.stays_stable(design, design.fixed.input.full_scale)


def test_a_moving_path_is_followed():
    rng = np.random.default_rng(0)
    x, gain = rng.normal(0, 0.1, 40_000), np.sin(np.arange(40_000) / 4000)
    found = compare(
        plan(Signals.from_arrays(x, gain * x + rng.normal(0, 1e-3, len(x))), Options(taps=4))
    )
    assert found.fixed.score.reduction_db > 28
    assert assess(found).status == "good"


def test_a_fit_at_any_lags_equals_plain_least_squares():
    rng = np.random.default_rng(0)
    x, d, lags = rng.normal(1, 1, (300, 2)), rng.normal(2, 1, (300, 1)), range(-3, 5)
    rows = np.arange(4, 297)
    columns = [x[rows - lag, channel] for channel in (0, 1) for lag in lags]
    expected = np.linalg.lstsq(np.c_[np.transpose(columns), np.ones(len(rows))], d[rows, 0])[0]
    assert fit(Excerpt(0, x, d, 0), lags).best.weights == pytest.approx(expected)


def test_cross_validation_and_recall_agree_with_scikit_learn():
    table = load("iris")
    score = compare(plan(table, Options(rule="least-squares"))).float.score
    folds = np.empty(len(table))
    for fold, (_, rows) in enumerate(fold_rows(table, seed=0)):
        folds[rows] = fold
    guesses = cross_val_predict(
        RidgeClassifier(1e-9), table.inputs, table.targets, cv=PredefinedSplit(folds)
    )
    assert score.holdout_accuracy == pytest.approx(np.mean(guesses == table.targets))
    assert score.recall == pytest.approx(recall_score(table.targets, guesses, average=None))


@pytest.mark.parametrize("classify", [True, False])
def test_noise_in_a_table_is_never_good(classify):
    statuses = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows, columns = rng.choice([12, 40, 150, 600]), rng.choice([2, 10, 60])
        targets = rng.permutation(rows) % rng.integers(2, 4) if classify else rng.normal(size=rows)
        table = Table.from_arrays(rng.normal(size=(rows, columns)), targets, classify=classify)
        statuses.append(assess(compare(plan(table, Options(epochs=10))), findings=()).status)
    assert "good" not in statuses
    assert statuses.count("bad") >= 32


@pytest.mark.parametrize(("gain", "taps"), [(1000, 4), (1000, 32), (3e5, 4), (1e-3, 4)])
def test_nlms_learns_any_gain_in_any_pieces(gain, taps):
    x = np.random.default_rng(0).normal(size=5000)
    whole, pieces = AdaptiveFilter(taps=taps), AdaptiveFilter(taps=taps)
    output, _ = whole.process(x, gain * x)
    assert whole.weights[0] == pytest.approx(gain, rel=1e-3)
    parts = [pieces.process(part, gain * part)[0] for part in np.array_split(x, 70)]
    assert np.array_equal(np.concatenate(parts), output)


def test_formats_tell_a_fixed_point_filter_its_gain():
    x = np.random.default_rng(0).uniform(-0.9, 0.9, 5000)
    learner = AdaptiveFilter(taps=4, precision=Precision("Q1.15", "Q12.20", "Q11.9"))
    learner.process(x, 1000 * x)
    assert learner.weights[0] == pytest.approx(1000, rel=1e-3)


@pytest.mark.parametrize("gain", [1, 1000])
@pytest.mark.parametrize("first", [True, False])
def test_a_pause_teaches_nlms_nothing(gain, first):
    x, hiss, talk = np.random.default_rng(0).normal(size=(3, 20_000))
    learner = AdaptiveFilter(taps=4)
    if not first:
        learner.process(x, gain * x)
    before = learner.weights
    learner.process(1e-6 * hiss, 0.01 * gain * talk)
    assert np.abs(learner.weights - before).max() < 0.2 * gain


def test_python_withholds_what_the_core_cant_carry():
    x = np.random.default_rng(0).uniform(0, 10, (500, 2))
    q = Precision("Q4.12", "Q2.22", "Q3.13")
    model, far = AdalineRegressor(precision=q).fit(x, x.sum(axis=1)), [[5, 5], [20, 20]]
    with pytest.warns(ClippingWarning, match="1 of 2 rows"):
        assert model.predict(far) == pytest.approx([10, np.nan], abs=0.01, nan_ok=True)
    with warnings.catch_warnings(action="error"):
        assert 20 < model.predict(far, clip=True)[1] < 30
        assert model.score(far, [10, 40]) < 0.8

    classifier = Adaline(precision=q).fit(x, np.where(x[:, 0] > x[:, 1] + 1, "left", "right"))
    with pytest.warns(ClippingWarning):
        assert classifier.predict([[9, 1], [900, 100], [900, 1]]).tolist() == ["left", None, "left"]


def test_formats_hold_an_outlier_among_the_held_out_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2))
    x[plan(Table.from_arrays(x, x[:, 0], classify=False)).course.held_rows[0]] = 300
    table = Table.from_arrays(x, x @ [1, 2] + rng.normal(0, 0.1, 400), classify=False)
    found = compare(plan(table))
    assert (found.unseen_loss_db < 0.5, assess(found).status) == (True, "good")
    narrow = compare(plan(table, Options(input_format="Q4.12")))
    assert (narrow.loss_db < 0.5, assess(narrow).status) == (True, "bad")


def test_a_table_isnt_balanced_for_a_class_that_no_line_finds(shared_data):
    assert not plan(load(shared_data / "seattle-weather.csv")).design.recipe.balance


def test_the_estimators_learn_a_rare_class():
    x = np.random.default_rng(0).normal(size=(3000, 2))
    y = x.sum(axis=1) > 2.9
    assert Adaline().fit(x, y).predict(x)[y].mean() > 0.9
    with warnings.catch_warnings(action="ignore"):
        assert Adaline(balance=False).fit(x, y).predict(x)[y].mean() < 0.1
