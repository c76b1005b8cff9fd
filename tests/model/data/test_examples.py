import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn import datasets

from adaline.data import load, synthetic
from adaline.errors import InputError


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits", "diabetes"])
def test_real_sets_equal_scikit_learns(name):
    loader = getattr(datasets, f"load_{name.replace('-', '_')}")
    theirs = loader(scaled=False) if name == "diabetes" else loader()
    ours = load(name)
    np.testing.assert_array_equal(ours.inputs, theirs.data)
    assert ours.features == tuple(theirs.feature_names)
    if ours.classes:
        labels = np.array(ours.classes)[ours.targets]
        np.testing.assert_array_equal(labels, theirs.target_names[theirs.target])
    else:
        np.testing.assert_array_equal(ours.targets, theirs.target)


def test_truth_tables():
    assert load("and").targets.tolist() == [0, 0, 0, 1]
    assert load("xor").targets.tolist() == [0, 1, 1, 0]
    assert load("parity").targets.tolist() == [0, 1, 1, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(("width", "spread"), [(2.9, 6.0782), (3.5, 46.8216)])
def test_the_equalizers_channel_has_the_textbook_eigenvalue_spread(width, spread):
    lines = sliding_window_view(synthetic.equalizer(width, 200_000).read()[0][:, 0], 11)
    assert np.linalg.cond(lines.T @ lines) == pytest.approx(spread, rel=0.03)


def test_a_file_wins_over_an_example_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "iris").write_text("x,y\n1,a\n2,b\n")
    (tmp_path / "wine").mkdir()
    assert (len(load("iris")), len(load("wine"))) == (2, 178)


def test_a_misspelt_example_is_suggested():
    with pytest.raises(InputError, match="the example equalizer"):
        load("equaliser")
