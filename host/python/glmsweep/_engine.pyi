from collections.abc import Callable, Mapping, Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

version: str

_Options = Mapping[str, str | NDArray[np.float64]]
_Extras = Mapping[str, tuple[str, object]]
# Its family and that family's parameter, the number of features, the terms and the coefficients.
_Model = tuple[_Options, int, list[list[int]] | None, NDArray[np.float64]]
# These three are FrameParts, VariableParts and SchemaParts of frames.hpp.
_Frame = tuple[list[str], int, int, Callable[[int, bool], object]]
_Variable = tuple[str, int, list[str], bool]
_Schema = tuple[Sequence[_Variable], bool, int, list[int], list[str]]

class DeviceError(RuntimeError): ...

class Encoded:
    variables: list[_Variable]
    features: list[str]
    warnings: list[str]

def encode_training_rows(frame: _Frame, has_constant: bool, /) -> Encoded: ...
def encode_new_rows(frame: _Frame, schema: _Schema, /) -> Encoded: ...
def match_labels(labels: list[str], classes: list[str], /) -> list[int | None]: ...
def sweep(
    x: object,
    is_mapped: bool,
    y: object,
    weights: object | None,
    extras: _Extras,
    options: _Options,
    paths: Sequence[tuple[float, list[float], int | None, list[float]]],
    splits: Sequence[tuple[NDArray[np.int64], NDArray[np.int64]]] | None,
    validation: tuple[object, object, object | None, _Extras] | None,
    names: Sequence[list[str]],
    progress: Callable[[int, int], object],
) -> dict[str, bytes | NDArray[np.float64]]: ...
def predict(model: _Model, x: object, extras: _Extras) -> NDArray[np.float64]: ...
def score(
    model: _Model, x: object, y: object, weights: object | None, extras: _Extras, metric: str
) -> list[float]: ...
def save(folder: str | PathLike[str], files: Mapping[str, bytes | NDArray[np.float64]]) -> None: ...
def check_run(folder: str | PathLike[str]) -> None: ...
def end_idle_threads() -> None: ...
