"""Whatever happens to the caches costs only speed."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.reliability.harness import JIT, MIB, check, random_bytes
from tests.server.harness import Server

X = random_bytes(5000)


def sources_of_kernels(server, count=8):
    reports = [check(server, f"x ^ {i + 1}", X, options=JIT) for i in range(count)]
    return [(report.kernels_compiled, report.kernels_from_disk) for report in reports]


def test_damaged_files_are_compiled_again_and_mended(tmp_path):
    with Server("--cache-dir", tmp_path) as server:
        sources_of_kernels(server)
    files = sorted(tmp_path.iterdir())
    contents = [file.read_bytes() for file in files]
    flipped = bytearray(contents[2])
    flipped[200] ^= 1
    damage = [b"", contents[1][:-1], flipped, contents[4], contents[3], bytes(len(contents[5]))]
    damage += [contents[6] + b"\n", random_bytes(len(contents[7])).tobytes()]
    for file, content in zip(files, damage, strict=True):
        file.write_bytes(content)
    for expected in [(1, 0), (0, 1)]:
        with Server("--cache-dir", tmp_path) as server:
            assert sources_of_kernels(server) == [expected] * 8


def test_the_folder_may_vanish(tmp_path):
    with Server("--cache-dir", tmp_path / "cache") as server:
        shutil.rmtree(tmp_path / "cache")
        assert sources_of_kernels(server) == [(1, 0)] * 8


def test_a_full_disk(tmp_path):
    mount = f'mount -t tmpfs -o size=12k,mode=700 none "{tmp_path}" && exec "$@"'
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    with Server("--cache-dir", tmp_path, "--max-kernels", 1, launcher=launcher) as server:
        assert sources_of_kernels(server) == [(1, 0)] * 8
        disk = f"/proc/{server.process.pid}/root{tmp_path}"
        assert (shutil.disk_usage(disk).free, len(os.listdir(disk))) == (0, 3)
        assert sources_of_kernels(server) == [(0, 1)] * 3 + [(1, 0)] * 5


def test_a_limit_on_the_size_of_files(tmp_path):
    with Server("--cache-dir", tmp_path, launcher=["prlimit", "--fsize=600"]) as server:
        assert sources_of_kernels(server) == [(1, 0)] * 8
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [JIT, {}], ids=["jit", "auto"])
def test_kernels_and_programs_are_evicted_while_they_run(options):
    x = random_bytes(2 * MIB)
    with Server("--max-kernels", 1, "--max-programs", 1) as server, ThreadPoolExecutor(8) as pool:
        expressions = [f"np.cumsum(x ^ {1 + i % 12}, dtype=np.uint8)[::-1] + {1 + i % 5}" for i in range(48)]
        list(pool.map(lambda expression: check(server, expression, x, options=options), expressions))
        stats = server.GetStats()
        assert stats.kernel_evictions > 0 and stats.loaded_kernels == 1
