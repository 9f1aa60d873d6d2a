"""The Python API: `from signbench.benchmark import run`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import download, inspect, methods, report, run

# Imported on first use, so that the command line and the workers start without pandas.
_HOMES = dict.fromkeys(["download", "inspect", "methods", "report", "run"], "api")

__all__ = ["download", "inspect", "methods", "report", "run"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
