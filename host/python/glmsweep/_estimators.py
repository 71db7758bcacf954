"""The sweep as scikit-learn estimators."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from . import _arrays, _extras, _frames, _splits, _targets
from ._arrays import Floats
from ._sweep import (
    Amounts,
    ByFeature,
    ClassWeight,
    Metric,
    Progress,
    Select,
    Ties,
    hide_types,
    sweep,
)

if TYPE_CHECKING:
    from typing_extensions import Self

_DOC = """

    The parameters are those of `glmsweep.sweep`, and so are the further arguments of `fit`. Those
    of the other methods are as in `SweepResult`.

    Attributes
    ----------
    coef_, intercept_ : the chosen model on all rows, in the data's own units. With a degree above
        1, with categories, or where `fit` named a column, they are those of `result_.terms`.
    lambda_, l1_ratio_, degree_ : the chosen point; with several targets, arrays.
    cv_table_ : the table of scores, for pandas.DataFrame.
    result_ : the whole `SweepResult`.
    n_iter_ : the mean number of passes over the rows for a model, rounded up.
    """


def _given(**extras: Any) -> dict[str, Any]:
    """Without those that are None, since a subclass's own methods may take X alone."""
    return {name: value for name, value in extras.items() if value is not None}


# As dataclasses, the estimators inherit their parameters in a signature that scikit-learn can read.
# Each default is also a class attribute, which serves a pickle from before its parameter existed.
@dataclass(kw_only=True, repr=False, eq=False)
class _SweepEstimator(BaseEstimator):
    l1_ratio: ArrayLike = 0.0
    degree: ArrayLike = 1
    lambdas: ArrayLike | None = None
    n_lambdas: int = 100
    lambda_min_ratio: float | None = None
    penalty_factors: ByFeature = None
    lower: ByFeature = None
    upper: ByFeature = None
    positive: bool = False
    feature_groups: ByFeature = None
    bands: ByFeature = None
    band_samples: int = 30
    standardize: bool = True
    cv: Any = 10
    repeats: int = 1
    random_state: int | np.random.RandomState | None = 0
    metric: Metric | None = None
    select: Select = "min"
    select_shared: bool = False
    tol: float | None = None
    max_iter: int = 10000
    solver: Literal["auto", "gd"] = "auto"
    precision: Literal["double", "single"] = "double"
    keep: str | tuple[str, ...] = ()
    device: str = "auto"
    threads: int = 0
    memory: int | None = None
    progress: Progress = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def get_metadata_routing(self) -> Any:
        """Asks for `groups` if `cv` can use them, unless `set_fit_request` has said otherwise."""
        request = super().get_metadata_routing()
        if request.fit.requests.get("groups", False) is None:
            if _splits.is_splitter(self.cv):
                wanted = get_routing_for_object(self.cv).split.requests.get("groups", False)
            else:
                wanted = self.cv is None or (isinstance(self.cv, Integral) and self.cv != 0)
            request.fit.add_request(param="groups", alias=wanted)
        return request

    @property
    def penalty(self) -> str:
        """The chosen model's: "l1", "l2" or "elasticnet". SelectFromModel knows a lasso by it."""
        check_is_fitted(self, "result_")
        ratios = np.asarray(self.l1_ratio_)
        return "l1" if np.all(ratios == 1) else "l2" if np.all(ratios == 0) else "elasticnet"

    def summary(self) -> str:
        """What `glmsweep fit` prints."""
        check_is_fitted(self, "result_")
        return self.result_.summary()

    def _checked(self, X: Any, *extras: Any, is_fitting: bool = False) -> Any:
        """Notes or checks the features' names and number. The engine looks for NaN itself."""
        if not is_fitting:
            check_is_fitted(self, "result_")
        frame = _frames.as_frame(X)
        names_a_column = any(isinstance(extra, str) for extra in extras)
        if not is_fitting and (names_a_column or _extras.columns_of(self.result_._model)):
            # New rows may lack that column, so it is left to the result to find their features.
            return X
        if frame is not None:
            # scikit-learn knows only names that are all text. The result matches any others.
            shape = frame.rows, frame.width
            seen = frame.native if frame.has_text_names else np.broadcast_to(0.0, shape)
            validate_data(self, seen, reset=is_fitting, skip_check_array=True)
            return X
        checked = validate_data(
            self,
            _arrays.as_sparse(X),
            reset=is_fitting,
            skip_check_array=_arrays.is_on_gpu(X),
            accept_sparse=("csr", "csc"),
            dtype=_arrays.FEATURE_TYPES,
            ensure_all_finite=False,
            ensure_min_samples=2 if is_fitting else 1,
        )
        return X if is_fitting and isinstance(X, np.memmap) else checked

    def _target(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return np.asarray(
            check_array(_arrays.on_host(y), ensure_2d=False, dtype=None, input_name="y")
        )

    def _sweep(self, own: type[_SweepEstimator], X: Any, y: Any, **arguments: Any) -> None:
        # get_params() would give a subclass's parameters instead of those of `own`.
        options = {field.name: getattr(self, field.name) for field in fields(own)}
        self.result_ = sweep(X, y, **options, **arguments)
        self.cv_table_ = self.result_.cv_table
        self.n_iter_ = max(1, math.ceil(self.result_.run["plan"]["passes_per_model"]))
        best = self.result_.best
        self.lambda_, self.l1_ratio_, self.degree_ = (
            best[key] if len(best[key]) > 1 else best[key].item()
            for key in ("lambda", "l1_ratio", "degree")
        )


@dataclass(kw_only=True, repr=False, eq=False)
class SweepRegressor(MultiOutputMixin, RegressorMixin, _SweepEstimator):
    __doc__ = "Regression of amounts or counts, chosen from a grid by cross-validation." + _DOC

    family: Amounts = "gaussian"
    tweedie_power: float | None = None
    theta: float | None = None
    fit_intercept: bool = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        validation: Any = None,
        validation_y: Any = None,
    ) -> Self:
        if self.family not in get_args(Amounts):
            raise ValueError(
                f"family must be one of {get_args(Amounts)}, not {self.family!r}; "
                "SweepClassifier fits classes, and SweepCox survival times"
            )
        X = self._checked(X, offset, exposure, is_fitting=True)
        values = _arrays.as_numbers(self._target(y), "y")
        y = y if _frames.own_names(y) else values
        self._sweep(
            SweepRegressor,
            X,
            y,
            sample_weight=sample_weight,
            groups=groups,
            validation=validation,
            validation_y=validation_y,
            offset=offset,
            exposure=exposure,
        )
        pick = 0 if values.ndim == 1 else slice(None)
        self.coef_: Floats = self.result_.coef[pick]
        self.intercept_: float | Floats = self.result_.intercept[pick]
        return self

    def predict(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        X = self._checked(X, offset, exposure)
        means = self.result_.predict(X, offset=offset, exposure=exposure, point=point)
        return means.reshape(-1, *self.coef_.shape[:-1])

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        point: int | None = None,
    ) -> float:
        """The share of the deviance about y's mean that is explained: D², or for gaussian R²."""
        check_is_fitted(self, "result_")
        y = self.result_._in_order(y)
        if self.result_.family == "gaussian":
            extras = _given(offset=offset, exposure=exposure, point=point)
            return float(
                r2_score(_arrays.on_host(y), self.predict(X, **extras), sample_weight=sample_weight)
            )
        X = self._checked(X, offset, exposure)
        values = _arrays.as_numbers(self._target(y), "y")
        weights = _arrays.as_weights(sample_weight, len(values))
        left = self.result_.score(
            X,
            values,
            metric="deviance",
            sample_weight=weights,
            offset=offset,
            exposure=exposure,
            point=point,
        )
        whole = self.result_._null_deviance(values, weights)
        # As in r2_score, a constant target that is not predicted exactly scores 0.
        shares = np.divide(left, whole, out=np.ones_like(whole) * (left > 0), where=whole > 1e-15)
        return float(np.mean(1 - shares))


