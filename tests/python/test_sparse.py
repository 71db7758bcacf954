import gzip
import os
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression

import glmsweep

GRID = {"lambdas": [0.1, 0.01], "cv": 3}


@pytest.fixture
def counts():
    random = np.random.default_rng(2)
    x = random.poisson(0.05, (200, 40))
    x[0, [0, -1]] = 1
    return x, x[:, :10].sum(axis=1) + random.normal(size=200)


def command(*arguments):
    done = subprocess.run([os.environ["GLMSWEEP"], *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_every_format_and_type_fits_as_the_dense_copy(counts):
    x, y = counts
    expected = glmsweep.sweep(x, y, **GRID)
    wide = sparse.csr_array(x)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    forms = [
        sparse.coo_matrix(x).asformat(name)
        for name in ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"]
    ]
    forms += [sparse.csc_array(x.astype(kind)) for kind in ("f4", "f8", "i1", "u2")]
    for form in [*forms, wide, pd.DataFrame(x).astype(pd.SparseDtype(float, 0))]:
        found = glmsweep.sweep(form, y, **GRID)
        assert found.run["plan"]["sparse"]
        assert_allclose(found.coef, expected.coef, atol=1e-10)
        assert_allclose(found.predict(form), expected.predict(x), atol=1e-10)


def test_a_wide_classifier_is_that_of_scikit_learn(device):
    random = np.random.default_rng(0)
    x = sparse.csr_array(random.random((60, 900)) * (random.random((60, 900)) < 0.02))
    y = random.integers(2, size=60)
    found = glmsweep.sweep(x, y, lambdas=[0.01], cv=0, standardize=False, device=device)
    expected = LogisticRegression(C=1 / (0.01 * 60), tol=1e-12, max_iter=1000).fit(x, y)
    assert_allclose(found.coef, expected.coef_, atol=1e-5)


def test_a_broken_matrix_is_refused_and_none_is_changed(counts):
    x, y = counts
    matrix = sparse.csr_array(x.astype(float))
    matrix.indices[:2] = matrix.indices[1::-1].copy()
    before = matrix.indices.copy()
    glmsweep.SweepRegressor(**GRID).fit(matrix, y)
    assert_array_equal(matrix.indices, before)
    matrix.indices[0] = 40
    with pytest.raises(ValueError, match="out of range in row 1"):
        glmsweep.sweep(matrix, y)
    matrix.indptr = matrix.indptr[:-1]
    with pytest.raises(ValueError, match="200 values for 200 rows"):
        glmsweep.sweep(matrix, y)


def test_the_command_reads_files_as_scipy_and_scikit_learn_save_them(counts, tmp_path):
    x, y = counts
    words = [f"word {j}" for j in range(40)]
    expected = glmsweep.sweep(sparse.csr_array(x), y, feature_names=words, **GRID)
    np.save(tmp_path / "y.npy", y)
    (tmp_path / "words").write_text("\n".join(words))
    data = tmp_path / "data"
    data.mkdir()
    sparse.save_npz(data / "csr.npz", sparse.csr_matrix(x))
    sparse.save_npz(data / "csc.npz", sparse.csc_array(x.astype("f4")), compressed=False)
    sparse.save_npz(data / "coo.npz", sparse.coo_array(x))
    io.mmwrite(data / "x.mtx", sparse.coo_array(x))
    (data / "x.mtx.gz").write_bytes(gzip.compress((data / "x.mtx").read_bytes()))
    dump_svmlight_file(x, y, str(data / "x.svm"))
    options = ["--y", tmp_path / "y.npy", "--feature-names", tmp_path / "words"]
    options += ["--lambdas=0.1,0.01", "--folds=3", "--out", tmp_path / "run"]
    for file in data.iterdir():
        assert "word 3" in command("fit", file, *options)
        found = glmsweep.load(tmp_path / "run")
        assert found.terms == expected.terms == words
        assert_allclose(found.coef, expected.coef, atol=1e-10)
        command("predict", tmp_path / "run", file, "--out", tmp_path / "found.npy")
        assert_allclose(np.load(tmp_path / "found.npy")[:, 0], expected.predict(x), atol=1e-10)


def test_a_run_of_very_many_features_is_kept_sparse_and_opens_again(counts, tmp_path):
    x, y = counts
    rows, columns = x.nonzero()
    hashed = sparse.csr_array((x[rows, columns], (rows, columns * 26_000)), shape=(200, 2**20))
    grid = {"l1_ratio": 1, "lambdas": np.geomspace(0.3, 0.01, 40), "cv": 2, "keep": "path"}
    expected = glmsweep.sweep(x, y, **grid)
    glmsweep.sweep(hashed, y, **grid).save(tmp_path / "run")
    assert sum(file.stat().st_size for file in (tmp_path / "run").iterdir()) < 9e6
    found = pickle.loads(pickle.dumps(glmsweep.load(tmp_path / "run")))
    assert found.terms[26_000] == "V26001"
    assert found.path.shape == (40, 1 + 2**20)
    kept = np.r_[0, 1 + 26_000 * np.arange(40)]
    assert_allclose(found.path[:, kept].toarray(), expected.path[:, 0], atol=1e-9)
    assert_allclose(found.predict(hashed), expected.predict(x), atol=1e-9)
    sparse.save_npz(tmp_path / "new.npz", hashed)
    command("predict", tmp_path / "run", tmp_path / "new.npz", "--out", tmp_path / "found.npy")
    assert_allclose(np.load(tmp_path / "found.npy")[:, 0], expected.predict(x), atol=1e-9)


def test_true_stored_twice_is_true(counts):
    x, y = counts
    once = sparse.csr_array(x > 0)
    twice = sparse.csr_array(
        (once.data.repeat(2), once.indices.repeat(2), 2 * once.indptr), shape=x.shape
    )
    assert_array_equal(glmsweep.sweep(twice, y, **GRID).coef, glmsweep.sweep(once, y, **GRID).coef)
    assert twice.nnz == 2 * once.nnz


def test_a_sparse_target_is_refused(counts):
    x, y = counts
    with pytest.raises(ValueError, match="toarray"):
        glmsweep.sweep(x, sparse.csr_array(y[:, None]), **GRID)


def test_a_new_category_among_many_sets_no_indicator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shops = np.arange(900) % 300
    pd.DataFrame({"shop": [f"s{k:03}" for k in shops], "y": shops % 7 + 0.5}).to_csv(
        "t.csv", index=False
    )
    new = pd.DataFrame({"shop": ["new", "s000", "s006", "newer"], "y": 1.0})
    new.to_csv("new.csv", index=False)
    command("fit", "t.csv", "--target", "y", "--test", "new.csv", "--out", "run")
    done = subprocess.run(
        [os.environ["GLMSWEEP"], "predict", "run", "new.csv", "--out", "found.npy"],
        capture_output=True,
        text=True,
    )
    assert 'the category "new" is not in the training data; in 2 rows' in done.stderr
    found = np.load("found.npy").ravel()
    assert found[0] == found[1] == found[3] != found[2]
    with pytest.warns(glmsweep.SweepWarning, match='"shop".: the category "new"'):
        assert_allclose(glmsweep.load("run").predict(new), found)
