"""The kernels that exist for speed alone, against the reference or the way that they replace."""

import copy
import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from adaline import Adaline, AdalineRegressor, AdaptiveFilter, Equalizer, Options, Precision
from adaline.course import training_streams
from adaline.data import Table
from adaline.engine.feeder import Feeder
from adaline.errors import DivergenceError, InputError
from adaline.learner import Shuffler
from adaline.planning import plan
from adaline.reference import Reference


def table(rows, inputs, classes=0):
    rng = np.random.default_rng(inputs)
    X = rng.normal(5, 3, (rows, inputs))
    scores = (X - 5) @ rng.normal(size=(inputs, classes or 1))
    return X, scores.argmax(axis=1) if classes else scores[:, 0] + rng.normal(size=rows)


@pytest.mark.parametrize("length", [1, 2, 3, 64, 65, 20_000])
def test_the_shuffler_gives_numpys_orders(length):
    shuffler, rng = Shuffler([7, 3]), np.random.default_rng([7, 3])
    orders = np.vstack([shuffler.orders(count, length) for count in (1, 3, 2)])
    assert np.array_equal(orders, [rng.permutation(length) for _ in range(6)])


@pytest.mark.parametrize(
    ("inputs", "classes", "settings"),
    [
        (1, 0, {}),
        (4, 2, {"bias": False, "init": "random"}),
        (8, 3, {"shuffle": False}),
        (9, 3, {"rule": "perceptron", "step": 2**-12, "init": "random"}),
        (11, 0, {"tolerance": 0.0, "scale": False}),
        (19, 4, {"holdout": 0.25, "tolerance": 0.0}),
    ],
)
def test_a_tables_epochs_and_scores_equal_the_references(inputs, classes, settings):
    task = Table.from_arrays(*table(41, inputs, classes), classify=bool(classes))
    planned = plan(task, Options(epochs=3, **settings), fixed=False)
    training, course, reference = planned.train(), planned.course, Reference(planned.design)
    rows = np.c_[course.inputs, np.ones(len(course))][:, : planned.design.fan_in]
    weights, results = [np.array(reference.weights)], []
    for stream in training_streams(planned.design, task):
        results.append(reference.run(stream)[:2])
        weights.append(np.array(reference.weights))
    history, nets = training.history, rows @ np.transpose(weights, (0, 2, 1))
    assert history.weights == pytest.approx(np.array(weights), abs=1e-12)
    assert history.samples.tolist() == [len(course) * epoch for epoch in range(4)]
    outputs = np.sign(nets) if planned.design.learns_from_signs else nets
    errors = (outputs - course.targets) / (planned.design.target_scale or 1)
    assert history.mse == pytest.approx(np.mean(errors**2, axis=(1, 2)))
    assert training.peaks[:2] == pytest.approx(np.abs(results).max(axis=(0, 2, 3)))
    assert course.input_peak == np.abs(course.inputs).max()
    if classes > 2:
        right = nets.argmax(axis=2) == course.targets.argmax(axis=1)
        assert history.accuracy == pytest.approx(right.mean(axis=1))


@pytest.mark.parametrize("form", [np.asfortranarray, pd.DataFrame, np.float32, np.ndarray.tolist])
def test_any_layout_gives_the_same_bits(form):
    X, y = table(1203, 37, 3)
    X = X.astype(np.float32).astype(float)
    plain, other = (Adaline(epochs=2).fit(rows, y) for rows in (X, form(X)))
    assert plain.design_ == other.design_
    scores = other.decision_function(form(X))
    assert np.array_equal(scores, plain.decision_function(X))
    assert scores == pytest.approx(X @ plain.coef_.T + plain.intercept_)
    assert np.array_equal(other.predict(form(X)), scores.argmax(axis=1))
    assert np.array_equal(plain.decision_function(X[5:6]), scores[5:6])


def test_rounding_never_halves_the_step_of_standardised_rows():
    steps = {AdalineRegressor(epochs=1).fit(*table(rows, 15)).step_ for rows in range(90, 110)}
    assert steps == {2**-5}


@pytest.mark.parametrize("settings", [{}, {"step": 1e-4, "scale": False}, {"update": 10}], ids=str)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_each_call_refuses_what_isnt_finite_and_learns_nothing(settings, value, word):
    X, y = table(50, 5)
    model, spoiled = AdalineRegressor(**settings).fit(X, y), X.copy()
    design, spoiled[-1, -1] = model.design_, value
    for call in model.fit, model.partial_fit, lambda rows, y: model.predict(rows):
        with pytest.raises(ValueError, match=f"Input X contains {word}"):
            call(spoiled, y)
    assert model.design_ is design


