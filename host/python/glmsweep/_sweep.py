"""The sweep as one call."""

import inspect
import operator
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from . import (
    _arrays,
    _encoding,
    _engine,
    _extras,
    _features,
    _frames,
    _process,
    _splits,
    _targets,
    _validation,
)
from ._result import SweepResult, SweepWarning

Amounts = Literal["gaussian", "poisson", "gamma", "tweedie", "negative-binomial"]
Family = Amounts | Literal["binomial", "multinomial", "cox"]
Ties = Literal["efron", "breslow"]
Metric = str | Sequence[str]
Select = Literal["min", "1se", "simplest"]
ByFeature = ArrayLike | Mapping[Any, Any] | None
ClassWeight = Literal["balanced"] | Mapping[Any, float] | None
StandardErrors = bool | Literal["classical", "robust"]
Progress = bool | Callable[[int, int], object]


def _path(
    path: Mapping[str, Any], schema: _encoding.Schema
) -> tuple[float, list[float], int | None, list[float]]:
    keys = ("l1_ratio", "lambdas", "degree", "penalty_factors")
    if not isinstance(path, Mapping):
        raise ValueError("paths must be a list of dicts")
    if unknown := set(path) - set(keys):
        raise ValueError(f"a path has {', '.join(keys)}, but not {unknown.pop()!r}")
    degree = path.get("degree")
    factors = path.get("penalty_factors", ())
    try:
        return (
            float(path.get("l1_ratio", 0)),
            np.ravel(path.get("lambdas", ())).astype(float).tolist(),
            None if degree is None else operator.index(degree),
            np.ravel(_features.in_feature_order(factors, "penalty_factors", schema, 1))
            .astype(float)
            .tolist(),
        )
    except TypeError as error:
        raise ValueError(f"a path has one l1_ratio and one whole degree: {error}") from None


def _standard_errors(given: StandardErrors | None) -> str | None:
    if given is None or isinstance(given, bool | np.bool_):
        return "classical" if given else None
    if not isinstance(given, str) or given not in ("classical", "robust"):
        raise ValueError(f"standard_errors takes True, 'classical' or 'robust', not {given!r}")
    return given


def _metric_names(given: Metric | None) -> str | None:
    if given is None or isinstance(given, str):
        return given
    if not isinstance(given, Iterable) or not all(isinstance(name, str) for name in given):
        raise ValueError(f"metric takes a name or a list of names, not {given!r}")
    return ",".join(given)


def _report(progress: Progress, done: int, models: int) -> None:
    _process.stop_if_exiting()
    if callable(progress):
        progress(done, models)
    elif progress:
        ending = "\n" * (done == models)
        print(f"\rfitted {done} of {models} models", end=ending, file=sys.stderr, flush=True)


def _warn(result: SweepResult) -> None:
    for message in result.warnings:
        is_uncertified = message.startswith(
            ("the certificate did not converge", "unpenalised terms separate")
        )
        warnings.warn(message, ConvergenceWarning if is_uncertified else SweepWarning, stacklevel=3)
    check = result.run["verification"]
    if check and not check["passed"]:
        warnings.warn(f"the reference solver disagrees: {check}", ConvergenceWarning, stacklevel=3)


def hide_types(function: Callable[..., object]) -> None:
    """For help(), where the types of so many options would bury their names."""
    signature = inspect.signature(function)
    plain = [own.replace(annotation=own.empty) for own in signature.parameters.values()]
    vars(function)["__signature__"] = inspect.Signature(plain)


