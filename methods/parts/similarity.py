"""Similarities that derive from associations, and their fusion. All in float64."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Literal

import numpy as np

from ...datasets.records import Array

EVERY = slice(None)


def squared_distances(profiles: Array, to: Array | slice = EVERY) -> Array:
    """From each row to the rows at `to`. Fast because profiles are mostly zeros."""
    return _distances(profiles, to)[0]


def _distances(profiles: Array, to: Array | slice) -> tuple[Array, Array]:
    """The squared distances, and the squared norms."""
    from scipy import sparse

    row, column = np.divmod(np.flatnonzero(profiles != 0), profiles.shape[1])
    values = profiles[row, column].astype(float)
    rows = sparse.csr_array((values, (row, column)), profiles.shape)
    norms = np.bincount(row, values**2, len(profiles))
    distances = (-2 * rows) @ rows[to].T.toarray(order="C")
    distances += norms[:, None]
    distances += norms[to]
    return distances, norms


def gip(profiles: Array, to: Array | slice = EVERY) -> Array:
    """Gaussian interaction profile kernel between rows: exp(−‖x − y‖² / mean ‖x‖²).

    It multiplies the rows as sparse ones, which is slow if they are not.
    """
    distances, norms = _distances(profiles, to)
    scale = norms.mean()
    if scale == 0:
        return distances
    distances /= -scale
    return np.exp(distances, out=distances)


def best_match_average(members: Array, between: Array) -> Array:
    """Similarity of sets (0/1 rows of `members`), given one `between` their elements.

    Each element of either set takes its best match in the other. An empty set scores 0.
    """
    best = np.array([between[row != 0].max(axis=0, initial=0) for row in members])
    matched = best @ members.T
    sizes = members.sum(axis=1)
    return (matched + matched.T) / np.maximum(sizes[:, None] + sizes, 1)


def normalise_rows(matrix: Array) -> Array:
    """Scale each row to sum to 1. Zero rows stay zero."""
    sums = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(sums == 0, 1, sums)


def distinct_rows(matrix: Array) -> tuple[Array, Array]:
    """Where each distinct row first stands, and for every row which of those it equals."""
    seen: dict[bytes, int] = {}
    group = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in matrix])
    return np.unique(group, return_index=True)[1], group


def nearest(matrix: Array, k: int) -> Array:
    """Keep each row's k largest entries. Ties go to the lower index."""
    keep = np.argsort(-matrix, axis=1, kind="stable")[:, :k]
    kept = np.zeros_like(matrix)
    np.put_along_axis(kept, keep, np.take_along_axis(matrix, keep, axis=1), axis=1)
    return kept


def half_lazy(matrix: Array) -> Array:
    """Network fusion's normalisation: ½ on the diagonal, and ½ spread over the rest of a row."""
    result = matrix.astype(float)
    np.fill_diagonal(result, 0)
    sums = result.sum(axis=1, keepdims=True)
    result /= 2 * np.where(sums == 0, 1, sums)
    np.fill_diagonal(result, 0.5)
    return result


def fuse(
    kernel: Array,
    others: Iterable[Array],
    gip_skips: Literal["start", "loop"],
    k: int | None = None,
) -> Array:
    """Similarity network fusion (Wang et al., Nat. Methods 2014) of a GIP kernel and other views.

    As in MSignVGAE's released matrices, the GIP view skips the normalisation at the start for
    microbes and inside the loop for diseases. The default k, a tenth of the nodes rounded up to a
    multiple of 5, is the authors' wherever they fuse. Views that cover no node are left out.
    """
    views = [kernel, *(view for view in others if view.any())]
    if len(views) == 1:
        return kernel
    local = [normalise_rows(nearest(view, k or 5 * math.ceil(len(view) / 50))) for view in views]
    states = [kernel if gip_skips == "start" else half_lazy(kernel), *map(half_lazy, views[1:])]
    del views  # with thousands of nodes, each is hundreds of megabytes
    total = reduce(np.add, states)
    for _ in range(50):
        for i, near in enumerate(local):
            spread = near @ ((total - states[i]) / (len(states) - 1)) @ near.T
            states[i] = spread if (i, gip_skips) == (0, "loop") else half_lazy(spread)
        before, total = total, reduce(np.add, states)
        if np.linalg.norm(total - before) <= 1e-7 * np.linalg.norm(before):
            break
    return (total + total.T) / (2 * len(states))
