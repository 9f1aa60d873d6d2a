"""Which microbes to study next, and how often such lists have come true."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from ..datasets import catalog
from ..datasets.database import Database
from ..datasets.errors import SignbenchError
from ..datasets.records import Array, Pairs, Records, curate
from ..methods import registry
from ..reports import candidates as pages
from ..reports.escaping import file_name
from ..reports.table import csv
from . import context, inputs
from .collection import pool
from .draws import Draws
from .evaluation import Bench
from .metrics import Prediction, Ranking, mean
from .options import HEADS, Options, expand, read_toml
from .outputs import publish
from .protocols import Design, Trial
from .scoring import Oracle
from .splits import DECREASED, INCREASED, MOST_PAIRS, UNITS, Examples, Fold, Splitter
from .store import Store
from .transfer import unseen_studies

FOLDS = 3


@dataclass(frozen=True)
class Query:
    disease: str | None = None
    microbe: str | None = None
    top: int = 20
    include_known: bool = False
    rank: Sequence[str] = ()
    site: str | None = None


@dataclass(frozen=True)
class Candidates:
    table: pd.DataFrame
    """direction, rank, microbe, disease, probability, known, flags, evidence, elsewhere, pubmed."""
    record: pd.DataFrame
    """direction, listed, confirmed, contradicted, chance: how such lists fared on held-out data."""
    about: pages.About
    folder: str
    """Where its files go within the results folder."""


def predict(config: str | Path | None = None, *, quiet: bool = False, **options: Any) -> Candidates:
    """Rank new pairs for a `disease`, a `microbe` or the whole database. See `Query`."""
    query = Query(**{name: options.pop(name) for name in Query.__annotations__ if name in options})
    written = read_toml(Path(config)) if config else {}
    chosen = Options.merged({"methods": "taxosign"}, written, options)
    names, cards = expand(chosen.db, catalog.ALL), registry.select(chosen.methods)
    if len(names) > 1 or len(cards) > 1 or len(expand(chosen.heads, HEADS)) > 1:
        raise SignbenchError("predict takes one database, one method and one head.")
    inputs.check_settings(chosen, cards)
    with Bench.open(chosen, quiet) as bench:
        found = candidates(bench, inputs.load(names[0], chosen), cards[0], chosen, query)
    if isinstance(store := bench.runner.store, Store):
        files = pages.document(found.about, found.table, found.record).files() | {
            "candidates.csv": csv(found.table)
        }
        publish(store, {f"{found.folder}/{name}": content for name, content in files.items()})
    return found


def candidates(
    bench: Bench, database: Database, card: registry.Card, options: Options, query: Query
) -> Candidates:
    if query.top < 1 or (query.disease and query.microbe):
        raise SignbenchError("Give --disease or --microbe, not both, and a --top of at least 1.")
    if database.shape[0] * database.shape[1] > MOST_PAIRS:
        raise SignbenchError(f"predict ranks at most {MOST_PAIRS:,} pairs; cut the database down.")
    ranks = [query.rank] if isinstance(query.rank, str) else query.rank
    allowed = context.allowed_microbes(
        database, ",".join(ranks).lower().replace(",", " ").split(), query.site
    )
    microbes, diseases = np.flatnonzero(allowed), np.arange(len(database.diseases))
    by, subject = "", "all pairs"
    if query.disease:
        diseases = np.array([inputs.node(query.disease, database.diseases, "disease")])
        by, subject = "disease", database.diseases[diseases[0]]
    if query.microbe:
        microbes = np.array([inputs.node(query.microbe, database.microbes, "microbe")])
        by, subject = "microbe", database.microbes[microbes[0]]
    scope = _grid(microbes, diseases)
    scope = scope if query.include_known else scope[~np.isin(scope.ids, database.records.ids)]
    if not len(scope):
        raise SignbenchError(
            "No pair is left to rank. Loosen --rank or --site, or use --include-known."
        )

    design = _design(database, scope, options.seed)
    oracle = Oracle(bench, design, card, options)
    predictions = oracle.scores()
    if signed := predictions[0].signed:
        predictions = _calibrated(predictions, oracle.directions(predictions))
    final, *held = predictions
    directions = {"increased": INCREASED, "decreased": DECREASED} if signed else {"linked": 1}
    lists = []
    for direction, rows in _lists(final, directions, 0 * final.label, query.top).items():
        label = directions[direction]
        listed = {
            "direction": direction,
            "rank": np.arange(len(rows)) + 1,
            "m": final.microbe[rows],
            "d": final.disease[rows],
            "probability": (final.values[:, label] / final.link()[1])[rows] if signed else np.nan,
        }
        lists.append(pd.DataFrame(listed))
    table = pd.concat(lists, ignore_index=True)
    pairs = Pairs(table.pop("m").to_numpy(), table.pop("d").to_numpy())
    table.insert(2, "microbe", np.array(database.microbes, object)[pairs.microbe])
    table.insert(3, "disease", np.array(database.diseases, object)[pairs.disease])
    other = context.Context.of(database)
    table = table.assign(
        known=np.isin(pairs.ids, database.records.ids),
        flags=list(other.flags(pairs)),
        evidence=oracle.evidence(pairs),
        elsewhere=other.elsewhere(pairs),
        pubmed=list(map(context.pubmed, table["microbe"], table["disease"])),
    )
    record = _record(held, directions, allowed, by, query.top)
    about = pages.About(
        subject=subject,
        by=by,
        method=card.title,
        database=database.title,
        unchecked=other.unchecked,
        held_out=UNITS[design.cv],
        sign_auroc=mean(Ranking(*pool(held).sign()).auroc()) if final.signed else np.nan,
        labels=("simulated data",) * database.simulated
        + ("smoke run",) * (options.budget == "quick"),
        command=options.command().replace("signbench", "signbench predict", 1) + _flags(query),
    )
    folder = f"predict/{file_name(database.name)}-{card.name}-{file_name(subject)}"
    return Candidates(table, record, about, folder)


def _flags(query: Query) -> str:
    given = {k: v for k, v in vars(query).items() if v and v != getattr(Query, k)}
    values = {
        k: [] if v is True else v if isinstance(v, list | tuple) else [v] for k, v in given.items()
    }
    return "".join(
        " " + shlex.join([f"--{k.replace('_', '-')}", *map(str, v)]) for k, v in values.items()
    )


def _grid(microbes: Array, diseases: Array) -> Pairs:
    return Pairs(np.repeat(microbes, len(diseases)), np.tile(diseases, len(microbes)))


def _design(database: Database, scope: Pairs, seed: int) -> Design:
    """The first trial trains on everything and scores the scope. The others each hold out some
    studies, and score every new pair of those studies' diseases."""
    split = Splitter(unseen_studies(database), "balanced", database.curation, database.shape)
    records = database.records

    def trial(number: int, train: Records, test: Examples) -> Trial:
        # With the test pairs not reserved: `Oracle.scores` keeps each from the head that scores it.
        unreserved = Trial.of(Fold(train, test[:0]), split, seed, 0, number)
        return replace(unreserved, fold=Fold(train, test))

    trials = [trial(0, records, Examples.of(curate(records[:0], "paper"), scope, balanced=False))]
    for number, fold in enumerate(split(records, FOLDS, Draws("predict", seed)), 1):
        edges = fold.test.edges()
        if (edges.sign != 0).any():
            pairs = _grid(np.arange(len(database.microbes)), np.unique(edges.disease))
            others = pairs[~np.isin(pairs.ids, records.ids)]
            trials.append(trial(number, fold.train, Examples.of(edges, others, balanced=False)))
    if len(trials) == 1:
        raise SignbenchError(f"{database.name} is too small to measure how far to trust a list.")
    return Design(database, split.cv, "balanced", seed, trials)


