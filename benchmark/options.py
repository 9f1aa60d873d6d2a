"""The options of a run: the same on the command line, in a TOML file and in the API."""

import math
import re
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..datasets.errors import SignbenchError
from ..datasets.names import suggest

HEADS = ("xgboost", "lightgbm", "ngboost", "logistic")


class Frame(str):
    """A DataFrame that stands where the name of a database would."""

    table: Any


def option(default: Any, help: str, choices: tuple[str, ...] = (), **more: Any) -> Any:
    return field(default=default, metadata={"help": help, "choices": choices, **more})


@dataclass(frozen=True)
class Options:
    """Use `Options.of`, which takes values as users write them."""

    methods: tuple[str, ...] = option(
        ("all",), "all, a group (main, ablations, baselines), names, or a plugin's path."
    )
    db: tuple[str, ...] = option(
        ("demo",), "demo, hmdad, disbiome, microphendb, peryton, all (those four), or a file."
    )
    cv: tuple[str, ...] = option(
        ("3",),
        "What is held out: 3 pairs, 1 diseases, 2 microbes, all (those three), study, year.",
        ("3", "1", "2", "all", "study", "year"),
    )
    folds: int | None = option(None, "10 for pairs and 5 otherwise, unless given.", least=2)
    repeats: int = option(1, "How many times to draw the folds.", least=1)
    seed: int = option(0, "Fixes the folds and every fit.", least=0)
    task: str | None = option(
        None, "Signed, unless the database has no signs.", ("signed", "unsigned")
    )
    heads: tuple[str, ...] = option(
        ("xgboost",),
        "xgboost, lightgbm, ngboost, logistic, all, or paper (each method's own).",
        (*HEADS, "all", "paper"),
    )
    protocol: str = option(
        "strict", "Published lets the test labels into the fit.", ("strict", "published", "both")
    )
    curation: str | None = option(
        None, "Majority, or paper under the published protocol.", ("majority", "paper")
    )
    negatives: str = option(
        "balanced", "Which unobserved pairs are used.", ("balanced", "all", "matched")
    )
    budget: str = option(
        "standard",
        "Quick is a smoke run; paper is the authors' epochs with library-default heads.",
        ("standard", "quick", "paper"),
    )
    set: tuple[str, ...] = option((), "METHOD.SETTING=VALUE or HEAD.SETTING=VALUE.", whole=True)
    side: str = option(
        "own",
        "Shared adds each method again, with side information for its head.",
        ("own", "shared"),
    )
    embeddings: str = option(
        "withheld",
        "Reencoded adds each method that can again, cross-fitted with frozen weights.",
        ("withheld", "reencoded"),
    )
    shipped: str = option(
        "auto",
        "Add the leaderboard's scores of the other methods. Auto does so beside your own method.",
        ("auto", "always", "never"),
    )
    tune: int | None = option(
        None, "Tune each method within each fold, with this many trials (needs Optuna).", least=1
    )
    test_db: tuple[str, ...] = option((), "Train on --db and test on these, such as bugsigdb.")
    splits: Path | None = option(None, "Your own folds: microbe, disease and fold.", path=True)
    read: tuple[str, ...] = option((), "KEY=VALUE, where a file is ambiguous.", whole=True)
    mesh: Path | None = option(None, "A table of diseases and their MeSH ids.", path=True)
    only: tuple[str, ...] = option(
        (), "Keep only human records, or those against healthy controls.", ("human", "healthy")
    )
    similarity: tuple[str, ...] = option(
        (), "Files of functional similarity, for the methods that take one."
    )
    genes: tuple[str, ...] = option(
        (), "A disease-gene file and a gene network, for the gene-based similarity."
    )
    jobs: int | None = option(None, "Tasks at once. The usable cores, unless given.", least=1)
    threads: int = option(1, "Threads a task. More may change the last digits.", least=1)
    device: str = option("auto", "auto, cpu, cuda or cuda:N.")
    precision: str = option(
        "auto",
        "Of the networks' products. Auto takes bfloat16 where it is faster, but not under "
        "--budget paper.",
        ("auto", "float32", "bfloat16"),
    )
    scheduler: str | None = option(None, "A Dask scheduler's address (needs Dask).", text=True)
    time_limit: int | None = option(
        None, "Seconds for one fit or head. An hour, or none under --budget paper.", least=1
    )
    out: Path | None = option(Path("results"), "The folder for results and stored work.", path=True)

    @classmethod
    def of(cls, config: str | Path | None = None, **given: Any) -> "Options":
        """Defaults, then the TOML file `config`, then the given values."""
        return cls.merged(read_toml(Path(config)) if config else {}, given)

    @classmethod
    def merged(cls, *layers: Mapping[str, Any]) -> "Options":
        """Later layers replace earlier ones, except that they add to `set`."""
        known, values = {f.name: f for f in fields(cls)}, dict[str, Any]()
        for key, value in (item for layer in layers for item in layer.items()):
            if (name := key.replace("-", "_")) not in known:
                raise SignbenchError(f"There is no option {key!r}.{suggest(name, known)}")
            value = _clean(name, value, known[name].default, known[name].metadata)
            values[name] = values.get(name, ()) + value if name == "set" else value
        options = cls(**values)
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", options.device):
            raise SignbenchError(f"--device is auto, cpu, cuda or cuda:N, not {options.device!r}.")
        for name in ("tune", "test_db", "side", "embeddings"):
            if options.protocol != "strict" and getattr(options, name) != known[name].default:
                raise SignbenchError(f"--{name.replace('_', '-')} needs --protocol strict.")
        return options

    @property
    def protocols(self) -> tuple[str, ...]:
        return ("strict", "published") if self.protocol == "both" else (self.protocol,)

    @property
    def rule(self) -> Any:
        """The curation in force."""
        return self.curation or ("paper" if self.protocol == "published" else "majority")

    @property
    def seconds_allowed(self) -> float:
        return self.time_limit or (math.inf if self.budget == "paper" else 3600)

    def overrides(self) -> dict[str, dict[str, str]]:
        """The values of `set`, by method or head."""
        found: dict[str, dict[str, str]] = {}
        for text in self.set:
            if not (match := re.fullmatch(r"\s*([\w-]+)\.([\w-]+)\s*=\s*(.*\S)\s*", text)):
                raise SignbenchError(f"--set takes METHOD.SETTING=VALUE, not {text!r}.")
            found.setdefault(match[1].lower(), {})[match[2].replace("-", "_")] = match[3]
        return found

    def command(self, *start: str) -> str:
        """The shortest command line that asks for this."""
        words = ["signbench", *start]
        for f in fields(self):
            if (value := getattr(self, f.name)) not in (f.default, None):
                values = value if isinstance(value, tuple) else (value,)
                words += [f"--{f.name.replace('_', '-')}", *map(str, values)]
        return shlex.join(words)


