"""Products and dropout that give torch's results in a fraction of its time on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from ...datasets.records import Array


def tensor(array: Array, device: str | torch.device = "cpu") -> Tensor:
    """A copy on the device: float32, or int64 for integers."""
    whole = np.issubdtype(array.dtype, np.integer)
    return torch.from_numpy(np.array(array, np.int64 if whole else np.float32, order="C")).to(
        device
    )


def array(values: Tensor) -> Array:
    return values.detach().cpu().numpy()


def xavier(rows: int, columns: int) -> Tensor:
    return nn.init.xavier_uniform_(torch.empty(rows, columns))


_PRECISION = ContextVar("precision", default="float32")


@contextmanager
def products_in(precision: str) -> Iterator[None]:
    """Inside the block, `matmul` rounds its factors to this precision. Weights stay float32."""
    token = _PRECISION.set(precision)
    try:
        yield
    finally:
        _PRECISION.reset(token)


def factor(values: Tensor) -> Tensor:
    """The values in the precision that products now have."""
    return values.bfloat16() if _PRECISION.get() == "bfloat16" else values


def product(a: Tensor, b: Tensor) -> Tensor:
    """a @ b in their own precision, outside autograd."""
    # torch sends float32 products to MKL, which takes twice as long as oneDNN on AMD processors.
    if a.is_cpu and a.numel() * b.shape[1] > 2e6 and a.dtype == torch.float32 and _ONEDNN:
        if not b.T.is_contiguous():  # on a view with gaps it falls back to a very slow loop
            b = b.contiguous()
        return torch.ops.mkldnn._linear_pointwise(a, b.T, None, "none", [], "")
    return a @ b


_ONEDNN = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(*(factors := (factor(a), factor(b))))
        return product(*factors).to(a.dtype)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (a, b), (wants_a, wants_b) = ctx.saved_tensors, ctx.needs_input_grad
        slope = grad.to(a.dtype)
        return (
            product(slope, b.T).to(grad.dtype) if wants_a else None,
            product(a.T, slope).to(grad.dtype) if wants_b else None,
        )


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """a @ b for two dense matrices."""
    return _Matmul.apply(a, b)


class Linear(nn.Linear):
    """`nn.Linear` on a matrix, through `matmul`."""

    def forward(self, input: Tensor) -> Tensor:
        result = matmul(input, self.weight.T)
        return result if self.bias is None else result + self.bias


def csr_product(starts: Tensor, columns: Tensor, values: Tensor, table: Tensor) -> Tensor:
    """A sparse matrix times a table, outside autograd: on a CPU, twice as fast as torch's own."""
    return embedding_bag(
        columns,
        table.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=values.detach().contiguous(),
        include_last_offset=True,
    )


class _SparseMatmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: "Sparse", dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.times(dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.transposed_times(grad)


class Sparse:
    """A fixed sparse matrix, transposed once instead of in every backward pass: `Sparse(m) @ h`."""

    def __init__(self, matrix: sparse.sparray, device: str | torch.device = "cpu") -> None:
        self.times, self.transposed_times = (
            partial(csr_product, *self._csr(m, device)) for m in (matrix, matrix.T)
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _SparseMatmul.apply(self, dense)

    @staticmethod
    def _csr(matrix: sparse.sparray, device: str | torch.device) -> tuple[Tensor, Tensor, Tensor]:
        m = sparse.csr_array(matrix, dtype=np.float32).sorted_indices()
        return tensor(m.indptr, device), tensor(m.indices, device), tensor(m.data, device)


def tanh(values: Tensor) -> Tensor:
    """Through the sigmoid, which takes a tenth of the time of torch's tanh on a CPU."""
    return 2 * torch.sigmoid(2 * values) - 1


class Tanh(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return tanh(values)


def dropout(values: Tensor, rate: float, training: bool = True) -> Tensor:
    """Inverted dropout that draws 16 random bits a value, so rates are multiples of 2⁻¹⁶."""
    if not training or rate == 0:
        return values
    words = torch.empty((values.numel() + 3) // 4, dtype=torch.int64, device=values.device)
    bits = words.random_(-(2**63), None).view(torch.int16)[: values.numel()].view(values.shape)
    keep = (bits >= round(rate * 2**16) - 2**15).to(values.dtype)
    return values * keep.mul_(1 / (1 - rate))
