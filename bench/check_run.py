#!/usr/bin/env python3
"""Check a workload's run folder from first principles: every certificate, and the CV curve.

The run must have the default model options and `--keep path,folds`.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Check(NamedTuple):
    worst_kkt: float
    cv_error: float

    def passes(self, tolerance: float = 1e-6) -> bool:
        return self.worst_kkt <= 1.05 * tolerance and self.cv_error <= 1e-7


def score_and_residual(family: str, z: Array, y: Array) -> tuple[Array, Array]:
    """For z of [rows, points]: each row's score, and the derivative of its loss."""
    y = y[:, None]
    if family == "gaussian":
        return (z - y) ** 2, z - y
    normaliser = np.logaddexp(0, z)
    return normaliser - y * z, np.exp(z - normaliser) - y


def certificate(family: str, x: Array, y: Array, path: Array, lambdas: Array) -> float:
    """The worst over one path of models, [points, 1 + terms], on its training rows."""
    residual = score_and_residual(family, x @ path[:, 1:].T + path[:, 0], y)[1] / len(x)
    centred = x - x.mean(axis=0)
    deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(x))
    gradient = residual.T @ centred / deviation + lambdas[:, None] * deviation * path[:, 1:]
    worst = np.maximum(np.abs(gradient).max(), np.abs(residual.sum(axis=0)).max())
    return float(worst / (y.std() if family == "gaussian" else 1))


def check(workload: Path, run: Path) -> Check:
    x, y = np.load(workload / "X.npy"), np.load(workload / "y.npy")
    family = json.loads((run / "model.json").read_text())["family"]
    table = np.genfromtxt(run / "cv.csv", delimiter=",", names=True, ndmin=1)
    folds = np.load(run / "folds.npy")[0]

    certificates = [certificate(family, x, y, np.load(run / "path.npy")[:, 0], table["lambda"])]
    total = np.zeros(len(table))
    for k, path in enumerate(np.load(run / "fold_path.npy")[:, :, 0]):
        held = folds == k
        certificates.append(certificate(family, x[~held], y[~held], path, table["lambda"]))
        z = x[held] @ path[:, 1:].T + path[:, 0]
        total += score_and_residual(family, z, y[held])[0].sum(axis=0)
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
