"""Grids of regularised generalised linear models as one batched computation."""

from . import _loader  # noqa: F401
from ._engine import DeviceError
from ._engine import version as __version__
from ._estimators import SweepClassifier, SweepCox, SweepRegressor
from ._result import SweepResult, SweepWarning, load
from ._sweep import sweep

__all__ = [
    "DeviceError",
    "SweepClassifier",
    "SweepCox",
    "SweepRegressor",
    "SweepResult",
    "SweepWarning",
    "__version__",
    "load",
    "sweep",
]
