"""ADALINE and MADALINE in float and in bit-true fixed point."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adaline.design import Design
    from adaline.equalizer import Equalizer
    from adaline.estimators import Adaline, AdalineRegressor, Madaline
    from adaline.filter import AdaptiveFilter
    from adaline.formats import Precision, Q
    from adaline.optimum import least_squares
    from adaline.options import Options

__all__ = [
    "Adaline",
    "AdalineRegressor",
    "AdaptiveFilter",
    "Design",
    "Equalizer",
    "Madaline",
    "Options",
    "Precision",
    "Q",
    "least_squares",
]

# Each name loads on first use: scikit-learn and Numba take most of a second to import.
_HOMES = {
    "Adaline": "estimators",
    "AdalineRegressor": "estimators",
    "AdaptiveFilter": "filter",
    "Design": "design",
    "Equalizer": "equalizer",
    "Madaline": "estimators",
    "Options": "options",
    "Precision": "formats",
    "Q": "formats",
    "least_squares": "optimum",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
