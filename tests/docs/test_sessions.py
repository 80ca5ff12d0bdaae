"""The guide and the architecture page print what they show."""

import re
import tempfile
from pathlib import Path

import pytest

from bench.jobs import ROOT
from tests.docs.sessions import files_in, matches, outputs_of, steps_in

GUIDE = (ROOT / "docs/guide.md").read_text()
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


def test_the_guide():
    steps = steps_in(GUIDE)
    assert any(step.command.startswith("ruby") for step in steps)
    # pytest's own folders can be longer than a socket's path may be.
    with tempfile.TemporaryDirectory(prefix="bitlathe-") as folder:
        for name, text in files_in(GUIDE).items():
            Path(folder, name).write_text(text)
        outputs = outputs_of(steps, folder)
    for step, printed in zip(steps, outputs, strict=True):
        assert matches(step.shown, printed), f"$ {step.command}\n{printed}"


def test_the_architecture_page_quotes_its_program():
    program = re.search(r"```python\n(.*?)```", ARCHITECTURE, re.DOTALL)[1]
    assert program in (ROOT / "examples/raw10.py").read_text()


def unnumbered_lines(listing):
    """The numbers and the order of values follow a hash, which changes whenever an operation is added."""
    return re.sub(r"(%|\bv)\d+", r"\1", listing).splitlines(keepends=True)


def instructions(assembly):
    """Each vector instruction's name and constant, which are what versions of LLVM agree on."""
    return set(re.findall(r"^\s+(v\w+)\s+(\$\d+)?", assembly, re.MULTILINE))


@pytest.mark.parametrize("stage", ["graph", "rules", "optimized", "loops", "llvm", "asm"])
def test_the_architecture_page_quotes_real_output(stage):
    """The stages that depend on the processor name one, so the host makes no difference."""
    (step,) = [step for step in steps_in(ARCHITECTURE) if f"--stage {stage}" in step.command]
    (printed,) = outputs_of([step], ROOT)
    if stage == "asm":
        assert set() < instructions(step.shown) <= instructions(printed), printed
    elif stage in ("optimized", "loops", "llvm"):
        for shown in unnumbered_lines(step.shown):
            assert any(matches(shown, line) for line in unnumbered_lines(printed)), shown + printed
    else:
        assert matches(step.shown, printed), printed


@pytest.mark.parametrize("printed", ["a 1 ms\nb\n", "a 1 s\nc\n", "a 1 ms\nc\nd\n", "a\n1 ms\nc\n", ""])
def test_other_output_does_not_match(printed):
    shown = "a ... ms\n...\nc\n"
    assert matches(shown, "a 1 ms\nb\nc\n")
    assert not matches(shown, printed)
