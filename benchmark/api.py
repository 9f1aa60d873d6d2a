"""The Python API. The command line is a thin layer over it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..datasets import catalog, downloads, summary
from ..datasets.database import Database
from ..datasets.errors import SignbenchError
from ..datasets.names import suggest
from ..methods import registry
from ..reports.files import files
from ..reports.results import Results
from .collection import collect, stored
from .evaluation import Bench, Evaluation
from .options import HEADS, Options, expand
from .outputs import ensure_ours, publish
from .protocols import Design
from .splits import Unsplittable
from .store import Store

YARDSTICKS = ("random", "degree")


def run(config: str | Path | None = None, *, quiet: bool = False, **options: Any) -> Results:
    """Run the benchmark. The options are the command line's; `out=None` writes nothing.

    >>> run(methods="msignvgae similarity", db="peryton").scores  # doctest: +SKIP
    """
    chosen = Options.of(config, **options)
    cards = select(chosen)
    with Bench.open(chosen, quiet) as bench:
        store = bench.runner.store
        if isinstance(store, Store):
            ensure_ours(store, ["scores.csv", "report.html"])
        evaluation = bench.evaluate(designs(chosen, bench), cards, chosen)
    results = collect([evaluation])
    if isinstance(store, Store):
        store.log(evaluation.log)
        publish(store, files(results) | _tracebacks(evaluation))
    return results


def select(options: Options) -> list[registry.Card]:
    """The chosen methods, with the yardsticks that every comparison has."""
    cards = registry.select([*options.methods, *YARDSTICKS])
    names = [card.name for card in cards]
    for name in options.overrides():
        if name not in (*names, *HEADS):
            raise SignbenchError(
                f"--set names {name!r}, which is no head and not among --methods.{suggest(name, names)}"
            )
    return cards


def load(name: str, options: Options) -> Database:
    return catalog.load(name, options.rule)


def designs(options: Options, bench: Bench) -> list[Design]:
    """A design for each database and split. Where there are several, the impossible are skipped."""
    made, faults = [], []
    for name in expand(options.db, catalog.ALL):
        database = load(name, options)
        for cv in expand(options.cv, ("1", "2", "3")):
            folds = options.folds or (10 if cv == "3" else 5)
            try:
                made.append(
                    Design.drawn(
                        database, cv, options.negatives, options.seed, folds, options.repeats
                    )
                )
            except Unsplittable as error:
                faults.append(f"{database.name} declines --cv {cv}: {error}")
    if not made:
        raise SignbenchError(" ".join(faults))
    for fault in faults:
        bench.progress.say(fault)
    return made


def _tracebacks(evaluation: Evaluation) -> dict[str, bytes]:
    traces = {f"{c['method']}: {c['trace']}": None for c in evaluation.log["cells"] if c["trace"]}
    return {"failures.log": "\n".join(traces).encode()} if traces else {}


def report(*folders: str | Path, out: str | Path | None = None) -> Results:
    """Remake the tables and figures of every run in these folders, in `out` or the first of them."""
    paths = [Path(folder) for folder in folders or ["results"]]
    results = collect([run for path in paths for run in stored(path)])
    publish(Store(Path(out or paths[0])), files(results))
    return results


def inspect(db: str = "demo", **options: Any) -> dict[str, Any]:
    """A database's counts, and what was dropped, merged or in conflict."""
    return summary.describe(load(db, Options.of(**options)))


def methods() -> pd.DataFrame:
    """The installed methods."""
    from .listing import listing

    return pd.DataFrame(listing()["methods"])


def download(db: Sequence[str] = ()) -> list[Path]:
    """Put these databases, or all, and the side information into the cache for offline use."""
    wanted = {name.lower() for name in expand(db, catalog.ALL)} or set(catalog.CATALOG)
    for name in wanted - set(catalog.CATALOG):
        raise SignbenchError(
            f"There is no database named {name!r}.{suggest(name, catalog.CATALOG)}"
        )
    wanted |= {"side"} if wanted != {"demo"} else set()
    return [
        downloads.retrieve(remote, keep=True)
        for name, remote in downloads.manifest().items()
        if name.partition("/")[0] in wanted
        or (name == "disbiome/mesh" and "disbiome-1052" in wanted)
    ]
