"""What a database holds, and what curation did to it."""

from typing import Any

import numpy as np
import pandas as pd

from .database import Database
from .records import votes


def counts(database: Database) -> dict[str, Any]:
    """`conflicts` are pairs reported with both signs; `ties` are those left without one."""
    sign = database.edges.sign
    _, up, down = votes(database.records)
    return {
        "db": database.name,
        "curation": database.curation,
        "title": database.title,
        "citation": database.citation,
        "simulated": database.simulated,
        "microbes": len(database.microbes),
        "diseases": len(database.diseases),
        "pairs": len(sign),
        "increased": int((sign > 0).sum()) if database.signed else None,
        "decreased": int((sign < 0).sum()) if database.signed else None,
        "conflicts": int(((up > 0) & (down > 0)).sum()),
        "ties": int((sign == 0).sum()),
    }


def conflicts(database: Database) -> pd.DataFrame:
    """The pairs reported with both signs, the most studied first."""
    pairs, up, down = votes(database.records)
    table = pd.DataFrame(
        {
            "microbe": np.array(database.microbes, object)[pairs.microbe],
            "disease": np.array(database.diseases, object)[pairs.disease],
            "increased": up,
            "decreased": down,
            "kept": np.array(["decreased", "tie", "increased"])[database.edges.sign + 1],
        }
    )
    return table.iloc[np.argsort(-up - down, kind="stable")].query(
        "increased > 0 and decreased > 0"
    )


def describe(database: Database) -> dict[str, Any]:
    records, side = database.records, database.side
    years = records.year[records.year > 0]
    return counts(database) | {
        "signed": database.signed,
        "reading": list(database.reading),
        "records": len(records),
        "studies": len(set(records.study) - {""}),
        "years": [int(years.min()), int(years.max())] if len(years) else None,
        "dropped": dict(database.dropped),
        "merged": [list(spellings) for spellings in database.merged],
        "coverage": {
            "diseases in the MeSH tree": len(side.semantic.covered),
            "diseases with symptoms": len(side.symptoms.covered),
            "microbes with a taxon id": int(np.count_nonzero(database.taxids)),
            "microbes with drugs": len(side.drugs.covered),
        },
        "diseases_outside_mesh": np.delete(
            np.array(database.diseases, object), side.semantic.covered
        ).tolist(),
        "conflicting_pairs": conflicts(database).to_dict("records"),
    }
