"""The offset, the exposure and the strata: a value for each row, or the name of a column of X."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _frames, _splits

NAMES = ("offset", "exposure", "strata")

# Under each extra's name: the column of X that it came from, or "", and its values.
Extras = dict[str, tuple[str, NDArray[Any]]]


def _values(name: str, shown: str, given: Any, rows: int) -> NDArray[Any]:
    if name == "strata":
        given = _splits.group_ids(given, shown)
    values = _arrays.as_column(given, shown, rows)
    if shown != name and (gaps := np.flatnonzero(np.isnan(values))).size:
        raise ValueError(f"{shown} has a missing value on row {gaps[0] + 1}")
    return values


def split_off(X: Any, given: Mapping[str, Any]) -> tuple[Any, Extras]:
    """X without the columns that are named, and the extras that are not None."""
    given = {name: value for name, value in given.items() if value is not None}
    if not given:
        return X, {}
    frame = _frames.as_frame(X)
    rows = frame.rows if frame else np.shape(X)[0]
    extras: Extras = {}
    for name, value in given.items():
        if not isinstance(value, str):
            extras[name] = "", _values(name, name, value, rows)
            continue
        if frame is None or value not in frame.names:
            raise ValueError(f"{name} names {value!r}, but X has no such column")
        if any(value == other for other, _ in extras.values()):
            raise ValueError(f"{name} names {value!r}, which already has another role")
        series = frame.series(frame.names.index(value))
        extras[name] = value, _values(name, f"the {name} column {value!r}", series, rows)
    if frame and (taken := {column for column, _ in extras.values() if column}):
        return frame.select([column for column in frame.names if column not in taken]), extras
    return X, extras


def columns_of(model: Mapping[str, Any]) -> dict[str, str]:
    """The column that held each extra of a model.json, where there was one with a name."""
    read = model["input"]
    return {name: read[name]["name"] for name in NAMES if name in read and read["named"]}


def of_model(model: Mapping[str, Any]) -> dict[str, str]:
    """The extras of a model.json, each with the column that held it, or ""."""
    return {name: "" for name in NAMES if model.get(f"has_{name}")} | columns_of(model)


def for_new_rows(
    fitted: Mapping[str, str], X: Any, given: Mapping[str, Any], prefix: str = ""
) -> tuple[Any, Extras]:
    """As `split_off`, but one that is None comes from the column that held it in the fit.

    `fitted` is as from `of_model`. The arguments that give the extras are named with `prefix`.
    """
    found = dict(given)
    frame = _frames.as_frame(X)
    for name, column in fitted.items():
        if name in found and found[name] is None and column and frame and column in frame.names:
            found[name] = column
    for name in ("offset", "exposure"):
        if name in fitted and found[name] is None:
            remedy = f", or give X the column {fitted[name]!r}" if fitted[name] else ""
            raise ValueError(f"the model was fitted with an {name}; pass {prefix}{name}={remedy}")
        if name not in fitted and found[name] is not None:
            raise ValueError(f"{prefix}{name} is given, but the model was fitted with none")
    return split_off(frame or X, found)
