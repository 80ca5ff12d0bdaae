"""The row on a file far larger than the memory allowed: RAW10 beside only moving its bytes. It needs root."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench import jobs
from bench.control_group import memory_group
from bench.programs import built
from bench.report import Figure, print_table, worst
from bench.session import Session, WrongResultError, output_of, peak_bytes

_CAP = 512 << 20
_ROW_BYTES = 5000
_BLOCK_ROWS = 2000
_BLOCKS = 1000


def _blocks(block: np.ndarray) -> Iterator[np.ndarray]:
    """Each is `block` turned by another number of rows, so that a misplaced slab shows."""
    return (np.roll(block, number, axis=0) for number in range(_BLOCKS))


def _cold_seconds(command: list[str], source: Path) -> float:
    """With the input on the disk alone, and until the output is there too."""
    os.sync()
    with source.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.perf_counter()
    output_of(command)
    os.sync()
    return time.perf_counter() - start


def under_a_cap(session: Session) -> Iterator[Figure]:
    source, pixels, counts, program = (
        session.folder / name for name in ("frames.raw", "pixels.raw", "counts.npy", "more.py")
    )
    block = np.random.default_rng(0).integers(0, 256, (_BLOCK_ROWS, _ROW_BYTES), np.uint8)
    decoded = jobs.load(jobs.path("raw10"))(block)
    with source.open("wb") as frames:
        frames.writelines(part.data for part in _blocks(block))

    def run(result: str, output: Path) -> list[str]:
        program.write_text(f"{jobs.path('raw10').read_text()}\ndef more(packed):\n    return {result}\n")
        layout = f"packed={source}:uint8[-1,{_ROW_BYTES}]"
        return [built("bin/bitlathe"), "run", f"{program}:more", layout, "-o", str(output)]

    read = f"dd if={source} of=/dev/null bs=8M status=none"
    write = f"dd if=/dev/zero of={pixels} bs={decoded.nbytes} count={_BLOCKS} status=none"
    times = {}
    with memory_group(_CAP) as capped:
        floor = _cold_seconds([*capped, "sh", "-c", f"{read} && {write}"], source)
        pixels.unlink()
        times["decode"] = floor, _cold_seconds([*capped, *run("raw10(packed)", pixels)], source)
        with pixels.open("rb") as file:
            if any(file.read(part.nbytes) != part.tobytes() for part in _blocks(decoded)) or file.read(1):
                raise WrongResultError("the large file's pixels are not NumPy's")
        pixels.unlink()
        floor = _cold_seconds([*capped, "sh", "-c", read], source)
        command = run("np.bincount(raw10(packed).ravel(), minlength=1024)", counts)
        times["histogram"] = floor, _cold_seconds([*capped, *command], source)
    if not jobs.identical([np.load(counts)], [np.bincount(decoded.ravel(), minlength=1024) * _BLOCKS]):
        raise WrongResultError("the large file's histogram is not NumPy's")
    head_mib = peak_bytes(run("packed[:8]", counts)) / (1 << 20)
    source.unlink()

    rows = [
        [job, f"{floor:.1f}", f"{ours:.1f}", f"{floor / ours:.2f}"] for job, (floor, ours) in times.items()
    ]
    print_table("10 GB of RAW10 in 512 MiB, in seconds", ["job", "dd", "Bitlathe", "speed over dd"], rows)
    ratios = {job: floor / ours for job, (floor, ours) in times.items()}
    yield from worst("10 GB file: speed over only moving its bytes", ratios, "at least", 0.7)
    yield Figure("10 GB file: MiB for its first rows", head_mib, "under", 150)
