"""What a score must beat before it means anything."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from . import Embedding, Graph, Method
from .parts.similarity import gip


@dataclass(frozen=True)
class Random(Method):
    """Random vectors: all that a head can do with them is to remember each node's labels."""

    name = "random"
    title = "Random vectors"
    citation = "A signbench baseline"
    groups = ("baselines",)
    cost = 0.1
    space = {"width": (8, 32, 224)}

    width: int = 224
    """As wide as MSignVGAE's embedding."""

    def fit(self, graph: Graph, seed: int) -> Embedding:
        vectors = np.random.default_rng(seed).standard_normal((graph.size, self.width))
        return Embedding(*graph.split(vectors))


@dataclass(frozen=True)
class Degree(Method):
    """Each node's number of edges, and the share of its signed edges that are increased."""

    name = "degree"
    title = "Degree"
    citation = "A signbench baseline"
    groups: ClassVar[tuple[str, ...]] = ("baselines",)
    comparable = True
    cost = 0

    def fit(self, graph: Graph, seed: int) -> Embedding:
        edges = graph.edges

        def describe(node: np.ndarray, size: int) -> np.ndarray:
            degree, up, signed = (
                np.bincount(node[which], minlength=size)
                for which in (slice(None), edges.sign > 0, edges.sign != 0)
            )
            return np.column_stack([degree, np.where(signed, up / np.maximum(signed, 1), 0.5)])

        microbes, diseases = graph.shape
        return Embedding(describe(edges.microbe, microbes), describe(edges.disease, diseases))


@dataclass(frozen=True)
class DegreeHoldout(Degree):
    """Degree under the rule for learned embeddings, which shows what that rule costs them."""

    name = "degree-holdout"
    title = "Degree (embeddings' rule)"
    groups = ()
    comparable = False


@dataclass(frozen=True)
class RawSimilarity(Method):
    """The similarity rows that MSignVGAE starts from, with no learning.

    A microbe is its row of the GIP kernel, and a disease its row of the fused similarity.
    Approximation, except under the `paper` budget: `landmarks`.
    """

    name = "similarity"
    title = "Raw similarity"
    citation = "A signbench baseline"
    groups = ("baselines",)
    comparable = True
    cost = 2
    presets = {"paper": {"landmarks": 0}}

    landmarks: int = 2048
    """The most nodes of a side that a row compares with, evenly spaced. 0 takes all."""

    def fit(self, graph: Graph, seed: int) -> Embedding:
        microbes, diseases = (
            np.linspace(0, size - 1, min(self.landmarks or size, size)).round().astype(int)
            for size in graph.shape
        )
        fused = graph.disease_fused[:, diseases]  # first, since it needs the most memory
        return Embedding(gip(graph.signed, microbes), fused)
