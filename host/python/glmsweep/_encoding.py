"""From X to a model's features. The engine encodes a frame's categories, as for the command."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from . import _arrays, _engine, _frames
from ._frames import Frame


class Variable(NamedTuple):
    """A column that features come from: one for numbers, or an indicator for each level."""

    name: str
    column: int
    levels: list[str]
    has_baseline: bool

    @property
    def width(self) -> int:
        return len(self.levels) - self.has_baseline if self.levels else 1


def _parts(frame: Frame, names: list[str]) -> "_engine._Frame":
    return names, frame.width, frame.rows, frame.decode


@dataclass(frozen=True)
class Rows:
    """Features as the engine takes them."""

    x: object
    # A frame of numbers that `x` shows as it is.
    frame: Frame | None = None
    # Why the columns may have been matched wrongly.
    doubt: str = ""

    @property
    def warnings(self) -> list[str]:
        own = self.x.warnings if isinstance(self.x, _engine.Encoded) else []
        return [*own, self.doubt] if self.doubt else own

    @contextmanager
    def naming_gaps(self) -> Iterator[None]:
        """The engine knows a NaN's column only by its number, but the encoder names them all.

        Asking it only after a failure saves a pass over every sound frame.
        """
        try:
            yield
        except ValueError:
            if self.frame and isinstance(self.x, np.ndarray) and not np.isfinite(self.x).all():
                try:
                    _engine.encode_training_rows(_parts(self.frame, self.frame.names), True)
                except ValueError as error:
                    raise error from None
            raise


def _as_they_are(X: Any) -> Rows:
    if not isinstance(X, Frame):
        return Rows(_arrays.as_features(X))
    x = _arrays.as_sparse(X.native)
    return Rows(_arrays.as_features(x if issparse(x) else X), X)


def _as_codes(levels: list[str]) -> list[float] | None:
    try:
        return [float(level) for level in levels]
    except ValueError:
        return None


@dataclass(frozen=True)
class Schema:
    """How the training columns became features, so that further rows can be encoded alike."""

    # The features' names, or none if the columns had none.
    features: list[str]
    # The number of training columns. For a run of the command, they include the targets.
    columns: int
    # Empty if each column is a feature of numbers.
    listed: list[Variable] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    # The marks of the command's --na.
    missing: list[str] = field(default_factory=list)

    @classmethod
    def of_model(cls, model: Mapping[str, Any]) -> "Schema":
        """From a model.json."""
        read = model["input"]
        variables = [
            Variable(own["name"], own["column"] - 1 + k, own.get("levels", []), "baseline" in own)
            for own in read.get("variables") or model["features"]
            for k in range(own.get("count", 1))
        ]
        return cls(
            [feature["name"] for feature in model["features"]] if read["named"] else [],
            read["columns"],
            variables,
            [target["column"] - 1 for target in model["targets"] if target["column"]],
            read.get("missing", []),
        )

    @property
    def variables(self) -> list[Variable]:
        names = self.features or (f"V{column + 1}" for column in range(self.columns))
        return self.listed or [Variable(name, j, [], False) for j, name in enumerate(names)]

    def encode(self, X: Any) -> Rows:
        """A frame is matched by name if both sides have names, and an array by position."""
        frame = _frames.as_frame(X)
        if frame is None:
            return self._encode_array(X)
        if self.features and frame.names == self.features and frame.is_numeric and not self.missing:
            return _as_they_are(frame)
        variables = self.variables
        names = frame.names if self._goes_by_name(frame, variables) else []
        features = self._features_in(frame, variables, is_by_name=bool(names))
        # Only the encoder knows the marks, and it cannot take indicators that are already made.
        needs_marks = self.missing and features and features.width == len(variables)
        if features is not None and features.is_numeric and not needs_marks:
            rows = _as_they_are(features)
        else:
            rows = self._encode(_parts(frame, names))
        if names or not self.features or {own.name for own in variables}.isdisjoint(frame.names):
            return rows
        return replace(
            rows,
            doubt="X has the columns 0, 1, 2, ..., of which the model has only some, so they were "
            "matched by position; give them the training names, or pass an array",
        )

    def _encode(self, columns: "_engine._Frame") -> Rows:
        parts = self.variables, bool(self.features), self.columns, self.targets, self.missing
        return Rows(_engine.encode_new_rows(columns, parts))

    def _encode_array(self, X: Any) -> Rows:
        """Its shape and type say if it holds features or training columns. Its values never do."""
        variables = self.listed
        categories = [variable for variable in variables if variable.levels]
        if not categories or not isinstance(X, np.ndarray | list):
            return _as_they_are(X)
        array = np.asarray(X)
        if array.shape[1:] != (len(variables),):
            return _as_they_are(X)
        # With two levels to each category, there are as many features as columns.
        if all(variable.width == 1 for variable in categories):
            codes = [_as_codes(variable.levels) for variable in categories]
            coded = [
                v for v, own in zip(categories, codes, strict=True) if own not in (None, [0, 1])
            ]
            if coded and None not in codes:
                return replace(
                    _as_they_are(X),
                    doubt=f"the array was taken as features, in which {coded[0].name!r} is 1 for "
                    f"{coded[0].levels[-1]} and otherwise 0; if it holds the categories "
                    "themselves, pass a data frame",
                )
            if array.dtype.kind in "biuf":
                return _as_they_are(X)

        def decode(position: int, as_text: bool) -> _frames.Column:
            return _frames.decode_cells(array[:, position], np.ones(len(array), bool), as_text)

        return self._encode(([], len(variables), len(array), decode))

    def _goes_by_name(self, frame: Frame, variables: list[Variable]) -> bool:
        if not self.features or not frame.names:
            return False
        own = [variable.name for variable in variables]
        # pandas calls columns 0, 1, 2, ... if they have no names.
        if _frames.count_from_zero(frame.names):
            return set(own) <= set(frame.names)
        # `feature_names` may have put words in the place of a frame's numbers.
        is_renamed = not frame.has_text_names and not any(name.isdigit() for name in own)
        return not (
            (is_renamed or _frames.count_from_zero(own)) and set(own).isdisjoint(frame.names)
        )

    def _features_in(
        self, frame: Frame, variables: list[Variable], is_by_name: bool
    ) -> Frame | None:
        """The frame's columns that are the features already, if it has them."""
        has_levels = any(variable.levels for variable in variables)
        if is_by_name:
            has_all = not has_levels and set(self.features) <= set(frame.names)
            return frame.select(self.features) if has_all else None
        may_have_codes = has_levels and frame.width in (len(variables), self.columns)
        has_width = frame.width == sum(variable.width for variable in variables)
        return frame if has_width and not may_have_codes else None


def for_training(
    X: Any, feature_names: Iterable[str] | None, has_constant: bool
) -> tuple[Rows, Schema]:
    """Without a constant in the model, the first category keeps an indicator for every level."""
    frame = _frames.as_frame(X)
    rows = _as_they_are(frame or X) if frame is None or frame.is_numeric else None
    columns, names = (frame.width, frame.names) if frame else (np.shape(X)[1], [])
    if feature_names is not None:
        names = _frames.distinct([str(name) for name in feature_names])
        if len(names) != columns:
            raise ValueError(f"there are {len(names)} feature_names, but X has {columns} columns")
    if rows is not None:
        return rows, Schema(names, columns)
    assert frame is not None
    encoded = _engine.encode_training_rows(_parts(frame, names), has_constant)
    # Options name a column as X does, with any spaces around it.
    variables = [
        Variable(names[column] if names else name, column, levels, has_baseline)
        for name, column, levels, has_baseline in encoded.variables
    ]
    return Rows(encoded), Schema(encoded.features if names else [], columns, variables)
