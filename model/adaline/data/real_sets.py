"""The real data sets that scikit-learn ships, read from its files: importing it takes a second."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from adaline.data.table import Table
from adaline.errors import InputError

_IRIS = ("sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)")
_WINE = (
    "alcohol,malic_acid,ash,alcalinity_of_ash,magnesium,total_phenols,flavanoids,"
    "nonflavanoid_phenols,proanthocyanins,color_intensity,hue,od280/od315_of_diluted_wines,proline"
)
_CELL_TRAITS = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
    "fractal dimension"
)


def iris() -> Table:
    return _labelled("iris.csv", _IRIS, "species")


def wine() -> Table:
    return _labelled("wine_data.csv", tuple(_WINE.split(",")), "cultivar")


def breast_cancer() -> Table:
    forms = ("mean {}", "{} error", "worst {}")
    features = tuple(form.format(trait) for form in forms for trait in _CELL_TRAITS.split(","))
    return _labelled("breast_cancer.csv", features, "diagnosis")


def digits() -> Table:
    rows = _numbers("digits.csv.gz", delimiter=",")
    features = [f"pixel_{row}_{column}" for row in range(8) for column in range(8)]
    labels = rows[:, -1].astype(int)
    return Table.from_arrays(rows[:, :-1], labels, classify=True, features=features, target="digit")


def diabetes() -> Table:
    return Table.from_arrays(
        _numbers("diabetes_data_raw.csv.gz"),
        _numbers("diabetes_target.csv.gz"),
        classify=False,
        features=("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6"),
        target="progression",
    )


def _labelled(file: str, features: tuple[str, ...], target: str) -> Table:
    """The first line holds the counts of rows and features, then the class names."""
    classes = np.array(_path(file).read_text().partition("\n")[0].split(",")[2:])
    rows = _numbers(file, delimiter=",", skiprows=1)
    labels = classes[rows[:, -1].astype(int)]
    return Table.from_arrays(rows[:, :-1], labels, classify=True, features=features, target=target)


def _numbers(file: str, delimiter: str | None = None, skiprows: int = 0) -> NDArray[np.float64]:
    return np.loadtxt(_path(file), delimiter=delimiter, skiprows=skiprows)


def _path(file: str) -> Path:
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise InputError("this example comes with scikit-learn: pip install scikit-learn")
    return Path(package.origin).parent / "datasets" / "data" / file
