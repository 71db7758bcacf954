#!/usr/bin/env python3
"""Look for cliffs: a job that takes over twice as long as a larger one.

A ladder grows one dimension of a job, on parts of the same data and the same range of lambda. Its
rungs are jittered by the seed. Where two neighbouring rungs use different methods, more are put
between them, until the planner's threshold has a rung close on each side.
"""

import argparse
import itertools
import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import drawing
import numpy as np

import glmsweep

MAX_RATIO = 2
MIN_SECONDS = 0.05  # Shorter times are mostly noise.
CLOSE = 1.1


class Job(NamedTuple):
    family: str
    l1_ratio: float
    rows: int
    features: int
    outputs: int = 1
    lambdas: int = 20
    folds: int = 3


class Ladder(NamedTuple):
    job: Job  # The top rung.
    dimension: str
    least: int


class Timing(NamedTuple):
    seconds: float
    methods: list[str]


def ladders() -> Iterator[Ladder]:
    for family, l1_ratio in itertools.product(("gaussian", "binomial"), (0, 1)):
        yield Ladder(Job(family, l1_ratio, 300, 6_000), "features", 100)
        yield Ladder(Job(family, l1_ratio, 2_500, 2_600, lambdas=10), "features", 300)
        yield Ladder(Job(family, l1_ratio, 8_000, 600), "rows", 150)
        yield Ladder(Job(family, l1_ratio, 2_000, 300, lambdas=200), "lambdas", 2)
        yield Ladder(Job(family, l1_ratio, 1_000, 100, folds=100), "folds", 2)
    for l1_ratio in (0, 1):
        yield Ladder(Job("gaussian", l1_ratio, 1_500, 300, 64), "outputs", 1)
        yield Ladder(Job("gaussian", l1_ratio, 150, 1_500, 24), "outputs", 1)
        yield Ladder(Job("multinomial", l1_ratio, 2_000, 30, 60), "outputs", 3)
        yield Ladder(Job("multinomial", l1_ratio, 400, 3_000, 5), "features", 20)
        yield Ladder(Job("multinomial", l1_ratio, 8_000, 150, 5), "rows", 100)
    yield Ladder(Job("gaussian", 0.05, 2_500, 1_600), "features", 400)
    yield Ladder(Job("gaussian", 0.05, 150, 6_000), "features", 200)
    yield Ladder(Job("binomial", 0, 800, 8_000, lambdas=40), "features", 600)
    yield Ladder(Job("binomial", 0, 500, 3_000, lambdas=100), "lambdas", 2)


def run(job: Job, x: drawing.Array, y: drawing.Array, device: str) -> Timing:
    """The faster of two sweeps on the leading part of the data."""
    x = np.ascontiguousarray(x[: job.rows, : job.features])
    y = y[: job.rows, 0] % job.outputs if job.family == "multinomial" else y[: job.rows]
    y = y[:, : job.outputs] if job.family == "gaussian" else y.ravel()
    first, last = (0.3 / job.l1_ratio, 5e-3 / job.l1_ratio) if job.l1_ratio else (10, 1e-3)
    lambdas = np.geomspace(first, last, job.lambdas)
    options: dict[str, Any] = {
        "family": job.family,
        "l1_ratio": job.l1_ratio,
        "cv": job.folds,
        "device": device,
    }
    runs = [glmsweep.sweep(x, y, lambdas=lambdas, **options).run for _ in range(2)]
    return Timing(min(run["seconds"]["sweep"] for run in runs), runs[0]["plan"]["methods"])


def climb(ladder: Ladder, seed: int, device: str) -> dict[int, Timing]:
    job, most = ladder.job, getattr(ladder.job, ladder.dimension)
    x, y = drawing.correlated(drawing.Shape(job.family, job.rows, job.features, job.outputs), seed)
    steps = int(np.ceil(np.log2(most / ladder.least)))
    places = (np.arange(steps) + np.random.default_rng(seed).uniform(0.2, 0.8, steps)) / steps
    waiting = {
        ladder.least,
        most,
        *(int(ladder.least * (most / ladder.least) ** p) for p in places),
    }
    timings: dict[int, Timing] = {}
    while waiting:
        for size in waiting:
            timings[size] = run(job._replace(**{ladder.dimension: size}), x, y, device)
        waiting = {
            round(np.sqrt(low * high))
            for low, high in itertools.pairwise(sorted(timings))
            if timings[low].methods != timings[high].methods and high > max(CLOSE * low, low + 1)
        } - set(timings)
    return dict(sorted(timings.items()))


def find_cliff(timings: dict[int, Timing]) -> str | None:
    """The worst pair of a smaller and a larger rung, if it is one."""
    ratio, small, large = max(
        (timings[small].seconds / max(timings[large].seconds, MIN_SECONDS), small, large)
        for small, large in itertools.combinations(timings, 2)
    )
    if ratio <= MAX_RATIO:
        return None
    return " against ".join(
        f"{timings[size].seconds:.2f} s at {size} ({', '.join(timings[size].methods)})"
        for size in (small, large)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ladders", nargs="*", type=int, help="only these, by their numbers")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, required=True, help="for cliffs.json")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    results = []
    for number, ladder in enumerate(ladders()):
        if args.ladders and number not in args.ladders:
            continue
        timings = climb(ladder, args.seed, args.device)
        cliff = find_cliff(timings)
        job = ladder.job._asdict()
        results.append({"job": job, "grows": ladder.dimension, "rungs": timings, "cliff": cliff})
        job[ladder.dimension] = f"{min(timings)} to {max(timings)}"
        shape = ", ".join(f"{name} {value}" for name, value in job.items())
        print(f"{number}: {shape}: " + (f"CLIFF, {cliff}" if cliff else "no cliff"), flush=True)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "cliffs.json").write_text(json.dumps(results) + "\n")
    return int(any(result["cliff"] for result in results))


if __name__ == "__main__":
    sys.exit(main())
