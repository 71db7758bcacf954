"""A finished sweep: the files of a run folder in memory, so it saves, loads and pickles whole."""

from __future__ import annotations

import io
import json
import os
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _arrays, _display, _encoding, _engine, _extras, _frames, _process, _targets
from ._arrays import Floats
from ._files import Table
from ._resampling import ResamplingResults

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SweepWarning(UserWarning):
    """Something about the data or the grid that is worth a look."""


class SweepResult(ResamplingResults):
    """What `sweep` and `load` return. Its constructor is not for use.

    Points are ordered by degree, then path, then λ descending. Outputs are the targets, or the
    classes in sorted order; a binomial model has one, for its later class.
    """

    def __reduce__(self) -> tuple[Callable[..., SweepResult], tuple[object, ...]]:
        restore = SweepResult if self._model["format_version"] < 3 else _restore_format_3
        return restore, (self._files, self._label_type)

    def __repr__(self) -> str:
        best = self.best
        chosen = ", ".join(
            f"{key}={best[key][0]:.6g}" for key in ("lambda", "l1_ratio", "degree", "cv_mean")
        )
        if len(best["lambda"]) > 1:
            chosen = f"{len(best['lambda'])} targets"
        return f"<SweepResult: {self.family}, {self.run['models']} models, {chosen}>"

    def _repr_html_(self) -> str:
        return _display.as_html(self)

    def summary(self) -> str:
        """What `glmsweep fit` prints. A run that was saved without that gives a shorter text."""
        return self._text("run.txt") if "run.txt" in self._files else _display.as_text(self)

    def _models(self, stem: str) -> Floats | sparse.csr_array | None:
        archive = self._files.get(f"{stem}.npz")
        if isinstance(archive, bytes):
            return sparse.csr_array(sparse.load_npz(io.BytesIO(archive)))
        return self._array(f"{stem}.npy")

    @property
    def _coefficients(self) -> Floats:
        return np.asarray(self._files["coef.npy"])

    @cached_property
    def cv_table(self) -> Table:
        """Columns for pandas.DataFrame, with a row a point and scores averaged over targets.

        Each metric after the first has a column cv_NAME.
        """
        return self._table("cv.csv")

    @cached_property
    def best(self) -> Table:
        """Likewise, with a row a target: its chosen `point`, and its own scores there.

        With bands, the columns band_NAME have its chosen weights. With permutations, it has the
        columns p_value and p_family_wise.
        """
        # A time and its event are one target.
        targets = self._model["targets"][: len(self._model["chosen"])]
        names = np.array([target["name"] for target in targets])
        if "targets.csv" in self._files:
            return self._table("targets.csv") | {"target": names}
        point = np.array(self._model["chosen"])
        return {"target": names, "point": point} | {
            key: column[point] for key, column in self.cv_table.items()
        }

    @property
    def cv_means(self) -> Floats:
        """[points, targets]"""
        means = self._array("cv.npy")
        return self.cv_table["cv_mean"][:, None] if means is None else means

    @property
    def bands(self) -> NDArray[Any]:
        """The sorted numbers or names of the bands; empty without them."""
        return np.array(self.run.get("bands", []))

    @property
    def band_weights(self) -> Floats | None:
        """With bands: [paths, bands]. Those of each target are the rows best["path"]."""
        return self._array("band_weights.npy")

    @property
    def family(self) -> str:
        return str(self._model["family"])

    @property
    def metric(self) -> str:
        return str(self._model["metric"])

    @property
    def terms(self) -> list[str]:
        """The names of the features, and of their products up to the grid's highest degree."""
        if "terms" in self._model:
            return list(self._model["terms"])
        return [
            f"V{run['column'] + k}"
            for run in self._model["input"]["variables"]
            for k in range(run.get("count", 1))
        ]

    @property
    def coef(self) -> Floats:
        """[outputs, terms]: the chosen model on all rows, in the data's own units."""
        return self._coefficients[:, 1:]

    @property
    def intercept(self) -> Floats:
        """[outputs]"""
        return self._coefficients[:, 0]

    @property
    def kkt(self) -> float:
        """The chosen model's certificate."""
        return np.inf if self._model["kkt"] is None else float(self._model["kkt"])

    @property
    def converged(self) -> bool:
        return bool(self._model["converged"])

    @property
    def warnings(self) -> list[str]:
        return list(self.run["warnings"])

    @property
    def path(self) -> Floats | sparse.csr_array | None:
        """With keep="path": [points, outputs, 1 + terms] on all rows, intercept first.

        For a sparse X, one that would exceed 256 MiB and be mostly zeros is sparse instead, with a
        row for each output of each point.
        """
        return self._models("path")

    @property
    def fold_path(self) -> Floats | sparse.csr_array | None:
        """With keep="folds": [splits, points, outputs, 1 + terms], or sparse as `path` is."""
        return self._models("fold_path")

    @property
    def folds(self) -> NDArray[np.int64] | None:
        """With keep="folds": [repeats, rows], the split that holds each row out, or -1."""
        folds = self._array("folds.npy")
        return None if folds is None else folds.astype(np.int64)

    @property
    def predictions(self) -> Floats | None:
        """With keep="predictions": [repeats, rows, outputs] out of fold; NaN if never held out."""
        return self._array("predictions.npy")

    @cached_property
    def _schema(self) -> _encoding.Schema:
        return _encoding.Schema.of_model(self._model)

    def _new_rows(self, X: Any, given: Mapping[str, Any]) -> tuple[_encoding.Rows, _extras.Extras]:
        X, extras = _extras.for_new_rows(_extras.of_model(self._model), X, given)
        # The schema takes long to build for millions of sparse columns, which have no use for it.
        needs_schema = isinstance(X, _frames.Frame) or (
            "variables" in self._model["input"] and not sparse.issparse(X)
        )
        rows = self._schema.encode(X) if needs_schema else _encoding.Rows(_arrays.as_features(X))
        for message in rows.warnings:
            warnings.warn(message, SweepWarning, stacklevel=4)
        return rows, extras

    def _coefficients_at(self, point: int | None) -> Floats:
        if point is None:
            return self._coefficients
        path = self._kept_path
        if path is None:
            raise ValueError("point needs the models of all points; fit with keep='path'")
        points = len(self.cv_table["lambda"])
        if not isinstance(point, Integral) or isinstance(point, bool) or not 0 <= point < points:
            raise ValueError(
                f"point must be a row of cv_table, from 0 to {points - 1}, not {point!r}"
            )
        if isinstance(path, np.ndarray):
            return np.asarray(path[point])
        outputs, first = len(self._coefficients), int(point)
        return np.asarray(path[first * outputs : (first + 1) * outputs].toarray())

    @cached_property
    def _kept_path(self) -> Floats | sparse.csr_array | None:
        """A sparse one is unpacked only once, however many points are used."""
        return self.path

    def _family_options(self) -> dict[str, str | Floats]:
        keys = ("family", "tweedie_power", "theta", "ties")
        return _arrays.as_options({key: self._model.get(key) for key in keys})

    def _for_engine(self, family: dict[str, str | Floats], point: int | None) -> _engine._Model:
        terms = self._model.get("term_factors")
        features = self.coef.shape[1] if terms is None else len(self._model["features"])
        return family, features, terms, self._coefficients_at(point)

    def _apply(
        self, X: Any, offset: Any, exposure: Any, point: int | None, is_linear: bool = False
    ) -> Floats:
        model = self._for_engine(
            {"family": "gaussian"} if is_linear else self._family_options(), point
        )
        rows, extras = self._new_rows(X, {"offset": offset, "exposure": exposure})
        with _process.engine_call(), rows.naming_gaps():
            found = _engine.predict(model, rows.x, extras)
        return found[:, 0] if found.shape[1] == 1 else found

    def decision_function(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        """The linear predictors, with any offset: [rows], or with several outputs [rows, outputs].

        A model that was fitted with an offset or an exposure needs it here too: as an array, as one
        number for all rows, or as the name of a column. A column that the fit named is found in X.

        `point` is a row of `cv_table`, whose model takes the place of the chosen one. It needs a
        sweep with keep="path".
        """
        return self._apply(X, offset, exposure, point, is_linear=True)

    def predict(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> NDArray[Any]:
        """Means or relative risks, or the likeliest labels, as `decision_function` describes.

        The columns of a data frame are matched by name.
        """
        if not len(self.classes):
            return self._apply(X, offset, exposure, point)
        chances = self.predict_proba(X, offset=offset, exposure=exposure, point=point)
        labels: NDArray[Any] = self.classes[chances.argmax(axis=1)]
        return labels

    def predict_proba(
        self, X: Any, *, offset: Any = None, exposure: Any = None, point: int | None = None
    ) -> Floats:
        """[rows, classes]"""
        if not len(self.classes):
            raise ValueError(f"a {self.family} model has no classes")
        found = self._apply(X, offset, exposure, point)
        return np.column_stack([1 - found, found]) if found.ndim == 1 else found

    def score(
        self,
        X: Any,
        y: Any,
        *,
        metric: str | None = None,
        sample_weight: Any = None,
        offset: Any = None,
        exposure: Any = None,
        strata: Any = None,
        point: int | None = None,
    ) -> float | Floats:
        """The score of the chosen model or of a `point`, or with several targets each one's.

        The metric is by default the sweep's. Without strata, a Cox score takes all rows as one.
        """
        rows, extras = self._new_rows(X, {"offset": offset, "exposure": exposure, "strata": strata})
        if self._model.get("has_strata") and "strata" not in extras:
            warnings.warn(
                "the model has strata, but the score takes all rows as one; pass strata=",
                stacklevel=2,
            )
        target = _targets.as_scored(self._in_order(y), self.family, self.classes)
        weights = _arrays.as_weights(sample_weight, len(np.atleast_1d(target)))
        model = self._for_engine(self._family_options(), point)
        with _process.engine_call(), rows.naming_gaps():
            scores = _engine.score(model, rows.x, target, weights, extras, metric or self.metric)
        return scores[0] if len(scores) == 1 else np.array(scores)

    def _in_order(self, y: Any) -> Any:
        return _targets.in_order(y, [target["name"] for target in self._model["targets"]])

    def _null_deviance(self, y: NDArray[Any], weights: NDArray[Any] | None) -> Floats:
        """Of each target's mean on these rows, for a family that predicts exp(z)."""
        means = np.atleast_1d(np.average(y, axis=0, weights=weights))
        coefficients = np.zeros((len(means), 2))
        coefficients[:, 0] = np.log(np.maximum(means, np.finfo(float).tiny))
        model = (self._family_options(), 1, None, coefficients)
        with _process.engine_call():
            return np.array(_engine.score(model, np.zeros((len(y), 1)), y, weights, {}, "deviance"))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a run folder, as `glmsweep fit --out` does. It replaces an earlier run there."""
        with _process.engine_call():
            _engine.save(folder, self._files)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each path's validation curve, with one standard error, and mark the choice.

        The axis is λ. If each path has only one, it is the degree or the l1-ratio that varies.
        """
        from ._plot import draw_curves

        return draw_curves(self, ax)


def _restore_format_3(files: dict[str, bytes | Floats], label_type: str | None) -> SweepResult:
    """Pickles name this, so a release that would predict without the offset cannot load them."""
    return SweepResult(files, label_type)


def load(folder: str | os.PathLike[str]) -> SweepResult:
    """Read a run folder of the command, or of `SweepResult.save`."""
    folder = Path(folder)
    _engine.check_run(folder)
    try:
        names = set(json.loads((folder / "run.json").read_bytes())["files"])
        if any(Path(name).name != name for name in names):
            raise ValueError("run.json lists a file outside the folder")
        return SweepResult(
            {
                name: np.ascontiguousarray(np.load(folder / name), np.float64)
                if name.endswith(".npy")
                else (folder / name).read_bytes()
                for name in names | {"run.json", "model.json", "cv.csv", "coef.npy"}
            }
        )
    except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{folder} is not a whole run folder: {error}") from error
