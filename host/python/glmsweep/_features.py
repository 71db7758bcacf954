"""The options that have a value for each feature: a list in order, or a dict by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _frames, _splits
from ._encoding import Schema, Variable


def _category(name: str) -> str:
    """COLUMN for a name of the form COLUMN=LEVEL, and otherwise the name itself."""
    return name.partition("=")[0] or name


def _sources(schema: Schema) -> list[Variable]:
    """For each feature."""
    return [variable for variable in schema.variables for _ in range(variable.width)]


def _by_name(values: Any, schema: Schema) -> dict[str, Any] | None:
    """A dict gives values by name. So does a Series, if its index is of text or of X's columns."""
    if not hasattr(values, "items"):
        return None
    named = {_frames.as_name(key): value for key, value in values.items()}
    if isinstance(values, Mapping) or any(isinstance(key, str) for key in values.index):
        return named
    is_numbered = list(values.index) == list(range(len(values)))
    are_columns = named.keys() <= {variable.name for variable in schema.variables}
    return named if are_columns and not is_numbered else None


def in_feature_order(values: Any, option: str, schema: Schema, unlisted: object) -> Any:
    """The value of a column of categories goes to all its indicators."""
    named = _by_name(values, schema)
    if named is None:
        widths = [variable.width for variable in schema.listed]
        is_by_column = widths and np.shape(values) == (len(widths),)
        return np.repeat(_arrays.on_host(values, option), widths) if is_by_column else values
    columns = {variable.name for variable in schema.variables if schema.features}
    known = columns | set(schema.features)
    found = []
    for feature, source in zip(schema.features, _sources(schema), strict=False):
        keys = [feature, source.name]
        # A column that has the category's very name keeps its value to itself.
        if not source.levels and (category := _category(feature)) not in columns:
            keys.append(category)
        known.update(keys)
        found.append(next((named[key] for key in keys if key in named), unlisted))
    if unknown := [key for key in named if key not in known]:
        raise ValueError(f"{option} names {unknown[0]!r}, but X has no such column")
    return found


def _numbered(labels: Any, option: str) -> tuple[NDArray[Any], list[str]]:
    """Whole numbers stay as they are. Other labels are counted through in their sorted order."""
    values = _arrays.on_host(labels, option)
    if values.ndim != 1:
        raise ValueError(f"{option} needs one label for each feature, not the shape {values.shape}")
    numbers = _splits.group_ids(values, option)
    if values.dtype.kind in "iuf" and np.all(values == np.round(values)):
        return values, []
    return numbers, [str(label) for label in np.unique(values)]


def _categories(schema: Schema) -> list[str | None]:
    """For each feature, the column that it is an indicator of."""
    found = [
        own.name if own.levels else _category(own.name) if _category(own.name) != own.name else None
        for own in _sources(schema)
    ]
    if all(category is None for category in found):
        raise ValueError(
            "feature_groups='categories' needs a column of text or categories, or indicators that "
            "are named COLUMN=LEVEL"
        )
    return found


def groups(given: Any, schema: Schema) -> NDArray[Any] | None:
    """A feature that a dict leaves out is a group alone."""
    if given is None:
        return None
    if isinstance(given, str):
        if given != "categories":
            raise ValueError(f"feature_groups takes a list, a dict or 'categories', not {given!r}")
        labels = _categories(schema)
    else:
        labels = in_feature_order(given, "feature_groups", schema, None)
        if _by_name(given, schema) is None:
            return _numbered(labels, "feature_groups")[0]
    numbers: dict[object, int] = {}
    keys = (object() if label is None else label for label in labels)
    try:
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    except TypeError:
        raise ValueError("feature_groups must give each column one number or text") from None


def bands(given: Any, schema: Schema) -> tuple[NDArray[Any] | None, list[str]]:
    """Each feature's number, and the names of those numbers if the bands were given as text."""
    if given is None:
        return None, []
    labels = in_feature_order(given, "bands", schema, None)
    if _by_name(given, schema) is not None and None in labels:
        column = _sources(schema)[labels.index(None)].name
        raise ValueError(f"bands has no band for the column {column!r}")
    return _numbered(labels, "bands")
