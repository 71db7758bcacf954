#!/usr/bin/env python3
"""Run one Python peer on one workload, at its default tolerance, and print its time as JSON.

Its path on all rows goes to a file as raw float64, [points, outputs, 1 + features] in the data's
units, for up to CHECKED_TARGETS targets. Where a peer's search keeps no such path, the same solver
fits it afterwards. Neither that nor standardising the features is timed, which favours the peer.
"""

import argparse
import importlib.metadata
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import workloads
from numpy.typing import NDArray

Array = NDArray[np.float64]

CHECKED_TARGETS = 4


class Job(NamedTuple):
    """One path of a workload, on standardised features or on sparse ones as they are."""

    family: str
    x: Any
    y: Array
    folds: NDArray[np.int64]
    l1_ratio: float
    lambdas: Array
    device: str
    feature_groups: NDArray[np.int64] | None

    def splits(self) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        held = [self.folds == k for k in range(self.folds.max() + 1)]
        return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held]

    def summed_lambdas(self) -> Array:
        """Relative to the summed loss of a split's training rows."""
        return np.asarray(self.lambdas * len(self.splits()[0][0]))

    def as_targets(self) -> tuple[Array, Array]:
        """The path on all rows as one fit: a target and its ridge penalty for each model."""
        y = self.y.reshape(len(self.y), -1)[:, :CHECKED_TARGETS]
        return np.tile(y, len(self.lambdas)), np.repeat(self.lambdas * len(y), y.shape[1])


def timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def models_of(job: Job, intercepts: Any, slopes: Any) -> Array:
    """From a row of slopes for each output of each point."""
    rows = np.column_stack([np.ravel(intercepts), np.reshape(slopes, (-1, job.x.shape[1]))])
    return rows.reshape(len(job.lambdas), -1, rows.shape[1])


def sklearn_search(job: Job) -> tuple[float, Array]:
    from sklearn import linear_model as lm

    common: dict[str, Any] = {"cv": job.splits()}
    if job.family == "gaussian":
        penalty = {"l1_ratio": job.l1_ratio, "alphas": job.lambdas}
        # On tall data the BLAS's threads serve it better than parallel folds.
        search = lm.ElasticNetCV(
            **penalty, **common, n_jobs=1 if len(job.x) > job.x.shape[1] else -1
        )
        seconds = timed(lambda: search.fit(job.x, job.y))
        slopes = lm.enet_path(job.x, job.y - job.y.mean(), **penalty)[1].T
        return seconds, models_of(job, np.full(len(slopes), job.y.mean()), slopes)

    common |= {"scoring": "neg_log_loss", "max_iter": 1000, "n_jobs": -1}
    search = lm.LogisticRegressionCV(Cs=1 / job.summed_lambdas(), **common)
    seconds = timed(lambda: search.fit(job.x, job.y))
    model = lm.LogisticRegression(warm_start=True, max_iter=1000)
    fits = []
    for penalty_weight in job.lambdas * len(job.y):
        model.set_params(C=1 / penalty_weight).fit(job.x, job.y)
        fits.append((model.intercept_.copy(), model.coef_.copy()))
    return seconds, models_of(job, *zip(*fits, strict=True))


def sklearn_leave_one_out(job: Job) -> tuple[float, Array]:
    from sklearn import linear_model as lm

    search = lm.RidgeCV(alphas=job.lambdas * len(job.x), alpha_per_target=job.y.ndim > 1)
    seconds = timed(lambda: search.fit(job.x, job.y))
    y, alphas = job.as_targets()
    model = lm.Ridge(alpha=alphas, solver="svd").fit(job.x, y)
    return seconds, models_of(job, model.intercept_, model.coef_)


