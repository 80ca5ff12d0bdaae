"""Judges Bitlathe's answers by the oracle's."""

from typing import NamedTuple

import numpy as np

from tests.differential import oracle
from tests.differential.driver import Run

IMPORTS = "import numpy as np\nimport bitlathe as bl\n\n"


def program(body, parameters):
    """A program from the lines of its function. The last is the expression to return."""
    *lines, result = body.strip("\n").split("\n")
    text = "".join(f"    {line}\n" for line in [*lines, f"return {result}"])
    return f"{IMPORTS}def f({', '.join(parameters)}):\n{text}"


def layout(array):
    return f"{array.dtype.name}{list(array.shape)}"


def describe(source, inputs):
    def strides(array):
        return "" if array.flags.c_contiguous else f" with byte strides {list(array.strides)}"

    lines = [f"# {name}: {layout(array)}{strides(array)}" for name, array in inputs.items()]
    return "\n".join([*lines, source.removeprefix(IMPORTS)])


class Fault(NamedTuple):
    run: Run
    kind: str
    detail: str

    def __str__(self):
        return f"{self.kind} ({self.run}): {self.detail}"


@oracle.quietly
def difference(outputs, expected, any_nan):
    """The kind and the detail of the first difference, if there is one."""
    if len(outputs) != len(expected):
        return "wrong type", f"{len(outputs)} outputs, expected {len(expected)}"
    for index, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
        if got.dtype != wanted.dtype or got.shape != wanted.shape:
            return "wrong type", f"output {index} is {layout(got)}, expected {layout(wanted)}"
        if got.tobytes() == wanted.tobytes():
            continue
        places = np.argwhere(oracle.differing_elements(got, wanted, any_nan))
        if len(places):
            place = tuple(places[0].tolist())
            shown = [f"{x[place]} (0x{x.view(f'u{x.itemsize}')[place]:x})" for x in (got, wanted)]
            where = f"output {index}, {layout(got)}, differs in {len(places)} places; at {list(place)}"
            return "wrong bits", f"{where} it is {shown[0]}, expected {shown[1]}"
    return None


def find_fault(driver, source, inputs, runs, verdict=None, any_nan=True):
    """The first run that departs from the verdict, which is the oracle's unless given."""
    verdict = verdict or oracle.evaluate(source, inputs)
    expected = verdict.outputs
    answers = driver.answers(source, inputs, runs)
    for run, answer in zip(runs, answers, strict=False):
        if expected is None and answer.status == "refused":
            continue
        if answer.status != "ok":
            return Fault(run, answer.status, answer.message)
        if expected is None:
            return Fault(run, "not refused", verdict.refusal)
        if found := difference(answer.outputs, expected, any_nan):
            return Fault(run, *found)
    return None
