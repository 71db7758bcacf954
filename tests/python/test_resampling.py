"""The keywords and attributes of resampling and standard errors."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.model_selection import GroupKFold

import glmsweep

ATTRIBUTES = (
    *("permutations", "p_value", "p_family_wise", "stability", "stable_terms", "false_selections"),
    *("bootstrap", "bootstrap_intervals", "nested", "inference", "aic", "bic", "dispersion"),
)
UNPENALISED = {"lambdas": 0, "cv": 0}


def test_resampling_gives_arrays_and_their_summaries(data):
    x, y = data
    counts = []
    result = glmsweep.sweep(
        pd.DataFrame(x, columns=["=a", "b", "c", "d", "e"]),
        y,
        l1_ratio=1,
        lambdas=[2, 0.8, 0.4],
        cv=3,
        permutations=9,
        stability=10,
        stability_threshold=0.9,
        bootstrap=21,
        confidence=0.8,
        nested=4,
        progress=lambda done, models: counts.append((done, models)),
    )
    assert result.permutations.shape == (9, 1)
    assert result.p_value == result.p_family_wise == result.run["p_value"] == 0.1
    assert result.stability.shape == (3, 5)
    assert sorted(result.stable_terms) == ["=a", "b"]
    assert 0 < result.false_selections < 5
    assert result.bootstrap.shape == (21, 1, 6)
    intervals = result.bootstrap_intervals
    assert list(intervals["term"]) == ["(intercept)", *result.terms]
    assert_allclose(
        [intervals["low"], intervals["high"]],
        np.quantile(result.bootstrap[:, 0], [0.1, 0.9], axis=0),
        atol=1e-12,
    )
    assert len(result.nested["scores"]) == len(result.nested["points"]) == 4
    assert counts[-1][0] == counts[-1][1] > result.run["models"]


def test_several_targets_have_a_value_each(data):
    x, y = data
    targets = pd.DataFrame({"real": y, "noise": np.random.default_rng(2).normal(size=len(y))})
    result = glmsweep.sweep(x, targets, lambdas=0, cv=3, permutations=9, standard_errors=True)
    as_well = (result.permutations <= result.best["cv_mean"]).sum(axis=0)
    assert_allclose(result.p_value, (1 + as_well) / 10)
    assert result.run["p_value"] == result.p_family_wise.min()
    assert list(result.inference["target"]) == ["real"] * 6 + ["noise"] * 6
    alone = glmsweep.sweep(x, y, standard_errors="classical", **UNPENALISED)
    assert list(alone.inference) == ["term", "coef", "se", "statistic", "p", "low", "high"]
    assert_allclose(
        [result.aic[0], result.bic[0], result.dispersion[0]],
        [alone.aic, alone.bic, alone.dispersion],
    )


@pytest.mark.parametrize("labels", [np.array([3, 5, 7]), np.array(["-", "1", "b"])])
def test_the_class_column_has_the_labels_as_they_were_given(data, labels):
    y = labels[np.arange(120) % 3]
    result = glmsweep.sweep(
        data[0][:, :1], y, family="multinomial", standard_errors=True, bootstrap=2, **UNPENALISED
    )
    assert_equal(result.bootstrap_intervals["class"], labels.repeat(2))
    assert_equal(result.inference["class"], labels[1:].repeat(2))


def test_everything_survives_saving_and_pickling(data, tmp_path):
    result = glmsweep.sweep(
        *data,
        paths=[{"l1_ratio": 1, "lambdas": [100, 0]}],
        cv=3,
        permutations=3,
        stability=4,
        bootstrap=4,
        nested=2,
        standard_errors="robust",
    )
    result.save(tmp_path / "run")
    for copy in (glmsweep.load(tmp_path / "run"), pickle.loads(pickle.dumps(result))):
        for name in ATTRIBUTES:
            assert getattr(copy, name) is not None, name
            assert_equal(getattr(copy, name), getattr(result, name), name)


def test_other_runs_and_those_of_earlier_releases_have_none(data):
    earlier = glmsweep.load(Path(__file__).parents[1] / "cli/stored/format-1-numbers")
    for result in (glmsweep.sweep(*data, **UNPENALISED), earlier):
        assert [name for name in ATTRIBUTES if getattr(result, name) is not None] == []


def test_groups_are_resampled_whatever_the_validation(data):
    groups = np.arange(120) % 8
    splits = list(GroupKFold(2).split(*data, groups))
    first, *others = (
        glmsweep.sweep(*data, lambdas=0, cv=cv, groups=groups, standard_errors="robust").inference
        for cv in (2, 0, "loo", splits, GroupKFold(2))
    )
    for other in others:
        assert_allclose(other["se"], first["se"])
    rows = glmsweep.sweep(*data, standard_errors="robust", **UNPENALISED).inference
    assert not np.allclose(rows["se"], first["se"])
    with pytest.raises(ValueError, match="groups need"):
        glmsweep.sweep(*data, cv=splits, groups=groups)


def test_a_listed_split_may_repeat_rows(data):
    x, y = data
    train = np.random.default_rng(0).integers(0, 120, 120)
    test = np.array([0, 1, 1, train[0]])
    result = glmsweep.sweep(x, y, lambdas=0.1, cv=[(train, test)])
    alone = glmsweep.sweep(x[train], y[train], lambdas=0.1, cv=0)
    assert_allclose(result.best["cv_mean"], alone.score(x[test], y[test]), rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"standard_errors": "hc3"}, "standard_errors takes True, 'classical' or 'robust'"),
        ({"permutations": 2.5}, "permutations takes whole numbers"),
        ({"bootstrap": 10, "confidence": 95}, "confidence"),
    ],
)
def test_bad_values_are_named(data, options, words):
    with pytest.raises(ValueError, match=words):
        glmsweep.sweep(*data, **options)
