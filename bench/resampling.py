#!/usr/bin/env python3
"""Race batched permutations and stability selection against loops. Each ratio is from one run."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import drawing
import numpy as np

import glmsweep

HERE = Path(__file__).parent


class Race(NamedTuple):
    job: str
    against: str
    seconds: float
    other_seconds: float
    target: float  # The least that other_seconds / seconds should be.


def best_time(call: Callable[[], Any], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def simulate(family: str, rows: int, features: int) -> tuple[drawing.Array, drawing.Array]:
    x, y = drawing.correlated(drawing.Shape(family, rows, features, 1), 0)
    return x, y[:, 0]


def ridge(device: str) -> Iterator[Race]:
    x, y = simulate("gaussian", 2_000, 500)

    def search(permutations: int) -> None:
        glmsweep.sweep(x, y, n_lambdas=30, cv=5, permutations=permutations, device=device)

    seconds = best_time(lambda: search(1_000))
    yield Race(
        "1,000 permutations of ridge", "one sweep", seconds, best_time(lambda: search(0)), 0.2
    )


def logistic(device: str) -> Iterator[Race]:
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import permutation_test_score

    shuffles, timed_in_peer = 500, 9
    x, y = simulate("binomial", 300, 100)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    lambdas = glmsweep.sweep(x, y, n_lambdas=20, cv=0).cv_table["lambda"]

    def search(labels: drawing.Array, permutations: int = 0) -> None:
        glmsweep.sweep(x, labels, lambdas=lambdas, cv=5, permutations=permutations, device=device)

    def loop() -> None:
        rng = np.random.default_rng(0)
        for labels in [y, *(rng.permutation(y) for _ in range(shuffles))]:
            search(labels)

    job = "500 permutations of ridge logistic"
    seconds = best_time(lambda: search(y, shuffles))
    yield Race(job, "a loop over sweep", seconds, best_time(loop, 1), 3)
    peer = LogisticRegressionCV(Cs=1 / (len(y) * lambdas), cv=5, scoring="neg_log_loss")
    part = best_time(
        lambda: permutation_test_score(peer, x, y, n_permutations=timed_in_peer, n_jobs=-1), 2
    )
    yield Race(job, "scikit-learn", seconds, part * (shuffles + 1) / (timed_in_peer + 1), 30)


def stability(device: str) -> Iterator[Race]:
    half_samples, selected = 100, 100
    x, targets = drawing.mice(drawing.Shape("gaussian", 1_814, 10_346, 1), 0)
    y = targets[:, 0]

    def search(lambdas: drawing.Array, count: int) -> Any:
        return glmsweep.sweep(
            x, y, l1_ratio=1, lambdas=lambdas, cv=0, stability=count, device=device
        )

    # glmnet's own list for wide data, cut where a half-sample has that many terms.
    top = glmsweep.sweep(x, y, l1_ratio=1, n_lambdas=1, cv=0).cv_table["lambda"][0]
    lambdas = np.geomspace(top, top / 100, 100)[:40]
    lambdas = lambdas[: 1 + np.argmax(search(lambdas, 10).stability.sum(axis=1) >= selected)]
    seconds = best_time(lambda: search(lambdas, half_samples))
    with tempfile.TemporaryDirectory() as folder:
        for name, array in (("X", x), ("y", y), ("lambdas", lambdas)):
            np.save(Path(folder, name), array)
        command = ["Rscript", str(HERE / "r/stability.R"), folder, str(half_samples)]
        other = float(subprocess.check_output(command, text=True))
    yield Race("100 half-samples of mice", "a loop over glmnet", seconds, other, 5)


RACES = {race.__name__: race for race in (ridge, logistic, stability)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(RACES)}")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    names = arguments.names or list(RACES)
    if "stability" in names and not shutil.which("Rscript"):
        parser.error("the stability race needs Rscript, with glmnet and doParallel")
    warnings.simplefilter("ignore")
    results = []
    for name in names:
        for race in RACES[name](arguments.device):
            ratio = race.other_seconds / race.seconds
            verdict = "met" if ratio >= race.target else "MISSED"
            print(
                f"{race.job}: {race.seconds:.2f} s; {race.against}: {race.other_seconds:.2f} s; "
                f"ratio {ratio:.3g}, target {race.target:g}, {verdict}"
            )
            results.append({**race._asdict(), "ratio": ratio})
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "resampling.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
