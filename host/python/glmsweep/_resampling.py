"""The attributes of a result that come from resampling and from standard errors."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats
from ._files import RunFiles, Table


def _by_target(values: ArrayLike) -> float | Floats:
    """A number for one target and an array for several, as from `SweepResult.score`."""
    found = np.array(values, np.float64, ndmin=1)
    return float(found[0]) if len(found) == 1 else found


class ResamplingResults(RunFiles):
    """A part of SweepResult. Each attribute is None unless the sweep was asked for it."""

    def _p_values(self, column: str) -> float | Floats | None:
        if self.permutations is None:
            return None
        return _by_target(self._table("targets.csv")[column])

    def _intervals(self, name: str) -> Table | None:
        if name not in self._files:
            return None
        table = self._table(name)
        if "class" in table and self.classes.dtype.kind != "U":
            table["class"] = table["class"].astype(float).astype(self.classes.dtype)
        return table

    def _fit_statistic(self, key: str) -> float | Floats | None:
        # JSON has null in place of NaN, and NumPy turns it back.
        return _by_target(self.run[key]) if "inference.csv" in self._files else None

    @property
    def permutations(self) -> Floats | None:
        """[shuffles, targets]: the best validation score of the search on each shuffle of y."""
        return self._array("permutations.npy")

    @cached_property
    def p_value(self) -> float | Floats | None:
        """The permutation test's p-value, or with several targets each one's."""
        return self._p_values("p_value")

    @cached_property
    def p_family_wise(self) -> float | Floats | None:
        """Likewise, but corrected for testing all the targets."""
        return self._p_values("p_family_wise")

    @property
    def stability(self) -> Floats | None:
        """[points, terms]: the share of half-samples that select the term; NaN on ridge paths."""
        return self._array("stability.npy")

    @cached_property
    def stable_terms(self) -> list[str] | None:
        """The names of the terms that reach stability_threshold, with the most stable first."""
        if self.stability is None:
            return None
        table = self._table("stability.csv")
        return [str(term) for term in table["term"][table["stable"]]]

    @property
    def false_selections(self) -> float | None:
        """The bound on the expected number of `stable_terms` that are false."""
        if self.stability is None:
            return None
        bound = self.run["stability"]["false_selections"]
        return np.nan if bound is None else float(bound)

    @property
    def bootstrap(self) -> Floats | None:
        """[resamples, outputs, 1 + terms]: the chosen point on each resample, intercept first."""
        return self._array("bootstrap.npy")

    @cached_property
    def bootstrap_intervals(self) -> Table | None:
        """Columns for pandas.DataFrame, with a row a coefficient: term, coef, se, low and high.

        With several outputs, a last column names the `target` or the `class`.
        """
        return self._intervals("bootstrap.csv")

    @property
    def nested(self) -> dict[str, Any] | None:
        """The outer folds' `scores`, their `mean` and its `se`, and the chosen `points`."""
        nested = self.run.get("nested")
        return None if nested is None else dict(nested)

    @cached_property
    def inference(self) -> Table | None:
        """As `bootstrap_intervals`, from standard errors, and with a `statistic` and its `p`."""
        return self._intervals("inference.csv")

    @property
    def aic(self) -> float | Floats | None:
        """With standard errors: Akaike's criterion, or with several targets each one's."""
        return self._fit_statistic("aic")

    @property
    def bic(self) -> float | Floats | None:
        """Likewise, the Bayesian information criterion."""
        return self._fit_statistic("bic")

    @property
    def dispersion(self) -> float | Floats | None:
        """Likewise, Pearson's chi-square over its degrees of freedom; 1 if the family fixes it."""
        return self._fit_statistic("dispersion")
