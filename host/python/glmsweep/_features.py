"""The options that have a value for each feature: a list in order, or a dict by name."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _splits


def _is_by_name(values: Any) -> bool:
    return hasattr(values, "items") and any(isinstance(key, str) for key, _ in values.items())


def _category(name: str) -> str:
    """COLUMN for an indicator that is named COLUMN=LEVEL, and otherwise the name itself."""
    return name.partition("=")[0] or name


def in_column_order(values: Any, option: str, names: list[str], unlisted: object) -> Any:
    """A dict or a Series gives values by name. That of a category goes to all its indicators."""
    if not _is_by_name(values):
        return values
    own = set(names)
    # A column that has the category's very name keeps its value to itself.
    categories = {name: _category(name) for name in names if _category(name) not in own}
    known = own | set(categories.values())
    if unknown := [key for key, _ in values.items() if key not in known]:
        raise ValueError(f"{option} names {unknown[0]!r}, but X has no such column")
    return [values.get(name, values.get(categories.get(name, name), unlisted)) for name in names]


def _numbered(labels: Any, option: str) -> tuple[NDArray[Any], list[str]]:
    """Whole numbers stay as they are. Other labels are counted through in their sorted order."""
    values = _arrays.on_host(labels)
    if values.ndim != 1:
        raise ValueError(f"{option} needs one label for each feature, not the shape {values.shape}")
    numbers = _splits.group_ids(values, option)
    if values.dtype.kind in "iuf" and np.all(values == np.round(values)):
        return values, []
    return numbers, [str(label) for label in np.unique(values)]


def groups(given: Any, names: list[str]) -> NDArray[Any] | None:
    """A feature that a dict leaves out is a group alone."""
    if given is None:
        return None
    if isinstance(given, str):
        if given != "categories":
            raise ValueError(f"feature_groups takes a list, a dict or 'categories', not {given!r}")
        given = {name: _category(name) for name in names if _category(name) != name}
        if not given:
            raise ValueError(
                "feature_groups='categories' needs indicators that are named COLUMN=LEVEL, "
                "as from pandas.get_dummies(X, prefix_sep='=')"
            )
    if not _is_by_name(given):
        return _numbered(given, "feature_groups")[0]
    labels = in_column_order(given, "feature_groups", names, None)
    numbers: dict[object, int] = {}
    keys = (object() if label is None else label for label in labels)
    try:
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    except TypeError:
        raise ValueError("feature_groups must give each column one number or text") from None


def bands(given: Any, names: list[str]) -> tuple[NDArray[Any] | None, list[str]]:
    """Each feature's number, and the names of those numbers if the bands were given as text."""
    if given is None:
        return None, []
    labels = in_column_order(given, "bands", names, None)
    if _is_by_name(given) and None in labels:
        raise ValueError(f"bands has no band for the column {names[labels.index(None)]!r}")
    return _numbered(labels, "bands")