def _lists(
    prediction: Prediction, directions: Mapping[str, int], group: Array, top: int
) -> dict[str, Array]:
    """For each direction, the rows of each group's `top` likeliest pairs, best first.

    No pair is in both lists. A list takes the pairs that lean its way, and only if those run out,
    those that the other list has no room for.
    """

    def best(rows: Array, *keys: Array) -> Array:
        rows = rows[np.lexsort([key[rows] for key in (*keys, group)])]
        return rows[np.arange(len(rows)) - np.searchsorted(group[rows], group[rows]) < top]

    rows, values = np.arange(len(group)), prediction.values
    if not prediction.signed:
        return dict.fromkeys(directions, best(rows, -prediction.link()[1]))
    lean = np.where(values[:, INCREASED] >= values[:, DECREASED], INCREASED, DECREASED)
    taken = np.hstack([best(rows[lean == s], -values[:, s]) for s in directions.values()])
    return {
        name: best(rows[(lean == sign) | ~np.isin(rows, taken)], -values[:, sign], lean != sign)
        for name, sign in directions.items()
    }


def _calibrated(predictions: Sequence[Prediction], leanings: Sequence[Array]) -> list[Prediction]:
    """Share each pair's chance of a link between the signs, by Platt scaling of its leaning. The
    scale is fitted to the held-out trials: all but the first."""
    held = pool(predictions[1:])
    x, up = np.concatenate(leanings[1:])[held.link()[0]], held.sign()[0]
    # Platt's targets stop short of 0 and 1, which keeps the fit finite on few edges.
    target = np.where(up, (up.sum() + 1) / (up.sum() + 2), 1 / ((~up).sum() + 2))

    def loss(line: Array) -> float:
        z = line[0] * x + line[1]
        return float(np.mean(np.logaddexp(0, z) - target * z))

    slope, offset = optimize.minimize(loss, [0.0, 0.0], bounds=[(0, None), (None, None)]).x
    calibrated = []
    for prediction, leaning in zip(predictions, leanings, strict=True):
        link = np.maximum(prediction.link()[1], 1e-12)
        increased = link * special.expit(slope * leaning + offset)
        values = np.column_stack([link - increased, 1 - link, increased])
        calibrated.append(replace(prediction, values=values))
    return calibrated


def _record(
    held: Sequence[Prediction], directions: dict[str, int], allowed: Array, by: str, top: int
) -> pd.DataFrame:
    """Make the same kind of list in each fold, and count what the held-out records say of it."""
    rows = []
    for direction, label in directions.items():
        listed, chance = [], []
        for fold in held:
            fold = Prediction(*(column[allowed[fold.microbe]] for column in vars(fold).values()))
            group = getattr(fold, by) if by else np.zeros(len(fold.label), int)
            best = _lists(fold, directions, group, top)[direction]
            listed.append(fold.label[best])
            rates = np.bincount(group, fold.label == label) / np.maximum(np.bincount(group), 1)
            chance.append(rates[group[best]])
        found = np.concatenate(listed)
        opposite = (found == INCREASED + DECREASED - label).sum() if len(directions) > 1 else 0
        rows.append(
            (direction, len(found), (found == label).sum(), opposite, np.hstack(chance).sum())
        )
    return pd.DataFrame(
        rows, columns=["direction", "listed", "confirmed", "contradicted", "chance"]
    )
