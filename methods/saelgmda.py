"""SAELGMDA."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from ..datasets.records import Array, Similarity
from . import Graph, Method, PairCode
from .parts.pair_network import PairNetwork
from .parts.perceptron import Perceptron
from .parts.similarity import distinct_rows
from .parts.tensors import array, matmul, tanh, tensor
from .parts.training import seeded, train


@dataclass(frozen=True)
class SAELGMDA(Method):
    """A sparse autoencoder that squeezes a pair's two similarity rows into 64 numbers.

    It trains without labels on all pairs. A side's similarity is the GIP kernel, averaged with a
    functional similarity where the user supplies one that is not 0.

    Departures: the authors' "functional" files are the GIP kernel of the whole matrix, and are
    never read; it knows no signs, so in the signed task the kernels come from the signed profiles;
    mean activities are clamped inside (0, 1). The printed loss is a reconstruction: we found no
    values for λ, β and ρ, so they are the released code's three numbers in that order.
    Approximations, except under the `paper` budget: a larger `batch`, `pairs` and `share`.
    """

    name = "saelgmda"
    title = "SAELGMDA"
    citation = "Wang, Yang, Wu, Peng and Li, Front. Microbiol. 2023, doi:10.3389/fmicb.2023.1207209"
    groups = ("main",)
    paper_head = "lightgbm"
    bfloat16 = True
    cost = 20
    space = {"epochs": (1, 5, 20), "loss": ("released", "printed"), "activity": (0.05, 0.2)}
    presets = {
        "quick": {"epochs": 1, "pairs": 4096},
        "paper": {"epochs": 20, "batch": 32, "pairs": 0, "share": False},
        "unsigned": {"signs": False},
        "untrained": {"epochs": 0},
    }

    loss: Literal["released", "printed"] = "released"
    """Released: one KL term for the whole code. Printed: one for each unit, and an L2 penalty."""
    epochs: int = 20
    batch: int = 128
    pairs: int = 65536
    """The most pairs in an epoch, drawn anew each time. 0 takes all."""
    activity: float = 0.05
    """ρ, the mean activity that the code is pulled towards."""
    signs: bool = True
    """Build the kernels from the signed profiles."""
    share: bool = True
    """Start the inputs and outputs of equal nodes with equal weights. Those then stay equal, so
    each is computed once."""

    def fit(self, graph: Graph, seed: int) -> PairCode:
        source, supplied = graph if self.signs else graph.unsigned, graph.side.supplied
        kernels = {"microbe": source.microbe_gip, "disease": source.disease_gip}
        (s_m, of_microbes), (s_d, of_diseases) = (
            self.columns(blend(kernel, supplied.get(side)), graph.device)
            for side, kernel in kernels.items()
        )
        cells = len(s_m) * len(s_d)
        drawn, random = min(self.pairs or cells, cells), np.random.default_rng(seed)

        def batches() -> Iterator[Tensor]:
            while True:
                order = tensor(random.choice(cells, drawn, replace=False), graph.device)
                ends = (end.split(self.batch) for end in (order // len(s_d), order % len(s_d)))
                for microbe, disease in zip(*ends, strict=True):
                    yield torch.cat([s_m.index_select(0, microbe), s_d.index_select(0, disease)], 1)

        with seeded(seed, graph.device):
            network = Network(torch.cat([of_microbes, of_diseases])).to(graph.device)
            adam = torch.optim.Adam(network.parameters(), lr=1e-3, eps=1e-7, fused=True)
            adam.register_step_pre_hook(lambda *_: network.unpool())
            rows, steps = batches(), self.epochs * math.ceil(drawn / self.batch)
            train(
                network,
                adam,
                lambda: self.objective(network, next(rows)),
                steps,
                precision=graph.precision,
            )
        return PairCode(network.frozen(s_m, s_d))

    def columns(self, similarity: Array, device: str) -> tuple[Tensor, Tensor]:
        """The columns that the network reads, and how many equal ones each stands for."""
        first, group = distinct_rows(similarity) if self.share else [np.arange(len(similarity))] * 2
        return tensor(similarity[:, first], device), tensor(np.bincount(group) * 1.0, device)

    def objective(self, network: "Network", x: Tensor) -> Tensor:
        code, restored = network(x)
        error = mse_loss(restored, x, reduction="none").sum(0) @ network.counts / len(x)
        if self.loss == "released":
            return 0.1 / network.width * error + 5e-4 * sparsity(code.mean(), self.activity)
        return error + 0.1 * sparsity(code.mean(0), self.activity) + 5e-4 * network.norm() / 2


def blend(kernel: Array, functional: Similarity | None) -> Array:
    """(F + K) / 2 where F is not 0, and K elsewhere."""
    if functional is None:
        return kernel
    f = functional.dense()
    return np.where(f != 0, (f + kernel) / 2, kernel)


def sparsity(mean: Tensor, rho: float) -> Tensor:
    """Σ KL(Bernoulli(ρ) ‖ Bernoulli(mean))."""
    r = mean.clamp(1e-6, 1 - 1e-6)
    return (rho * (rho / r).log() + (1 - rho) * ((1 - rho) / (1 - r)).log()).sum()


class Network(nn.Module):
    """Input and output i stand for `counts[i]` equal ones of the full network."""

    counts: Tensor

    def __init__(self, counts: Tensor) -> None:
        super().__init__()
        self.register_buffer("counts", counts)
        self.width, distinct = float(counts.sum()), len(counts)
        self.encoder = Perceptron([distinct, 256, 128, 96, 64])
        self.decoder = Perceptron([64, 256, 128, 96, distinct])
        # The full network's scale. An input's weight is the mean of those that it stands for.
        first, last, _ = self.ends(self.encoder.flat.data, self.decoder.flat.data)
        first *= ((distinct + 256) / (self.width + 256) / counts.cpu()).sqrt()
        last *= math.sqrt((distinct + 96) / (self.width + 96))

    def ends(self, encoder: Tensor | None, decoder: Tensor | None) -> list[Tensor]:
        """Of the parameters or their like, the parts that have a column for each input."""
        weight, bias = self.decoder.layers(decoder)[-1]
        return [self.encoder.layers(encoder)[0][0], weight.T, bias]

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The code and the reconstruction."""
        code = self.encoder(x * self.counts).relu()
        return code, tanh(self.decoder(code))

    def unpool(self) -> None:
        """Turn each gradient that equal weights have in sum into that of one of them."""
        for part in self.ends(self.encoder.flat.grad, self.decoder.flat.grad):
            part /= self.counts

    def norm(self) -> Tensor:
        """The full network's sum of squared weights."""
        first, *inner, last = (w.square() for w, _ in self.encoder.layers() + self.decoder.layers())
        return (first.sum(0) + last.sum(1)) @ self.counts + sum(w.sum() for w in inner)

    def frozen(self, s_m: Tensor, s_d: Tensor) -> PairNetwork:
        (weight, bias), *rest = self.encoder.layers()
        upper, lower = (weight * self.counts).T.contiguous().split([s_m.shape[1], s_d.shape[1]])
        tables = array(matmul(s_m, upper) + bias), array(matmul(s_d, lower))
        return PairNetwork(*tables, [(array(w).T, array(b)) for w, b in rest])