def expand(words: Iterable[str], everything: Iterable[str]) -> list[str]:
    """The words, each once, with `all` spelt out."""
    spelt = (name for word in words for name in (everything if word.lower() == "all" else [word]))
    return list(dict.fromkeys(spelt))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SignbenchError(f"Could not read {path} as TOML: {error}.") from error


def _settings(value: Any, prefix: str = "") -> Iterable[str]:
    """`set` as text, whether it came as text or as nested tables."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _settings(inner, f"{prefix}.{key}" if prefix else key)
    elif prefix:
        yield f"{prefix}={','.join(map(str, value)) if isinstance(value, list | tuple) else value}"
    else:
        yield from [value] if isinstance(value, str) else map(str, value)


def _is_path(text: str) -> bool:
    return 0 < len(text) < 250 and Path(text).expanduser().exists()


def _words(value: Any) -> Iterable[str]:
    """Split on commas and spaces, except within the name of a file."""
    for item in map(str, value if isinstance(value, list | tuple) else [value]):
        for part in [item] if _is_path(item) else map(str.strip, item.split(",")):
            yield from [part] if _is_path(part) else part.split()


def _clean(name: str, value: Any, default: Any, rules: Mapping[str, Any]) -> Any:
    flag = f"--{name.replace('_', '-')}"
    if value is None:
        return None if name == "out" else default
    if name in ("db", "test_db") and hasattr(value, "columns"):
        frame = Frame("dataframe")
        frame.table = value
        return (frame,)
    if rules.get("whole"):
        return tuple(_settings(value))
    if rules.get("text"):
        return str(value).strip()
    if rules.get("path"):
        return Path(value).expanduser()
    if "least" in rules:
        if not re.fullmatch(r"[0-9]+", str(value)) or int(value) < rules["least"]:
            raise SignbenchError(
                f"{flag} is a whole number, at least {rules['least']}, not {value!r}."
            )
        return int(value)
    words, choices = list(_words(value)), rules["choices"]
    if choices:
        words = [re.sub(r"^cv(?=\d)", "", word.lower()) for word in words]
        for word in words:
            if word not in choices:
                raise SignbenchError(
                    f"{flag} has no value {word!r}.{suggest(word, choices)} "
                    f"Choose from {', '.join(choices)}."
                )
    many = isinstance(default, tuple)
    if (not words and default != ()) or (len(words) > 1 and not many):
        raise SignbenchError(f"{flag} takes {'at least ' if many else ''}one value.")
    return tuple(words) if many else words[0].lower()
