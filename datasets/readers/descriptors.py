"""The user's own MeSH ids for diseases."""

import re
from dataclasses import replace
from pathlib import Path

from ..database import Database
from ..errors import SignbenchError
from .cells import is_missing, listing, word
from .headings import table
from .taxa import locate


def mesh_id(cell: str) -> str | None:
    """D003424 from `MESH:D003424` or its address; "" if it is missing, None if it is no id."""
    if is_missing(cell) or word(cell) == "0":
        return ""
    match = re.fullmatch(r"(?:.*[:/= ])?([cd]\d{6}(?:\d{3})?)", word(cell))
    return match[1].upper() if match else None


def mesh_ids(path: Path, database: Database) -> Database:
    """The database with the ids of a table of diseases and MeSH ids, which replace its own."""
    rows = table(path, ["disease", "mesh"])
    places = locate(rows["disease"].tolist(), database.diseases)
    given: dict[int, str] = {}
    for (row, cell), place in zip(rows["mesh"].items(), places, strict=True):
        if (found := mesh_id(cell)) is None:
            raise SignbenchError(
                f"{path}, row {row} holds {cell!r}, which is not a MeSH id such as D003424; "
                "correct it or leave it empty."
            )
        if found and place >= 0 and given.setdefault(place, found) != found:
            raise SignbenchError(
                f"{path}, row {row} gives {database.diseases[place]!r} the id {found}, but an "
                f"earlier row gives {given[place]}; keep one."
            )
    if not given:
        raise SignbenchError(
            f"{path} gives an id to none of the diseases of {database.name}; "
            f"name them as it does ({listing(database.diseases, 3)})."
        )
    note = f"{path.name} gives MeSH ids to {len(given)} of {len(database.diseases)} diseases."
    if strangers := places.count(-1):
        note += f" {strangers} of its rows name no disease of the database."
    mesh = tuple((given[i], "") if i in given else old for i, old in enumerate(database.mesh))
    return replace(database, mesh=mesh, reading=(*database.reading, note))
