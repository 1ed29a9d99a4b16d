"""A small, readable, always current classifier for imbalanced data streams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paretostream.adapters.predictor import load_model
    from paretostream.adapters.sklearn import PageGPClassifier, SBBClassifier

__all__ = ["PageGPClassifier", "SBBClassifier", "load_model"]

_HOMES = {"PageGPClassifier": "sklearn", "SBBClassifier": "sklearn", "load_model": "predictor"}


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command line starts without numba or scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"paretostream.adapters.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
