"""The rows on running kernels: speed beside the peers and the floor, threads, and memory."""

import statistics
from collections.abc import Iterable, Iterator

from bench import jobs
from bench.peers import TITLES
from bench.programs import built
from bench.report import Figure, mean, milliseconds, print_table, worst
from bench.session import Result, Session, peak_bytes


def _speedups(results: list[Result], peers: Iterable[str] = TITLES) -> dict[str, float]:
    """Bitlathe's speed over the fastest of these peers, on each job that one of them ran."""
    times = {r.name: [r.peers[peer].warm_s for peer in peers if peer in r.peers] for r in results}
    return {r.name: min(times[r.name]) / r.warm_s for r in results if times[r.name]}


def _over_floor(results: list[Result]) -> dict[str, float]:
    return {result.name: result.warm_s / result.floor_s for result in results}


def _peer_cell(result: Result, peer: str) -> str:
    timing = result.peers.get(peer)
    return milliseconds(timing.warm_s) + ("" if timing.exact else "*") if timing else "-"


def _compare(session: Session, title: str, names: list[str], size: str) -> list[Result]:
    results = [session.result(name, size) for name in names]
    peers = [peer for peer in TITLES if any(peer in r.peers or peer in r.refusals for r in results)]
    speedups, over_floor = _speedups(results), _over_floor(results)
    header = ["job", "compile", "Bitlathe", "floor", "time ÷ floor", *(TITLES[peer] for peer in peers)]
    rows = [
        [r.name, *map(milliseconds, (r.compile_s, r.warm_s, r.floor_s)), f"{over_floor[r.name]:.2f}"]
        + [_peer_cell(r, peer) for peer in peers]
        for r in results
    ]
    if speedups:
        header.append("speed ÷ fastest")
        for name, row in zip(names, rows, strict=True):
            row.append(f"{speedups[name]:.2f}" if name in speedups else "-")
    print_table(f"{title}, `{size}` size, in milliseconds", header, rows)
    if results:
        print(f"\nTime ÷ floor has a geometric mean of {statistics.geometric_mean(over_floor.values()):.2f}.")
    if suspect := [name for name, ratio in over_floor.items() if ratio < 0.7]:
        print(f"The floor is too slow to believe for {', '.join(suspect)}: was the machine busy?")
    if any(not timing.exact for result in results for timing in result.peers.values()):
        print("A star marks bits that differ from NumPy's. Such a time still counts.")
    for result in results:
        for peer, reason in result.refusals.items():
            print(f"- {TITLES[peer]} cannot run {result.name}: {reason}")
    return results


def speed(session: Session) -> Iterator[Figure]:
    for size in session.sizes:
        results = _compare(session, "Workloads", session.workloads, size)
        title = f"`{size}`: speed over the fastest peer"
        if size == "cache":
            yield from mean(title, _speedups(results), "at least", 3.2)
            yield from worst(title, _speedups(results), "at least", 1.3)
            yield from mean("`cache`: speed over NumPy", _speedups(results, ["numpy"]), "at least", 10)
        if size == "memory":
            yield from mean("`memory`: time over the memory floor", _over_floor(results), "at most", 1.2)
            yield from worst("`memory`: time over the memory floor", _over_floor(results), "at most", 1.6)
            yield from worst(title, _speedups(results), "at least", 1 / 1.1)


def formats(session: Session) -> Iterator[Figure]:
    """At `cache` size, unless the chosen sizes leave it out."""
    for size in ["cache"] if "cache" in session.sizes else session.sizes:
        results = _compare(session, "Further formats", session.formats, size)
        if size == "cache":
            title = "further formats, `cache`: speed over XLA"
            yield from mean(title, _speedups(results, ["jax"]), "at least", 3)
            yield from worst(title, _speedups(results, ["jax"]), "at least", 0.9)


def threads(session: Session) -> Iterator[Figure]:
    rows, gains = [], {}
    for name in session.workloads:
        arrays = jobs.inputs(name, "cache")
        arguments = session.arguments(jobs.path(name), arrays)
        times = []
        for count in ("1", "2"):
            session.check([*arguments, "--threads", count], jobs.expected(name, arrays))
            times.append(session.time([*arguments, "--threads", count])["warm_s"])
        gains[name] = times[0] / times[1]
        rows.append([name, *map(milliseconds, times), f"{gains[name]:.2f}"])
    print_table("Threads, `cache` size, in milliseconds", ["job", "one", "two", "gain"], rows)
    yield from mean("`cache`: two threads over one", gains, "at least", 1.6)


def mib_beyond_tensors(session: Session, name: str, traffic: int) -> float:
    arrays = jobs.scaled_inputs(name, traffic)
    tensors = sum(array.nbytes for array in [*arrays.values(), *jobs.expected(name, arrays)])
    peak = peak_bytes([built("bin/bitlathe"), "bench", *session.arguments(jobs.path(name), arrays)])
    return (peak - tensors) / (1 << 20)


def footprint(session: Session) -> Iterator[Figure]:
    """Peak resident memory beyond the tensors, less the same at `tiny` size: the program and LLVM."""
    rows, extra = [], {}
    for name in session.workloads:
        small, large = (mib_beyond_tensors(session, name, jobs.SIZES[size]) for size in ("tiny", "memory"))
        extra[name] = large - small
        rows.append([name, *(f"{mib:.1f}" for mib in (small, large, extra[name]))])
    header = ["job", "`tiny`", "`memory`", "difference"]
    print_table("Peak resident memory beyond inputs and outputs, in MiB", header, rows)
    yield from worst("`memory`: MiB beyond inputs, outputs and the process itself", extra, "under", 16)
