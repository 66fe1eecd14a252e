"""Starts Tabletop Studio from a checkout, in the environment that `./run` made."""

import os
import sys
from pathlib import Path

VENV = Path(__file__).resolve().parent / ".venv"

if __name__ == "__main__":
    python = VENV / "bin" / "python"
    if python.exists() and Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(python, [str(python), __file__, *sys.argv[1:]])

    from importlib.util import find_spec

    if find_spec("pybullet") is None:
        sys.exit("Tabletop Studio is not installed yet. Start it once with ./run")

    from studio.cli.main import main

    sys.exit(main())
