"""What the family makes of y: class labels and their weights, or survival times."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _arrays, _engine, _frames


def has_classes(family: str) -> bool:
    return family in ("binomial", "multinomial")


def as_survival(y: Any) -> Any:
    """Two columns, time and event, from those or from scikit-survival's structured array."""
    fields = y.dtype.names if isinstance(y, np.ndarray) else None
    if fields:
        events = [name for name in fields if y.dtype[name].kind == "b"]
        if len(fields) != 2 or len(events) != 1:
            raise ValueError(f"a structured y needs a boolean event and a time, not {y.dtype}")
        (time,) = set(fields) - set(events)
        y = np.column_stack([y[time], y[events[0]]])
    if (shape := _arrays.on_host(y).shape)[1:] != (2,):
        raise ValueError(
            "the cox family needs a y of two columns, the time and then the event, but its shape "
            f"is {shape}"
        )
    return y


def as_spelt(y: Any, classes: Any) -> Any:
    """The labels of y, with true and false in the letter case that `classes` has them in."""
    values = _arrays.on_host(y)
    known = [label for label in classes.tolist() if isinstance(label, str)]
    spellings = {label.lower(): label for label in known if label.lower() in ("true", "false")}
    if not spellings or values.dtype.kind not in "UO":
        return values
    spelt = [v if v in known else spellings.get(str(v).lower(), v) for v in values.ravel().tolist()]
    return np.array(spelt, object).reshape(values.shape)


def class_weights(given: Any, labels: list[str]) -> str | list[tuple[Any, Any]] | None:
    """Pairs of a label, as the engine sees it, and its weight. `labels` are those of a text y."""
    if given is None or (isinstance(given, str) and given == "balanced"):
        return given
    if not hasattr(given, "items"):
        raise ValueError(f"class_weight takes 'balanced' or a dict of labels, not {given!r}")
    numbers: Mapping[object, int] = {label: k for k, label in enumerate(labels)}
    pairs = []
    for own, weight in given.items():
        label = as_spelt([own], np.array(labels)).item() if isinstance(own, str) else own
        if label not in numbers if labels else isinstance(label, str):
            raise ValueError(f"class_weight names {label!r}, which is not a label of y")
        pairs.append((numbers.get(label, label), weight))
    return pairs or None


def in_order(y: Any, names: list[str]) -> Any:
    """A table with the training targets' names is matched by them, and others by position."""
    frame = _frames.as_frame(y)
    return frame.select(names) if frame and sorted(frame.names) == sorted(names) else y


def as_scored(y: Any, family: str, classes: Any) -> Any:
    """The y of new rows as the engine scores it, with each label as its place among `classes`."""
    if not has_classes(family):
        return _arrays.as_numbers(as_survival(y) if family == "cox" else y, "y")
    values = _arrays.on_host(y)
    numbers = {label: k for k, label in enumerate(classes.tolist())}
    if classes.dtype.kind == "U":
        # The command keeps labels such as TRUE as text, where a data frame has booleans.
        others = list(set(values.ravel().tolist()) - numbers.keys())
        matches = _engine.match_labels([str(label) for label in others], classes.tolist())
        numbers |= {label: k for label, k in zip(others, matches, strict=True) if k is not None}
    try:
        places = [numbers[label] for label in values.ravel().tolist()]
    except KeyError as error:
        raise ValueError(f"y has {error.args[0]!r}, which is not a class of the model") from None
    return np.reshape(places, values.shape).astype(np.float64)
