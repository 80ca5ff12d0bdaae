"""Compares random programs between NumPy, the interpreter and compiled code, and shrinks what differs.

Run it as `python -m tests.differential.fuzz` from the project's root.
"""

import argparse
import collections
import functools
import multiprocessing
import sys
from pathlib import Path

from bench.jobs import input_flags
from tests.differential import oracle
from tests.differential.compare import find_fault
from tests.differential.driver import AVX2_CPU, COMPILED, EVERY_RUN, INTERPRETED, WIDE_CPU, Driver, compiled
from tests.differential.generator import generate
from tests.differential.shrink import shrink

SHORT_RUN = 1500  # How many programs the ordinary test suite runs.

# Compiling costs the most, so a seed gets one of the ways: mostly the optimised ones.
SHARE_OF_SEEDS = [[*COMPILED, compiled(AVX2_CPU)][way] for way in (0, 1, 4, 2, 0, 1, 4, 3, 1, 0)]


def runs_for(seed, engines):
    one = INTERPRETED + SHARE_OF_SEEDS[seed % len(SHARE_OF_SEEDS)]
    wide = INTERPRETED[:1] + compiled(WIDE_CPU, optimize=seed % 5 > 0)
    return {"interpreter": INTERPRETED, "one": one, "all": EVERY_RUN, "wide": wide}[engines]


def traits(case, verdict, runs):
    """What the tally says of a case."""
    yield "programs"
    if verdict.outputs is None:
        yield "refused by NumPy, so never run"
        return
    yield "compared with NumPy's bits"
    yield from {f"run on {run.engine}, {'' if run.optimize else 'not '}optimised" for run in runs}
    if any(not array.flags.c_contiguous for array in case.inputs.values()):
        yield "with a strided, reversed or broadcast input"
    if any(array.size >= 100_000 for array in case.inputs.values()):
        yield "with an input of 100,000 elements or more"


def report(driver, seed, case, fault, folder):
    runs = list(dict.fromkeys([INTERPRETED[0], fault.run]))

    def fault_of(candidate):
        return find_fault(driver, candidate.source, candidate.inputs, runs)

    def still_fails(candidate):
        found = fault_of(candidate)
        same_cause = found and (
            fault.kind not in ("refused", "failed") or found.detail[-12:] == fault.detail[-12:]
        )
        return same_cause and (found.run, found.kind) == (fault.run, fault.kind)

    small = shrink(case, still_fails)
    text = f"seed {seed}: {fault_of(small) or fault}\n{small}"
    if folder:
        folder = folder / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "case.py").write_text(small.source)
        text += f"# bitlathe check {folder}/case.py {' '.join(input_flags(small.inputs, folder))}\n"
    return text


def fuzz(seeds, engines="one", max_faults=1, folder=None, huge=False):
    """A tally of what was compared, and a report of each fault."""
    tally, reports = collections.Counter(), []
    with Driver() as driver:
        for seed in seeds:
            case, runs = generate(seed, huge), runs_for(seed, engines)
            verdict = oracle.evaluate(case.source, case.inputs)
            tally.update(traits(case, verdict, runs))
            if fault := find_fault(driver, case.source, case.inputs, runs, verdict):
                reports.append(report(driver, seed, case, fault, folder))
                if len(reports) >= max_faults:
                    break
    return tally, reports


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="the first seed; each gives one program")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    about = (
        "beside the interpreter, run no compiled form, one chosen by the seed, all four, or 64-byte vectors"
    )
    parser.add_argument("--engines", choices=["interpreter", "one", "all", "wide"], default="one", help=about)
    parser.add_argument("--huge", action="store_true", help="use inputs of millions of elements")
    parser.add_argument("--processes", type=int, default=1, help="how many work at once")
    parser.add_argument("--max-faults", type=int, default=5, help="stop after about this many")
    parser.add_argument(
        "--save", type=Path, metavar="DIR", help="keep shrunk cases here, with row-major inputs"
    )
    options = parser.parse_args()

    seeds = range(options.seed, options.seed + options.count)
    length = 20 if options.huge else 1000
    batches = [seeds[i : i + length] for i in range(0, len(seeds), length)]
    fuzz_batch = functools.partial(
        fuzz, engines=options.engines, max_faults=options.max_faults, folder=options.save, huge=options.huge
    )
    total, faults = collections.Counter(), 0
    with multiprocessing.Pool(options.processes) as pool:
        for tally, reports in pool.imap_unordered(fuzz_batch, batches):
            total += tally
            faults += len(reports)
            for text in reports:
                print(text, flush=True)
            print(f"{total['programs']:,} programs, {faults} faults", file=sys.stderr)
            if faults >= options.max_faults:
                break
    for trait, count in sorted(total.items()):
        print(f"{count:9,} {trait}")
    print(f"{faults:9,} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
