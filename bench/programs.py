"""Where the build leaves its programs."""

import os
from pathlib import Path

from bench.jobs import ROOT


def build_folder() -> Path:
    return Path(os.environ.get("BITLATHE_BUILD_DIR", ROOT / "build")).resolve()


def built(name: str) -> str:
    """The path of a program in the build folder, such as "bin/bitlathe"."""
    path = build_folder() / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run scripts/build, or set BITLATHE_BUILD_DIR")
    return str(path)
