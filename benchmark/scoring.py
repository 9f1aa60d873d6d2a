"""Scores for pairs of unknown label, none from a head that was taught that it is unobserved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..datasets.records import Array, Pairs
from ..methods.registry import Card
from .collection import pool
from .evaluation import Bench, sound, task_for
from .metrics import Prediction
from .options import Options
from .plan import Planner
from .protocols import Design, Trial, expose
from .runner import Job
from .splits import Examples, Fold
from .store import Piece

GROUPS = 3


def _group(pairs: Pairs) -> Array:
    return (pairs.microbe + pairs.disease) % GROUPS


def score(bench: Bench, design: Design, card: Card, options: Options) -> list[Prediction]:
    """For each trial, a prediction for each of its test pairs, in order of id.

    The pairs fall into groups. Each group has its own head, which trains without that group's
    unobserved examples. The heads share their fits.
    """
    planner = Planner(design, "strict", task_for(design, options), options)
    recipe = planner.recipe(card)
    method = sound(card, bench.describe([recipe])[0])
    device, head = bench.device(options.device, [recipe]), planner.heads(method)[0]

    def jobs_of(trial: Trial) -> list[Job]:
        exposure = expose(design, trial, "strict", method, head)
        fits = [planner.fit(recipe, method, view, device) for view in exposure.views]
        (source, test), jobs = exposure.test, []
        for group in np.unique(_group(test.for_task(planner.task))):
            own: Examples = test[_group(test) == group]
            train = [(i, part[part.linked | (_group(part) != group)]) for i, part in exposure.train]
            narrowed = replace(trial, fold=Fold(trial.fold.train, own))
            parts = replace(exposure, train=train, test=(source, own))
            jobs.append(planner.head(card.name, head, narrowed, parts, fits))
        return jobs

    jobs = [jobs_of(trial) for trial in design.trials]
    outcomes = bench.runner.run((job for own in jobs for job in own), bench.progress)
    return [_joined([sound(card, outcomes[job.key]) for job in own]) for own in jobs]


def _joined(pieces: Sequence[Piece]) -> Prediction:
    whole = pool([Prediction(**piece.arrays) for piece in pieces])
    order = np.lexsort((whole.disease, whole.microbe))
    return Prediction(*(column[order] for column in vars(whole).values()))
