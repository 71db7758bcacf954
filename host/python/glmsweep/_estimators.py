"""The sweep as scikit-learn estimators."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from . import _arrays
from ._arrays import Floats
from ._sweep import Family, Metric, Progress, sweep

if TYPE_CHECKING:
    from typing_extensions import Self

_DOC = """

    The parameters are those of `glmsweep.sweep`.

    Attributes
    ----------
    coef_, intercept_ : the chosen model on all rows, in the data's own units. With a degree above
        1, the coefficients are those of `result_.terms`.
    lambda_, l1_ratio_, degree_ : the chosen point; with several targets, arrays.
    cv_table_ : the table of scores, for pandas.DataFrame.
    result_ : the whole `SweepResult`.
    n_iter_ : the mean number of passes over the rows for a model, rounded up.
    """


class _SweepEstimator(BaseEstimator):
    def __init__(
        self,
        *,
        l1_ratio: ArrayLike = 0.0,
        degree: ArrayLike = 1,
        lambdas: ArrayLike | None = None,
        n_lambdas: int = 100,
        lambda_min_ratio: float | None = None,
        penalty_factors: ArrayLike | Mapping[str, float] | None = None,
        fit_intercept: bool = True,
        standardize: bool = True,
        cv: Any = 10,
        repeats: int = 1,
        random_state: int | np.random.RandomState | None = 0,
        metric: Metric | None = None,
        select: Literal["min", "1se"] = "min",
        select_shared: bool = False,
        tol: float | None = None,
        max_iter: int = 10000,
        solver: Literal["auto", "gd"] = "auto",
        precision: Literal["double", "single"] = "double",
        keep: str | tuple[str, ...] = (),
        device: str = "auto",
        threads: int = 0,
        memory: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.degree = degree
        self.lambdas = lambdas
        self.n_lambdas = n_lambdas
        self.lambda_min_ratio = lambda_min_ratio
        self.penalty_factors = penalty_factors
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.cv = cv
        self.repeats = repeats
        self.random_state = random_state
        self.metric = metric
        self.select = select
        self.select_shared = select_shared
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.precision = precision
        self.keep = keep
        self.device = device
        self.threads = threads
        self.memory = memory
        self.progress = progress

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _checked(self, X: Any, is_fitting: bool = False) -> Any:
        """Notes or checks the features' names and number. The engine looks for NaN itself."""
        if not is_fitting:
            check_is_fitted(self, "result_")
        if not hasattr(X, "columns"):
            X = _arrays.as_sparse(X)
        checked = validate_data(
            self,
            X,
            reset=is_fitting,
            skip_check_array=_arrays.is_on_gpu(X),
            accept_sparse=("csr", "csc"),
            dtype=_arrays.FEATURE_TYPES,
            ensure_all_finite=False,
            ensure_min_samples=2 if is_fitting else 1,
        )
        return X if is_fitting and (hasattr(X, "columns") or isinstance(X, np.memmap)) else checked

    def _target(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return np.asarray(
            check_array(_arrays.on_host(y), ensure_2d=False, dtype=None, input_name="y")
        )

    def _sweep(self, X: Any, y: Any, family: Family, sample_weight: Any, groups: Any) -> None:
        # get_params() would give a subclass's parameters instead.
        options = {
            name: getattr(self, name) for name in inspect.signature(_SweepEstimator).parameters
        }
        self.result_ = sweep(
            X, y, family=family, sample_weight=sample_weight, groups=groups, **options
        )
        self.cv_table_ = self.result_.cv_table
        self.n_iter_ = max(1, math.ceil(self.result_.run["plan"]["passes_per_model"]))
        best = self.result_.best
        self.lambda_, self.l1_ratio_, self.degree_ = (
            best[key] if len(best[key]) > 1 else best[key].item()
            for key in ("lambda", "l1_ratio", "degree")
        )


class SweepRegressor(MultiOutputMixin, RegressorMixin, _SweepEstimator):
    __doc__ = (
        "Ridge, lasso or elastic-net regression, chosen from a grid by cross-validation." + _DOC
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X = self._checked(X, is_fitting=True)
        values = _arrays.as_numbers(self._target(y), "y")
        self._sweep(X, y if _arrays.column_names(y) else values, "gaussian", sample_weight, groups)
        pick = 0 if values.ndim == 1 else slice(None)
        self.coef_: Floats = self.result_.coef[pick]
        self.intercept_: float | Floats = self.result_.intercept[pick]
        return self

    def predict(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.result_.decision_function(X).reshape(-1, *self.coef_.shape[:-1])


class SweepClassifier(ClassifierMixin, _SweepEstimator):
    __doc__ = "Logistic or softmax regression, chosen from a grid by cross-validation." + _DOC

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X = self._checked(X, is_fitting=True)
        labels = column_or_1d(self._target(y), warn=True)
        check_classification_targets(labels)
        weights = _arrays.as_weights(sample_weight, len(labels))
        # A class with no weight is not one, as if its rows were not there.
        classes = np.unique(labels if weights is None else labels[weights != 0])
        if len(classes) == 1:
            raise ValueError(f"y has only one class, {classes[0]}, but a model needs two or more")
        self._sweep(
            X, labels, "binomial" if len(classes) == 2 else "multinomial", sample_weight, groups
        )
        self.classes_: NDArray[Any] = classes
        self.coef_: Floats = self.result_.coef
        self.intercept_: Floats = self.result_.intercept
        return self

    def decision_function(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.result_.decision_function(X)

    def predict_proba(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.result_.predict_proba(X)

    def predict_log_proba(self, X: Any) -> Floats:
        scores = self.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        return np.asarray(log_softmax(scores, axis=1))

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels
