"""Dense layers for very many small steps, in which torch's bookkeeping rivals the arithmetic."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from .tensors import factor, product, xavier


class Perceptron(nn.Module):
    """Layers with a ReLU between each two, as one parameter and one step of autograd.

    They start as Keras's do: Glorot-uniform weights, and zero biases.
    """

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.shapes = [(outputs, inputs) for inputs, outputs in pairwise(widths)]
        parts = [p for shape in self.shapes for p in (xavier(*shape), torch.zeros(shape[0]))]
        self.sizes = [part.numel() for part in parts]
        self.flat = nn.Parameter(torch.cat([part.ravel() for part in parts]))

    def layers(self, flat: Tensor | None = None) -> list[tuple[Tensor, Tensor]]:
        """Each weight, outputs × inputs, and bias: views of the parameter, or of its like."""
        parts = (self.flat if flat is None else flat).split_with_sizes(self.sizes)
        return [(parts[2 * i].view(shape), parts[2 * i + 1]) for i, shape in enumerate(self.shapes)]

    def forward(self, x: Tensor) -> Tensor:
        return _Layers.apply(self, self.flat, x)


class _Layers(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, owner: Perceptron, flat: Tensor, x: Tensor) -> Tensor:
        hidden, ctx.steps = factor(x), []
        for weight, bias in owner.layers(factor(flat.detach())):
            ctx.steps.append((weight, hidden.relu_() if ctx.steps else hidden))
            hidden = product(hidden, weight.T).add_(bias)
        return hidden.to(x.dtype)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor | None]:
        slope, parts = grad.to(ctx.steps[0][0].dtype), []
        for number, (weight, hidden) in reversed(list(enumerate(ctx.steps))):
            parts += [slope.sum(0), product(slope.T, hidden).ravel()]
            if number or ctx.needs_input_grad[2]:
                slope = product(slope, weight)
            if number:
                slope = torch.ops.aten.threshold_backward.default(slope, hidden, 0)
        by_input = slope.to(grad.dtype) if ctx.needs_input_grad[2] else None
        return None, torch.cat(parts[::-1]).to(grad.dtype), by_input
