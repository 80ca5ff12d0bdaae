"""Bitlathe's engine, in this process. It is for the `bitlathe` package to use: see that for the interface."""

import os
import warnings
from pathlib import Path

from bitlathe_engine import _native
from bitlathe_engine._native import Cancellation, Failure, Program

__all__ = ["Cancellation", "Engine", "Failure", "Program"]

_PROGRAMS = Path(__file__).absolute().parent / "bin"
_ENGINE_KINDS = {"auto": 1, "jit": 2, "interpreter": 3}  # bitlathe.v1.EngineKind
_INVALID_ARGUMENT = 3

os.register_at_fork(
    before=_native.before_fork,
    after_in_parent=_native.after_fork_in_parent,
    after_in_child=_native.after_fork_in_child,
)


def _number(variable: str, default: int, least: float, most: float) -> float:
    text = os.environ.get(variable)
    if not text:
        return default
    try:
        if least <= float(text) <= most:
            return float(text)
    except ValueError:
        pass
    raise Failure(_INVALID_ARGUMENT, f"{variable} is '{text}', but must be a number from {least} to {most}")


def _default_kind() -> int:
    name = os.environ.get("BITLATHE_ENGINE") or "auto"
    if name not in _ENGINE_KINDS:
        raise Failure(_INVALID_ARGUMENT, f"BITLATHE_ENGINE is '{name}', but must be auto, jit or interpreter")
    return _ENGINE_KINDS[name]


def _users_cache_folder() -> str:
    """Empty for a user who has no home."""
    for base in os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"):
        if os.path.isabs(base):
            return os.path.join(base, "bitlathe", "kernels")
    return ""


class Engine:
    """Thread-safe. It goes on working after a fork, in parent and child."""

    def __init__(self) -> None:
        settings = (
            os.fsencode(_PROGRAMS / "bitlathe-server"),  # It serves as the compile worker too.
            os.environ.get("BITLATHE_CPU", ""),
            int(_number("BITLATHE_THREADS", 0, 0, 4096)),
            _number("BITLATHE_MAX_COMPILE_SECONDS", 60, 0.001, 10**9),
            _default_kind(),
        )
        chosen = os.environ.get("BITLATHE_CACHE_DIR")
        folder = _users_cache_folder() if chosen is None else chosen and os.path.abspath(chosen)
        try:
            self._engine = _native.Engine(*settings, os.fsencode(folder))
        except Failure as failure:
            if chosen is not None:
                raise
            self._engine = _native.Engine(*settings, b"")
            warnings.warn(f"kernels will not be kept on disk: {failure.args[1]}", stacklevel=2)

    def prepare(self, graph: bytes) -> Program:
        """Reads a serialised `bitlathe.v1.Graph`."""
        return self._engine.prepare(graph)

    def stats(self) -> bytes:
        """Gives a serialised `bitlathe.v1.Stats`."""
        return self._engine.stats()
