from collections.abc import Callable, Mapping, Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

version: str

class DeviceError(RuntimeError): ...

def sweep(
    x: object,
    is_mapped: bool,
    y: object,
    weights: object | None,
    options: Mapping[str, str | NDArray[np.float64]],
    paths: Sequence[tuple[float, list[float], int | None, list[float]]],
    splits: Sequence[tuple[NDArray[np.int64], NDArray[np.int64]]] | None,
    names: Sequence[list[str]],
    progress: Callable[[int, int], object],
) -> dict[str, bytes | NDArray[np.float64]]: ...
def predict(
    x: object,
    family: str,
    features: int,
    terms: list[list[int]] | None,
    coefficients: NDArray[np.float64],
) -> NDArray[np.float64]: ...
def save(folder: str | PathLike[str], files: Mapping[str, bytes | NDArray[np.float64]]) -> None: ...
def check_run(folder: str | PathLike[str]) -> None: ...
def end_idle_threads() -> None: ...
