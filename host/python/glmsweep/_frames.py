"""The tables of pandas, Polars and Arrow, through narwhals: their names and their columns.

The command's Parquet decoder uses this too, so it imports nothing else of the package.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

# NumPy has no integers this wide.
_WIDE_INTEGERS = (nw.Int128, nw.UInt128)
_PLAIN_CELLS = (str, Real, Decimal, np.bool_)


class Column(NamedTuple):
    """As FrameColumn in host/io/formats/frame.hpp."""

    values: NDArray[np.float64]
    texts: Sequence[str] = ()
    is_categorical: bool = False
    other_type: str = ""


def as_name(key: object) -> str:
    """The text that stands for a column's name, as in the header of a CSV file."""
    if isinstance(key, tuple):
        key = tuple(part.item() if isinstance(part, np.generic) else part for part in key)
    return str(key)


def distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError(f"several columns are named {Counter(names).most_common(1)[0][0]!r}")
    return names


def without_index(names: Iterable[str]) -> list[str]:
    """Arrow keeps an index of pandas that has no name as a column. It is not data."""
    return [name for name in names if not re.fullmatch(r"__index_level_\d+__", name)]


def _factorize(cells: NDArray[Any]) -> tuple[Sequence[Any], NDArray[np.intp]]:
    """The distinct cells, and each cell's place among them."""
    if cells.dtype.kind != "O":
        found, places = np.unique(cells, return_inverse=True)
        # A date at midnight is written without its time.
        return list(
            np.datetime_as_string(found, "auto") if found.dtype.kind == "M" else found
        ), places
    listed = cells.tolist()
    place_of = {cell: place for place, cell in enumerate(dict.fromkeys(listed))}
    return list(place_of), np.fromiter(map(place_of.__getitem__, listed), np.intp, len(listed))


def decode(native: Any, as_text: bool) -> Column:
    """A series as numbers, or else as texts. The engine decides what those texts mean."""
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    is_categorical = dtype in (nw.Categorical, nw.Enum)
    as_text = as_text or is_categorical
    if dtype.is_nested() or dtype == nw.Binary or (dtype.is_temporal() and not as_text):
        return Column(np.empty(0), other_type=type(dtype).__name__)
    if dtype in _WIDE_INTEGERS:
        series = series.cast(nw.String)
    elif (dtype.is_integer() or dtype.is_float()) and not as_text:
        return Column(np.ascontiguousarray(series.to_numpy(), np.float64))
    is_present = ~series.is_null().to_numpy()
    # Integers and booleans keep their type only without the nulls. Arrow cannot drop those of every
    # type of string.
    cells = series.to_numpy()[is_present] if dtype == nw.String else series.drop_nulls().to_numpy()
    return decode_cells(cells, is_present, as_text)._replace(is_categorical=is_categorical)


def decode_cells(cells: NDArray[Any], is_present: NDArray[np.bool_], as_text: bool) -> Column:
    """`cells` are those of the rows that are present."""
    values = np.full(len(is_present), np.nan)
    kinds = dict.fromkeys(map(type, cells if cells.dtype.kind == "O" else cells[:1]))
    is_numeric = cells.dtype.kind in "biuf" or (
        cells.dtype.kind == "O"
        and all(kind is not bool and issubclass(kind, Real) for kind in kinds)
    )
    if is_numeric and not as_text:
        values[is_present] = cells
        return Column(values)
    for kind in kinds:
        if not issubclass(kind, _PLAIN_CELLS) and (not as_text or kind.__hash__ is None):
            return Column(np.empty(0), other_type=kind.__name__)
    found, values[is_present] = _factorize(cells)
    return Column(values, [str(cell).encode(errors="backslashreplace").decode() for cell in found])


