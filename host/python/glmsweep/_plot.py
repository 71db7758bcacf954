"""The validation curves, in matplotlib."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ._files import Table

if TYPE_CHECKING:
    from ._result import SweepResult

_MAX_IN_LEGEND = 12


def _arrange(table: Table) -> tuple[str, NDArray[Any]]:
    """The column that goes on the axis, and the number of the curve that each point is on."""
    paths, degrees = table["path"], table["degree"]
    if len(np.unique(paths)) == len(paths):
        if np.ptp(degrees) > 0:
            # Every degree has the same paths, in the same order.
            return "degree", np.arange(len(degrees)) - np.searchsorted(degrees, degrees)
        if len(np.unique(table["l1_ratio"])) == len(paths) > 1:
            return "l1_ratio", np.zeros_like(paths)
    return "lambda", paths


def _scale_axis(ax: Axes, axis: str, places: NDArray[Any]) -> None:
    positive = places[places > 0]
    if axis == "degree":
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    elif axis == "lambda" and positive.size == places.size:
        ax.set_xscale("log")
    elif axis == "lambda" and positive.size > 0:
        ax.set_xscale("symlog", linthresh=positive.min())
    ax.set_xlabel("λ" if axis == "lambda" else axis)


def draw_curves(result: "SweepResult", ax: Axes | None) -> Axes:
    if ax is None:
        ax = pyplot.subplots(layout="constrained")[1]
    table = result.cv_table
    is_validated = not np.isnan(table["cv_mean"]).all()
    scores = table["cv_mean" if is_validated else "train_mean"]
    axis, curve_of = _arrange(table)
    others = [key for key in ("degree", "l1_ratio") if key != axis and np.ptp(table[key]) > 0]
    curves = np.unique(curve_of)
    chosen = np.unique(result.best["point"])
    # Among many curves, as in banded ridge, the others are a grey background to the chosen ones.
    shown = curves if len(curves) <= _MAX_IN_LEGEND else curve_of[chosen]
    for curve in curves:
        own = np.flatnonzero(curve_of == curve)
        own = own[np.argsort(table[axis][own])] if axis == "l1_ratio" else own
        places, error = table[axis][own], table["cv_se"][own]
        if curve not in shown:
            ax.plot(
                places, scores[own], color="0.8", linewidth=0.8, marker=".", markersize=2, zorder=1
            )
            continue
        label = ", ".join(f"{key} {table[key][own][0]:g}" for key in others) or f"path {curve}"
        (line,) = ax.plot(
            places,
            scores[own],
            marker=".",
            markersize=3,
            label=label if 1 < len(curves) <= _MAX_IN_LEGEND else None,
        )
        ax.fill_between(
            places,
            scores[own] - error,
            scores[own] + error,
            color=line.get_color(),
            alpha=0.15,
            linewidth=0,
        )
    ax.plot(
        table[axis][chosen],
        scores[chosen],
        "o",
        color="crimson",
        fillstyle="none",
        markersize=9,
        label="chosen",
    )

    _scale_axis(ax, axis, table[axis])
    ax.set_ylabel(f"{'held-out' if is_validated else 'training'} {result.metric}")
    ax.legend()
    return ax
