"""KATZHMDA."""

from dataclasses import dataclass

from ..datasets.records import Array
from . import Graph
from .parts.profiles import Profiles, logistic, symmetric
from .parts.scorer import Scorer


@dataclass(frozen=True)
class KATZHMDA(Scorer):
    """Counts the walks from a microbe to a disease, the longer the less.

    With G = [[K_m, A], [Aᵀ, K_d]], the score is the microbe × disease block of Σ βˡ Gˡ for l up to
    `length`. Departures: none known; it follows two public copies, not the paper's text.
    """

    name = "katzhmda"
    title = "KATZHMDA"
    citation = "Chen, Huang, You, Yan and Wang, Bioinformatics 2017"
    cost = 0.02
    space = {"length": (2, 3, 4), "beta": (0.001, 0.01, 0.1), "sharpen": (True, False)}

    length: int = 2
    beta: float = 0.01
    sharpen: bool = True
    """Pass the disease kernel through the logistic function. MNNMDA's comparator does not."""

    def score(self, graph: Graph, seed: int) -> Array:
        p = Profiles(graph.linked)
        g = symmetric(
            p.microbe_gip, p.a, logistic(p.disease_gip) if self.sharpen else p.disease_gip
        )
        total = walks = self.beta * g[:, len(p) :]
        for _ in range(self.length - 1):
            walks = self.beta * (g @ (p.weights[:, None] * walks))
            total = total + walks
        return total[p.group]
