"""The row on exports: the C example beside the JIT's kernel, each on one thread."""

import statistics
from collections.abc import Iterator

from bench import jobs
from bench.programs import built
from bench.report import Figure, milliseconds, print_table, worst
from bench.session import Session, output_of

_FRAMES = [(640, 480), (1920, 1080), (3840, 2160), (4056, 3040), (8064, 6048)]
_ROUNDS = 5  # The two take turns, so that a disturbance hits both.


def beside_the_jit(session: Session) -> Iterator[Figure]:
    program, folder, example = str(jobs.path("raw10")), session.folder, str(session.folder / "decode_raw10")
    output_of([built("bin/bitlathe"), "export", program, "packed=uint8[-1,-1]", "-o", str(folder)])
    source = jobs.ROOT / "examples/c/decode_raw10.c"
    output_of(["cc", "-O2", f"-I{folder}", str(source), str(folder / "libraw10.a"), "-o", example])
    rows, ratios = [], {}
    for width, height in _FRAMES:
        arguments = [program, f"packed=uint8[{height},{width * 5 // 4}]", "--engine", "jit", "--threads", "1"]
        exported, jit = [], []
        for _ in range(_ROUNDS):
            exported.append(float(output_of([example, str(width), str(height)]).split()[-2]) * 1e-6)
            jit.append(session.time(arguments)["run_s"])
        times, frame = [statistics.median(exported), statistics.median(jit)], f"{width} x {height}"
        ratios[frame] = times[0] / times[1]
        rows.append([frame, *map(milliseconds, times), f"{ratios[frame]:.2f}"])
    print_table("RAW10 on one thread, in milliseconds", ["frame", "export", "JIT", "export ÷ JIT"], rows)
    yield from worst("an export's time over the JIT's", ratios, "at most", 1.1)
