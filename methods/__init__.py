"""Everything a method needs: `from signbench.methods import Embedding, Graph, Method`."""

from .contract import Declined, Embedding, Fitted, Method, PairCode, Scores
from .graph import Graph

__all__ = ["Declined", "Embedding", "Fitted", "Graph", "Method", "PairCode", "Scores"]
