"""A fixed validation set, encoded as the training rows were."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _arrays, _extras, _targets
from ._encoding import Schema
from ._result import SweepWarning


def encode(
    given: Mapping[str, Any],
    schema: Schema,
    extras: _extras.Extras,
    family: str | None,
    labels: list[str],
    target_names: list[str],
) -> tuple[object, object, object | None, _extras.Extras] | None:
    """`given` has X, y, weight and the extras. The other arguments are of the training rows."""
    X, y = given["X"], given["y"]
    if X is None:
        if stray := [name for name, value in given.items() if value is not None]:
            raise ValueError(f"validation_{stray[0]} needs validation, the X of those rows")
        return None
    if y is None and isinstance(X, tuple) and len(X) == 2:
        X, y = X
    if y is None:
        raise ValueError("validation needs validation_y, the targets of those rows")
    fitted = {name: column for name, (column, _) in extras.items()}
    try:
        own_extras = {name: given[name] for name in _extras.NAMES}
        X, own_extras = _extras.for_new_rows(fitted, X, own_extras, "validation_")
        if "strata" in fitted and "strata" not in own_extras:
            raise ValueError("the training rows have strata; pass validation_strata=")
        y = _targets.in_order(y, target_names)
        # Labels that are numbers go to the engine as they are.
        target = (
            _targets.as_scored(y, "multinomial", np.array(labels))
            if labels
            else _arrays.as_numbers(_targets.as_survival(y) if family == "cox" else y, "y")
        )
        weights = _arrays.as_weights(given["weight"], len(np.atleast_1d(target)))
        rows = schema.encode(X)
        if rows.doubt:
            warnings.warn(f"in the validation set, {rows.doubt}", SweepWarning, stacklevel=3)
        return rows.x, target, weights, own_extras
    except ValueError as error:
        raise ValueError(f"in the validation set, {error}") from None
