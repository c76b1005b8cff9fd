"""scikit-learn estimators: thin covers over the same plans and learners as the commands."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from adaline import prediction, stability
from adaline.course import course_for
from adaline.course.scaling import user_weights
from adaline.data import Table
from adaline.design import Design, Recipe
from adaline.errors import InputError
from adaline.formats import Precision, parse_step
from adaline.options import Options
from adaline.planning import plan
from adaline.training import Training, train

# With no schedule to settle it, an automatic step stays this far under the one that `fit` takes.
_STREAMING_SHARE = 0.25


class _Estimator(BaseEstimator, ABC):
    """Parameters mean what they do in `Options`; None chooses. `precision=None` is float.

    After fitting: `design_` (to save, or to generate a core from), `step_`, `n_iter_`, `stop_`,
    `history_` (each epoch's weights and mean square error) and `errors_` (E = ½ Σ error², first
    for the starting weights and then after each epoch).
    """

    __metadata_request__predict = {"clip": UNUSED}  # noqa: RUF012  (an option, and no metadata)

    def __init__(
        self,
        step: float | str | None = None,
        *,
        rule: str | None = None,
        update: str | int = "online",
        epochs: int | None = None,
        tolerance: float | None = None,
        schedule: str | None = None,
        leak: float = 0.0,
        init: Any = None,
        bias: bool = True,
        scale: bool = True,
        shuffle: bool | None = None,
        balance: bool | None = None,
        random_state: Any = 0,
        precision: Precision | None = None,
    ) -> None:
        self._keep(locals())

    def _keep(self, arguments: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = self._table(X, y, first=True)
        planned = plan(table, self._options(), fixed=self.precision is not None)
        training = planned.train()
        self._record(training, len(planned.course))
        for remark in planned.course.remarks(training.design, training.score, training.history):
            warnings.warn(
                remark.replace("--units 3", "Madaline()")
                .replace("--balance", "balance=True")
                .replace("--", ""),
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One epoch over these rows. The first rows seen set the scaling."""
        first = not hasattr(self, "design_")
        table = self._table(X, y, first, classes)
        if self.rule == "least-squares":
            raise InputError("least squares takes all rows at once: use fit")
        if first:
            options = replace(self._options(), epochs=1, schedule="constant")
            options = replace(options, balance=bool(self.balance))  # one piece can't tell
            design = plan(table, options, fixed=self.precision is not None).design
        else:
            design, recipe = self.design_, self.design_.recipe
            recipe_now = Recipe(
                shuffle=recipe.shuffle, balance=recipe.balance, seed=recipe.seed + 1
            )
            design = replace(design, step=design.step / 2**recipe.halvings, recipe=recipe_now)
        course = course_for(design, table)
        if self.step is None:
            share = 1 if design.learns_from_signs else _STREAMING_SHARE
            safe = share * stability.safe_step(design, course.levels(design))
            design = replace(design, step=min(design.step, safe))
        self._record(train(design, course), len(course))
        return self

    def _options(self) -> Options:
        settings = self.get_params(deep=False)
        q, state, step = (settings.pop(name) for name in ("precision", "random_state", "step"))
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        step = parse_step(step) if isinstance(step, str) else step
        return Options(
            **self._settings(settings), step=step, seed=int(seed), holdout=0.0
        ).with_precision(q)

    def _settings(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return parameters

    @abstractmethod
    def _table(self, X: ArrayLike, y: ArrayLike, first: bool, classes: Any = None) -> Table:
        """The checked rows. The first call records their columns and classes."""

    def _features(self) -> tuple[str, ...]:
        numbered = (f"x{n + 1}" for n in range(self.n_features_in_))
        return tuple(getattr(self, "feature_names_in_", numbered))

    def _record(self, training: Training, rows: int) -> None:
        design = self.design_ = training.design
        self.step_, self.n_iter_, self.stop_ = design.step, training.epochs, training.stop
        self.history_ = training.history
        self.errors_ = training.history.mse * rows * design.outputs / 2
        if training.clipped:
            q = design.fixed
            message = f"{training.clipped:,} values don't fit {q.input} (X) or {q.output} (y)"
            warnings.warn(f"{message}: give more integer bits", RuntimeWarning, stacklevel=3)

    def _inputs(self, X: ArrayLike) -> tuple[Design, NDArray[np.float64]]:
        check_is_fitted(self, "design_")
        return self.design_, validate_data(self, X, reset=False, dtype=np.float64)

    def _weights(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        check_is_fitted(self, "design_")
        return user_weights(self.design_)

    @property
    def coef_(self) -> NDArray[np.float64]:
        """A row for each unit of the first layer, in the user's units."""
        return self._weights()[0]

    @property
    def intercept_(self) -> Any:
        return self._weights()[1]


class _Classifier(ClassifierMixin, _Estimator):
    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One epoch over these rows. The first call sets the scaling, and must name all classes."""
        return self._partial_fit(X, y, classes)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        scores = prediction.decision_scores(*self._inputs(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike, clip: bool = False) -> NDArray[Any]:
        """In fixed point, None for a row whose class clipping changed, unless `clip` is set."""
        indices = prediction.class_indices(*self._inputs(X), clip)
        return prediction.labelled(self.classes_, indices)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of the core's own answers, clipped or not."""
        return float(accuracy_score(y, self.predict(X, True), sample_weight=sample_weight))

    def _table(self, X: ArrayLike, y: ArrayLike, first: bool, classes: Any = None) -> Table:
        inputs, labels = validate_data(self, X, y, reset=first, dtype=np.float64, order="C")
        present, indices = np.unique(labels, return_inverse=True)
        if len(present) != 2:  # any two labels will do, even 0.5 and 1.5
            check_classification_targets(labels)
        known = present if classes is None else np.unique(classes)
        if first:
            if len(known) < 2:
                raise InputError(f"y has one class, {known.tolist()[0]!r}: give two or more")
            self.classes_ = known
        elif classes is not None and not np.array_equal(known, self.classes_):
            raise InputError("the classes differ from the first call's: use fit to start afresh")
        if not np.isin(present, self.classes_).all():
            raise InputError("y has a new class: name them all in the first call's `classes`")
        names = (c if isinstance(c, str | int | float) else str(c) for c in self.classes_.tolist())
        indices = np.searchsorted(self.classes_, present)[indices]
        return Table(inputs, indices, self._features(), classes=tuple(names))


class Adaline(_Classifier):
    """Widrow and Hoff's classifier: the sign of a weighted sum, trained by the delta rule.

    Several classes get a unit each, and the largest net wins.
    """


class AdalineRegressor(RegressorMixin, _Estimator):
    """The weighted sum alone, trained by the delta rule."""

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """One epoch over these rows. The first call sets the scaling."""
        return self._partial_fit(X, y)

    def predict(self, X: ArrayLike, clip: bool = False) -> NDArray[np.float64]:
        """In fixed point, NaN for a row whose value clipping changed, unless `clip` is set."""
        return prediction.predict(*self._inputs(X), clip)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of the core's own answers, clipped or not."""
        return float(r2_score(y, self.predict(X, True), sample_weight=sample_weight))

    def _table(self, X: ArrayLike, y: ArrayLike, first: bool, classes: Any = None) -> Table:
        inputs, values = validate_data(
            self, X, y, reset=first, dtype=np.float64, order="C", y_numeric=True
        )
        return Table(inputs, np.ascontiguousarray(values, np.float64), self._features())

    def _weights(self) -> tuple[NDArray[np.float64], Any]:
        coefficients, intercepts = super()._weights()
        return coefficients[0], intercepts[0]


class Madaline(_Classifier):
    """One count of `units` is a vote, trained by Rule I. Several are layers, for Rule II."""

    def __init__(
        self,
        units: int | tuple[int, ...] = 3,
        *,
        vote: str = "majority",
        rule: str | None = None,
        step: float | str | None = None,
        epochs: int | None = None,
        schedule: str | None = None,
        init: Any = None,
        scale: bool = True,
        shuffle: bool = True,
        balance: bool | None = None,
        random_state: Any = 0,
        precision: Precision | None = None,
    ) -> None:
        self._keep(locals())

    def _settings(self, parameters: dict[str, Any]) -> dict[str, Any]:
        units = tuple(np.ravel(self.units).tolist())
        if not units:
            raise InputError("a MADALINE needs units: give a count, such as 3")
        return parameters | {"units": units, "vote": None if self.vote == "majority" else self.vote}
