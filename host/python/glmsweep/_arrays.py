"""From what users have to what the engine reads, with no copy where it can read that as it is."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _frames

Floats = NDArray[np.float64]

# DLPack's numbers for CUDA memory, and for the stream that the engine waits for.
_CUDA_DEVICES = (2, 13)
_DEFAULT_STREAM = 1

# The types that the engine reads as they are.
FLOAT_TYPES = (np.float64, np.float32)
FEATURE_TYPES = (*FLOAT_TYPES, np.int8, np.uint8, np.bool_)


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _CUDA_DEVICES


def _detached(array: Any) -> Any:
    return array.detach() if getattr(array, "requires_grad", None) is True else array


def _own_gpu(array: Any) -> AbstractContextManager[object]:
    """Makes the array's GPU the current one, which PyTorch and CuPy need in order to export it."""
    ordinal = array.__dlpack_device__()[1]
    for name, kind, switch in (("torch", "Tensor", "device"), ("cupy", "ndarray", "Device")):
        library = sys.modules.get(name)
        if library is not None and isinstance(array, getattr(library, kind)):
            context: AbstractContextManager[object] = getattr(library.cuda, switch)(ordinal)
            return context
    return nullcontext()


def on_host(array: Any, name: str = "y") -> NDArray[Any]:
    """For y, weights and groups, which the host needs anyway."""
    if (frame := _frames.as_frame(array)) is not None:
        return frame.to_numpy(name)
    if issparse(array):
        raise ValueError("only X may be sparse; convert y, weights or groups with toarray()")
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        raise ValueError("an array has masked values; fill them, or drop their rows")
    array = _detached(array)
    if is_on_gpu(array):
        array = array.cpu() if hasattr(array, "cpu") else np.from_dlpack(array, device="cpu")
    return np.asarray(array)


def as_numbers(array: Any, name: str, kept: tuple[type, ...] = FLOAT_TYPES) -> NDArray[Any]:
    """The array in its own type if that is one of `kept`, and otherwise as float64."""
    values = on_host(array, name)
    if values.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold real numbers, not {values.dtype}")
    if values.dtype in kept:
        is_readable = values.flags.aligned and min(values.strides, default=0) >= 0
        return values if is_readable else values.copy()
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers, with none missing: {error}") from None


def as_sparse(x: Any) -> Any:
    """A SciPy matrix, if x is sparse in any library's way; otherwise x."""
    if type(x).__module__.startswith("cupyx.scipy.sparse"):
        return x.get()
    types = x.dtypes if hasattr(x, "columns") and hasattr(x, "sparse") else ()
    if len(types) and all(dtype.fill_value == 0 for dtype in types):
        return x.sparse.to_coo()
    return x


def _compressed(x: Any) -> object:
    """The arrays of CSR or CSC. The engine checks them, and sorts and sums a copy."""
    if x.format not in ("csr", "csc"):
        x = x.tocsr()
    if x.dtype == bool and not x.has_canonical_format:
        # SciPy's sum of True and True is True.
        x = x.copy()
        x.sum_duplicates()
    indices, indptr = (
        np.require(array, np.int32 if array.dtype == np.int32 else np.int64, ["C", "A"])
        for array in (x.indices, x.indptr)
    )
    data = np.ascontiguousarray(as_numbers(x.data, "X", FEATURE_TYPES))
    return x.format == "csr", data, indices, indptr, *x.shape


def as_features(x: Any) -> object:
    x = as_sparse(x)
    if not is_on_gpu(x) and not issparse(x):
        x = as_numbers(x, "X", FEATURE_TYPES)
    if len(x.shape) != 2:
        raise ValueError(
            f"X must be rows by features, but its shape is {tuple(x.shape)}; "
            "for one feature, give X.reshape(-1, 1)"
        )
    if issparse(x):
        return _compressed(x)
    if not is_on_gpu(x):
        return x
    with _own_gpu(x):
        return _detached(x).__dlpack__(stream=_DEFAULT_STREAM)


def is_mapped(x: Any, features: object) -> bool:
    """Whether `features` is the very memory of a read-only mapping."""
    return (
        isinstance(x, np.memmap)
        and x.mode == "r"
        and isinstance(features, np.ndarray)
        and np.may_share_memory(x, features)
    )


def with_one_spelling(labels: NDArray[Any]) -> NDArray[Any]:
    """If text labels have true or false in several letter cases, those become lower case."""
    texts = set(labels.ravel().tolist()) if labels.dtype.kind in "UO" else set()
    truths = [text for text in texts if isinstance(text, str) and text.lower() in ("true", "false")]
    if len({text.lower() for text in truths}) == len(truths):
        return labels
    labels = labels.copy()
    for text in truths:
        labels[labels == text] = text.lower()
    return labels


def as_target(y: Any) -> tuple[NDArray[np.floating[Any]], list[str]]:
    """Numbers, and for text the sorted labels that they count through."""
    values = on_host(y)
    is_text = values.dtype.kind in "US" or (
        values.dtype.kind == "O" and any(isinstance(v, str) for v in values.flat)
    )
    if not is_text:
        return as_numbers(values, "y"), []
    for row, label in enumerate(values.flat if values.dtype.kind == "O" else ()):
        if not isinstance(label, str):
            raise ValueError(f"y has text labels, but {label!r} at row {row + 1}")
    labels, codes = np.unique(with_one_spelling(values.astype(str)), return_inverse=True)
    return codes.reshape(values.shape).astype(np.float64), labels.tolist()


def as_column(given: Any, name: str, rows: int) -> NDArray[np.floating[Any]]:
    """A number for each row. One alone stands for all rows."""
    values = as_numbers(given, name)
    if values.shape not in ((), (rows,), (rows, 1)):
        raise ValueError(f"there are {rows} rows, but the shape of {name} is {values.shape}")
    return values.reshape(rows) if values.ndim else np.full(rows, values)


def as_weights(weights: Any, rows: int) -> NDArray[np.floating[Any]] | None:
    return None if weights is None else as_column(weights, "sample_weight", rows)


def as_options(options: Mapping[str, Any]) -> dict[str, str | Floats]:
    """Each as text or a vector, and without those that are None."""
    found: dict[str, str | Floats] = {}
    for name, value in options.items():
        if isinstance(value, str):
            found[name] = value
        elif value is not None:
            found[name] = values = np.ravel(as_numbers(value, name)).astype(np.float64)
            if values.size == 0:
                raise ValueError(f"{name} is empty")
    return found