class Frame:
    """A table whose columns are known by their positions."""

    def __init__(self, table: nw.DataFrame[Any], names: list[str]) -> None:
        self._table = table
        self._keys = table.columns
        self.rows, self.width = table.shape
        # Empty if they cannot tell the columns apart.
        self.names = names

    @property
    def native(self) -> Any:
        return self._table.to_native()

    @cached_property
    def has_text_names(self) -> bool:
        return self.names == self._keys

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every column has a type of plain numbers or booleans."""
        if self._table.implementation.is_pandas():
            # For 100,000 columns, narwhals would take over half a second.
            return all(dtype.kind in "biuf" for dtype in self.native.dtypes.unique())
        return all(
            (dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean)
            and dtype not in _WIDE_INTEGERS
            for dtype in set(self._table.schema.values())
        )

    def series(self, position: int) -> Any:
        return self._table.get_column(self._keys[position]).to_native()

    def decode(self, position: int, as_text: bool) -> Column:
        return decode(self.series(position), as_text)

    def select(self, names: list[str]) -> "Frame":
        if names == self.names:
            return self
        position_of = {name: position for position, name in enumerate(self.names)}
        return Frame(self._table[:, [position_of[name] for name in names]], names)

    def to_numpy(self, role: str) -> NDArray[Any]:
        """Numbers, with no copy if the library can avoid one. A lone column may be anything."""
        native = self.native
        if self.is_numeric and self._table.implementation.is_pandas():
            # NumPy alone would make an object of each cell if the types differ, or are nullable.
            types = native.dtypes.unique()
            if len(types) != 1 or not isinstance(types[0], np.dtype):
                return np.asarray(native.to_numpy(np.float64, na_value=np.nan))
        if self.is_numeric:
            return np.asarray(native)
        if self.width == 1:
            return np.asarray(self.series(0))[:, None]
        return np.column_stack([self._numbers(position, role) for position in range(self.width)])

    def _numbers(self, position: int, role: str) -> NDArray[np.float64]:
        cells = np.asarray(self.series(position))
        try:
            if cells.dtype.kind in "cmM" or cells.ndim > 1:
                raise TypeError(f"its type is {cells.dtype}")
            return cells.astype(np.float64)
        except (TypeError, ValueError) as error:
            name = self.names[position] if self.names else position + 1
            raise ValueError(f"the column {name!r} of {role} must hold numbers: {error}") from None


def as_frame(table: Any) -> Frame | None:
    """None for anything that is not a data frame."""
    if isinstance(table, Frame):
        return table
    # Asking narwhals about each option would take longer than a small sweep does.
    if table is None or isinstance(table, np.ndarray | Real | str | list | tuple):
        return None
    if nw.dependencies.is_polars_lazyframe(table):
        raise ValueError("a LazyFrame has no rows yet; give its collect()")
    # An Arrow Table or RecordBatch. In pandas, a column's name is an attribute of the instance.
    if hasattr(type(table), "column_names") and hasattr(table, "__arrow_c_stream__"):
        distinct(table.column_names)
        arrow = nw.from_arrow(table, backend="pyarrow")
        names = without_index(arrow.columns)
        return Frame(arrow[:, names], names)
    if not nw.dependencies.is_into_dataframe(table):
        return None
    keys = list(table.columns)
    if all(isinstance(key, str) for key in keys):
        names = distinct(keys)
    else:
        # Only pandas has other names, which narwhals does not promise to handle. Numbers recur
        # where frames without names were joined.
        names = [as_name(key) for key in keys]
        names = names if len(set(names)) == len(names) else []
        table = table.copy(deep=False)
        table.columns = range(len(keys))
    return Frame(nw.from_native(table, eager_only=True), names)


def count_from_zero(names: list[str]) -> bool:
    return all(name == str(position) for position, name in enumerate(names))


def own_names(table: Any) -> list[str]:
    """Of a data frame or a series, unless pandas made them up."""
    if (frame := as_frame(table)) is not None:
        return frame.names if frame.has_text_names or not count_from_zero(frame.names) else []
    name = getattr(table, "name", None)
    return [name] if isinstance(name, str) and name else []
