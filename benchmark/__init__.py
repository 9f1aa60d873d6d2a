"""The Python API: `from signbench.benchmark import run`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import download, export_splits, inspect, methods, report, run
    from .auditing import audit
    from .plugins import check, new_method
    from .prediction import predict
    from .reproduction import reproduce

# Imported on first use, so that the command line and the workers start without pandas.
_HOMES = {
    **dict.fromkeys(["download", "inspect", "methods", "report", "run", "export_splits"], "api"),
    "audit": "auditing",
    "check": "plugins",
    "new_method": "plugins",
    "predict": "prediction",
    "reproduce": "reproduction",
}

__all__ = [
    "audit",
    "check",
    "download",
    "export_splits",
    "inspect",
    "methods",
    "new_method",
    "predict",
    "report",
    "reproduce",
    "run",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
