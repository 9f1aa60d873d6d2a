"""A checkout's virtual environment and data mirror, set up with the standard library alone."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"


def python() -> Path:
    """The interpreter of `.venv`, which is made or brought up to date first if need be."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"signbench needs Python 3.11 or newer; this is {sys.version.split()[0]}.")
    interpreter = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(recipe + bytes(ROOT)).hexdigest()[:16]}"
    if not stamp.exists():
        print(f"Installing signbench and its tested libraries into {VENV} ...", file=sys.stderr)
        if not any(interpreter.parent.glob("pip*")):  # also after a set-up that broke off
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        pip = [interpreter, "-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", ".[test]"]
        if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The install failed. Mend what pip reports above, and repeat the command.")
        for old in VENV.glob("installed-*"):
            old.unlink()
        stamp.touch()
    return interpreter


def use_mirror() -> None:
    mirror = ROOT.parent / "shared" / "data"
    if mirror.is_dir():
        os.environ.setdefault("SIGNBENCH_MIRROR", str(mirror))


def become(*arguments: str) -> None:
    """Hand this process over to the environment's Python."""
    command = [str(python()), *arguments]
    if os.name == "nt":  # where exec would return to the prompt at once
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
