#!/usr/bin/env python3
"""The sweep that a PyTorch user would write, as a peer: the same folds, grid and objective.

Ridge takes one Gram matrix a fold and an eigendecomposition a split. Logistic regression follows
the path with warm-started L-BFGS, all splits in one matrix product. Both are float64.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

TOLERANCE = 1e-6


def ridge(x: Tensor, y: Tensor, folds: Tensor, lambdas: Tensor) -> Tensor:
    """The CV curve."""
    centre = torch.cat([x.mean(0), y.new_zeros(1), y.mean()[None]])
    grams = []
    for k in range(int(folds.max()) + 1):
        held = (folds == k).nonzero()[:, 0]
        rows = torch.cat([x[held], y.new_ones(len(held), 1), y[held, None]], 1) - centre
        grams.append(rows.T @ rows)
    test = torch.stack([*grams, torch.zeros_like(grams[0])])
    train = test.sum(0) - test
    train /= train[:, -2:-1, -2:-1].clone()

    mean = train[:, :, -2:-1]
    covariance = train - mean * mean.mT
    deviation = covariance.diagonal(dim1=1, dim2=2)[:, :-2, None].sqrt()
    values, vectors = torch.linalg.eigh(covariance[:, :-2, :-2] / (deviation * deviation.mT))
    projected = vectors.mT @ (covariance[:, :-2, -1:] / deviation)
    beta = vectors @ (projected / (values[:, :, None] + lambdas)) / deviation
    intercept = mean[:, -1:] - mean[:, :-2].mT @ beta
    error = torch.cat([beta, intercept, -torch.ones_like(intercept)], 1)
    return (error * (test @ error)).sum((0, 1)) / len(x)


def logistic(x: Tensor, y: Tensor, folds: Tensor, lambdas: Tensor) -> Tensor:
    """The CV curve. A column of `theta` is a split's standardised coefficients and intercept."""
    held = (folds[:, None] == torch.arange(int(folds.max()) + 2, device=x.device)).double()
    weight = (1 - held) / (1 - held).sum(0)
    x = x - x.mean(0)
    mean = x.T @ weight
    deviation = (x.square().T @ weight - mean.square()).sqrt()
    theta = x.new_zeros(x.shape[1] + 1, held.shape[1])

    def losses() -> tuple[Tensor, Tensor]:
        beta = theta[:-1] / deviation
        z = torch.addmm(theta[-1] - (mean * beta).sum(0), x, beta)
        return z, torch.nn.functional.softplus(z, threshold=40) - y[:, None] * z

    def solve(penalty: float) -> Tensor:
        def objective() -> Tensor:
            z, loss = losses()
            residual = weight * (z.sigmoid() - y[:, None])
            total = residual.sum(0, keepdim=True)
            gradient = (x.T @ residual - mean * total) / deviation + penalty * theta[:-1]
            theta.grad = torch.cat([gradient, total])
            return (weight * loss).sum() + penalty / 2 * theta[:-1].square().sum()

        torch.optim.LBFGS(
            [theta],
            max_iter=1000,
            tolerance_grad=TOLERANCE,
            tolerance_change=0,
            history_size=10,
            line_search_fn="strong_wolfe",
        ).step(objective)
        return (held * losses()[1]).sum()

    return torch.stack([solve(penalty) for penalty in lambdas.tolist()]) / len(x)


def run(workload: Path, device: str) -> tuple[float, list[float]]:
    """The seconds from host memory, after a small sweep has warmed PyTorch up, and the CV curve."""
    grid = json.loads((workload / "grid.json").read_text())
    solver = ridge if grid["family"] == "gaussian" else logistic
    arrays = [np.load(workload / f"{name}.npy") for name in ("X", "y", "folds")]
    lambdas = torch.tensor(grid["paths"][0]["lambdas"], dtype=torch.float64, device=device)

    def sweep(rows: slice, points: slice) -> list[float]:
        x, y, folds = (torch.from_numpy(array[rows]).to(device) for array in arrays)
        return list(solver(x, y, folds, lambdas[points]).tolist())

    sweep(slice(2000), slice(2))
    began = time.perf_counter()
    curve = sweep(slice(None), slice(None))
    return time.perf_counter() - began, curve


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    seconds, curve = run(args.workload, args.device)
    print(json.dumps({"version": torch.__version__, "seconds": seconds, "cv_mean": curve}))
