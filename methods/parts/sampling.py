"""Random draws for training, each as a few array operations."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from scipy import sparse
from torch import Tensor

from ...datasets.records import Array


class Unobserved:
    """Draws a node's partner from the other side, among those with which it has no link."""

    def __init__(self, linked: Array) -> None:
        half, microbes = sparse.csr_array(linked), len(linked)
        links = sparse.block_array([[None, half], [half.T, None]], format="csr").sorted_indices()
        n, degree = links.shape[0], np.diff(links.indptr)
        self.starts, self.offsets = links.indptr, np.where(np.arange(n) < microbes, microbes, 0)
        self.counts = np.where(self.offsets, n - microbes, microbes) - degree
        # For each link, how many free partners come before it, plus n × its node.
        node = np.arange(n).repeat(degree)
        earlier = np.arange(len(node)) - self.starts[node]
        self.free_before = node * n + links.indices - self.offsets[node] - earlier

    def possible(self, anchors: Array) -> Array:
        """False for an anchor that is linked to the whole other side. Leave it out of `draw`."""
        return self.counts[anchors] > 0

    def draw(self, anchors: Array, random: Generator) -> Array:
        rank = random.integers(self.counts[anchors])
        links = self.free_before.searchsorted(anchors * np.int64(len(self.counts)) + rank, "right")
        return self.offsets[anchors] + rank + links - self.starts[anchors]


def without_replacement(sizes: Array, count: int, random: Generator) -> Array:
    """Column c holds `count` distinct numbers below sizes[c] ≥ count, by Floyd's algorithm."""
    limits = (sizes - count + 1 + np.arange(count)[:, None]).astype(np.int32)
    chosen = (random.random(limits.shape) * limits).astype(np.int32)
    for k in range(1, count):
        np.copyto(chosen[k], limits[k] - 1, where=(chosen[:k] == chosen[k]).any(axis=0))
    return chosen


def batches_per_epoch(nodes: int, size: int) -> int:
    return max(1, nodes // size)


def batches(nodes: int, size: int, random: Generator) -> Iterator[Array]:
    """Masks of nodes, without end. Each epoch shuffles anew and drops its incomplete batch."""
    while True:
        batch = random.permutation(nodes) // size
        for number in range(batches_per_epoch(nodes, size)):
            yield batch == number


def coin_flips(like: Tensor, random: Generator) -> Tensor:
    """A mask of zeros and ones, at one random bit a value."""
    bits = np.unpackbits(_random_bytes(math.ceil(like.numel() / 8), random), count=like.numel())
    return torch.from_numpy(bits).to(like).view(like.shape)


def thinned(values: Tensor, shares: Sequence[float], random: Generator) -> list[Tensor]:
    """Copies that keep these shares of the entries, unscaled, from one 16-bit draw an entry.

    A smaller share keeps a subset of a larger one's entries, as repeated dropout does.
    """
    draws = _random_bytes(2 * values.numel(), random).view(np.uint16).reshape(values.shape)
    masks = ((draws < round(share * 2**16)).view(np.uint8) for share in shares)
    return [torch.from_numpy(mask).to(values).mul_(values) for mask in masks]


def _random_bytes(count: int, random: Generator) -> Array:
    return random.bit_generator.random_raw(math.ceil(count / 8)).view(np.uint8)[:count]
