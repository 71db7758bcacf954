#!/usr/bin/env python3
"""Write a standard workload as X.npy, y.npy, folds.npy and grid.json.

Features are correlated the way real ones are: ten shared factors of decaying strength, plus AR(1)
noise between neighbouring columns, on unequal scales and offsets. About 50 carry the signal.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Workload(NamedTuple):
    family: str
    rows: int
    features: int
    lambdas: int = 100
    min_ratio: float = 1e-7
    folds: int = 10


WORKLOADS = {
    "ridge-tall": Workload("gaussian", 200_000, 500),
    "logit-l2": Workload("binomial", 50_000, 256),
}
FACTORS = 10
BLOCK_ROWS = 10_000


def draw_features(rng: np.random.Generator, loadings: Array, rows: int) -> Array:
    x = rng.standard_normal((len(loadings), rows))
    for j in range(1, len(x)):
        x[j] = 0.6 * x[j - 1] + 0.8 * x[j]
    # Not a BLAS product: its threads would compete with those that draw the blocks.
    x += np.einsum("jf,fi->ji", loadings, rng.standard_normal((FACTORS, rows)))
    return x.T


def write(folder: Path, workload: Workload, row_factor: float = 1, seed: int = 0) -> None:
    rows, features = int(workload.rows * row_factor), workload.features
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((features, FACTORS)) / np.arange(1, FACTORS + 1)
    truth = rng.standard_normal(features) * (rng.random(features) < 50 / features)
    scales, offsets = rng.uniform(0.5, 5, features), rng.uniform(-3, 3, features)
    x, signal = np.empty((rows, features)), np.empty(rows)

    def fill(first: int) -> Array:
        block = slice(first, min(first + BLOCK_ROWS, rows))
        drawn = draw_features(np.random.default_rng([seed, 1, first]), loadings, block.stop - first)
        signal[block] = np.einsum("ij,j->i", drawn, truth)
        x[block] = drawn * scales + offsets
        return np.asarray(np.einsum("ij,ij->j", x[block], x[block]))

    with ThreadPoolExecutor() as pool:
        squares = sum(pool.map(fill, range(0, rows, BLOCK_ROWS)))
    signal /= signal.std()
    if workload.family == "gaussian":
        y = signal + 0.7 * rng.standard_normal(rows)
    else:
        y = (3 * signal + rng.logistic(size=rows) > 0.5).astype(float)

    # glmnet's list: from 1,000 times the smallest lambda at which the lasso selects nothing.
    deviations = np.sqrt(squares / rows - x.mean(axis=0) ** 2)
    top = 1000 * np.abs((y - y.mean()) @ x / deviations).max() / rows
    lambdas = top * np.geomspace(1, workload.min_ratio, workload.lambdas)
    grid = {"family": workload.family, "paths": [{"l1_ratio": 0, "lambdas": lambdas.tolist()}]}

    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "X.npy", x)
    np.save(folder / "y.npy", y)
    np.save(folder / "folds.npy", rng.permutation(rows) % workload.folds)
    (folder / "grid.json").write_text(json.dumps(grid))


def fit_arguments(folder: Path) -> list[str]:
    """The arguments of glmsweep that run the workload in `folder`."""
    files = {"--y": "y.npy", "--fold-ids": "folds.npy", "--grid": "grid.json"}
    options = [word for flag, name in files.items() for word in (flag, str(folder / name))]
    return ["fit", str(folder / "X.npy"), *options]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=float, default=1, help="multiply the row count")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    write(args.folder, WORKLOADS[args.name], args.rows, args.seed)
