"""Products and dropout that give torch's results in a fraction of its time on a CPU."""

import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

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


def _product(a: Tensor, b: Tensor) -> Tensor:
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
        ctx.save_for_backward(a, b)
        return _product(a, b)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        a, b = ctx.saved_tensors
        wants_a, wants_b = ctx.needs_input_grad
        return _product(grad, b.T) if wants_a else None, _product(a.T, grad) if wants_b else None


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """a @ b for two dense matrices."""
    return _Matmul.apply(a, b)


class Linear(nn.Linear):
    """`nn.Linear` on a matrix, through `matmul`."""

    def forward(self, input: Tensor) -> Tensor:
        product = matmul(input, self.weight.T)
        return product if self.bias is None else product + self.bias


class _SparseMatmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: "Sparse", dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.csr @ dense.contiguous()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.transposed @ grad.contiguous()


class Sparse:
    """A fixed sparse matrix, transposed once instead of in every backward pass: `Sparse(m) @ h`."""

    def __init__(self, matrix: sparse.sparray, device: str | torch.device = "cpu") -> None:
        self.csr, self.transposed = (self._csr(m, device) for m in (matrix, matrix.T))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _SparseMatmul.apply(self, dense)

    @staticmethod
    def _csr(matrix: sparse.sparray, device: str | torch.device) -> Tensor:
        m = sparse.csr_array(matrix, dtype=np.float32).sorted_indices()
        rows, columns = tensor(m.indptr).int(), tensor(m.indices).int()
        with warnings.catch_warnings(action="ignore"):  # CSR is "in beta"
            return torch.sparse_csr_tensor(rows, columns, tensor(m.data), m.shape, device=device)


def dropout(values: Tensor, rate: float, training: bool = True) -> Tensor:
    """Inverted dropout that draws 16 random bits a value, so rates are multiples of 2⁻¹⁶."""
    if not training or rate == 0:
        return values
    words = torch.empty((values.numel() + 3) // 4, dtype=torch.int64, device=values.device)
    bits = words.random_(-(2**63), None).view(torch.int16)[: values.numel()].view(values.shape)
    keep = (bits >= round(rate * 2**16) - 2**15).to(values.dtype)
    return values * keep.mul_(1 / (1 - rate))
