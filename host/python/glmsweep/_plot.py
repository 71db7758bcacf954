"""The validation curves, in matplotlib."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

if TYPE_CHECKING:
    from ._result import SweepResult

_MAX_IN_LEGEND = 12


def draw_curves(result: "SweepResult", ax: Axes | None) -> Axes:
    if ax is None:
        ax = pyplot.subplots(layout="constrained")[1]
    table = result.cv_table
    is_validated = not np.isnan(table["cv_mean"]).all()
    scores = table["cv_mean" if is_validated else "train_mean"]
    axes = [key for key in ("degree", "l1_ratio") if np.ptp(table[key]) > 0]
    paths = np.unique(table["path"])
    # Among many paths, as in banded ridge, the others are a grey background to the chosen ones.
    shown = paths if len(paths) <= _MAX_IN_LEGEND else np.unique(result.best["path"])
    for path in paths:
        own = table["path"] == path
        lambdas, error = table["lambda"][own], table["cv_se"][own]
        if path not in shown:
            ax.plot(
                lambdas, scores[own], color="0.8", linewidth=0.8, marker=".", markersize=2, zorder=1
            )
            continue
        label = ", ".join(f"{key} {table[key][own][0]:g}" for key in axes) or f"path {path}"
        (line,) = ax.plot(
            lambdas,
            scores[own],
            marker=".",
            markersize=3,
            label=label if 1 < len(paths) <= _MAX_IN_LEGEND else None,
        )
        ax.fill_between(
            lambdas,
            scores[own] - error,
            scores[own] + error,
            color=line.get_color(),
            alpha=0.15,
            linewidth=0,
        )
    chosen = np.unique(result.best["point"])
    ax.plot(
        table["lambda"][chosen],
        scores[chosen],
        "o",
        color="crimson",
        fillstyle="none",
        markersize=9,
        label="chosen",
    )

    positive = table["lambda"][table["lambda"] > 0]
    if positive.size == scores.size:
        ax.set_xscale("log")
    elif positive.size > 0:
        ax.set_xscale("symlog", linthresh=positive.min())
    ax.set(xlabel="λ", ylabel=f"{'held-out' if is_validated else 'training'} {result.metric}")
    ax.legend()
    return ax
