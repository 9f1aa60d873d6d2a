"""The data on which taxosign is developed: Peryton less a fixed fifth of its studies.

`python -m tools.development` prints the ablation on it, and never scores the fifth.
"""

import hashlib
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from signbench.benchmark import heads
from signbench.benchmark.draws import Draws
from signbench.benchmark.features import Rows, tabulate
from signbench.benchmark.metrics import Prediction, Ranking, measure
from signbench.benchmark.protocols import Design, Trial
from signbench.benchmark.splits import INCREASED, Fold, Splitter
from signbench.datasets.catalog import load
from signbench.datasets.database import Database
from signbench.datasets.filters import restrict
from signbench.datasets.records import Array, Records
from signbench.methods import Graph, Method
from signbench.methods.baselines import Degree, RawSimilarity
from signbench.methods.taxosign import TaxoSign

SEED = 1
"""The features and priors were chosen on the folds of seed 0."""
SPLITS = {"study": (5, 4), "1": (5, 4), "2": (5, 1), "3": (10, 1)}
"""Folds and repeats."""
SWITCHES = "side taxonomy comparators degrees hierarchy relatives similar company"


def is_held_out(records: Records) -> Array:
    """Which records belong to the fifth: those whose study id has a SHA-256 divisible by five."""
    digests = (hashlib.sha256(study.encode()).hexdigest() for study in records.study)
    return np.array([int(digest, 16) % 5 == 0 for digest in digests], bool)


def development() -> Database:
    """The other studies' records, on the nodes that they name."""
    peryton = load("peryton")
    return replace(restrict(peryton, ~is_held_out(peryton.records)), name="peryton-development")


def held_out(negatives: str = "balanced", seed: int = 0) -> Design:
    """All of Peryton with one fold, which tests on the pairs that only the fifth reports."""
    peryton = load("peryton")
    records = peryton.records
    # As two studies, the parts are split by the rule of `--cv study`.
    held = is_held_out(records)
    parts = replace(records, study=np.where(held, "fifth", "rest").astype(object))
    split = Splitter("study", negatives, peryton.curation, peryton.shape)
    folds = split(parts, 2, Draws("held out", seed))
    test = next(fold.test for fold in folds if fold.train.study[0] == "rest")
    return Design.of(peryton, "study", negatives, seed, [[Fold(records[~held], test)]])


def _graph(database: Database, records: Records) -> Graph:
    return Graph(database.microbes, database.diseases, records, database.side)


def through_head(method: Method, head: str, database: Database, trial: Trial) -> dict[str, float]:
    """The strict protocol for a comparable method, in this process."""
    parts = []
    for view in [*trial.crossed, trial.whole]:
        fitted = method.fit(_graph(database, view.records), view.seed)
        table = tabulate(fitted, database.shape, view.pairs, scores=False)
        parts.append((table, view.examples[0].for_task("signed")))
    table, test = parts.pop()
    labels = np.concatenate([examples.label for _, examples in parts])
    settings = heads.PRESETS[head]["standard"]
    values = heads.predict(
        head, settings, Rows(parts), labels, Rows([(table, test)]), 3, trial.seed
    )
    degree = trial.degrees(database.shape[0])[test.microbe]
    scores = measure(Prediction(test.microbe, test.disease, test.label, degree, values))
    return {"sign": scores["auroc_sign"], "micro": scores["auroc_micro"]}


def without_head(database: Database, trial: Trial) -> dict[str, float]:
    test = trial.fold.test.for_task("signed")
    edges = test[test.linked]
    direction = TaxoSign().fit(_graph(database, trial.fold.train), trial.seed).direction(edges)
    return {"sign": Ranking(edges.label == INCREASED, direction).auroc()[0]}


def ablation(database: Database, cv: str) -> pd.DataFrame:
    """Mean AUROCs, and the standard error over folds of each row's difference from taxosign."""
    trials = Design.drawn(database, cv, "balanced", SEED, *SPLITS[cv]).trials
    rows: dict[str, tuple[Method, str]] = {
        "taxosign": (TaxoSign(), "xgboost"),
        "degree": (Degree(), "xgboost"),
        **{f"{off}=false": (TaxoSign(**{off: False}), "xgboost") for off in SWITCHES.split()},
        "taxosign, logistic": (TaxoSign(), "logistic"),
        "degree, logistic": (Degree(), "logistic"),
    }
    scores = {
        name: pd.DataFrame([through_head(*row, database, trial) for trial in trials])
        for name, row in rows.items()
    }
    scores["direction, no head"] = pd.DataFrame([without_head(database, t) for t in trials])
    summary = {
        name: pd.concat([folds.mean(), (folds - scores["taxosign"]).sem().add_suffix(" se")])
        for name, folds in scores.items()
    }
    return pd.DataFrame.from_dict(summary, orient="index")


def final() -> pd.DataFrame:
    """The scores on the held-out fifth. No setting may be chosen by them."""
    design = held_out()
    database, (trial,) = design.database, design.trials
    methods = {
        "taxosign": TaxoSign(),
        "side=false": TaxoSign(side=False),
        "degree": Degree(),
        "similarity": RawSimilarity(),
    }
    scores = {name: through_head(m, "xgboost", database, trial) for name, m in methods.items()}
    return pd.DataFrame(scores | {"direction, no head": without_head(database, trial)}).T


if __name__ == "__main__":
    if sys.argv[1:] == ["fifth"]:
        print(final().round(3))
        sys.exit()
    data = development()
    for split in SPLITS:
        print(f"--cv {split}\n{ablation(data, split).round(3).to_string()}\n", flush=True)
