import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris, make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Perceptron, SGDRegressor
from sklearn.utils.estimator_checks import check_estimator

from adaline import Adaline, AdalineRegressor, Madaline, Precision, design_file
from adaline.data import synthetic
from adaline.errors import DivergenceError, InputError

Q12 = Precision("Q4.12", "Q4.12", "Q4.12")
BOTH = pytest.mark.parametrize("precision", [None, Q12], ids=["float", "fixed"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [Adaline, AdalineRegressor, Madaline])
def test_scikit_learns_own_checks(kind):
    check_estimator(kind())


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (7, 3), ("b", "a"), (False, True), (0.5, 1.5)])
def test_the_boundary_lies_midway_for_any_labels(labels):
    model = Adaline().fit([[1], [2], [3], [4]], np.repeat(labels, 2))
    assert -model.intercept_[0] / model.coef_[0, 0] == pytest.approx(2.5, abs=0.005)
    assert model.predict([[2.4], [2.6]]).tolist() == list(labels)


@BOTH
def test_divergence_stops_and_names_the_bound(precision):
    model = Adaline(step=0.01, scale=False, precision=precision)
    with pytest.raises(DivergenceError, match="stable bound on this data is 2e-06"):
        model.fit([[1000], [-1000]], [0, 1])


def test_online_rule_equals_sgd_regressor():
    X, y = load_diabetes(return_X_y=True)
    ours = AdalineRegressor(0.01, epochs=3, scale=False, shuffle=False).fit(X, y)
    settings = {"penalty": None, "learning_rate": "constant", "tol": None, "shuffle": False}
    theirs = SGDRegressor(eta0=0.01, max_iter=3, **settings).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, rel=1e-10)
    assert ours.intercept_ == pytest.approx(theirs.intercept_[0], rel=1e-10)


def test_perceptron_rule_equals_scikit_learns():
    X, y = make_moons(60, noise=0.2, random_state=0)
    y = y ^ y[0]  # the first net is 0, which only an error counts as wrong on both sides
    ours = Adaline(0.5, rule="perceptron", epochs=4, scale=False, shuffle=False).fit(X, y)
    theirs = Perceptron(max_iter=4, tol=None, shuffle=False).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_)


def test_mini_batches_sum_their_changes():
    X, y = load_diabetes(return_X_y=True)
    rows, weights = np.c_[X, np.ones(len(X))], np.zeros(11)
    for start in 2 * list(range(0, len(X), 100)):
        batch = slice(start, start + 100)
        weights += 0.005 * (y[batch] - rows[batch] @ weights) @ rows[batch]
    model = AdalineRegressor(0.005, update=100, epochs=2, scale=False, shuffle=False).fit(X, y)
    assert [*model.coef_, model.intercept_] == pytest.approx(weights)


@pytest.mark.parametrize("bias", [True, False])
def test_coefficients_are_in_the_users_units(bias):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    ours = AdalineRegressor(rule="least-squares", bias=bias).fit(X, y)
    theirs = LinearRegression(fit_intercept=bias).fit(X, y)
    assert [*ours.coef_, ours.intercept_] == pytest.approx([*theirs.coef_, theirs.intercept_])
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


@BOTH
def test_data_frames_and_pickling(precision):
    iris = load_iris(as_frame=True)
    labels = pd.Series(iris.target_names[iris.target], dtype="category")
    model = pickle.loads(pickle.dumps(Adaline(precision=precision).fit(iris.data, labels)))
    assert model.design_.features == tuple(iris.data.columns)
    assert model.design_.precision == precision
    assert model.score(iris.data, labels) == pytest.approx(0.8467, abs=0.015)


@BOTH
def test_partial_fit_continues_where_it_left_off(precision):
    X, y = make_moons(90, noise=0.1, random_state=0)
    settings = {"step": 2**-5, "scale": False, "shuffle": False, "precision": precision}
    pieces = Adaline(**settings)
    for rows in np.split(np.arange(90), [1, 40]):
        pieces.partial_fit(X[rows], y[rows], classes=[0, 1])
    assert np.array_equal(pieces.coef_, Adaline(epochs=1, **settings).fit(X, y).coef_)
    with pytest.raises(InputError, match="new class"):
        pieces.partial_fit(X[:1], [2])


def test_partial_fit_stays_stable_when_later_rows_are_larger():
    rng, model = np.random.default_rng(0), AdalineRegressor()
    for rows, spread in (1, 1), (50, 1), (2000, 1000):
        X = rng.normal(0, spread, (rows, 3))
        model.partial_fit(X, X @ [1, 2, 3])
    assert model.coef_ == pytest.approx([1, 2, 3], abs=0.01)


@pytest.mark.parametrize("rule", ["lms", "perceptron"])
def test_one_adaline_fails_xor_and_says_so(rule):
    xor = synthetic.parity(2)
    with pytest.warns(ConvergenceWarning, match="no straight line.*Madaline"):
        model = Adaline(rule=rule).fit(xor.inputs, xor.targets)
    assert model.score(xor.inputs, xor.targets) <= 0.75


@BOTH
@pytest.mark.parametrize(
    ("bits", "settings"),
    [
        (2, {"units": 2, "vote": "or"}),
        (2, {"units": 3}),
        (3, {"units": 3}),
        (4, {"units": 5}),
        (2, {"units": 2, "rule": "madaline-2"}),
        (3, {"units": 3, "rule": "madaline-2"}),
        (4, {"units": (8, 4)}),
    ],
    ids=str,
)
@pytest.mark.long
def test_madaline_solves_parity_from_every_seed(bits, settings, precision):
    parity = synthetic.parity(bits)
    for seed in range(200):
        model = Madaline(**settings, random_state=seed, precision=precision)
        assert model.fit(parity.inputs, parity.targets).stop_ == "solved"
        assert np.array_equal(model.predict(parity.inputs), parity.targets), seed


@BOTH
@pytest.mark.parametrize("units", [3, (8, 4)], ids=str)
def test_madaline_learns_two_moons(units, precision):
    unseen = make_moons(2000, noise=0.1, random_state=99)
    scores = [
        Madaline(units, random_state=seed, precision=precision)
        .fit(*make_moons(300, noise=0.1, random_state=seed))
        .score(*unseen)
        for seed in range(10)
    ]
    assert np.mean(scores) >= 0.99


def test_an_and_vote_encloses_a_circle():
    X, y = make_circles(1300, noise=0.1, factor=0.5, random_state=0)
    assert Madaline(6, vote="and").fit(X[:300], y[:300]).score(X[300:], y[300:]) >= 0.96


@BOTH
def test_madaline_beats_a_line_on_iris(precision):
    X, y = load_iris(return_X_y=True)
    assert Madaline(precision=precision).fit(X, y).score(X, y) >= 0.98


def test_numpys_scalars_do_as_pythons():
    X = np.random.default_rng(0).normal(size=(40, 2))
    plain = {"bias": True, "scale": False, "shuffle": True, "epochs": 3, "step": 0.03125}
    plain |= {"rule": "lms", "tolerance": 0.0, "balance": False, "random_state": 1}
    numpys = {name: np.array(value)[()] for name, value in plain.items()}
    designs = [Adaline(**settings).fit(X, X[:, 0] > 0).design_ for settings in (plain, numpys)]
    assert design_file.dumps(designs[0]) == design_file.dumps(designs[1])