def test_columns_are_held_to_their_names():
    X, y = table(50, 2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = AdalineRegressor().fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a"]])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@pytest.fixture
def fed(monkeypatch):
    """What each call to a feeder gave: None, if it was refused."""
    taken, feed = [], Feeder.feed

    def counted(*arguments):
        taken.append(result := feed(*arguments))
        return result

    monkeypatch.setattr(Feeder, "feed", counted)
    return taken


def signals(samples, channels=1, gain=1.0):
    x = np.random.default_rng(0).uniform(-0.3, 0.3, (samples, channels)).astype(np.float32)
    return x.astype(float).squeeze(), gain * np.convolve(x[:, 0], [0.5, -0.25])[:samples]


@pytest.mark.parametrize(
    ("settings", "gain"),
    [
        ({}, 1000),  # which NLMS finds on the way
        ({"channels": 3, "bias": True}, 1),
        ({"precision": Precision()}, 1),
        ({"is_complex": True}, 1j),
    ],
    ids=str,
)
def test_short_pieces_of_any_kind_give_a_long_ones_bits(settings, gain, fed):
    x, d = signals(600, settings.get("channels", 1), gain)
    whole, pieces = (AdaptiveFilter(4, **settings) for _ in range(2))
    forms = [np.asarray, np.float32, np.ndarray.tolist, lambda part: part.repeat(2, axis=0)[::2]]
    results, frozen = [], np.arange(600) // 6 % 7 == 3
    for start in range(0, 600, 6):
        piece, last, freeze = slice(start, start + 5), start + 5, bool(frozen[start])
        results.append(pieces.process(forms[start // 6 % 4](x[piece]), d[piece], freeze))
        results.append(pieces.process(x[last] if x.ndim == 1 else x[[last]], d[last], freeze))
        if start in (60, 300):
            pieces = copy.deepcopy(pieces) if start == 60 else pickle.loads(pickle.dumps(pieces))
    assert sum(map(bool, fed)) > 185
    assert np.array_equal(np.hstack(results), whole.process(x, d, frozen))
    assert pieces.design == whole.design
    assert (pieces.design.expected_gain > 1) == (gain == 1000)


def test_short_pieces_are_checked_as_long_ones_are(fed):
    x, d = signals(30)
    for precision in None, Precision():
        adaptive, untouched = (AdaptiveFilter(4, 2**-3, precision=precision) for _ in range(2))
        for each in adaptive, untouched, adaptive, untouched:
            each.process(x, d)
        for bad in (np.nan, 0.0), (0.0, np.inf), (x, d[1:]), (x[None], d), (1j, 0.0), (0.0, None):
            with pytest.raises(InputError):
                adaptive.process(*bad)
        assert np.array_equal(adaptive.process(x, d), untouched.process(x, d))
    with pytest.warns(RuntimeWarning, match="clipped"):
        adaptive.process(3.0, 0.0)
    adaptive = AdaptiveFilter.from_design(replace(adaptive.design, precision=None))
    with pytest.raises(DivergenceError, match=r"stable bound on this data is 0\.005"):
        for sample in [0.1] * 5 + [10.0] * 50:
            adaptive.process(sample, 1.0)
    assert fed[-1]


@pytest.mark.parametrize("precision", [None, Precision("Q3.13", "Q3.29", "Q3.13")], ids=bool)
def test_an_equalizers_short_pieces_give_a_long_ones_bits(precision, fed):
    sent = np.random.default_rng(0).choice([-1, 1], (400, 2)) @ [1, 1j] / 2**0.5
    x = np.convolve(sent.repeat(2), [0.9, 0.2j])[:800]
    settings = {"precision": precision, "step": 2**-6, "delay": 2, "scale": False}
    whole, pieces = (Equalizer(7, "qpsk", 2, **settings) for _ in range(2))
    results = [pieces.process(x[:100], sent[:150])]
    cuts = [*range(100, 520, 7), *range(520, 801, 8)]
    results += [pieces.process(x[start:stop]) for start, stop in pairwise(cuts)]
    assert sum(map(bool, fed)) > 90
    assert np.array_equal(np.hstack(results), whole.process(x, sent[:150]))
