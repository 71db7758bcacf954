"""Grids of regularised linear and logistic models as one batched computation."""

from . import _loader  # noqa: F401
from ._engine import DeviceError
from ._engine import version as __version__
from ._estimators import SweepClassifier, SweepRegressor
from ._result import SweepResult, load
from ._sweep import SweepWarning, sweep

__all__ = [
    "DeviceError",
    "SweepClassifier",
    "SweepRegressor",
    "SweepResult",
    "SweepWarning",
    "__version__",
    "load",
    "sweep",
]
