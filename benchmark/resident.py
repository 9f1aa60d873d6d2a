"""Side information stays in a worker between tasks, since it can be most of what they are sent:
400 MB for 5000 diseases, beside a few of records."""

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from ..datasets.records import Side
from .store import Piece
from .tasks import Done, Failure, attempt

_HELD: list[Side] = []
"""In a worker, the last that it was sent."""


class Forgotten(Exception):
    """The worker has been replaced since, and must be sent everything."""


class _Packer(pickle.Pickler):
    held: Side | None

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, Side):
            return NotImplemented
        if value is self.held:
            return _recall, ()
        self.held = value
        return _keep, value.__reduce__()[1]


def pack(arguments: Sequence[Any], held: Side | None) -> tuple[bytes, Side | None]:
    """The arguments for a worker that holds this, and what it will hold after them."""
    packer = _Packer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    packer.held = held
    packer.dump(arguments)
    return buffer.getvalue(), packer.held


def unpack_and_attempt(
    task: Callable[..., Piece], modules: Sequence[str], packed: bytes
) -> Done | Failure:
    return attempt(task, modules, *pickle.loads(packed))


def _keep(*fields: Any) -> Side:
    _HELD[:] = [Side(*fields)]
    return _HELD[0]


def _recall() -> Side:
    if not _HELD:
        raise Forgotten
    return _HELD[0]
