"""Which rule serves a learned embedding best, on inner validation: `python -m tools.withholding`.

For each kind of split, MSignVGAE is scored with several shares of the training edges kept from
its encoder, and cross-fitted by re-encoding each inner graph with frozen weights.
"""

import numpy as np
import pandas as pd

from signbench.benchmark import heads
from signbench.benchmark.features import Rows, tabulate
from signbench.benchmark.metrics import Ranking
from signbench.benchmark.protocols import Design, Trial
from signbench.benchmark.splits import Examples
from signbench.datasets.records import Records
from signbench.methods import Embedding, Graph
from signbench.methods.msignvgae import MSignVGAE

from .validation import peryton_inner

SHARES = (0.15, 0.3, 0.5)


def micro_auroc(design: Design, trial: Trial, reencoded: bool) -> float:
    db = design.database

    def graph(records: Records) -> Graph:
        return Graph(db.microbes, db.diseases, records, db.side)

    def part(embedding: Embedding, examples: Examples) -> tuple:
        return tabulate(embedding, db.shape, examples, False), examples.for_task("signed")

    fitted = MSignVGAE().fit(graph(trial.fold.train if reencoded else trial.encoder), trial.seed)
    assert fitted.reencode
    parts = [
        part(fitted.reencode(graph(fold.train)) if reencoded else fitted, fold.test)
        for fold in trial.inner
    ]
    test, labels = part(fitted, trial.fold.test), np.concatenate([p.label for _, p in parts])
    settings = heads.PRESETS["xgboost"]["standard"]
    found = heads.predict("xgboost", settings, Rows(parts), labels, Rows([test]), 3, trial.seed)
    return float(
        Ranking((test[1].label[:, None] == np.arange(3)).ravel(), found.ravel()).auroc()[0]
    )


def mean_over_folds(cv: str, share: float | None) -> float:
    design = peryton_inner(cv, share=share or 0.3)
    return float(np.mean([micro_auroc(design, trial, share is None) for trial in design.trials]))


if __name__ == "__main__":
    rules = {f"{share:.0%} kept back": share for share in SHARES} | {"re-encoded": None}
    table = {
        f"CV{cv}": {r: mean_over_folds(cv, share) for r, share in rules.items()} for cv in "312"
    }
    print(pd.DataFrame(table).to_markdown(floatfmt=".3f"))
