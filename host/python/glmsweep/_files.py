"""The files of a run folder in memory, and reading them as text, arrays and tables."""

import csv
import io
import json
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats

Table = dict[str, NDArray[Any]]
_TEXT_COLUMNS = ("target", "term", "class")
_COLUMN_TYPES = {
    "point": int,
    "path": int,
    "degree": int,
    "nonzero": int,
    "converged": bool,
    "stable": bool,
}
# A name that a spreadsheet would take for a formula is written behind an apostrophe.
_ESCAPED_STARTS = tuple("'" + letter for letter in "=+-@\t\r\n")


def _column(key: str, cells: list[str]) -> NDArray[Any]:
    if key in _TEXT_COLUMNS:
        return np.array([c[1:] if c.startswith(_ESCAPED_STARTS) else c for c in cells], str)
    return np.array(cells, float).astype(_COLUMN_TYPES.get(key, float))


class RunFiles:
    """The base of SweepResult, which holds its files by name."""

    def __init__(self, files: dict[str, bytes | Floats], label_type: str | None = None) -> None:
        self._files = files
        self._label_type = label_type

    def _text(self, name: str) -> str:
        text = self._files[name]
        assert isinstance(text, bytes)
        return text.decode()

    def _array(self, name: str) -> Floats | None:
        array = self._files.get(name)
        return array if isinstance(array, np.ndarray) else None

    def _table(self, name: str) -> Table:
        header, *rows = csv.reader(io.StringIO(self._text(name), newline=""))
        return {key: _column(key, [row[k] for row in rows]) for k, key in enumerate(header)}

    @cached_property
    def run(self) -> dict[str, Any]:
        """How the sweep went, as in run.json: options, plan, seconds, verification."""
        return dict(json.loads(self._text("run.json")))

    @cached_property
    def _model(self) -> dict[str, Any]:
        return dict(json.loads(self._text("model.json")))

    @property
    def classes(self) -> NDArray[Any]:
        """Sorted; empty for amounts. From a run folder, they are text or floats."""
        return np.array(self._model["classes"], self._label_type)
