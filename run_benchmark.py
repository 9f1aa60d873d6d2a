"""signbench from a checkout. If this Python lacks it, it is installed into .venv and run there."""

import sys
from importlib.util import find_spec
from pathlib import Path

from tools import environment

if __name__ == "__main__":
    # Left on the path, this folder's `datasets` would shadow Hugging Face's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != environment.ROOT]
    environment.use_mirror()
    if not find_spec("signbench"):
        environment.become(__file__, *sys.argv[1:])

    from signbench.benchmark.cli import main

    sys.exit(main())
