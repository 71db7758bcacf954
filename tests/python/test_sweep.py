import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import glmsweep

matplotlib.use("Agg")
ROOT = Path(__file__).parents[2]


def test_the_result_has_every_array(data):
    x, y = data
    result = glmsweep.sweep(
        x, y, l1_ratio=[0, 1], n_lambdas=4, cv=3, keep=["path", "folds", "predictions"]
    )
    table = pd.DataFrame(result.cv_table)
    assert table.shape == (8, 10)
    assert table.converged.dtype == bool
    assert result.best["point"] == table.cv_mean.argmin()
    assert_array_equal(result.path[result.best["point"], 0, 1:], result.coef)
    assert result.fold_path.shape == (3, 8, 1, 6)
    assert_allclose(np.mean((result.predictions[0, :, 0] - y) ** 2), result.best["cv_mean"])
    assert_allclose(result.predict(x), x @ result.coef[0] + result.intercept)
    assert len(result.plot().lines) == 3


def test_arrays_are_not_copied_whatever_their_layout(tmp_path):
    random = np.random.default_rng(4)
    x, y = random.normal(size=(20000, 100)), random.normal(size=20000)
    np.save(tmp_path / "x.npy", x)
    expected = glmsweep.sweep(x, y, lambdas=1, cv=0).coef
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for view in (
        np.asfortranarray(x),
        np.repeat(x, 2, axis=1)[:, ::2],
        x.astype("f4"),
        pd.DataFrame(x),
        mapped,
    ):
        tracemalloc.start()
        result = glmsweep.sweep(view, y, lambdas=1, cv=0, memory=12 << 20, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < x.nbytes / 16
        assert_allclose(result.coef, expected, atol=1e-8)
        assert result.run["plan"]["streams"] == (view is mapped)
    assert_allclose(glmsweep.sweep(x[::-1], y[::-1].tolist(), lambdas=1, cv=0).coef, expected)


def test_run_folders_go_both_ways(tmp_path, monkeypatch, data, command):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(data[0], columns=["a", "=b", "c", "d", "é"])
    labels = np.array(["low", "mid", "top"])[np.digitize(data[1], [-0.5, 1])]
    result = glmsweep.sweep(frame, labels, n_lambdas=5, cv=3, keep="path")
    result.save("python")
    table = frame.assign(kind=np.resize(["p", "q", "r"], 120), y=labels).iloc[:, ::-1]
    table.to_csv("data.csv", index=False)
    command("predict", "python", "data.csv", "--out", "predicted.npy")
    assert_allclose(np.load("predicted.npy"), result.predict_proba(table))
    assert_array_equal(pickle.loads(pickle.dumps(glmsweep.load("python"))).path, result.path)

    command("fit", "data.csv", "--target", "y", "--n-lambdas", "5", "--out", "command")
    command("predict", "command", "data.csv", "--out", "predicted.npy")
    loaded = glmsweep.load("command")
    assert_allclose(loaded.predict_proba(table), np.load("predicted.npy"))
    with pytest.raises(ValueError, match='"kind".: the category "s"'):
        loaded.predict(table.assign(kind="s"))
    loaded.save("python")
    assert {f.name: f.read_bytes() for f in Path("python").iterdir()} == {
        f.name: f.read_bytes() for f in Path("command").iterdir()
    }
    with pytest.raises(ValueError, match="not a glmsweep run"):
        loaded.save(tmp_path)
    Path("python/cv.csv").unlink()
    with pytest.raises(ValueError, match="not a whole run folder"):
        glmsweep.load("python")


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/cli/stored").glob("format-*")), ids=str)
def test_stored_runs_open(folder):
    result = glmsweep.load(folder)
    assert_array_equal(result.coef, np.load(folder / "coef.npy")[:, 1:])
    assert_allclose(result.cv_table["cv_mean"], pd.read_csv(folder / "cv.csv").cv_mean)
    assert result.family in repr(result)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"X": np.full((120, 2), np.nan)}, "NaN at row 1, column 1"),
        ({"X": np.ones(120)}, "rows by features"),
        ({"X": np.ones((7, 2))}, "7 rows but y has 120"),
        ({"X": np.full((120, 2), "p")}, "X must hold numbers"),
        ({"sample_weight": scipy.sparse.eye(120, 1)}, "sparse"),
        ({"y": np.array(["a", None] * 60, object)}, "None at row 2"),
        ({"y": ["a", "b"] * 60, "family": "gaussian"}, "needs numbers"),
        ({"sample_weight": -np.ones(120)}, "negative"),
        ({"l1_ratio": 2}, "l1"),
        ({"lambdas": []}, "lambdas is empty"),
        ({"metric": "f1"}, 'no metric "f1"; use mse'),
        ({"n_lambdas": 2.5}, "whole numbers"),
        ({"keep": "all"}, "keep takes"),
        ({"paths": [{"alpha": 1}]}, "not 'alpha'"),
        ({"paths": [{"degree": [1, 2]}]}, "one whole degree"),
        ({"X": pd.DataFrame(np.ones((120, 2)), columns=["a", "a"])}, "named 'a'"),
        ({"X": np.ma.masked_less(np.eye(120), 1)}, "masked"),
        ({"y": 2**53 + np.arange(120) % 2}, "cannot be labels"),
        ({"penalty_factors": {"age": 0}}, "no such column"),
        ({"groups": np.array(["a", None] * 60, object)}, "all numbers or all text"),
        ({"groups": [np.nan, 1] * 60}, "groups has NaN"),
        ({"cv": [(np.ones(50, bool), [60])]}, "mask"),
    ],
)
def test_bad_input_is_a_value_error(data, change, words):
    with pytest.raises(ValueError, match=words):
        glmsweep.sweep(**({"X": data[0], "y": data[1]} | change))


