"""Exports the differential suite's random programs for AArch64, and compares them with NumPy under QEMU.

Run it as `python -m tests.export.fuzz` from the project's root.
"""

import argparse
import collections
import itertools
import sys
import tempfile
from typing import NamedTuple

from tests.differential import oracle
from tests.differential.compare import find_fault, layout
from tests.differential.driver import Answer, Run
from tests.differential.generator import generate
from tests.export import harness

MACHINES = [harness.ARM, harness.ARM_DOTPROD, harness.ARM_SVE2]
BATCH = 200  # Programs in one link and one QEMU process.
NEEDS_THE_RUNTIME = ("only the runtime has", "bulk data", "depends on the data")
STATUSES = {harness.OK: "ok", harness.BAD_INDEX: "refused", harness.CRASHED: "crashed"}


class Answered(NamedTuple):
    """Stands for a Driver whose one answer is known already."""

    answer: Answer

    def answers(self, *_):
        return [self.answer]


def fuzz(seeds, machine, generate=generate):
    """A tally of what was compared, and a report of each fault."""
    tally, reports, exports = collections.Counter(), [], []
    with tempfile.TemporaryDirectory() as folder, harness.Batch(machine, folder) as batch:

        def judge(seed, case, answer):
            runs = [Run(str(machine), True, "front" if seed % 2 else "back")]
            verdict = oracle.evaluate(case.source, case.inputs)
            tally["refused by NumPy" if verdict.outputs is None else f"compared as {machine} code"] += 1
            if fault := find_fault(Answered(answer), case.source, case.inputs, runs, verdict):
                reports.append(f"seed {seed}: {fault}\n{case}")

        for seed in seeds:
            case = generate(seed)
            case.inputs.update({name: array.copy(order="C") for name, array in case.inputs.items()})
            try:
                layouts = {name: layout(array) for name, array in case.inputs.items()}
                exports.append((seed, case, batch.add(f"case{seed}", case.source, layouts)))
            except harness.ExportError as error:
                if "decides a shape" in error.args[1]:
                    tally["not exported, since an input's value decides a shape"] += 1
                elif any(cause in error.args[1] for cause in NEEDS_THE_RUNTIME):
                    tally["not exported, since it scatters or has a size from the data"] += 1
                else:
                    judge(seed, case, Answer(*error.args))
        calls = [harness.Call(header, case.inputs, seed % 3 * 2, seed % 2) for seed, case, header in exports]
        for (seed, case, _), (status, outputs) in zip(exports, batch.call_each(calls), strict=True):
            judge(seed, case, Answer(STATUSES.get(status, "failed"), f"status {status}", outputs))
    return tally, reports


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="the first seed; each gives one program")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    options = parser.parse_args()

    seeds = range(options.seed, options.seed + options.count)
    batches = [seeds[first : first + BATCH] for first in range(0, len(seeds), BATCH)]
    return harness.report(map(fuzz, batches, itertools.cycle(MACHINES)))


if __name__ == "__main__":
    sys.exit(main())
