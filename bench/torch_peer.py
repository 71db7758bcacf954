"""The sweep that a PyTorch user would write, as a peer: the same folds, grid and objective.

Ridge takes one Gram matrix a fold and an eigendecomposition a split. Logistic regression follows
the path with warm-started L-BFGS, all splits in one matrix product. Both are float64.
"""

import time
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

TOLERANCE = 1e-6


def ridge(x: Tensor, y: Tensor, folds: Tensor, lambdas: Tensor) -> tuple[Tensor, Tensor]:
    """The CV curve, and the path on all rows."""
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
    path = torch.cat([intercept[-1] + centre[-1] - centre[:-2] @ beta[-1], beta[-1]]).T
    return (error * (test @ error)).sum((0, 1)) / len(x), path


def logistic(x: Tensor, y: Tensor, folds: Tensor, lambdas: Tensor) -> tuple[Tensor, Tensor]:
    """Likewise. A column of `theta` is a split's standardised coefficients and intercept."""
    held = (folds[:, None] == torch.arange(int(folds.max()) + 2, device=x.device)).double()
    weight = (1 - held) / (1 - held).sum(0)
    centre = x.mean(0)
    x = x - centre
    mean = x.T @ weight
    deviation = (x.square().T @ weight - mean.square()).sqrt()
    theta = x.new_zeros(x.shape[1] + 1, held.shape[1])

    def losses() -> tuple[Tensor, Tensor]:
        beta = theta[:-1] / deviation
        z = torch.addmm(theta[-1] - (mean * beta).sum(0), x, beta)
        return z, torch.nn.functional.softplus(z, threshold=40) - y[:, None] * z

    def solve(penalty: float) -> tuple[Tensor, Tensor]:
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
        beta = theta[:-1, -1] / deviation[:, -1]
        intercept = theta[-1:, -1] - (centre + mean[:, -1]) @ beta
        return (held * losses()[1]).sum() / len(x), torch.cat([intercept, beta])

    scores, models = zip(*map(solve, lambdas.tolist()), strict=True)
    return torch.stack(scores), torch.stack(models)


def run(
    family: str, arrays: list[NDArray[Any]], lambdas: NDArray[np.float64], device: str
) -> tuple[float, NDArray[np.float64]]:
    """The seconds from X, y and folds in host memory, once PyTorch is warm, and the path."""
    solver = ridge if family == "gaussian" else logistic

    def sweep(rows: slice, points: slice) -> NDArray[np.float64]:
        x, y, folds = (torch.from_numpy(array[rows]).to(device) for array in arrays)
        curve, path = solver(x, y, folds, torch.from_numpy(lambdas[points]).to(device))
        if not curve.isfinite().all():
            raise ArithmeticError("the CV curve is not finite")
        return np.asarray(path[:, None].cpu())

    sweep(slice(2000), slice(2))
    began = time.perf_counter()
    path = sweep(slice(None), slice(None))
    return time.perf_counter() - began, path
