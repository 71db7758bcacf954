"""Seeded data for the workloads. Each function gives X, and y with a column for each target."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Data = tuple[NDArray[Any], Array]


class Shape(NamedTuple):
    family: str
    rows: int
    features: int
    outputs: int  # Targets or classes; binomial has 1.


Draw = Callable[[Shape, int], Data]

FACTORS = 10
BLOCK_ROWS = 10_000


def draw_truth(rng: np.random.Generator, shape: Shape, active: int) -> Array:
    size = (shape.features, shape.outputs)
    return rng.standard_normal(size) * (rng.random(size) < active / shape.features)


def draw_outcome(rng: np.random.Generator, family: str, signal: Array) -> Array:
    signal = signal / signal.std(axis=0)
    if family == "gaussian":
        return signal + 0.7 * rng.standard_normal(signal.shape)
    if family == "binomial":
        return (3 * signal + rng.logistic(size=signal.shape) > 0.5).astype(float)
    classes = np.argmax(3 * signal + rng.gumbel(size=signal.shape), axis=1, keepdims=True)
    return np.asarray(classes, float)


def draw_features(rng: np.random.Generator, loadings: Array, rows: int) -> Array:
    x = rng.standard_normal((len(loadings), rows))
    for j in range(1, len(x)):
        x[j] = 0.6 * x[j - 1] + 0.8 * x[j]
    # Not a BLAS product: its threads would compete with those that draw the blocks.
    x += np.einsum("jf,fi->ji", loadings, rng.standard_normal((FACTORS, rows)))
    return x.T


def correlated(shape: Shape, seed: int) -> Data:
    """Ten shared factors of decaying strength, plus AR(1) noise between neighbouring columns, on
    unequal scales and offsets. About 50 features carry the signal."""
    _, rows, features, outputs = shape
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((features, FACTORS)) / np.arange(1, FACTORS + 1)
    truth = draw_truth(rng, shape, 50)
    scales, offsets = rng.uniform(0.5, 5, features), rng.uniform(-3, 3, features)
    x, signal = np.empty((rows, features)), np.empty((rows, outputs))

    def fill(first: int) -> None:
        block = slice(first, min(first + BLOCK_ROWS, rows))
        drawn = draw_features(np.random.default_rng([seed, 1, first]), loadings, block.stop - first)
        signal[block] = np.einsum("ij,jk->ik", drawn, truth)
        x[block] = drawn * scales + offsets

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, rows, BLOCK_ROWS)))
    return x, draw_outcome(rng, shape.family, signal)


def embeddings(shape: Shape, seed: int) -> Data:
    """A power-law spectrum, and classes that come in groups of five that look alike."""
    _, rows, features, classes = shape
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    groups = rng.standard_normal((classes, features))[np.arange(classes) // 5]
    means = (8 * groups + 2.4 * rng.standard_normal(groups.shape)) / np.sqrt(features)
    x = (means[y] + rng.standard_normal((rows, features))) / np.sqrt(np.arange(1, features + 1))
    rotation = np.linalg.qr(rng.standard_normal((features, features))).Q
    return x @ rotation, y[:, None].astype(float)


def genotypes(shape: Shape, seed: int) -> Data:
    """Counts of 0, 1 or 2 as int8, with linkage between neighbours. One in 100 has an effect."""
    rng = np.random.default_rng(seed)
    spread = NormalDist(0, 1.43)
    cuts = np.array([spread.inv_cdf(share) for share in rng.uniform(0.05, 0.5, shape.features)])
    truth = draw_truth(rng, shape, shape.features // 100)
    x = np.zeros((shape.rows, shape.features), np.int8)
    for row in [*x, *x]:
        z = rng.standard_normal(shape.features + 2)
        row += z[2:] + 0.8 * z[1:-1] + 0.64 * z[:-2] < cuts
    used = truth.any(axis=1)
    signal = x[:, used] @ truth[used]
    return x, draw_outcome(rng, shape.family, signal - signal.mean(axis=0))


def mice(shape: Shape, _seed: int) -> Data:
    """Real genotypes and body mass index, from the public data of docs/development.md."""
    data = np.load(Path(os.environ.get("GLMSWEEP_DATA_DIR", "GLMSWEEP_DATA_DIR"), "real/mice.npz"))
    y = data["bmi"][: shape.rows, None]
    return np.ascontiguousarray(data["genotypes"][: shape.rows], float), y / y.std()
