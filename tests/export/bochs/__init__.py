"""Runs AVX-512 code under Bochs, since QEMU has none.

Bochs emulates a whole PC, so the runner is linked for a bare machine, and finds all its jobs in memory.
It gets too many instructions wrong to judge random programs; docs/export.md lists some.
"""

import io
import os
import subprocess
from pathlib import Path

from tests.export import harness

AVX512 = harness.Machine("x86-64-v4", "x86_64")

HERE = Path(__file__).parent
IMAGE_START, JOBS_START, HEAP_START = 2 << 20, 6 << 20, 256 << 20
CYLINDER_BYTES = 16 * 63 * 512
SETTINGS = """
megs: 512
cpu: model=corei7_skylake_x, reset_on_triple_fault=0
display_library: term
floppya: 1_44=boot, status=inserted
boot: floppy
ata0-master: type=disk, path=disk, mode=flat
port_e9_hack: enabled=1
speaker: enabled=0
sound: driver=dummy
log: log
panic: action=fatal
"""


class Batch(harness.Batch):
    def call_each(self, calls):
        jobs = b"".join(self.job(*call) for call in calls)
        assert JOBS_START + len(jobs) < HEAP_START
        (self.folder / "bochsrc").write_text(SETTINGS)
        places = {"IMAGE_START": IMAGE_START, "JOBS_START": JOBS_START, "HEAP_START": HEAP_START}
        bare = ["cc", "-static", "-nostdlib", "-fno-pie", "-Wl,--oformat=binary,--build-id=none,-N"]
        bare += [f"-DJOBS_END={JOBS_START + len(jobs)}", *(f"-D{name}={at}" for name, at in places.items())]
        self.run_here(*bare, HERE / "boot.S", "-Wl,-Ttext=0x7C00,-e0", "-oboot")
        bare += ["-ffreestanding", "-fno-stack-protector", f"-Wl,-Ttext={IMAGE_START:#x},-estart", "-oimage"]
        self.run_here(*bare, HERE / "libc.c", *self.sources())
        image = (self.folder / "image").read_bytes()
        assert IMAGE_START + len(image) < JOBS_START - (1 << 20)  # The rest is for its zeroed data.
        disk = image.ljust(JOBS_START - IMAGE_START, b"\0") + jobs
        (self.folder / "disk").write_bytes(disk + bytes(-len(disk) % CYLINDER_BYTES + CYLINDER_BYTES))

        # Debian's Bochs starts in its debugger, which `c` leaves. It always ends with a failure.
        done = subprocess.run(
            ["bochs", "-q", "-f", "bochsrc"],
            input=b"c\nq\n",
            capture_output=True,
            cwd=self.folder,
            env=os.environ | {"TERM": "vt100"},
            timeout=600,
            check=False,
        )
        answers = done.stdout.partition(b"<answers>")[2]
        assert b"</answers>" in answers, (self.folder / "log").read_text()[-3000:]
        stream = io.BytesIO(answers.rpartition(b"</answers>")[0])
        return [harness.read_result(stream, call.header) for call in calls]