def test_other_trouble_has_its_own_kinds(data):
    x, y = data
    with pytest.raises(glmsweep.DeviceError, match="would need at least"):
        glmsweep.sweep(x, y, memory=1)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        assert not glmsweep.sweep(x, y > 0, lambdas=1e-3, max_iter=1).converged
    with pytest.warns(ConvergenceWarning, match="separate the classes"):
        glmsweep.sweep(x, x[:, 0] > 1, lambdas=0, cv=0)
    with pytest.warns(glmsweep.SweepWarning, match="widen the grid"):
        glmsweep.sweep(x, y, lambdas=[10, 20])


def test_progress_ends_once_with_all_models(data):
    reports = []
    glmsweep.sweep(*data, n_lambdas=4, cv=2, progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports.count((12, 12)) == 1


def test_other_threads_run_and_ctrl_c_stops_it(data):
    x, y = np.tile(data[0], (200, 1)), np.tile(data[1] > 0, 200)

    def interrupt():
        # It gets this far only if the sweep lets go of the GIL.
        for _ in range(100):
            time.sleep(0.002)
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        glmsweep.sweep(x, y, lambdas=1e-3, repeats=10000)
    signal.signal(signal.SIGINT, previous)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_names_and_label_types_are_kept(data):
    x, y = data
    frame = pd.DataFrame(x, columns=list("abcde")).assign(f=x[:, 0] > 2)
    by_name = glmsweep.sweep(frame, y > 0, penalty_factors=pd.Series({"f": 2, "b": 0}), lambdas=1)
    in_order = glmsweep.sweep(frame, y > 0, penalty_factors=[1, 0, 1, 1, 1, 2], lambdas=1)
    assert_array_equal(by_name.coef, in_order.coef)
    assert pickle.loads(pickle.dumps(by_name)).predict(frame).dtype == bool


def test_categories_match_as_pandas_reads_them(tmp_path, monkeypatch, data, command):
    monkeypatch.chdir(tmp_path)
    x, y = data
    flags = np.where(x[:, 0] > 1, "TRUE", "FALSE")
    pd.DataFrame({"flag": flags, "size": np.arange(120.0) % 3, "y": y}).to_csv("t.csv", index=False)
    command("fit", "t.csv", "--target", "y", "--categorical", "size", "--out", "run")
    command("predict", "run", "t.csv", "--out", "found.npy")
    assert_allclose(
        glmsweep.load("run").predict(pd.read_csv("t.csv")), np.load("found.npy").ravel()
    )


def test_a_splitter_sees_the_callers_data_and_weightless_splits_go(data):
    class ByIndex:
        def split(self, X, y):
            return [(X.index % 3 != k, X.index % 3 == k) for k in range(3)]

    frame, y = pd.DataFrame(data[0]), data[1]
    weights = np.arange(120) % 3 > 0
    found = glmsweep.SweepRegressor(cv=ByIndex()).fit(frame, y, weights).cv_table_["cv_mean"]
    expected = glmsweep.sweep(frame[weights], y[weights], cv=ByIndex().split(frame[weights], y)[1:])
    assert_allclose(found, expected.cv_table["cv_mean"])


@pytest.mark.parametrize(
    "script",
    [
        "run(); assert multiprocessing.get_context('fork').Pool(1).apply(run)",
        "began = threading.Event(); report = lambda *_: began.set(); "
        "threading.Thread(target=lambda: [run(progress=report) for _ in range(10**6)], "
        "daemon=True).start(); began.wait()",
    ],
    ids=["fork", "daemon"],
)
def test_the_process_may_fork_or_exit(script):
    start = (
        "import multiprocessing, threading, numpy, glmsweep\n"
        "x = numpy.random.default_rng(0).normal(size=(5000, 20))\n"
        "def run(**more):\n"
        "    return glmsweep.sweep(x, x[:, 0] > 0, threads=2, device='cpu', **more).converged\n"
    )
    subprocess.run([sys.executable, "-c", start + script], check=True, timeout=60)


def test_the_manuals_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) == 5
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, bool])
def test_features_of_one_byte_are_not_copied(dtype):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (2000, 100)).astype(dtype)
    y = x[:, :3].sum(axis=1) + rng.normal(size=len(x))
    expected = glmsweep.sweep(x.astype(float), y, n_lambdas=3)
    for given in (x, np.asfortranarray(x), pd.DataFrame(x)):
        tracemalloc.start()
        result = glmsweep.sweep(given, y, n_lambdas=3)
        assert tracemalloc.get_traced_memory()[1] < x.nbytes
        tracemalloc.stop()
        assert_allclose(result.coef, expected.coef, rtol=1e-12)
        assert_allclose(result.predict(given), expected.predict(x.astype(float)), rtol=1e-12)
