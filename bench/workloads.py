#!/usr/bin/env python3
"""Write standard workloads, each as X.npy or X.npz, y.npy, folds.npy and grid.json.

Some also have offset.npy or feature_groups.npy. Those of words are not standardised.
"""

import argparse
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import drawing
import numpy as np

HOLDOUT = 0


class Workload(NamedTuple):
    family: str
    rows: int
    features: int
    lambdas: int = 100
    min_ratio: float = 1e-7
    folds: int = 10  # Or HOLDOUT, for a tenth of the rows.
    l1_ratios: tuple[float, ...] = (0,)
    outputs: int = 1  # Targets or classes; binomial has 1.
    draw: drawing.Draw = drawing.correlated
    max_lambda: float | None = None  # By default, that of glmnet.
    offsets: Callable[[int], drawing.Array] | None = None  # Given the number of rows.
    group_size: int = 1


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
    "logit-wide": Workload("binomial", 1_000, 20_000, min_ratio=2e-2, l1_ratios=(1,)),
    "mice": Workload("gaussian", 1_814, 10_346, 100, 2e-2, 10, (1,), 1, drawing.mice, 0.15),
    "probe": Workload("multinomial", 20_000, 256, 20, 1e-4, 3, (0,), 100, drawing.embeddings, 0.1),
    "softmax-l1": Workload(
        "multinomial", 10_000, 256, 50, 2e-3, 5, (1,), 10, drawing.embeddings, 0.2
    ),
    "text-sms-l2": Workload(
        "binomial", 5_572, 50_506, 20, 1e-5, 5, (0,), 1, drawing.messages, 1e-2
    ),
    "text-sms-l1": Workload(
        "binomial", 5_572, 50_506, 100, 1e-3, 5, (1,), 1, drawing.messages, 5e-3
    ),
    "text-l2": Workload("binomial", 50_000, 100_000, 30, 1e-5, 5, (0,), 1, drawing.text, 1e-2),
    "text-l1": Workload("binomial", 50_000, 100_000, 50, 2.5e-3, 5, (1,), 1, drawing.text, 2e-3),
    "text-softmax": Workload(
        "multinomial", 10_000, 30_000, 15, 1e-5, 5, (0,), 20, drawing.text, 1e-2
    ),
    "hashed": Workload("gaussian", 20_000, 5_000_000, 100, 1e-2, 5, (1,), 1, drawing.hashed, 1e-2),
    "poisson-l1": Workload(
        "poisson",
        50_000,
        256,
        100,
        1e-3,
        10,
        (1,),
        max_lambda=0.3,
        offsets=drawing.exposure_offsets,
    ),
    "motor": Workload(
        "poisson",
        163_212,
        674,
        50,
        1e-3,
        5,
        (0.5,),
        1,
        drawing.policies,
        0.1,
        drawing.policy_offsets,
    ),
    "cox-wide": Workload("cox", 1_000, 10_000, 100, 0.05, 10, (1,), max_lambda=0.4),
    "group-wide": Workload(
        "gaussian",
        1_000,
        20_000,
        100,
        0.02,
        10,
        (1,),
        1,
        functools.partial(drawing.correlated, group_size=10),
        0.4,
        group_size=10,
    ),
}


def selects_nothing(family: str, x: drawing.Array, y: drawing.Array) -> float:
    """The smallest lambda at which the lasso selects no feature."""
    outcomes = y == np.unique(y) if family == "multinomial" else y
    centred = outcomes - outcomes.mean(axis=0)
    products, squares = np.zeros((outcomes.shape[1], x.shape[1])), np.zeros(x.shape[1])
    for rows in np.array_split(np.arange(len(x)), 1 + x.size // 2**24):
        block = x[rows].astype(float)
        products += centred[rows].T @ block
        squares += np.einsum("ij,ij->j", block, block)
    deviations = np.sqrt(squares / len(x) - x.mean(axis=0) ** 2)
    return float(np.abs(products / deviations).max() / len(x))


def write(folder: Path, workload: Workload, row_factor: float = 1, seed: int = 0) -> None:
    rows = int(workload.rows * row_factor)
    shape = drawing.Shape(workload.family, rows, workload.features, workload.outputs)
    x, y = workload.draw(shape, seed)
    top = workload.max_lambda or selects_nothing(workload.family, x, y)
    paths = []
    for ratio in workload.l1_ratios:
        # glmnet takes ridge as l1-ratio 0.001.
        first = workload.max_lambda or top / max(ratio, 1e-3)
        lambdas = first * np.geomspace(1, workload.min_ratio, workload.lambdas)
        paths.append({"l1_ratio": ratio, "lambdas": lambdas.tolist()})
    order = np.random.default_rng([seed, 2]).permutation(len(y))
    is_held_out = workload.folds == HOLDOUT

    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(x, np.ndarray):
        np.save(folder / "X.npy", x)
    else:
        from scipy import sparse

        sparse.save_npz(folder / "X.npz", x, compressed=False)
    np.save(folder / "y.npy", y.squeeze())
    if workload.offsets:
        np.save(folder / "offset.npy", workload.offsets(len(y)))
    if workload.group_size > 1:
        np.save(folder / "feature_groups.npy", np.arange(x.shape[1]) // workload.group_size)
    np.save(folder / "folds.npy", -np.sign(order % 10) if is_held_out else order % workload.folds)
    (folder / "grid.json").write_text(json.dumps({"family": workload.family, "paths": paths}))


def prepare(data: Path, case: str, seed: int = 0) -> Path:
    """The folder of a case such as "logit-l2:20", written if it is not there yet."""
    name, _, factor = case.partition(":")
    size = "" if float(factor or 1) == 1 else f"-x{factor}"
    folder = data / (name + size + (f"-seed{seed}" if seed else ""))
    if not (folder / "grid.json").exists():
        write(folder, WORKLOADS[name], float(factor or 1), seed)
    return folder


def is_sparse(folder: Path) -> bool:
    return (folder / "X.npz").exists()


def standardizes(folder: Path) -> bool:
    """The sparse workloads are of words, except the one with an offset."""
    return not is_sparse(folder) or (folder / "offset.npy").exists()


def load_extra(folder: Path, name: str) -> Any:
    """The offset or the feature groups, or None."""
    return np.load(path) if (path := folder / f"{name}.npy").exists() else None


def load_x(folder: Path) -> Any:
    if not is_sparse(folder):
        return np.load(folder / "X.npy")
    from scipy import sparse

    return sparse.csr_array(sparse.load_npz(folder / "X.npz"))


def fit_arguments(folder: Path, with_folds: bool = True) -> list[str]:
    """The arguments of glmsweep that run the workload in `folder`."""
    files = {"--y": "y.npy", "--grid": "grid.json"} | (
        {"--fold-ids": "folds.npy"} if with_folds else {}
    )
    extras = {"--offset": "offset.npy", "--feature-groups": "feature_groups.npy"}
    files |= {flag: name for flag, name in extras.items() if (folder / name).exists()}
    options = [word for flag, name in files.items() for word in (flag, str(folder / name))]
    x = folder / ("X.npz" if is_sparse(folder) else "X.npy")
    return ["fit", str(x), *options, *([] if standardizes(folder) else ["--no-standardize"])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="each gets a folder here, unless it has one")
    parser.add_argument("cases", nargs="*", default=STANDARD, help="NAME or NAME:ROW_FACTOR")
    args = parser.parse_args()
    for case in args.cases:
        prepare(args.data, case)
