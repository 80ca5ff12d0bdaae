"""Times random programs from their text to their first compiled result, and lists the slowest.

Run it as `python -m tests.differential.compile_times` from the project's root.
"""

import argparse
import statistics
import time

from tests.differential.driver import Driver, compiled
from tests.differential.generator import generate


def seconds_by_seed(seeds):
    seconds = {}
    with Driver() as driver:
        for seed in seeds:
            case = generate(seed)
            start = time.perf_counter()
            (answer,) = driver.answers(case.source, case.inputs, compiled("host")[:1])
            if answer.status == "ok":
                seconds[seed] = time.perf_counter() - start
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=5100, help="how many programs")
    options = parser.parse_args()
    seconds = seconds_by_seed(range(options.seed, options.seed + options.count))
    print(f"{len(seconds):,} programs ran; the median took {statistics.median(seconds.values()):.3f} s")
    print(f"{sum(taken > 1 for taken in seconds.values())} took over 1 s")
    for seed in sorted(seconds, key=seconds.get, reverse=True)[:8]:
        print(f"seed {seed}: {seconds[seed]:.2f} s")


if __name__ == "__main__":
    main()
