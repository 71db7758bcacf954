"""Bounds, groups, bands and class weights."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression

import glmsweep
from glmsweep import SweepClassifier, SweepRegressor


@pytest.fixture
def frame(data):
    return pd.DataFrame(data[0], columns=["a", "b", "c=1", "c=2", "d"]), data[1]


def test_bounds_go_by_name(frame):
    x, y = frame
    ours = SweepRegressor(lambdas=0, cv=0, tol=1e-9, positive=True).fit(x, y)
    assert_allclose(ours.coef_, LinearRegression(positive=True).fit(x, y).coef_, atol=1e-7)
    result = glmsweep.sweep(x, y, lambdas=0.01, cv=0, lower={"b": -0.1}, upper={"a": 0.5})
    assert_allclose(result.coef[0, :2], [0.5, -0.1])
    result = glmsweep.sweep(x, y, lambdas=0.01, cv=0, lower={"c": 1, "c=2": 2})
    assert_allclose(result.coef[0, 2:4], [1, 2])


@pytest.mark.parametrize(
    "groups", ["categories", {"c=2": "c", "c=1": "c"}, {"c": 7}, list("uvwwx")]
)
def test_groups_may_be_given_in_several_forms(frame, groups):
    result = glmsweep.sweep(*frame, l1_ratio=1, lambdas=0.1, cv=0, feature_groups=groups)
    assert result.run["options"]["feature_groups"] == [0, 1, 2, 2, 3]


def test_each_target_has_its_band_weights(frame, tmp_path):
    x, y = frame
    bands = {name: "first" if name in "ab" else "rest" for name in x}
    targets = pd.DataFrame({"u": y, "v": x.d + np.sin(np.arange(120))})
    glmsweep.sweep(x, targets, bands=bands, band_samples=13, n_lambdas=8, cv=3).save(tmp_path)
    result = glmsweep.load(tmp_path)
    assert result.bands.tolist() == ["first", "rest"]
    assert result.band_weights.shape == (13, 2)
    assert_array_equal(result.best["band_first"], result.band_weights[result.best["path"], 0])
    assert result.best["band_first"][0] > 0.5 > result.best["band_first"][1]


@pytest.mark.parametrize("weights", ["balanced", {"high": 5}])
def test_class_weights_are_those_of_scikit_learn(data, weights):
    x, labels = data[0], np.where(data[1] > 2, "high", "low")
    ours = SweepClassifier(lambdas=0, cv=0, tol=1e-9, class_weight=weights).fit(x, labels)
    theirs = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cg", class_weight=weights)
    assert_allclose(ours.predict_proba(x), theirs.fit(x, labels).predict_proba(x), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"positive": True, "lower": 1}, "only one of them"),
        ({"upper": {"e": 1}}, "upper names 'e'"),
        ({"bands": {"a": 1}}, "no band for the column 'b'"),
        ({"feature_groups": "levels"}, "a list, a dict or 'categories'"),
        ({"class_weight": {"yes": 2}}, "'yes', which is not a label"),
        ({"class_weight": "even"}, "'balanced' or a dict"),
    ],
)
def test_a_fault_is_named(frame, options, words):
    with pytest.raises(ValueError, match=words):
        glmsweep.sweep(*frame, **options)
