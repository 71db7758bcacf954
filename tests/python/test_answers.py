"""Against scikit-learn's own solvers and splitters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as selection
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

import glmsweep
from glmsweep import SweepClassifier, SweepRegressor

WEIGHTS = np.random.default_rng(2).uniform(0.2, 2, 120)


def assert_same_model(ours, theirs):
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("l1_ratio", [0, 0.4, 1])
def test_regression_matches_ridge_and_elastic_net(data, device, l1_ratio, weights):
    x, y = data
    ours = SweepRegressor(lambdas=0.05, l1_ratio=l1_ratio, standardize=False, cv=0, device=device)
    total = len(y) if weights is None else weights.sum()
    theirs = ElasticNet(0.05, l1_ratio=l1_ratio, tol=1e-12) if l1_ratio else Ridge(0.05 * total)
    assert_same_model(ours.fit(x, y, weights), theirs.fit(x, y, sample_weight=weights))


@pytest.mark.parametrize("cuts", [[0.5], [-0.5, 1]])
@pytest.mark.parametrize("l1_ratio", [0, 0.5])
def test_classes_match_logistic_regression(data, device, l1_ratio, cuts):
    x, y = data[0], np.array(["low", "mid", "top"])[np.digitize(data[1], cuts)]
    ours = SweepClassifier(
        lambdas=0.05, l1_ratio=l1_ratio, standardize=False, cv=0, tol=1e-8, device=device
    ).fit(x, y)
    solver = "saga" if l1_ratio else "newton-cg"
    theirs = LogisticRegression(
        C=1 / (0.05 * len(y)),
        l1_ratio=l1_ratio,
        solver=solver,
        tol=1e-11,
        max_iter=100000,
        random_state=0,
    ).fit(x, y)
    assert_same_model(ours, theirs)
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-5)
    assert (ours.predict(x) == theirs.predict(x)).all()


@pytest.mark.parametrize(
    ("splitter", "repeats"),
    [
        (selection.KFold(4), 1),
        (selection.GroupKFold(3), 1),
        (selection.LeaveOneGroupOut(), 1),
        (selection.PredefinedSplit(np.arange(120) % 3 - 1), 1),
        (selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), 2),
        (selection.TimeSeriesSplit(4), 1),
        (selection.TimeSeriesSplit(3, gap=5, max_train_size=40), 3),
        (selection.ShuffleSplit(4, test_size=0.2, train_size=0.5, random_state=0), 4),
    ],
)
def test_any_splitter_gives_its_own_scores(data, device, splitter, repeats):
    x, y = data
    groups = np.arange(120) % 6 if "Group" in type(splitter).__name__ else None
    result = glmsweep.sweep(
        x,
        y,
        cv=splitter,
        groups=groups,
        l1_ratio=1,
        lambdas=0.1,
        standardize=False,
        tol=1e-10,
        select="1se",
        verify=True,
        keep="folds",
        device=device,
    )
    errors = -selection.cross_val_score(
        ElasticNet(0.1, l1_ratio=1, tol=1e-12),
        x,
        y,
        groups=groups,
        cv=splitter,
        scoring="neg_mean_squared_error",
    )
    assert len(result.folds) == repeats
    assert len(result.fold_path) == len(errors)
    assert_allclose(result.cv_table["cv_mean"], errors.mean(), rtol=1e-7)
    each = errors.reshape(2 if isinstance(splitter, selection.RepeatedKFold) else 1, -1)
    assert_allclose(
        result.cv_table["cv_se"],
        each.std(axis=1, ddof=1).mean() / np.sqrt(each.shape[1]),
        rtol=1e-6,
    )


@pytest.mark.parametrize(
    ("splits", "words"),
    [
        ([], "is empty"),
        ([([0, 1], [2]), ([0], [120])], "split 2 lists the row index 120, but there are 120 rows"),
        ([([0, 1], [])], "no rows of weight above 0 to test on"),
        ([([0.5], [2])], "by their indices"),
        ("ten", "cv must be"),
        (2.5, "cv must be"),
    ],
)
def test_bad_splits_are_named(data, splits, words):
    with pytest.raises(ValueError, match=words):
        glmsweep.sweep(*data, cv=splits)
