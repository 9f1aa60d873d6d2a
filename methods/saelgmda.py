"""SAELGMDA."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from ..datasets.records import Array, Similarity
from . import Graph, Method, PairCode
from .parts.pair_network import PairNetwork
from .parts.tensors import Linear, array, matmul, tensor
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
    Approximations, except under the `paper` budget: a larger `batch`, and `pairs`.
    """

    name = "saelgmda"
    title = "SAELGMDA"
    citation = "Wang, Yang, Wu, Peng and Li, Front. Microbiol. 2023, doi:10.3389/fmicb.2023.1207209"
    groups = ("main",)
    paper_head = "lightgbm"
    cost = 60
    space = {"epochs": (1, 5, 20), "loss": ("released", "printed"), "activity": (0.05, 0.2)}
    presets = {
        "quick": {"epochs": 1, "pairs": 4096},
        "paper": {"epochs": 20, "batch": 32, "pairs": 0},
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

    def fit(self, graph: Graph, seed: int) -> PairCode:
        source, supplied = graph if self.signs else graph.unsigned, graph.side.supplied
        s_m = tensor(blend(source.microbe_gip, supplied.get("microbe")), graph.device)
        s_d = tensor(blend(source.disease_gip, supplied.get("disease")), graph.device)
        cells = len(s_m) * len(s_d)
        drawn, random = min(self.pairs or cells, cells), np.random.default_rng(seed)

        def batches() -> Iterator[Tensor]:
            while True:
                order = tensor(random.choice(cells, drawn, replace=False), graph.device)
                for cell in order.split(self.batch):
                    yield torch.cat([s_m[cell // len(s_d)], s_d[cell % len(s_d)]], dim=1)

        with seeded(seed, graph.device):
            network, rows = Network(graph.size).to(graph.device), batches()
            adam = torch.optim.Adam(network.parameters(), lr=1e-3, eps=1e-7, fused=True)
            steps = self.epochs * math.ceil(drawn / self.batch)
            train(network, adam, lambda: self.objective(network, next(rows)), steps)
        return PairCode(network.frozen(s_m, s_d))

    def objective(self, network: "Network", x: Tensor) -> Tensor:
        code, restored = network(x)
        error = mse_loss(restored, x)
        if self.loss == "released":
            return 0.1 * error + 5e-4 * sparsity(code.mean(), self.activity)
        layers = [*network.encoder, *network.decoder]
        weights = sum(layer.get_parameter("weight").square().sum() for layer in layers)
        return x.shape[1] * error + 0.1 * sparsity(code.mean(0), self.activity) + 5e-4 * weights / 2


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


def stack(*widths: int) -> nn.ModuleList:
    """Dense layers that start as Keras's do."""
    layers = [Linear(*shape) for shape in pairwise(widths)]
    for layer in layers:
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)
    return nn.ModuleList(layers)


class Network(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = stack(width, 256, 128, 96, 64)
        self.decoder = stack(64, 256, 128, 96, width)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The code and the reconstruction."""
        for layer in self.encoder:
            x = layer(x).relu()
        code, (*hidden, last) = x, self.decoder
        for layer in hidden:
            x = layer(x).relu()
        return code, last(x).tanh()

    def frozen(self, s_m: Tensor, s_d: Tensor) -> PairNetwork:
        (weight, bias), *rest = (layer.parameters() for layer in self.encoder)
        upper, lower = weight.T.contiguous().split([len(s_m), len(s_d)])
        tables = array(matmul(s_m, upper) + bias), array(matmul(s_d, lower))
        return PairNetwork(*tables, [(array(w).T, array(b)) for w, b in rest])
