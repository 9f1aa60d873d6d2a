"""A database cut down to some of its records."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .database import Database
from .errors import SignbenchError
from .records import Array, Side, Similarity

# For each filter: the column, what it must match, and what to call the records that do.
FILTERS = {
    "human": ("host", r"homo sapiens|humans?", "human"),
    "healthy": ("comparator", r"(healthy|controls?$)(?!.* or ).*", "healthy controls"),
}


class Unfilterable(SignbenchError):
    """The database lacks what a filter looks for."""


def only(database: Database, names: Iterable[str]) -> Database:
    """The records that pass these filters, and the nodes that they mention."""
    for name in sorted(set(names), reverse=True):
        column, pattern, words = FILTERS[name]
        values = getattr(database.records, column)
        keep = np.array([bool(re.fullmatch(pattern, v.strip(), re.IGNORECASE)) for v in values])
        if not keep.any():
            fault = f"has no record of {words}" if any(values) else f"does not give the {column}"
            raise Unfilterable(f"{database.name} {fault}, so --only {name} cannot apply to it.")
        database = replace(
            restrict(database, keep),
            name=f"{database.name}-{name}",
            title=f"{database.title}, {words} only",
            dropped={**database.dropped, f"records not of {words}": int((~keep).sum())},
        )
    return database


def restrict(database: Database, keep: Array) -> Database:
    records = database.records[keep]
    microbes, microbe = np.unique(records.microbe, return_inverse=True)
    diseases, disease = np.unique(records.disease, return_inverse=True)

    def side(_: Database) -> Side:
        whole, nodes = database.side, {"microbe": microbes, "disease": diseases}
        return Side(
            _among(whole.semantic, diseases),
            _among(whole.symptoms, diseases),
            _among(whole.drugs, microbes),
            tuple(whole.lineages[i] for i in microbes) if whole.lineages else (),
            {kind: _among(values, nodes[kind]) for kind, values in whole.supplied.items()},
        )

    return replace(
        database,
        microbes=tuple(database.microbes[i] for i in microbes),
        taxids=tuple(database.taxids[i] for i in microbes),
        diseases=tuple(database.diseases[i] for i in diseases),
        mesh=tuple(database.mesh[i] for i in diseases),
        records=replace(
            records, microbe=microbe.astype(np.int32), disease=disease.astype(np.int32)
        ),
        find_side=side,
    )


def _among(similarity: Similarity, nodes: Array) -> Similarity:
    kept = np.isin(similarity.covered, nodes)
    covered = np.searchsorted(nodes, similarity.covered[kept])
    return Similarity(len(nodes), covered, similarity.values[np.ix_(kept, kept)])
