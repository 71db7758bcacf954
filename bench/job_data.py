"""Jobs of the sizes that users bring to a GPU. PyTorch draws their data, in seconds on a GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import drawing
import numpy as np
import torch
from torch import Tensor

Data = tuple[Tensor, Tensor]


def correlated(rows: int, features: int) -> Tensor:
    """Ten shared factors, and noise that neighbouring columns share, on unequal scales."""
    x = torch.randn(rows, features)
    for lag in (1, 2):
        x[:, lag:] += 0.6**lag * x[:, :-lag]
    x.addmm_(torch.randn(rows, 10), torch.randn(10, features) / torch.arange(1, 11)[:, None])
    return x.mul_(0.5 + 4.5 * torch.rand(features))


def genotypes(rows: int, features: int) -> Tensor:
    """Counts of 0, 1 or 2, with linkage between neighbouring columns."""
    cut = 1.43 * torch.special.ndtri(0.05 + 0.45 * torch.rand(features))
    x = torch.zeros(rows, features)
    for block in x.split(5000):
        for _ in range(2):
            z = torch.randn(len(block), features + 2)
            block += (z[:, 2:] + 0.8 * z[:, 1:-1] + 0.64 * z[:, :-2]) < cut
    return x


def embeddings(rows: int, features: int, classes: int) -> Data:
    """A power-law spectrum, and classes that come in groups of five that look alike."""
    y = torch.randint(classes, (rows,))
    groups = torch.randn(classes // 5, features).repeat_interleave(5, 0)
    means = (8 * groups + 2.4 * torch.randn(classes, features)) / features**0.5
    x = means[y].add_(torch.randn(rows, features)).mul_(torch.arange(1, features + 1) ** -0.5)
    rotation = torch.linalg.qr(torch.randn(features, features))[0]
    return (x @ rotation).add_(0.3 * torch.randn(features) / features**0.5), y


def signal(x: Tensor, outputs: int, active: int) -> Tensor:
    """Standardised columns, each a sum over about `active` of the features."""
    shape = (x.shape[1], outputs)
    z = x @ (
        torch.randn(shape) * (torch.rand(shape) < active / shape[0]) / x[:2000].std(0)[:, None]
    )
    return (z - z.mean(0)) / z.std(0)


Features = Callable[[int, int], Tensor]


def amounts(
    rows: int,
    features: int,
    targets: int = 1,
    noise: float = 0.7,
    active: int = 50,
    kind: Features = correlated,
) -> Data:
    x = kind(rows, features)
    z = signal(x, targets, active)
    return x, (z + noise * torch.randn_like(z)).squeeze()


def labels(
    rows: int, features: int, classes: int = 2, active: int = 50, kind: Features = correlated
) -> Data:
    x = kind(rows, features)
    z = 3 * signal(x, classes if classes > 2 else 1, active)
    if classes == 2:
        return x, (torch.rand_like(z) < (z - 0.5).sigmoid()).squeeze().long()
    return x, (z - torch.rand_like(z).log().neg().log()).argmax(1)


def documents(rows: int, features: int) -> tuple[Any, Any]:
    """The sparse rows of the workload text-l2, which NumPy draws."""
    x, y = drawing.text(drawing.Shape("binomial", rows, features, 1), 0)
    return x, y.ravel()


class Job(NamedTuple):
    rows: int
    features: int
    draw: Callable[[int, int], Data]
    options: dict[str, Any]
    target: float | None = None  # Seconds on an H100.
    dtype: torch.dtype = torch.float64
    holds_out_a_tenth: bool = False


def lasso(ratio: float, **options: Any) -> dict[str, Any]:
    return {"l1_ratio": 1, "lambda_min_ratio": ratio} | options


def probe(rows: int, features: int, classes: int, points: int, target: float | None = None) -> Job:
    options = {"family": "multinomial", "lambdas": np.geomspace(1e-1, 1e-6, points)}
    draw = partial(embeddings, classes=classes)
    return Job(rows, features, draw, options, target, torch.float32, holds_out_a_tenth=True)


SHORT = {"n_lambdas": 30, "cv": 5}
MEDIUM = {"n_lambdas": 50, "cv": 5}
JOBS = {
    "ridge-tall": Job(2_000_000, 500, amounts, {}, 0.35),
    "ridge-targets": Job(5_000, 1_000, partial(amounts, targets=2_000), SHORT, 0.25),
    "ridge-wide": Job(1_000, 20_000, amounts, {}),
    "enet-tall": Job(100_000, 500, amounts, lasso(1e-3, l1_ratio=[0.1, 0.3, 0.5, 0.9, 1])),
    "logit-l2": Job(1_000_000, 256, labels, {}, 0.3),
    "logit-l1": Job(1_000_000, 256, labels, lasso(1e-3), 0.5),
    "softmax-l2": Job(
        400_000, 256, partial(labels, classes=10), SHORT | {"family": "multinomial"}, 0.4
    ),
    "lasso-wide": Job(1_000, 20_000, amounts, {"l1_ratio": 1}, 0.5),
    "logit-wide": Job(1_000, 20_000, labels, {"l1_ratio": 1}),
    "lasso-targets": Job(2_000, 500, partial(amounts, targets=1_000), lasso(1e-2, **MEDIUM)),
    "enet-large": Job(45_000, 10_000, amounts, lasso(1e-3, l1_ratio=np.arange(1, 9) / 8, cv=5), 5),
    "voxels": Job(
        3_600,
        6_820,
        partial(amounts, targets=84_000, noise=3),
        {"lambdas": np.geomspace(1e-2, 1e6, 20), "cv": 12, "standardize": False},
        6,
        torch.float32,
    ),
    "biobank": Job(
        50_000,
        100_000,
        partial(amounts, noise=1, active=1_000, kind=genotypes),
        lasso(0.03, **MEDIUM),
        10,
        torch.float32,
    ),
    "biobank-logit": Job(
        50_000,
        100_000,
        partial(labels, active=1_000, kind=genotypes),
        lasso(0.05, **MEDIUM),
        20,
        torch.float32,
    ),
    "text-l2": Job(
        1_000_000,
        100_000,
        documents,
        SHORT | {"lambdas": np.geomspace(1e-2, 1e-7, 30), "standardize": False},
        5,
    ),
    "probe-100": probe(50_000, 768, 100, 45),
    "probe-1000": probe(1_280_000, 1_024, 1_000, 45, 60),
}


def miniature(job: Job) -> Job:
    """The job with so few rows, features, targets and classes that a CPU takes seconds."""
    draw = job.draw
    if isinstance(draw, partial):
        outputs = {key: min(n, 10) for key, n in draw.keywords.items() if isinstance(n, int)}
        draw = partial(draw, **outputs)
    return job._replace(rows=min(job.rows, 2_000), features=min(job.features, 200), draw=draw)


def to_host(x: Tensor, dtype: torch.dtype) -> Any:
    """An ordinary NumPy array. All threads fill it from a pinned block, which is the faster way."""
    out = np.empty(x.shape, torch.empty(0, dtype=dtype).numpy().dtype)
    rows = max((64 << 20) // out[0].nbytes, 1)
    staging = torch.empty(rows, x.shape[1], dtype=dtype, pin_memory=x.is_cuda)
    for source, place in zip(x.split(rows), torch.from_numpy(out).split(rows), strict=True):
        place.copy_(staging[: len(source)].copy_(source.to(dtype)))
    return out


def draw(job: Job, scale: float, device: str) -> tuple[Any, Any, dict[str, Any]]:
    """X and y in host memory, and the options of glmsweep.sweep."""
    rows = max(int(job.rows * scale), 100)
    torch.manual_seed(0)
    with torch.device(device):
        x, y = job.draw(rows, job.features)
    if not isinstance(x, Tensor):
        return x, y, job.options
    every = np.arange(rows)
    holdout = {"cv": [(every[rows // 10 :], every[: rows // 10])]} if job.holds_out_a_tenth else {}
    return to_host(x, job.dtype), y.cpu().numpy(), job.options | holdout
