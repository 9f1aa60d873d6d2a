"""The summary printed at the end of a run."""

from .comparison import comparisons
from .results import Results
from .score_tables import ablation_table, comparison_table
from .table import paragraph
from .verdict import verdict


def summary(results: Results) -> str:
    """The verdict, then each setting's comparison and ablation, in at most 100 columns."""
    found = comparisons(results)
    tables = [t for c in found for t in (comparison_table(c), ablation_table(c, results)) if t]
    return "\n\n".join([*map(paragraph, verdict(found)), *(table.text() for table in tables)])
