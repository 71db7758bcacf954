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
Data = tuple[Any, Array]  # X is a NumPy array, or SciPy's CSR.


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


def exposure_offsets(rows: int) -> Array:
    return np.log(np.random.default_rng(rows).uniform(0.05, 1, rows))


def draw_outcome(rng: np.random.Generator, family: str, signal: Array) -> Array:
    signal = signal / signal.std(axis=0)
    if family == "gaussian":
        return signal + 0.7 * rng.standard_normal(signal.shape)
    if family == "cox":
        # No two times are equal, so Efron's and Breslow's rules agree.
        times, ends = rng.exponential(np.exp(-1.5 * signal)), rng.exponential(2, signal.shape)
        return np.column_stack([np.minimum(times, ends), times <= ends])
    if family == "poisson":
        return rng.poisson(np.exp(0.7 * signal + exposure_offsets(len(signal))[:, None])).astype(
            float
        )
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


def correlated(shape: Shape, seed: int, group_size: int = 1) -> Data:
    """Ten shared factors of decaying strength, plus AR(1) noise between neighbouring columns, on
    unequal scales and offsets. About 50 features carry the signal, or else about 10 groups."""
    _, rows, features, outputs = shape
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((features, FACTORS)) / np.arange(1, FACTORS + 1)
    truth = draw_truth(rng, shape, 50)
    if group_size > 1:
        is_active = rng.random(features) < 10 * group_size / features
        truth = (
            rng.standard_normal(truth.shape) * is_active[np.arange(features) // group_size, None]
        )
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


def public(name: str) -> Path:
    """A file of the public data that docs/development.md lists."""
    return Path(os.environ.get("GLMSWEEP_DATA_DIR", "GLMSWEEP_DATA_DIR"), name)


def count_words(rows: NDArray[Any], words: NDArray[Any], shape: Shape) -> Any:
    from scipy import sparse

    return sparse.csr_matrix((np.ones(len(rows)), (rows, words)), (shape.rows, shape.features))


def tf_idf(counts: Any) -> Any:
    """Counts times the smoothed inverse document frequency, in rows of unit length."""
    x = counts.astype(float)
    x.data *= (1 + np.log((1 + x.shape[0]) / (1 + x.getnnz(0))))[x.indices]
    x.data /= np.repeat(np.sqrt(np.ravel(x.power(2).sum(axis=1))), x.getnnz(1))
    return x


def text(shape: Shape, seed: int) -> Data:
    """Documents of about 150 words by Zipf's law. A fifth of the words come from the document's
    topic, which is usually one that its class favours."""
    topics, rng = 40, np.random.default_rng(seed)
    classes = max(shape.outputs, 2)
    y = rng.integers(classes, size=shape.rows)
    favoured = y * (topics // classes) + rng.integers(topics // classes, size=shape.rows)
    topic = np.where(rng.random(shape.rows) < 0.85, favoured, rng.integers(topics, size=shape.rows))
    lengths = np.clip(rng.lognormal(4.7, 0.8, shape.rows), 5, 3000).astype(int)
    rows = np.repeat(np.arange(shape.rows), lengths)
    words = (3 * (shape.features / 3) ** rng.random(len(rows)) - 3).astype(int)
    vocabularies = (100 * (shape.features / 100) ** rng.random((topics, 2000)) - 1).astype(int)
    own = rng.random(len(rows)) < 0.2
    words[own] = vocabularies[topic[rows[own]], (2000 ** rng.random(own.sum())).astype(int) - 1]
    counts = count_words(rows, words, shape)
    counts.data = 1 + np.log(counts.data)
    return tf_idf(counts), y[:, None].astype(float)


def hashed(shape: Shape, seed: int) -> Data:
    """40 words a row, hashed to the features. Five are among 2,000 common ones, which carry the
    signal, and the others hardly ever recur."""
    rng = np.random.default_rng(seed)
    common = rng.integers(shape.features, size=2000)
    words = rng.integers(shape.features, size=(shape.rows, 40))
    words[:, :5] = rng.choice(common, (shape.rows, 5))
    x = count_words(np.repeat(np.arange(shape.rows), 40), words.ravel(), shape)
    return x, draw_outcome(rng, shape.family, x[:, common[:300]] @ rng.standard_normal((300, 1)))


def messages(shape: Shape, _seed: int) -> Data:
    """Real text messages, by their words and pairs of words, and whether each is spam."""
    from scipy import sparse

    counts = sparse.csr_matrix(sparse.load_npz(public("real/sms_counts.npz")))[: shape.rows]
    return tf_idf(counts), np.load(public("real/sms_spam.npy"))[: shape.rows, None].astype(float)


def mice(shape: Shape, _seed: int) -> Data:
    """Real genotypes and body mass index."""
    data = np.load(public("real/mice.npz"))
    y = data["bmi"][: shape.rows, None]
    return np.ascontiguousarray(data["genotypes"][: shape.rows], float), y / y.std()


def read_policies(rows: int) -> Any:
    import pandas as pd

    return pd.read_parquet(public("real/motor.parquet"))[:rows]


def policies(shape: Shape, _seed: int) -> Data:
    """Real motor insurance policies, with indicators of age and postcode, and their claims."""
    import pandas as pd
    from scipy import sparse

    table = read_policies(shape.rows)
    categories = ["coverage", "sex", "fuel", "use", "ageph", "postcode"]
    x = pd.get_dummies(table.drop(columns=["expo", "nclaims", "amount"]), columns=categories)
    return sparse.csr_matrix(x.to_numpy(float)), table[["nclaims"]].to_numpy(float)


def policy_offsets(rows: int) -> Array:
    return np.asarray(np.log(read_policies(rows)["expo"]), float)
