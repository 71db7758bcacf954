"""Parquet files through the wheel's script, which GLMSWEEP_SCRIPT names in a build tree."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glmsweep

FIT = ("--target", "y", "--lambdas", "0.01", "--folds", "0", "--out", "run")


def script(*arguments, program="GLMSWEEP_SCRIPT"):
    words = [os.environ.get(program, "glmsweep"), *arguments]
    return subprocess.run(words, capture_output=True, text=True)


@pytest.fixture
def table(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, y = data
    frame = pd.DataFrame(
        {"a": x[:, 0], "big": x[:, 1] > 1, "town": np.resize(list("pqr"), 120), "y": y},
        index=np.arange(120) ** 2,
    ).assign(code=np.resize([7, 30], 120), day=pd.Timestamp("2020-01-01"))
    frame.loc[4, "town"] = None
    frame.to_parquet("t.parquet", row_group_size=50)
    return frame


def test_a_parquet_file_is_fitted_and_predicted_as_its_frame_is(table):
    options = "--drop day --drop-na --categorical code"
    fitted = script("fit", "t.parquet", *options.split(), *FIT)
    assert "t.parquet: 119 rows, 5 features (Parquet)" in fitted.stdout, fitted.stderr
    whole = table.dropna().astype({"code": "category"})
    expected = glmsweep.sweep(whole.drop(columns=["y", "day"]), whole.y, lambdas=0.01, cv=0)
    assert glmsweep.load("run").terms == expected.terms

    whole.drop(columns="y").iloc[:, ::-1].to_parquet("new")
    whole[["y"]].to_parquet("y.parquet")
    predicted = script("predict", "run", "new", "--y", "y.parquet", "--out", "found.npy")
    assert_allclose(np.load("found.npy").ravel(), expected.predict(whole))
    assert f"mse {expected.score(whole, whole.y):.6g}" in predicted.stdout


def test_faults_name_the_file_and_the_column(table):
    refused = script("fit", "t.parquet", *FIT)
    assert refused.returncode == 2
    assert "t.parquet: 1 column" in refused.stderr
    assert 'column 6 ("day") has the type Datetime' in refused.stderr
    assert "--drop day" in refused.stderr
    Path("cut").write_bytes(Path("t.parquet").read_bytes()[:200])
    assert "cut: cannot read it as Parquet" in script("fit", "cut", *FIT).stderr


def test_what_is_missing_is_said(table, monkeypatch):
    monkeypatch.delenv("GLMSWEEP_PARQUET_DECODER", raising=False)
    bare = script("fit", "t.parquet", *FIT, program="GLMSWEEP")
    assert "this is a Parquet file, and this build of glmsweep has no decoder" in bare.stderr

    Path("pyarrow.py").write_text("raise ImportError('absent')")
    monkeypatch.setenv("PYTHONPATH", os.getcwd(), prepend=os.pathsep)
    assert "pip install pyarrow" in script("fit", "t.parquet", *FIT).stderr
    Path("genes.csv").write_text("PAR1,y\n1,3\n2,5\n3,8\n")
    assert script("fit", "genes.csv", *FIT).returncode == 0
