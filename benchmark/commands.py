"""What each sub-command prints. Imports are local, so that none pays for another's libraries."""

import json
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..datasets.catalog import ALL
from .options import Options, expand

if TYPE_CHECKING:
    from ..reports.results import Results


def _show(results: "Results", out: Path | str | None) -> int:
    from ..reports.terminal import summary

    print(summary(results))
    print(f"\nSaved in {out}: report.html, scores.csv, tables/ and figures/.")
    failed = results.cells[results.cells["status"] == "failed"]
    if len(failed):
        names = ", ".join(failed["method"].unique())
        print(f"signbench: {len(failed)} cells failed, of {names}.", file=sys.stderr)
    return int(len(failed) > 0)


def run_command(**options: Any) -> int:
    out = Options.of(**options).out
    from .api import run

    return _show(run(**options), out)


def report_command(folders: list[str] | None = None, out: str | None = None) -> int:
    from .api import report

    folders = folders or [out or "results"]
    return _show(report(*folders, out=out), out or folders[0])


def list_command(as_json: bool = False) -> int:
    from .listing import listing

    found = listing()
    if as_json:
        print(json.dumps(found, indent=2))
        return 0
    print("Methods (--json adds their settings and citations)")
    for method in found["methods"]:
        start = f"  {method['name']:16} {' '.join(method['groups']):15} "
        text = f"BROKEN: {method['error']}" if method["error"] else method["summary"] or "-"
        lines = None if method["error"] else 2
        indents = {"initial_indent": start, "subsequent_indent": " " * 35}
        print(textwrap.fill(text, 100, max_lines=lines, placeholder=" ...", **indents))  # type: ignore[arg-type]
    print("\nDatabases", *(f"  {d['name']:16} {d['title']}" for d in found["databases"]), sep="\n")
    print("\nHeads\n  " + ", ".join(found["heads"]))
    return 0


def inspect_command(as_json: bool = False, **options: Any) -> int:
    from ..reports.inspection import inspection
    from .api import inspect

    names = expand(Options.of(**options).db, ALL)
    found = [inspect(**options | {"db": name}) for name in names]
    if as_json:
        print(json.dumps(found if len(found) > 1 else found[0], indent=2))
    else:
        print(*map(inspection, found), sep="\n\n")
    return 0


def download_command(**options: Any) -> int:
    from ..datasets.downloads import cache_folder
    from .api import download

    paths = download(Options.of(**options).db if options else ())
    size = sum(path.stat().st_size for path in paths) / 1e6
    print(f"{len(paths)} files ({size:.0f} MB) are in {cache_folder()}, with checksums verified.")
    return 0
