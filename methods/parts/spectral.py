"""Singular vectors of a microbes × diseases matrix, as node features."""

import numpy as np

from ...datasets.records import Array


def singular_triples(matrix: Array) -> tuple[Array, Array, Array]:
    """U, σ and V of the thin SVD, largest first and only up to the rank.

    They come from the smaller Gram matrix, which is cheaper. Each column of U has its
    largest entry positive, and an empty row or column of the matrix gets exact zeros.
    """
    wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if wide else matrix
    squares, vectors = np.linalg.eigh(tall.T @ tall)
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1]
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
    u, values, v = singular_triples(signed)
    half = width // 2
    rank = min(half, len(values))
    features = np.zeros((len(u) + len(v), width))
    features[: len(u), :rank], features[len(u) :, half : half + rank] = u[:, :rank], v[:, :rank]
    deviation = features.std(axis=0)
    return (features - features.mean(axis=0)) / np.where(deviation == 0, 1, deviation)
