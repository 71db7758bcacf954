#!/usr/bin/env python3
"""Write standard workloads, each as X.npy, y.npy, folds.npy and grid.json.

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
    l1_ratios: tuple[float, ...] = (0,)
    outputs: int = 1  # Targets or classes; binomial has 1.


STANDARD = {
    "ridge-tall": Workload("gaussian", 200_000, 500),
    "ridge-targets": Workload("gaussian", 5_000, 1_000, 30, 1e-6, 5, outputs=2_000),
    "ridge-wide": Workload("gaussian", 1_000, 20_000, min_ratio=1e-5),
    "enet-tall": Workload("gaussian", 100_000, 500, 100, 1e-3, l1_ratios=(0.1, 0.3, 0.5, 0.9, 1)),
    "lasso-wide": Workload("gaussian", 1_000, 20_000, min_ratio=1e-2, l1_ratios=(1,)),
    "logit-l2": Workload("binomial", 50_000, 256),
    "logit-l1": Workload("binomial", 50_000, 256, min_ratio=1e-3, l1_ratios=(1,)),
    "softmax-l2": Workload("multinomial", 20_000, 256, 30, folds=5, outputs=10),
}
WORKLOADS = STANDARD | {
    "enet-large": Workload(
        "gaussian", 45_000, 10_000, 100, 1e-3, 5, tuple(k / 8 for k in range(1, 9))
    ),
    "logit-square": Workload("binomial", 3_000, 1_500, 50, 5e-3, 5, (1,)),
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
    shape = (features, workload.outputs)
    truth = rng.standard_normal(shape) * (rng.random(shape) < 50 / features)
    scales, offsets = rng.uniform(0.5, 5, features), rng.uniform(-3, 3, features)
    x, signal = np.empty((rows, features)), np.empty((rows, workload.outputs))

    def fill(first: int) -> Array:
        block = slice(first, min(first + BLOCK_ROWS, rows))
        drawn = draw_features(np.random.default_rng([seed, 1, first]), loadings, block.stop - first)
        signal[block] = np.einsum("ij,jk->ik", drawn, truth)
        x[block] = drawn * scales + offsets
        return np.asarray(np.einsum("ij,ij->j", x[block], x[block]))

    with ThreadPoolExecutor() as pool:
        squares = sum(pool.map(fill, range(0, rows, BLOCK_ROWS)))
    signal /= signal.std(axis=0)
    if workload.family == "gaussian":
        y = outcomes = signal + 0.7 * rng.standard_normal(signal.shape)
    elif workload.family == "binomial":
        y = outcomes = (3 * signal + rng.logistic(size=signal.shape) > 0.5).astype(float)
    else:
        y = np.argmax(3 * signal + rng.gumbel(size=signal.shape), axis=1, keepdims=True)
        outcomes = (y == np.arange(workload.outputs)).astype(float)

    # glmnet's lists: from the smallest lambda that selects nothing, taking ridge as l1-ratio 0.001.
    deviations = np.sqrt(squares / rows - x.mean(axis=0) ** 2)
    top = np.abs((outcomes - outcomes.mean(axis=0)).T @ x / deviations).max() / rows
    lambdas = top * np.geomspace(1, workload.min_ratio, workload.lambdas)
    paths = [
        {"l1_ratio": a, "lambdas": (lambdas / max(a, 1e-3)).tolist()} for a in workload.l1_ratios
    ]
    grid = {"family": workload.family, "paths": paths}

    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "X.npy", x)
    np.save(folder / "y.npy", y.squeeze().astype(float))
    np.save(folder / "folds.npy", rng.permutation(rows) % workload.folds)
    (folder / "grid.json").write_text(json.dumps(grid))


def prepare(data: Path, case: str, seed: int = 0) -> Path:
    """The folder of a case such as "logit-l2:20", written if it is not there yet."""
    name, _, factor = case.partition(":")
    size = "" if float(factor or 1) == 1 else f"-x{factor}"
    folder = data / (name + size + (f"-seed{seed}" if seed else ""))
    if not (folder / "grid.json").exists():
        write(folder, WORKLOADS[name], float(factor or 1), seed)
    return folder


def fit_arguments(folder: Path, with_folds: bool = True) -> list[str]:
    """The arguments of glmsweep that run the workload in `folder`."""
    files = {"--y": "y.npy", "--grid": "grid.json"} | (
        {"--fold-ids": "folds.npy"} if with_folds else {}
    )
    options = [word for flag, name in files.items() for word in (flag, str(folder / name))]
    return ["fit", str(folder / "X.npy"), *options]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="each gets a folder here, unless it has one")
    parser.add_argument("cases", nargs="*", default=STANDARD, help="NAME or NAME:ROW_FACTOR")
    args = parser.parse_args()
    for case in args.cases:
        prepare(args.data, case)
