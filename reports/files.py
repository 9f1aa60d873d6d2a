"""Every file of a run's report, as relative path -> content."""

import pandas as pd

from .comparison import comparisons
from .results import Results
from .score_tables import ablation_table, comparison_table
from .table import csv


def files(results: Results) -> dict[str, bytes]:
    return tables(results)


def tables(results: Results) -> dict[str, bytes]:
    """The tidy CSV files and the tables alone, without importing matplotlib."""
    made = {"scores.csv": _tidy(results.scores), "cells.csv": _tidy(results.cells)}
    for comparison in comparisons(results):
        for table in (comparison_table(comparison), ablation_table(comparison, results)):
            made |= table.files() if table else {}
    return made


def _tidy(frame: pd.DataFrame) -> bytes:
    return csv(frame.assign(test_labels_visible=frame["protocol"] == "published"))
