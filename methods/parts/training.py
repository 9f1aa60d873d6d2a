"""The training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from .tensors import products_in


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Draw from this seed inside the block, and leave torch's own stream as it was."""
    with torch.random.fork_rng(devices=[device] if device.startswith("cuda") else []):
        torch.manual_seed(seed)
        # Weight decay drives unused weights into denormal numbers, which are very slow.
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def train(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    loss: Callable[[], Tensor | tuple[Tensor, Tensor]],
    steps: int,
    schedule: torch.optim.lr_scheduler.LRScheduler | None = None,
    precision: str = "float32",
) -> None:
    """Minimise `loss`, and leave the model in evaluation mode.

    If `loss` also returns a criterion, the weights just after the step with the lowest one are
    kept; otherwise the last.
    """
    weights = list(model.parameters())
    lowest, best = math.inf, None
    model.train()
    for _ in range(steps):
        optimizer.zero_grad()
        with products_in(precision):
            result = loss()
        objective, criterion = result if isinstance(result, tuple) else (result, None)
        objective.backward()
        optimizer.step()
        if schedule:
            schedule.step()
        if criterion is not None and (value := criterion.item()) < lowest:
            lowest, best = value, [weight.detach().clone() for weight in weights]
    model.eval()
    if best:
        for weight, kept in zip(weights, best, strict=True):
            weight.detach().copy_(kept)
