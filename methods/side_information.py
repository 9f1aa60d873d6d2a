"""The side information on its own."""

from dataclasses import dataclass

from . import Fitted, Graph, Method
from .parts.neighbours import side_features


@dataclass(frozen=True)
class SideInformation(Method):
    """What a microbe's relatives do in the disease, and what it does in similar diseases.

    `--side shared` offers these features to every method's head.
    """

    name = "side-information"
    title = "Side information"
    citation = "A signbench baseline"
    comparable = True
    cost = 0.05

    def fit(self, graph: Graph, seed: int) -> Fitted:
        return side_features(graph)
