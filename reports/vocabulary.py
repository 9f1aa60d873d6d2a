"""What readers call the metrics, splits and warnings."""

METRICS = {
    "auroc_micro": "Micro AUROC",
    "aupr_micro": "Micro AUPR",
    "auroc_macro": "Macro AUROC",
    "auroc_link": "Link AUROC",
    "aupr_link": "Link AUPR",
    "auroc_sign": "Sign AUROC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "accuracy": "Accuracy",
    "mcc": "MCC",
    "disease_auroc": "Disease AUROC",
    "disease_map": "Disease MAP",
    "disease_p10": "Disease P@10",
}
# The headline first. Link and sign stand beside the micro average, which hides poor signs.
MAIN_METRICS = {
    "signed": ("auroc_micro", "auroc_link", "auroc_sign"),
    "unsigned": ("auroc_link", "aupr_link"),
}
SPLITS = {
    "1": "new diseases (CV1)",
    "2": "new microbes (CV2)",
    "3": "new pairs (CV3)",
    "study": "new studies",
    "year": "later years",
}
PROTOCOLS = ("published", "strict")
YARDSTICKS = ("random", "degree")
"""The methods that join every comparison."""
VISIBLE = "test labels visible"
SHIPPED = (
    "† Shipped with signbench: made from the same data, folds and settings, but on another machine."
)
SMOKE = "smoke run"
SIMULATED = "simulated data"


def in_prose(metric: str) -> str:
    """A main metric's name in the middle of a sentence."""
    return METRICS[metric][0].lower() + METRICS[metric][1:]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