@dataclass(kw_only=True, repr=False, eq=False)
class SweepClassifier(ClassifierMixin, _SweepEstimator):
    __doc__ = "Logistic or softmax regression, chosen from a grid by cross-validation." + _DOC

    class_weight: ClassWeight = None
    group_classes: bool = False
    fit_intercept: bool = True

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        validation: Any = None,
        validation_y: Any = None,
    ) -> Self:
        X = self._checked(X, offset, exposure, is_fitting=True)
        labels = _arrays.with_one_spelling(column_or_1d(self._target(y), warn=True))
        check_classification_targets(labels)
        weights = _arrays.as_weights(sample_weight, len(labels))
        # A class with no weight is not one, as if its rows were not there.
        classes = np.unique(labels if weights is None else labels[weights != 0])
        if len(classes) == 1:
            raise ValueError(f"y has only one class, {classes[0]}, but a model needs two or more")
        self._sweep(
            SweepClassifier,
            X,
            labels,
            family="binomial" if len(classes) == 2 else "multinomial",
            sample_weight=sample_weight,
            groups=groups,
            validation=validation,
            validation_y=validation_y,
            offset=offset,
            exposure=exposure,
        )
        self.classes_: NDArray[Any] = classes
        self.coef_: Floats = self.result_.coef
        self.intercept_: Floats = self.result_.intercept
        return self

    def decision_function(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        X = self._checked(X, offset, exposure)
        return self.result_.decision_function(X, offset=offset, exposure=exposure, point=point)

    def predict_proba(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        X = self._checked(X, offset, exposure)
        return self.result_.predict_proba(X, offset=offset, exposure=exposure, point=point)

    def predict_log_proba(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        scores = self.decision_function(X, **_given(offset=offset, exposure=exposure, point=point))
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        return np.asarray(log_softmax(scores, axis=1))

    def predict(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> NDArray[Any]:
        likeliest = self.predict_proba(
            X, **_given(offset=offset, exposure=exposure, point=point)
        ).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        point: int | None = None,
    ) -> float:
        """The share of rows whose likeliest label is right."""
        labels = self.predict(X, **_given(offset=offset, exposure=exposure, point=point))
        return float(
            accuracy_score(_targets.as_spelt(y, self.classes_), labels, sample_weight=sample_weight)
        )


@dataclass(kw_only=True, repr=False, eq=False)
class SweepCox(_SweepEstimator):
    __doc__ = (
        "Cox's proportional hazards, chosen from a grid by cross-validation. It has no intercept_."
        + _DOC
    )

    ties: Ties = "efron"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        strata: Any = None,
        validation: Any = None,
        validation_y: Any = None,
    ) -> Self:
        """y has two columns, time and event, or is a structured array as in scikit-survival."""
        X = self._checked(X, offset, exposure, strata, is_fitting=True)
        self._sweep(
            SweepCox,
            X,
            y,
            family="cox",
            sample_weight=sample_weight,
            groups=groups,
            validation=validation,
            validation_y=validation_y,
            offset=offset,
            exposure=exposure,
            strata=strata,
        )
        self.coef_: Floats = self.result_.coef[0]
        return self

    def predict(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        """The relative risks exp(z). A larger one means an earlier event."""
        X = self._checked(X, offset, exposure)
        return self.result_.predict(X, offset=offset, exposure=exposure, point=point)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        strata: Any = None,
        point: int | None = None,
    ) -> float:
        """Harrell's C-index."""
        X = self._checked(X, offset, exposure, strata)
        return float(
            self.result_.score(
                X,
                y,
                metric="cindex",
                sample_weight=sample_weight,
                offset=offset,
                exposure=exposure,
                strata=strata,
                point=point,
            )
        )


for _estimator in (SweepRegressor, SweepClassifier, SweepCox):
    hide_types(_estimator.__init__)
