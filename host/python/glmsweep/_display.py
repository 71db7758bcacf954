"""A result in brief: as text, and as a table for notebooks."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ._result import SweepResult

_MAX_TERMS = 20
_MAX_OUTPUTS = 6


def _facts(result: "SweepResult") -> list[tuple[str, str]]:
    best = result.best
    facts = [("family", result.family), ("models", str(result.run["models"]))]
    if len(result.classes):
        facts.append(("classes", str(len(result.classes))))
    if len(best["point"]) > 1:
        facts.append(("targets", str(len(best["point"]))))
    else:
        keys = ("lambda", "l1_ratio", "degree")
        facts.append(("chosen", ", ".join(f"{key} {best[key][0]:.6g}" for key in keys)))
    for label, key in (("held-out", "cv_mean"), ("training", "train_mean")):
        if not np.isnan(best[key]).all():
            mean = ", as the mean over the targets" * (len(best[key]) > 1)
            facts.append((label, f"{result.metric} {np.nanmean(best[key]):.6g}{mean}"))
    facts.append(("converged", "yes" if result.converged else "no"))
    return facts + [("warning", warning) for warning in result.warnings]


def as_text(result: "SweepResult") -> str:
    return "".join(f"{label:<11}{text}\n" for label, text in _facts(result))


def _row(head: str, cells: list[str], tag: str = "td", style: str = "") -> str:
    marked = "".join(f"<{tag}{style}>{escape(cell)}</{tag}>" for cell in cells)
    return f"<tr><th>{escape(head)}</th>{marked}</tr>"


def _coefficients(result: "SweepResult") -> str:
    """The first terms that are not 0. Their sizes depend on their units, so they are not ranked."""
    coef, terms = result.coef[:_MAX_OUTPUTS], result.terms
    outputs = result.classes if len(result.classes) else result.best["target"]
    heads = ["coefficient"] if len(coef) == 1 else [str(name) for name in outputs[: len(coef)]]
    used = np.flatnonzero(coef.any(axis=0))
    lines = [(terms[j], coef[:, j]) for j in used[:_MAX_TERMS]]
    if result._model["intercept"]:
        lines.insert(0, ("(intercept)", result.intercept[: len(coef)]))
    rows = [_row(term, [f"{value:.6g}" for value in values]) for term, values in lines]
    caption = f"{len(used)} of {len(terms)} terms are not 0"
    if len(result.coef) > len(coef):
        caption += f" in the first {len(coef)} of {len(result.coef)} outputs"
    if len(used) > _MAX_TERMS:
        caption += f"; these are the first {_MAX_TERMS}"
    head = _row("term", heads, "th")
    return f"<table><caption>{caption}</caption>{head}{''.join(rows)}</table>"


def as_html(result: "SweepResult") -> str:
    left = ' style="text-align: left"'
    facts = "".join(_row(label, [text], style=left) for label, text in _facts(result))
    # Without these classes, a notebook would set the text between two $ signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table>{facts}</table>'
        f"{_coefficients(result)}</div>"
    )
