"""From options to what they name: methods, databases and designs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..datasets import catalog, filters
from ..datasets.database import Database
from ..datasets.errors import SignbenchError
from ..datasets.names import fold, suggest
from ..datasets.records import Similarity
from ..methods import registry
from . import leakage
from .options import HEADS, Options, expand
from .protocols import Design
from .splits import Unsplittable

YARDSTICKS = ("random", "degree")


def methods(options: Options) -> list[registry.Card]:
    """The chosen methods, with the yardsticks that every comparison has."""
    cards = registry.select([*options.methods, *YARDSTICKS])
    names = [card.name for card in cards]
    for name in options.overrides():
        if name not in (*names, *HEADS):
            raise SignbenchError(
                f"--set names {name!r}, which is no head and not among --methods."
                + suggest(name, names)
            )
    return cards


def load(name: str, options: Options, screen: bool = True) -> Database:
    """With `screen`, a supplied similarity that leaks the labels is refused."""
    database = filters.only(catalog.load(name, options.rule), options.only)
    supplied = {}
    for title, similarity, side in similarities(database, options) if screen else ():
        finding = leakage.examine(title, similarity, side, database)
        if finding.leaks and options.protocol != "published":
            raise SignbenchError(f"{finding} Leave it out, or use --protocol published.")
        if side in supplied:
            raise SignbenchError(f"Give one similarity of {side}s, not several.")
        supplied[side] = similarity
    if not supplied:
        return database
    side_information = replace(database.side, supplied=supplied)
    return replace(database, find_side=lambda _: side_information)


def similarities(database: Database, options: Options) -> Iterator[tuple[str, Similarity, str]]:
    """The user's similarities: what to call each, its values, and which side it is of."""
    if options.genes:
        from ..datasets.genes import gene_similarity
        from ..methods.parts.similarity import best_match_average

        if len(options.genes) != 2:
            raise SignbenchError("--genes takes two files: diseases' genes, then the gene network.")
        genes, network = map(Path, options.genes)
        found = gene_similarity(database.diseases, genes, network, best_match_average)
        yield "The gene-based similarity", found, "disease"


def node(name: str, names: Sequence[str], kind: str) -> int:
    """A microbe's or disease's number, whatever the case and spacing of its name."""
    if name in names:
        return names.index(name)
    for number, known in enumerate(names):
        if fold(known) == fold(name):
            return number
    raise SignbenchError(f"There is no {kind} named {name!r}.{suggest(name, names)}")


def design(database: Database, cv: str, options: Options) -> Design:
    folds = options.folds or (10 if cv == "3" else 5)
    return Design.drawn(database, cv, options.negatives, options.seed, folds, options.repeats)


def designs(options: Options, say: Callable[[str], None]) -> list[Design]:
    """A design for each database and split. Where there are several, the impossible are skipped."""
    made, faults = [], []
    for name in expand(options.db, catalog.ALL):
        database = load(name, options)
        for cv in expand(options.cv, ("1", "2", "3")):
            try:
                made.append(design(database, cv, options))
            except Unsplittable as error:
                faults.append(f"{database.name} declines --cv {cv}: {error}")
    if not made:
        raise SignbenchError(" ".join(faults))
    for fault in faults:
        say(fault)
    return made