def himalaya_search(job: Job, name: str = "numpy") -> tuple[float, Array]:
    from himalaya import kernel_ridge, ridge
    from himalaya.backend import set_backend

    backend = set_backend(name)
    is_tall = len(job.x) > job.x.shape[1]
    kind = ridge.RidgeCV if is_tall else kernel_ridge.KernelRidgeCV
    # On tall data it holds a copy of x for each lambda of a batch.
    batches = {"n_alphas_batch": max(1, 2**31 // job.x.nbytes)} if is_tall else {}
    search = kind(
        alphas=job.summed_lambdas(), cv=job.splits(), fit_intercept=True, solver_params=batches
    )
    if name != "numpy":
        kind(alphas=[1.0], cv=2).fit(job.x[:200, :50], job.y[:200])  # Starts the device.
    seconds = timed(lambda: backend.to_numpy(search.fit(job.x, job.y).intercept_))

    y, alphas = job.as_targets()
    centred = y - y.mean(axis=0)
    if is_tall:
        slopes = backend.to_numpy(ridge.Ridge(alpha=alphas).fit(job.x, centred).coef_)
    else:
        dual = (
            kernel_ridge.KernelRidge(alpha=alphas, solver="eigenvalues")
            .fit(job.x, centred)
            .dual_coef_
        )
        slopes = job.x.T @ backend.to_numpy(dual)
    return seconds, models_of(job, y.mean(axis=0), slopes.T)


def himalaya_on_torch(job: Job) -> tuple[float, Array]:
    return himalaya_search(job, "torch" if job.device == "cpu" else "torch_cuda")


def adelie_path(job: Job, fold: int) -> Array:
    """It holds a fold out by weights of 0, as in its own cross-validation."""
    import adelie

    trains = job.folds != fold
    weights = trains / trains.sum()
    options = {"alpha": job.l1_ratio, "lmda_path": job.lambdas, "early_exit": False}
    if job.family == "cox":
        times, events = np.ascontiguousarray(job.y.T)
        loss = adelie.glm.cox(np.zeros(len(times)), times, events, weights=weights)
        options["intercept"] = False
    else:
        loss = getattr(adelie.glm, job.family)(job.y, weights=weights)
    if job.feature_groups is not None:
        options["groups"] = np.unique(job.feature_groups, return_index=True)[1]
    state = adelie.grpnet(job.x, loss, **options, progress_bar=False)
    # Only the path on all rows is wanted back.
    return models_of(job, state.intercepts, state.betas.toarray()) if fold < 0 else np.empty(0)


def adelie_search(job: Job) -> tuple[float, Array]:
    """A process for each core takes the folds. The time leaves out the scoring."""
    from joblib import Parallel, delayed

    importlib.import_module("adelie")
    job = job._replace(x=np.asfortranarray(job.x))
    calls = (delayed(adelie_path)(job, fold) for fold in range(-1, job.folds.max() + 1))
    paths: list[Array] = []
    seconds = timed(lambda: paths.extend(Parallel(-1, "multiprocessing", mmap_mode="c")(calls)))
    return seconds, paths[0]


def torch_search(job: Job) -> tuple[float, Array]:
    import torch_peer

    return torch_peer.run(job.family, [job.x, job.y, job.folds], job.lambdas, job.device)


# With the packages that each needs; the first is its own.
PEERS: dict[str, tuple[Callable[[Job], tuple[float, Array]], tuple[str, ...]]] = {
    "scikit-learn": (sklearn_search, ("scikit-learn",)),
    "RidgeCV": (sklearn_leave_one_out, ("scikit-learn",)),
    "himalaya": (himalaya_search, ("himalaya", "scikit-learn")),
    "himalaya-torch": (himalaya_on_torch, ("himalaya", "scikit-learn", "torch")),
    "adelie": (adelie_search, ("adelie", "joblib")),
    "PyTorch": (torch_search, ("torch",)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("workload", type=Path)
    parser.add_argument("path_file", type=Path)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    x = workloads.load_x(args.workload)
    y, folds = (np.load(args.workload / f"{name}.npy") for name in ("y", "folds"))
    grid = json.loads((args.workload / "grid.json").read_text())
    mean, deviation = np.zeros(x.shape[1]), np.ones(x.shape[1])
    if not workloads.is_sparse(args.workload):
        mean, deviation = x.mean(axis=0), x.std(axis=0)
        x -= mean
        x /= deviation
    search, packages = PEERS[args.peer]
    groups = workloads.load_extra(args.workload, "feature_groups")
    results = [
        search(
            Job(
                grid["family"],
                x,
                y,
                folds,
                p["l1_ratio"],
                np.array(p["lambdas"]),
                args.device,
                groups,
            )
        )
        for p in grid["paths"]
    ]
    path = np.concatenate([models for _, models in results])
    path[:, :, 1:] /= deviation
    path[:, :, 0] -= path[:, :, 1:] @ mean
    path.tofile(args.path_file)
    version = f"{packages[0]} {importlib.metadata.version(packages[0])}"
    print(json.dumps({"version": version, "seconds": sum(seconds for seconds, _ in results)}))


if __name__ == "__main__":
    main()
