"""Plants bugs in the compiler, one at a time, and checks that the random programs catch each.

A mutant is a scratch copy of one source file, linked ahead of the libraries into a scratch case_driver.
Run it as `python -m tests.differential.mutate` from the project's root, after a build.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.jobs import ROOT
from bench.programs import build_folder
from tests.differential.fuzz import SHORT_RUN


class Mutation(NamedTuple):
    title: str
    file: str
    original: str
    planted: str

    def applied(self):
        text = (ROOT / self.file).read_text()
        assert text.count(self.original) == 1, f"{self.file} has changed: bring '{self.title}' up to date"
        return text.replace(self.original, self.planted)


MUTATIONS = [
    Mutation(
        "a rule for unsigned shifts is used on signed ones",
        "compiler/simplify/rules/shifts.cc",
        "x & (ones >> c), Unsigned}",
        "x & (ones >> c)}",
    ),
    Mutation(
        "merged shifts move one bit too far",
        "compiler/simplify/rules/shifts.cc",
        "x >> (c + d),",
        "x >> (c + d + 1),",
    ),
    Mutation(
        "a comparison with a constant loses its boundary",
        "compiler/simplify/rules/comparisons.cc",
        "x < c + 1,",
        "x < c,",
    ),
    # These two change no value, so only the guard pages can catch them.
    Mutation(
        "a wide load may end one byte late",
        "compiler/vectorize/shuffle_load.cc",
        "builder_.kernel().streams[stream].span};",
        "builder_.kernel().streams[stream].span + 1};",
    ),
    Mutation(
        "a table look-up loads one entry too many",
        "compiler/vectorize/bundler_loads.cc",
        "entry < table.entries ?",
        "entry <= table.entries ?",
    ),
]


def run_changed(command, changes):
    """Runs one of the build's commands with the values of some flags replaced."""
    words = shlex.split(command.removeprefix(": && ").removesuffix(" && :"))
    for flag, values in changes.items():
        if flag in words:
            words[words.index(flag) + 1 : words.index(flag) + 2] = map(str, values)
    subprocess.run(
        [word for word in words if "--dependency-file" not in word], cwd=build_folder(), check=True
    )


def build_mutant(mutation, folder):
    listing = ["ninja", "-C", build_folder(), "-t", "commands", "case_driver"]
    commands = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    (compile_command,) = (line for line in commands if line.rstrip('"').endswith(mutation.file))
    source, object_file = folder / "mutant.cc", folder / "mutant.o"
    source.write_text(mutation.applied())
    run_changed(compile_command, {"-c": [source], "-o": [object_file], "-MF": [folder / "mutant.d"]})
    (folder / "tests").mkdir()
    run_changed(commands[-1], {"-o": [folder / "tests/case_driver", object_file]})


def first_fault(folder):
    """Runs the random programs of the ordinary test suite on a build."""
    command = [sys.executable, "-m", "tests.differential.fuzz", f"--count={SHORT_RUN}", "--max-faults=1"]
    environment = os.environ | {"BITLATHE_BUILD_DIR": str(folder)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    found = done.stdout.startswith("seed ")
    assert done.returncode == int(found), done.stderr
    return done.stdout.partition("\n\n")[0] if found else None


def main():
    assert first_fault(build_folder()) is None, "the programs fail with no bug planted"
    survivors = 0
    for mutation in MUTATIONS:
        with tempfile.TemporaryDirectory(prefix="bitlathe-mutant-") as folder:
            build_mutant(mutation, Path(folder))
            fault = first_fault(folder)
        survivors += fault is None
        print(f"== {mutation.title}: {f'caught by {fault}' if fault else 'SURVIVED'}\n", flush=True)
    print(f"{len(MUTATIONS) - survivors} of {len(MUTATIONS)} planted bugs were caught")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
