"""Counts, costs and survival, with their offsets, exposures and strata."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import TweedieRegressor
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glmsweep
from glmsweep import SweepClassifier, SweepCox, SweepRegressor

EXACT = {"lambdas": 0, "cv": 0, "tol": 1e-9}


@pytest.fixture
def policies():
    """The north has 1 claim a year, and the south 3."""
    return pd.DataFrame({"years": [1, 3, 0.5, 1.5], "south": [0, 0, 1, 1]}), np.array([2, 2, 2, 4])


@pytest.fixture
def trial():
    """Within each site, the partial likelihood is largest at a hazard ratio of 1 / sqrt(2)."""
    x = pd.DataFrame({"drug": [1, 0, 1] * 2, "site": list("aaabbb")})
    return x, pd.DataFrame({"days": [1, 2, 3, 11, 12, 13], "died": [True, True, False] * 2})


def test_an_exposure_is_an_array_or_a_column(policies):
    x, y = policies
    by_array = glmsweep.sweep(x[["south"]], y, family="poisson", exposure=x.years, **EXACT)
    assert_allclose(by_array.predict(x, exposure=1), [1, 1, 3, 3])
    with pytest.raises(ValueError, match="pass exposure="):
        by_array.predict(x)
    with pytest.raises(ValueError, match="offset is given, but"):
        by_array.predict(x, exposure=1, offset=0)

    by_name = glmsweep.sweep(x, y, family="poisson", exposure="years", **EXACT)
    assert by_name.terms == ["south"]
    assert_allclose(pickle.loads(pickle.dumps(by_name)).predict(x), [1, 3, 1.5, 4.5])
    assert_allclose(by_name.decision_function(x), np.log([1, 3, 1.5, 4.5]), atol=1e-7)
    assert_allclose(by_name.score(x, y), by_name.best["train_mean"])
    assert_allclose(by_name.score(x, y, metric="mae"), 0.75)


def test_only_a_model_that_older_releases_predict_rightly_is_pickled_for_them(policies):
    x, y = policies[0], [1, 2, 3, 5]
    assert b"_restore_format_3" not in pickle.dumps(glmsweep.sweep(x, y, positive=True, **EXACT))
    assert b"_restore_format_3" in pickle.dumps(glmsweep.sweep(x, y, offset="years", **EXACT))


def test_the_command_and_python_share_a_model_with_an_exposure(policies, command, tmp_path):
    x, y = policies
    table, run, out = (tmp_path / name for name in ("data.csv", "run", "out.csv"))
    x.assign(claims=y).to_csv(table, index=False)
    result = glmsweep.sweep(x, y, family="tweedie", tweedie_power=1.2, exposure="years", **EXACT)
    result.save(run)
    command("predict", run, table, "--out", out)
    assert_allclose(pd.read_csv(out).prediction, result.predict(x))

    options = "--family tweedie --tweedie-power 1.2 --exposure years --lambdas 0 --folds 0"
    command("fit", table, "--target", "claims", *options.split(), "--out", run)
    assert_allclose(glmsweep.load(run).score(x, y), result.score(x, y), rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "power"),
    [({"family": "poisson"}, 1), ({"family": "tweedie"}, 1.5), ({"family": "gamma"}, 2)],
)
def test_the_regressor_fits_and_scores_as_scikit_learn_does(data, options, power):
    x, y, weights = data[0], np.exp(data[1] / 3), np.arange(120) % 3
    ours = SweepRegressor(lambdas=0.1, standardize=False, cv=0, tol=1e-9, **options)
    theirs = TweedieRegressor(power=power, alpha=0.1, solver="newton-cholesky", tol=1e-10)
    assert_allclose(ours.fit(x, y, weights).predict(x), theirs.fit(x, y, weights).predict(x), 1e-6)
    assert_allclose(ours.score(x, y, weights), theirs.score(x, y, weights), 1e-6)


def test_the_estimators_take_offsets(policies, data):
    x, y = policies
    model = SweepRegressor(family="poisson", **EXACT).fit(x, y, exposure="years")
    assert_allclose(model.coef_, [np.log(3)])
    assert_allclose(model.predict(x), [1, 3, 1.5, 4.5])
    assert_allclose(model.predict(x[["south"]], exposure=1), [1, 1, 3, 3])

    x, labels = data[0], data[1] > 0
    plain = SweepClassifier(lambdas=0.1, cv=0, tol=1e-9).fit(x, labels)
    shifted = SweepClassifier(lambdas=0.1, cv=0, tol=1e-9).fit(x, labels, offset=2)
    assert_allclose(shifted.intercept_, plain.intercept_ - 2, atol=1e-6)
    assert shifted.score(x, labels, offset=2) == plain.score(x, labels)
    assert_allclose(plain.result_.score(x, labels, metric="error"), 1 - plain.score(x, labels))


def test_cox_has_one_target_and_text_strata(trial):
    x, y = trial
    model = SweepCox(**EXACT).fit(x, y, strata="site")
    assert_allclose(model.predict(x[["drug"]]), np.sqrt(0.5) ** x.drug)
    assert model.score(x, y) == 0.5
    with pytest.warns(UserWarning, match="takes all rows as one"):
        model.score(x[["drug"]], y)
    assert model.result_.best["target"].tolist() == ["days"]


def test_cox_is_validated_in_a_pipeline_on_a_structured_target(data):
    x, risk = data
    y = np.rec.fromarrays([np.arange(120) % 4 > 0, np.exp(-risk)], names="event,time")
    pipeline = make_pipeline(
        StandardScaler(), SweepCox(l1_ratio=1, n_lambdas=5, cv=StratifiedKFold(3))
    )
    assert cross_val_score(pipeline, x, y, cv=2).min() > 0.7


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"theta": 2}, "theta is only for the family negative-binomial"),
        ({"family": "cox"}, "two columns, the time and then the event"),
        ({"offset": "absent"}, "offset names 'absent'"),
        ({"offset": "years", "exposure": "years"}, "another role"),
        ({"exposure": [1, 2]}, "the shape of exposure"),
    ],
)
def test_a_fault_is_named(policies, options, words):
    with pytest.raises(ValueError, match=words):
        glmsweep.sweep(*policies, **options)
