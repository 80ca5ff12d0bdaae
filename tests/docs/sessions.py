"""Reads the shell sessions that a page shows, and runs them.

In a `console` block, a command follows `$ ` and its output follows the command. `...` stands for any text,
and on a line of its own for any lines. A block that follows "Save this as `NAME`:" is a file.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.jobs import ROOT
from bench.programs import built

END_OF_OUTPUT = "\0"


class Step(NamedTuple):
    command: str
    shown: str


def steps_in(page):
    session = "".join(re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    pattern = r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)"
    return [Step(*found) for found in re.findall(pattern, session, re.MULTILINE)]


def files_in(page):
    return dict(re.findall(r"Save this as `(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL))


def outputs_of(steps, folder):
    """What each command prints on either stream, when one shell runs them all."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BITLATHE_")}
    programs = [Path(built("bin/bitlathe")).parent, Path(sys.executable).parent, os.environ["PATH"]]
    environment |= {"PATH": os.pathsep.join(map(str, programs)), "CHECKOUT": str(ROOT)}
    script = "".join(f"{step.command}\nprintf '\\0'\n" for step in steps)
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryDirectory() as caches:
        environment["XDG_CACHE_HOME"] = caches
        streams = {"stdout": log, "stderr": log}
        shell = subprocess.Popen(
            ["bash", "-c", script], cwd=folder, env=environment, process_group=0, **streams
        )
        try:
            shell.wait(timeout=120)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # With any server that the session left running.
        log.seek(0)
        return log.read().split(END_OF_OUTPUT)[: len(steps)]


def matches(shown, printed):
    lines = (
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines), printed) is not None
