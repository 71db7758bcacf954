"""Using and showing a result."""

import inspect
import pydoc
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import glmsweep
from glmsweep import SweepClassifier, SweepCox, SweepRegressor

matplotlib.use("Agg")
STORED = Path(__file__).parents[1] / "cli/stored"


def test_any_kept_point_predicts_as_its_own_fit_does(data, tmp_path):
    x, labels = data[0], np.digitize(data[1], [-0.5, 1])
    grid = {"lambdas": [1, 0.01], "degree": [1, 2], "cv": 2, "tol": 1e-9}
    model = SweepClassifier(keep="path", **grid).fit(x, labels)
    alone = SweepClassifier(lambdas=1, cv=0, tol=1e-9).fit(x, labels)
    assert_allclose(model.predict_proba(x, point=0), alone.predict_proba(x), atol=1e-7)
    assert_allclose(model.decision_function(x, point=0), alone.decision_function(x), atol=1e-7)
    assert model.score(x, labels, point=0) == alone.score(x, labels)

    # A large path of sparse data is saved in this form.
    result = model.result_
    result.save(tmp_path)
    sparse.save_npz(tmp_path / "path.npz", sparse.csr_array(result.path.reshape(12, -1)))
    run = tmp_path / "run.json"
    run.write_text(run.read_text().replace("path.npy", "path.npz"))
    for own in (result, glmsweep.load(tmp_path)):
        scores = [own.score(x, labels, point=point) for point in np.arange(4)]
        assert_allclose(scores, result.cv_table["train_mean"])

    for point in (4, -1, 0.5):
        with pytest.raises(ValueError, match="a row of cv_table, from 0 to 3"):
            result.predict(x, point=point)
    with pytest.raises(ValueError, match="keep='path'"):
        alone.predict(x, point=0)


def test_the_summary_is_the_saved_one_or_else_a_short_one(data):
    model = SweepRegressor(lambdas=0.25, cv=2).fit(*data)
    assert "gaussian" in model.summary()
    assert "0.25" in model.summary()
    model.result_._files["run.txt"] = "λ\n".encode()
    assert model.summary() == "λ\n"
    old = glmsweep.load(STORED / "format-1-categories")
    assert f"{old.metric} {old.best['train_mean'][0]:.6g}" in old.summary()


def test_a_notebook_shows_names_as_text(data):
    x = pd.DataFrame({"<b>&": data[0][:, 0]})
    result = glmsweep.sweep(x, np.resize(["<i>", "p", "q"], 120), lambdas=1, cv=2)
    page = result._repr_html_()
    assert f"<th>&lt;b&gt;&amp;</th><td>{result.coef[0, 0]:.6g}</td>" in page
    assert "<th>&lt;i&gt;</th>" in page


@pytest.mark.parametrize(
    ("grid", "label", "places"),
    [
        ({"degree": [1, 2, 3], "l1_ratio": [0, 1], "lambdas": 0.1}, "degree", [1, 2, 3]),
        ({"l1_ratio": [1, 0], "lambdas": 0.1}, "l1_ratio", [0, 1]),
        ({"degree": [1, 2], "lambdas": [1, 0.1]}, "λ", [1, 0.1]),
    ],
)
def test_the_plot_has_what_varies_on_its_axis(data, grid, label, places):
    result = glmsweep.sweep(data[0][:, :1], data[1], cv=2, **grid)
    ax = result.plot()
    assert ax.get_xlabel() == label
    assert_array_equal(ax.lines[0].get_xdata(), places)
    drawn = np.concatenate([line.get_ydata() for line in ax.lines[:-1]])
    assert sorted(drawn) == sorted(result.cv_table["cv_mean"])


@pytest.mark.parametrize("subject", [glmsweep.sweep, SweepRegressor, SweepClassifier, SweepCox])
def test_help_opens_with_names_and_defaults(subject):
    assert "l1_ratio=0.0, degree=1, lambdas=None" in str(inspect.signature(subject))
    assert "numpy._typing" not in pydoc.render_doc(subject)
