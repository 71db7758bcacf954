"""Several metrics and a fixed validation set, against scikit-learn's scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import glmsweep


def test_class_metrics_on_a_validation_frame_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=200).round(), "b": random.choice(list("uvw"), 200)})
    y = np.array(list("pqrs"))[np.digitize(X.a + random.normal(size=200), [-1, 0, 1])]
    weight = random.uniform(1, 3, 80)
    names = ["balanced-error", "top2-error", "average-precision", "error"]
    result = glmsweep.sweep(
        X[:120],
        y[:120],
        validation=X[["b", "a"]][120:],
        validation_y=y[120:],
        validation_weight=weight,
        lambdas=[0.1],
        metric=names,
    )
    chances, labels, truth = result.predict_proba(X[120:]), result.predict(X[120:]), y[120:]
    expected = [
        1 - metrics.balanced_accuracy_score(truth, labels, sample_weight=weight),
        1 - metrics.top_k_accuracy_score(truth, chances, k=2, sample_weight=weight),
        metrics.average_precision_score(truth, chances, sample_weight=weight),
        1 - metrics.accuracy_score(truth, labels, sample_weight=weight),
    ]
    table = result.cv_table
    assert_allclose(
        [table["cv_mean"], *(table[f"cv_{name}"] for name in names[1:])], np.c_[expected]
    )
    assert f"accuracy     validation {1 - expected[3]:.6g}" in result.summary()
    assert_allclose(
        result.score(X[120:], truth, metric="top2-error", sample_weight=weight), expected[1]
    )


def test_each_target_has_its_own_correlation_and_the_exposure_is_found_by_name():
    random = np.random.default_rng(1)
    X = pd.DataFrame({"a": random.normal(size=90), "years": random.uniform(1, 2, 90)})
    y = random.poisson(np.exp(np.outer(X.a, [0.5, -1])) * X[["years"]].to_numpy())
    model = glmsweep.SweepRegressor(
        family="poisson", lambdas=0.1, metric=["deviance", "correlation"]
    )
    model.fit(X[:60], y[:60], exposure="years", validation=(X[60:], y[60:]))
    means = model.predict(X[60:])
    expected = [np.corrcoef(means[:, t], y[60:, t])[0, 1] for t in range(2)]
    assert_allclose(model.result_.best["cv_correlation"], expected)


@pytest.mark.parametrize("names", [["a", "b"], [2019, 2020]])
def test_named_targets_are_matched_by_name(data, names):
    x, y = data[0], pd.DataFrame(np.c_[data[1], 9 - 5 * data[1]], columns=names)
    swapped = y[names[::-1]]
    result = glmsweep.sweep(x, y, validation=(x, swapped), lambdas=0.1)
    assert_allclose(result.best["cv_mean"], result.best["train_mean"])
    assert_allclose(result.score(x, swapped), result.best["train_mean"])
    for family, shift in (("gaussian", 0), ("poisson", y.min())):
        model = glmsweep.SweepRegressor(family=family, lambdas=0.1, cv=0).fit(x, y - shift)
        assert model.score(x, (y - shift)[names[::-1]]) == model.score(x, y - shift)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"validation": [[1.0]]}, "needs validation_y"),
        ({"validation_y": [1.0]}, "validation_y needs validation"),
        ({"validation": ([[1.0]], [1.0]), "cv": 3}, "takes the place of cv"),
        ({"validation": ([[1.0]], [1.0]), "offset": 1}, "pass validation_offset="),
        ({"validation": ([[1.0]], [1.0, 2.0])}, "in the validation set, x has 1 rows but y has 2"),
        ({"metric": ["mse", 2]}, "a list of names"),
    ],
)
def test_what_does_not_fit_together_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        glmsweep.sweep(np.c_[np.arange(12.0)], np.arange(12.0) ** 0.5, **options)