def sweep(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    exposure: Any = None,
    strata: Any = None,
    feature_names: Iterable[str] | None = None,
    family: Family | None = None,
    tweedie_power: float | None = None,
    theta: float | None = None,
    ties: Ties | None = None,
    class_weight: ClassWeight = None,
    l1_ratio: ArrayLike = 0.0,
    degree: ArrayLike = 1,
    lambdas: ArrayLike | None = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    penalty_factors: ByFeature = None,
    lower: ByFeature = None,
    upper: ByFeature = None,
    positive: bool = False,
    feature_groups: ByFeature = None,
    group_classes: bool = False,
    bands: ByFeature = None,
    band_samples: int = 30,
    paths: Sequence[Mapping[str, Any]] = (),
    fit_intercept: bool = True,
    standardize: bool = True,
    cv: Any = 10,
    groups: Any = None,
    validation: Any = None,
    validation_y: Any = None,
    validation_weight: Any = None,
    validation_offset: Any = None,
    validation_exposure: Any = None,
    validation_strata: Any = None,
    repeats: int = 1,
    random_state: int | np.random.RandomState | None = 0,
    metric: Metric | None = None,
    select: Select = "min",
    select_shared: bool = False,
    permutations: int = 0,
    stability: int = 0,
    stability_threshold: float = 0.75,
    bootstrap: int = 0,
    nested: int = 0,
    standard_errors: StandardErrors = False,
    confidence: float = 0.95,
    tol: float | None = None,
    max_iter: int = 10000,
    solver: Literal["auto", "gd"] = "auto",
    precision: Literal["double", "single"] = "double",
    verify: bool = False,
    keep: str | Iterable[str] = (),
    device: str = "auto",
    threads: int = 0,
    memory: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Progress = False,
) -> SweepResult:
    """Fit every degree × l1-ratio × λ on every split and on all rows, and choose one.

    Each model minimises, with a the l1-ratio and s the terms' standard deviations,

        mean loss + λ Σ f_j (a |s_j b_j| + (1 − a)/2 (s_j b_j)²)

    Parameters
    ----------
    X : rows by features: an array, a SciPy sparse matrix, a PyTorch or CuPy array on a GPU, or a
        table of pandas, Polars or Arrow, whose text and categories become indicators.
    y : numbers or text labels, which sort as in NumPy, or a column for each target of amounts.
        For cox, two columns, time and event, or a structured array as in scikit-survival.
    offset, exposure : added to the linear predictor, the exposure as its logarithm. Each is an
        array, or the name of a column of X, which is then no feature.
    strata : for cox, likewise: rows with the same number or text share a baseline hazard.
    feature_names : a name for each column of X, such as a vectorizer's get_feature_names_out().
    family : by default two values are binomial, other text multinomial, and the rest gaussian.
        The families "poisson", "gamma", "tweedie" and "negative-binomial" predict the mean exp(z),
        and "cox" the relative risk exp(z).
    tweedie_power : for tweedie, the power of the mean in the variance: 1 to 2, by default 1.5.
    theta : needed for negative-binomial, whose variance is mean + mean² / theta.
    ties : for cox, "efron" (the default) or "breslow".
    class_weight : "balanced", or a dict of labels. It multiplies the row weights in training.
    l1_ratio, degree : one value or a list. An l1-ratio of 0 is ridge, and 1 the lasso.
    lambdas : a list, or else `n_lambdas` of them down to `lambda_min_ratio` of the largest.
    penalty_factors : f for each feature, in order or by name; 0 leaves it unpenalised. Here and
        below, a value for a column of categories goes to all its indicators.
    lower, upper : bounds on the coefficients in the data's units: one number, or one for each
        feature, in order or by name. `positive` is lower=0.
    feature_groups : a label for each feature, in order or by name, or "categories" to group the
        indicators of each column. The L1 penalty then selects whole groups.
    group_classes : make each term's coefficients in all multinomial classes one group.
    bands, band_samples : for banded ridge, a label for each feature, in order or by name, and how
        many sets of band weights to try.
    paths : a grid as dicts of l1_ratio, lambdas, degree and penalty_factors, each optional.
    standardize : if false, every s is 1.
    cv : a number of shuffled folds (stratified for classes; 0 for none), "loo", a scikit-learn
        splitter, or (train, test) pairs of row indices. A row counts as often as it is listed.
    groups : rows with the same one are held out together. A splitter gets them as they are.
        Resampling and robust standard errors honour them too, whatever `cv` is.
    validation, validation_y : the X and y of a fixed validation set, which takes the place of `cv`.
        Each point is then fitted once, to all of X. `validation` may also be the pair (X, y).
    validation_weight, validation_offset, validation_exposure, validation_strata : of those rows.
        A column that the fit names is found in `validation` too.
    repeats, random_state : how many shuffles of those folds to average, and the seed of every
        shuffle and resample.
    metric : a name or a list, of which the first chooses and each other adds a column to
        `cv_table`. By default it is mse for gaussian, logloss for classes, and else deviance.
        Amounts also take mae, r2 and correlation, and cox takes cindex. Classes take error,
        balanced-error, auc, average-precision, and top5-error with any number for 5.
    select : "min" is the best score. Within one standard error of it, "1se" is the largest λ on
        its path, and "simplest" the lowest degree and then the largest λ.
    select_shared : choose one point for all targets.
    permutations : repeat the whole search on this many shuffles of y, for `p_value`.
    stability, stability_threshold : solve each L1 path on this many half-samples. The result's
        `stable_terms` are those that at least this share of them select.
    bootstrap : fit the chosen point to this many resamples, for `bootstrap_intervals`.
    nested : repeat the whole search inside each of this many outer folds, for a score that the
        choice has not flattered.
    standard_errors : True or "classical", or "robust" for HC0. The chosen model must have λ = 0.
        The result then has the table `inference`, and `aic`, `bic` and `dispersion`.
    confidence : the coverage of the intervals from the bootstrap and from standard errors.
    tol, max_iter : the certificate that counts as converged (1e-6; 1e-4 in single precision), and
        the most passes for a model.
    verify : solve some models again with the slow reference solver.
    keep : some of "path", "folds" and "predictions".
    device : "auto", "cpu", "cuda" or "cuda:N".
    threads : -1 for all processors that the job may use, or 0 for that unless the job is small.
    memory : the bytes of working memory; by default what is free.
    checkpoint, resume : a folder for finished work, and whether to go on from it.
    progress : true to print it, or a function of (models done, models).

    Raises
    ------
    ValueError : for bad data or options.
    DeviceError : if there is no such GPU, or too little memory.
    """
    given = {"offset": offset, "exposure": exposure, "strata": strata}
    features, extras = _extras.split_off(X, given)
    if family == "cox":
        y = _targets.as_survival(y)
    # A baseline hazard takes up any constant.
    has_constant = bool(fit_intercept) or family == "cox"
    rows, schema = _encoding.for_training(features, feature_names, has_constant)
    target, labels = _arrays.as_target(y)
    weights = _arrays.as_weights(sample_weight, len(np.atleast_1d(target)))
    label_type = _arrays.on_host(y).dtype
    may_be_labels = family is None or _targets.has_classes(family)
    if label_type.kind in "iu" and may_be_labels and np.any(np.abs(target) >= 2**53):
        raise ValueError("integers from 2^53 cannot be labels; give y as text, or as floats")
    if labels and not may_be_labels:
        raise ValueError(f"the {family} family needs numbers, but y has text such as {labels[0]!r}")
    if labels and family is None:
        used = target if weights is None else target[weights > 0]
        family = "binomial" if len(np.unique(used)) <= 2 else "multinomial"
    if paths and (lambdas is not None or np.any(np.asarray(l1_ratio) != 0)):
        raise ValueError("paths take the place of l1_ratio and lambdas; give those in each path")
    if positive and lower is not None:
        raise ValueError("positive is the same as lower=0; give only one of them")
    band_numbers, band_names = _features.bands(bands, schema)
    if not isinstance(random_state, Integral):
        random_state = int(check_random_state(random_state).randint(2**31))

    options: dict[str, Any] = {
        "family": family,
        "tweedie_power": tweedie_power,
        "theta": theta,
        "ties": ties,
        "class_weight": _targets.class_weights(class_weight, labels),
        "intercept": fit_intercept,
        "standardize": standardize,
        "l1_ratio": l1_ratio,
        "degree": degree,
        "lambdas": lambdas,
        "n_lambdas": n_lambdas,
        "lambda_min_ratio": lambda_min_ratio,
        "penalty_factors": _features.in_feature_order(
            penalty_factors, "penalty_factors", schema, 1
        ),
        "lower": 0 if positive else _features.in_feature_order(lower, "lower", schema, -np.inf),
        "upper": _features.in_feature_order(upper, "upper", schema, np.inf),
        "feature_groups": _features.groups(feature_groups, schema),
        "group_classes": group_classes,
        "bands": band_numbers,
        "band_samples": band_samples,
        "repeats": repeats,
        "seed": random_state,
        "metric": _metric_names(metric),
        "select": select,
        "select_shared": select_shared,
        "permutations": permutations,
        "stability": stability,
        "stability_threshold": stability_threshold,
        "bootstrap": bootstrap,
        "nested": nested,
        "standard_errors": _standard_errors(standard_errors),
        "confidence": confidence,
        "tol": tol,
        "max_iter": max_iter,
        "solver": solver,
        "precision": precision,
        "verify": verify,
        "device": str(device),
        "threads": threads,
        "memory": memory,
        "checkpoint": checkpoint and os.fspath(checkpoint),
        "resume": resume,
    }
    for kept in [keep] if isinstance(keep, str) else keep or ():
        if kept not in ("path", "folds", "predictions"):
            raise ValueError(f"keep takes 'path', 'folds' and 'predictions', not {kept!r}")
        options[f"keep_{kept}"] = True

    target_names = _frames.own_names(y)
    of_validation = {
        "X": validation,
        "y": validation_y,
        "weight": validation_weight,
        "offset": validation_offset,
        "exposure": validation_exposure,
        "strata": validation_strata,
    }
    fixed_rows = _validation.encode(of_validation, schema, extras, family, labels, target_names)
    splits = None
    cv = 10 if cv is None else cv
    if fixed_rows and not (isinstance(cv, Integral) and cv in (0, 10)):
        raise ValueError("validation takes the place of cv; give only one of them")
    if isinstance(cv, Integral) or (isinstance(cv, str) and cv == "loo"):
        options |= {"loo": 1} if isinstance(cv, str) else {"folds": int(cv)}
    else:
        # A splitter that stratifies needs one label a row, which for cox is the event.
        kinds = target[:, 1] if family == "cox" else y
        splits = _splits.listed_splits(cv, X, kinds, groups, weights)
    # Listed splits are already made, so the engine then needs the groups only to resample them.
    resamples = any((permutations, stability, bootstrap, nested, standard_errors))
    if groups is not None and (splits is None or resamples):
        options["groups"] = _splits.group_ids(groups)
    elif groups is not None and not _splits.is_splitter(cv):
        raise ValueError(
            "groups need a number of folds or a splitter as cv, or resampling or standard errors"
        )

    with _process.engine_call(), rows.naming_gaps():
        files = _engine.sweep(
            rows.x,
            _arrays.is_mapped(X, rows.x),
            target,
            weights,
            extras,
            _arrays.as_options(options),
            [_path(path, schema) for path in paths],
            splits,
            fixed_rows,
            [schema.features, target_names, labels, band_names],
            partial(_report, progress),
        )
    result = SweepResult(files, label_type.name if label_type.kind in "biu" else None)
    _warn(result)
    return result


hide_types(sweep)
