"""Singular vectors of a microbes × diseases matrix, as node features."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from ...datasets.records import Array

DENSE_LIMIT = 1000
"""Past this many nodes on the smaller side, a few singular vectors are found by iteration."""


def singular_triples(matrix: Array, most: int | None = None) -> tuple[Array, Array, Array]:
    """U, σ and V of the thin SVD, largest first and only up to the rank, or to `most`.

    They come from the smaller Gram matrix, which is cheaper. Each column of U has its
    largest entry positive, and an empty row or column of the matrix gets exact zeros.
    """
    wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if wide else matrix
    if most and tall.shape[1] > max(DENSE_LIMIT, 2 * most) and tall.any():
        links = sparse.csr_array(tall)
        start = np.random.default_rng(0).normal(size=tall.shape[1])
        squares, vectors = eigsh(links.T @ links, most, which="LA", v0=start)
    else:
        squares, vectors = np.linalg.eigh(tall.T @ tall)
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1][:most]
    values, short = np.sqrt(squares[kept]), vectors[:, kept] * tall.T.any(axis=1, keepdims=True)
    long = tall @ short / values
    u, v = (short, long) if wide else (long, short)
    signs = np.sign(u[np.abs(u).argmax(axis=0), np.arange(len(values))])
    return u * signs, values, v * signs


def spectral_features(signed: Array, width: int) -> Array:
    """blockdiag(U, V) with width/2 columns each, standardised. Those beyond the rank are zero.

    It spans the same space as the leading singular vectors of [[0, A], [Aᵀ, 0]], whose singular
    values come in equal pairs and whose basis is therefore arbitrary.
    """
    half = width // 2
    u, values, v = singular_triples(signed, half)
    rank = len(values)
    features = np.zeros((len(u) + len(v), width))
    features[: len(u), :rank], features[len(u) :, half : half + rank] = u, v
    deviation = features.std(axis=0)
    return (features - features.mean(axis=0)) / np.where(deviation == 0, 1, deviation)
