"""The examples give plain NumPy's exact bytes through the real programs, from vector code."""

import json
import platform
import re

import pytest

from bench import jobs

EXAMPLES = jobs.WORKLOADS + jobs.FORMATS + jobs.PIPELINES


def assert_exact(bitlathe, folder, name, size, *flags):
    arrays = jobs.inputs(name, size)
    bitlathe("run", jobs.path(name), *jobs.input_flags(arrays, folder), "-o", folder / "out.npz", *flags)
    assert jobs.identical(jobs.read_outputs(folder / "out.npz"), jobs.expected(name, arrays))
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize("name", EXAMPLES)
def test_through_a_server(bitlathe, server, tmp_path, name):
    def compiles():
        return json.loads(bitlathe("stats", "--json", "--server", server).stdout)["kernel_compiles"]

    at_first = compiles()
    for size in ("tiny", "cache"):
        assert_exact(bitlathe, tmp_path, name, size, "--engine", "jit", "--server", server)
    after_one_request = compiles()
    assert after_one_request > at_first or name == "histogram"  # That one is a routine, with no kernel.
    assert_exact(bitlathe, tmp_path, name, "cache", "--engine", "jit", "--server", server)
    assert compiles() == after_one_request


@pytest.mark.long
@pytest.mark.parametrize("name", EXAMPLES)
def test_memory_size_in_process(bitlathe, tmp_path, name):
    assert_exact(bitlathe, tmp_path, name, "memory", "--engine", "jit")


def innermost_loops(assembly):
    """The instructions from each label to a jump back to it, where that holds no other such loop."""
    labels, loops = {}, []
    lines = [line.split("#")[0].strip() for line in assembly.splitlines()]
    for number, line in enumerate(lines):
        if line.endswith(":"):
            labels[line[:-1]] = number
        elif (jump := re.fullmatch(r"j\w+\s+(\S+)", line)) and jump[1] in labels:
            loops.append((labels[jump[1]], number))
    inner = [a for a in loops if not any(a != b and a[0] <= b[0] and b[1] <= a[1] for b in loops)]
    return [[line for line in lines[start:end] if line and line[0] != "."] for start, end in inner]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 assembly")
@pytest.mark.parametrize("name", jobs.WORKLOADS)
def test_inner_loop_is_vector_code(bitlathe, tmp_path, name):
    flags = jobs.input_flags(jobs.inputs(name, "cache"), tmp_path)
    assembly = bitlathe("explain", jobs.path(name), *flags, "--stage", "asm", "--cpu", "x86-64-v3").stdout
    loops = innermost_loops(assembly)
    vector_loops = [loop for loop in loops if sum("ymm" in line for line in loop) >= 0.4 * len(loop)]
    assert vector_loops, assembly
    assert not [line for loop in loops for line in loop if re.match(r"i?div", line)]
