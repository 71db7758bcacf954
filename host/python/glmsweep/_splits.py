"""From scikit-learn's ways to name a validation to the engine's."""

from collections.abc import Iterable, Sized
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays

Indices = NDArray[np.int64]


def _indices(listed: ArrayLike, rows: int) -> Indices:
    values = _arrays.on_host(listed)
    if values.dtype == bool:
        if values.shape != (rows,):
            raise ValueError(f"a split's mask has the shape {values.shape}, for {rows} rows")
        return np.flatnonzero(values)
    if values.size and values.dtype.kind not in "iu":
        raise ValueError(f"a split must list rows by their indices, not as {values.dtype}")
    return values.astype(np.int64)


def is_splitter(cv: Any) -> bool:
    return hasattr(cv, "split") and not isinstance(cv, str | type)


def listed_splits(
    cv: Any, X: Any, y: Any, groups: Any, weights: NDArray[Any] | None
) -> list[tuple[Indices, Indices]]:
    """Without those that test only on rows of weight 0."""
    rows = len(_arrays.on_host(y))
    pairs = cv
    if is_splitter(cv):
        X = np.empty((rows, 0)) if _arrays.is_on_gpu(X) else X
        y, groups = (_arrays.on_host(a) if _arrays.is_on_gpu(a) else a for a in (y, groups))
        pairs = cv.split(X, y, **({} if groups is None else {"groups": groups}))
    if isinstance(pairs, str) or not isinstance(pairs, Iterable):
        raise ValueError(
            f"cv must be a number of folds, 'loo', a splitter or (train, test) pairs, not {cv!r}"
        )
    splits = []
    for pair in pairs:
        if not isinstance(pair, Sized) or len(pair) != 2:
            raise ValueError(f"cv must list (train, test) pairs, not {pair!r}")
        train, test = cast(Any, pair)
        splits.append((_indices(train, rows), _indices(test, rows)))
    if weights is None:
        return splits
    return [split for split in splits if weights.take(split[1], mode="clip").any()] or splits


def group_ids(groups: Any, name: str = "groups") -> Indices:
    values = _arrays.on_host(groups, name)
    if values.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} needs one value a row, but its shape is {values.shape}")
    try:
        distinct, ids = np.unique(values.ravel(), return_inverse=True)
    except TypeError as error:
        raise ValueError(f"{name} must be all numbers or all text: {error}") from None
    if (distinct != distinct).any():
        raise ValueError(f"{name} has NaN")
    return np.asarray(ids, np.int64)
