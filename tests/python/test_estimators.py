import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from glmsweep import SweepClassifier, SweepCox, SweepRegressor


def expected_failures(estimator):
    if isinstance(estimator, SweepClassifier) and estimator.tol is None:
        reason = "it wants 7 digits from two fits, and the default tol is 1e-6"
        return {
            f"check_sample_weight_equivalence_on_{form}_data": reason
            for form in ("dense", "sparse")
        }
    return {}


@parametrize_with_checks(
    [SweepRegressor(), SweepClassifier(), SweepClassifier(tol=1e-10)],
    expected_failed_checks=expected_failures,
)
def test_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [SweepRegressor(), SweepClassifier()])
def test_feature_names(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_nested_validation_of_a_pipeline_with_text_labels():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(
        {"town": random.choice(list("pqr"), 150), "plan": random.choice(list("uv"), 150)}
    )
    labels = pd.Series(
        np.where((frame.town == "p") ^ (random.random(150) < 0.1), "left", "stayed"),
        dtype="category",
    )
    pipeline = make_pipeline(OneHotEncoder(), SweepClassifier(cv=3, n_lambdas=10))
    assert cross_val_score(pipeline, frame, labels, cv=3, n_jobs=2).mean() > 0.8
    copy = pickle.loads(pickle.dumps(pipeline.fit(frame, labels)))
    assert copy.predict(frame).tolist() == pipeline.predict(frame).tolist()
    assert copy.classes_.tolist() == ["left", "stayed"]


def test_each_target_chooses_its_own_point(data):
    x, y = data
    targets = pd.DataFrame({"exact": x[:, 0] * x[:, 1], "noisy": y})
    model = SweepRegressor(degree=[1, 2], cv=GroupKFold(3)).fit(
        x, targets, groups=np.arange(120) // 10
    )
    assert model.degree_.tolist() == [2, 1]
    assert model.coef_.shape == (2, 20)
    assert model.result_.best["target"].tolist() == ["exact", "noisy"]
    assert_allclose(model.predict(x)[:, 0], targets.exact, atol=0.1)


def test_a_class_with_no_weight_is_left_out(data):
    x, y = data[0], np.digitize(data[1], [-0.5, 1])
    model = SweepClassifier(cv=3, n_lambdas=5).fit(x, y, sample_weight=y != 0)
    assert model.classes_.tolist() == [1, 2]
    assert model.score(x[y > 0], y[y > 0]) > 0.6


def test_a_column_of_weights_and_far_rows(data):
    x, y = data
    labels = np.digitize(y, [0, 1])
    model = SweepClassifier(lambdas=1e-3).fit(x, labels, (labels > 0)[:, None])
    assert model.classes_.tolist() == [1, 2]
    assert np.isfinite(model.predict_log_proba(1000 * x)).all()


def test_a_subclass_may_fix_parameters(data):
    class Lasso(SweepRegressor):
        def __init__(self, folds=3):
            super().__init__(cv=folds, l1_ratio=1)
            self.folds = folds

    assert Lasso().fit(*data).l1_ratio_ == 1


def test_a_pickle_from_before_the_newer_parameters_predicts_and_refits(data):
    model = SweepRegressor(n_lambdas=3, cv=3).fit(*data)
    expected = model.score(*data)
    for name in ("family", "tweedie_power", "theta", "lower", "upper", "positive", "bands"):
        delattr(model, name)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.score(*data) == expected
    assert clone(copy).fit(*data).score(*data) == expected


def test_groups_are_routed_to_a_validation_that_can_use_them(data):
    groups = np.arange(120) // 4

    def scores(model):
        return cross_val_score(model, *data, cv=GroupKFold(3), params={"groups": groups})

    def is_asked(model):
        return bool(model.get_metadata_routing().consumes("fit", ["groups"]))

    with config_context(enable_metadata_routing=True):
        expected = scores(RidgeCV(alphas=[8.0], cv=GroupKFold(4)))
        for cv in (GroupKFold(4), KFold(4), 4, "loo"):
            ours = SweepRegressor(lambdas=0.1, standardize=False, cv=cv)
            assert_allclose(scores(make_pipeline(ours)), expected)
            assert is_asked(ours) == (cv == 4 or isinstance(cv, GroupKFold))
        assert is_asked(SweepClassifier()) and is_asked(SweepCox())
        assert not is_asked(SweepRegressor().set_fit_request(groups=False))


def test_a_sparse_pipeline_fits_as_its_dense_copy_does(data):
    x = pd.DataFrame({"shop": np.resize(list("abcdefghij"), 120), "size": data[0][:, 0]})

    def predictions(**options):
        encode = make_column_transformer(
            (OneHotEncoder(**options), ["shop"]), remainder="passthrough"
        )
        return make_pipeline(encode, SweepRegressor(n_lambdas=10)).fit(x, data[1]).predict(x)

    assert_allclose(predictions(), predictions(sparse_output=False), atol=1e-7)


def test_select_from_model_keeps_what_a_lasso_selects(data):
    x, y = data[0], data[1] + 20 * data[0][:, 0]

    def kept(model, target=y):
        return SelectFromModel(model).fit(x, target).get_support(indices=True).tolist()

    lasso = SweepRegressor(l1_ratio=[1], lambdas=0.3, standardize=False, cv=0)
    assert kept(lasso) == kept(LassoCV(alphas=[0.3], cv=2)) == [0, 1]
    assert kept(SweepRegressor(lambdas=0.3, cv=0)) == [0]
    classifier = SweepClassifier(l1_ratio=1, lambdas=0.01, cv=0).fit(x, data[1] > 0)
    assert kept(classifier, data[1] > 0) == np.flatnonzero(classifier.coef_).tolist()
