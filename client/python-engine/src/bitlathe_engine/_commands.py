"""The entry points of the wheel's two commands. Each becomes the program of its name."""

import os
import signal
import sys
from typing import NoReturn

from bitlathe_engine import _PROGRAMS


def _become(name: str) -> NoReturn:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(_PROGRAMS / name, [name, *sys.argv[1:]])


def command() -> NoReturn:
    _become("bitlathe")


def server() -> NoReturn:
    _become("bitlathe-server")
