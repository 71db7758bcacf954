#!/usr/bin/env python3
"""Check a workload's run folder from first principles: every certificate, and the CV curve.

The run must have the workload's own model options and `--keep path,folds`.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import workloads
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Check(NamedTuple):
    worst_kkt: float
    cv_error: float

    def passes(self, tolerance: float = 1e-6) -> bool:
        return self.worst_kkt <= 1.05 * tolerance and self.cv_error <= tolerance / 10


def cox_score_and_residual(y: Array, z: Array) -> tuple[Array, Array]:
    """For times that all differ. The rows' scores add up to the deviance."""
    order = np.argsort(-y[:, 0])
    events, z = y[order, 1, None, None], z[order]
    at_risk = np.cumsum(np.exp(z), axis=0)
    hazard = np.cumsum((events / at_risk)[::-1], axis=0)[::-1]
    back = np.argsort(order)
    return (2 * events * (np.log(at_risk) - z))[back, :, 0], (np.exp(z) * hazard - events)[back]


def score_and_residual(family: str, x: Any, y: Array, path: Array) -> tuple[Array, Array]:
    """For models [points, outputs, 1 + terms]: each row's score, and its loss's derivatives."""
    z = (x @ path[:, :, 1:].reshape(-1, x.shape[1]).T).reshape(-1, *path.shape[:2]) + path[:, :, 0]
    if family == "cox":
        return cox_score_and_residual(y, z)
    y = y[:, None, :]
    if family == "poisson":
        y, z = y[:, :, :1], z + y[:, :, 1:]
        deviance = 2 * (np.exp(z) - y + y * (np.log(np.where(y > 0, y, 1)) - z))
        return deviance[:, :, 0], np.exp(z) - y
    if family == "gaussian":
        return ((z - y) ** 2).mean(axis=2), z - y
    if family == "binomial":
        normaliser = np.logaddexp(0, z)
    else:
        normaliser = np.logaddexp.reduce(z, axis=2, keepdims=True)
    return normaliser[:, :, 0] - (y * z).sum(axis=2), np.exp(z - normaliser) - y


def load(workload: Path, family: str) -> tuple[Any, Array]:
    """X, and y with a column for each output, the counts and their offsets, or times and events."""
    x, y = workloads.load_x(workload), np.load(workload / "y.npy")
    if family == "poisson":
        return x, np.column_stack([y, workloads.load_extra(workload, "offset")])
    return x, y[:, None] == np.unique(y) if family == "multinomial" else y.reshape(len(y), -1)


def certificate(
    family: str,
    x: Any,
    y: Array,
    path: Array,
    lambdas: Array,
    a: Array,
    standardize: bool = True,
    groups: NDArray[np.int64] | None = None,
) -> float:
    """The worst over one split's models, with l1-ratios `a`, on its training rows.

    Groups must be consecutive and of one size, on standardised features.
    """
    residual = score_and_residual(family, x, y, path)[1] / len(y)
    mean = x.mean(axis=0)
    if isinstance(x, np.ndarray):
        x, mean = x - mean, np.zeros_like(mean)
    deviation = np.sqrt((x * x).mean(axis=0) - mean**2)
    is_used = deviation > 0
    x, mean, deviation = x[:, is_used], mean[is_used], deviation[is_used]
    path = path[:, :, np.r_[True, is_used]]
    products = (x.T @ residual.reshape(len(y), -1)).T.reshape(*path.shape[:2], -1)
    products -= residual.sum(axis=0)[:, :, None] * mean
    beta = path[:, :, 1:] * deviation
    lasso, ridge = (lambdas * a)[:, None, None], (lambdas * (1 - a))[:, None, None]
    if not standardize:
        lasso, ridge = lasso / deviation, ridge / deviation**2
    gradient = products / deviation + ridge * beta
    slack = np.where(beta == 0, np.abs(gradient) - lasso, np.abs(gradient + lasso * np.sign(beta)))
    if groups is not None:
        size = np.count_nonzero(groups == groups[0])
        beta, gradient = (v.reshape(*v.shape[:2], -1, size) for v in (beta, gradient))
        norms, lasso = np.linalg.norm(beta, axis=3), lasso * np.sqrt(size)
        pull = (lasso / np.where(norms > 0, norms, 1))[..., None] * beta
        slack = np.linalg.norm(gradient + pull, axis=3) - np.where(norms > 0, 0, lasso)
    worst = np.maximum(slack.max(axis=2), np.abs(residual.sum(axis=0)))
    return float((worst / (y.std(axis=0) if family == "gaussian" else 1)).max())


def check(workload: Path, run: Path) -> Check:
    family = json.loads((run / "model.json").read_text())["family"]
    x, y = load(workload, family)
    table = np.genfromtxt(run / "cv.csv", delimiter=",", names=True, ndmin=1)
    penalty: tuple[Array, Array] = table["lambda"], table["l1_ratio"]
    folds = np.load(run / "folds.npy")[0]

    form = workloads.standardizes(workload), workloads.load_extra(workload, "feature_groups")
    certificates = [certificate(family, x, y, np.load(run / "path.npy"), *penalty, *form)]
    total = np.zeros(len(table))
    for k, path in enumerate(np.load(run / "fold_path.npy", mmap_mode="r")):
        held = folds == k
        certificates.append(certificate(family, x[~held], y[~held], path, *penalty, *form))
        if family == "cox":
            total += score_and_residual(family, x, y, path)[0].sum(axis=0)
            total -= score_and_residual(family, x[~held], y[~held], path)[0].sum(axis=0)
        else:
            total += score_and_residual(family, x[held], y[held], path)[0].sum(axis=0)
    cv_mean = total / (folds >= 0).sum()
    return Check(float(np.max(certificates)), float(np.abs(table["cv_mean"] / cv_mean - 1).max()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--tol", type=float, default=1e-6)
    args = parser.parse_args()
    found = check(args.workload, args.run)
    print(f"worst kkt {found.worst_kkt:.2e}, cv curve off by {found.cv_error:.2e}")
    sys.exit(0 if found.passes(args.tol) else 1)
