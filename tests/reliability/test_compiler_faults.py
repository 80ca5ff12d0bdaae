"""A compiler that dies, hangs or runs out of memory costs its kernel, and nothing else."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from tests.reliability.harness import JIT, MIB, check, process_status, random_bytes, workers
from tests.server.harness import Server, function, inline, refused, wait_until

# Large enough that AUTO waits for the compiler.
LARGE = random_bytes(16 * MIB)
# It takes the compiler some megabytes, and long enough to be caught at it.
LONG = " ^ ".join(f"(x[{i}:{i - 60}] * {2 * i + 3} >> {i % 7})" for i in range(60))


def engine_of(report):
    return report.DESCRIPTOR.fields_by_name["engine"].enum_type.values_by_number[report.engine].name


def stop_the_worker(server):
    [worker] = workers(server)
    os.kill(worker, signal.SIGSTOP)
    wait_until(lambda: process_status(worker)["State"].startswith("T"))
    return worker


def has_been_asked(worker):
    sockets = subprocess.check_output(["ss", "--unix", "--processes"], text=True).splitlines()
    return any(f"pid={worker},fd=0)" in line and line.split()[2] != "0" for line in sockets)


def check_that_the_failure_is_contained(server, expression, cause, code):
    assert server.log.read_text().count(cause) == 1
    assert engine_of(check(server, expression, LARGE)) == "ENGINE_KIND_INTERPRETER"
    with refused(code, cause):
        check(server, expression, LARGE[:-4096], options=JIT)  # Another plan, with the same kernel.
    assert server.GetStats().compile_failures == 1
    assert check(server, "x ^ 85", LARGE, options=JIT).kernels_compiled == 1


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGABRT])
def test_a_compiler_that_dies(death):
    with Server() as server, ThreadPoolExecutor() as pool:
        worker = stop_the_worker(server)
        answer = pool.submit(check, server, "(x >> 2) + 7", LARGE)
        wait_until(lambda: has_been_asked(worker))
        os.kill(worker, death)
        os.kill(worker, signal.SIGCONT)
        assert engine_of(answer.result()) == "ENGINE_KIND_INTERPRETER"
        check_that_the_failure_is_contained(server, "(x >> 2) + 7", f"on signal {death:d}", "INTERNAL")


def test_a_compiler_that_hangs(start_capped):
    with start_capped("--max-compile-seconds", 5) as server:
        worker = stop_the_worker(server)
        assert engine_of(check(server, "(x >> 2) + 7", LARGE)) == "ENGINE_KIND_INTERPRETER"
        assert worker not in workers(server)
        check_that_the_failure_is_contained(
            server, "(x >> 2) + 7", "--max-compile-seconds", "RESOURCE_EXHAUSTED"
        )


def test_a_deadline_ends_a_hung_compile_and_is_not_held_against_the_kernel():
    with Server("--max-compilers", 1, "--max-compile-seconds", 3600) as server:
        worker = stop_the_worker(server)
        with refused("DEADLINE_EXCEEDED", ""):
            check(server, "x + 3", LARGE[:1000], options=JIT, timeout=5)
        wait_until(lambda: worker not in workers(server))
        assert check(server, "x + 3", LARGE[:1000], options=JIT).kernels_compiled == 1
        assert server.GetStats().compile_failures == 0


@pytest.mark.measures_memory
def test_a_compiler_that_runs_out_of_memory(start_capped):
    with start_capped("--max-compile-bytes", 0) as server:
        assert engine_of(check(server, LONG, LARGE[:MIB])) == "ENGINE_KIND_INTERPRETER"
        assert "--max-compile-bytes" in server.log.read_text()
        with refused("RESOURCE_EXHAUSTED", "--max-compile-bytes"):
            server.Explain(
                program=function(f"f(x): return {LONG}"), inputs=inline(x=LARGE[:MIB]), stage="STAGE_ASM"
            )


def test_explanations_that_wait_for_one_compiler_do_not_wait_for_each_other():
    def explain(expression):
        program, inputs = function(f"f(x): return {expression}"), inline(x=LARGE[:1000])
        return server.Explain(program=program, inputs=inputs, stage="STAGE_ASM", timeout=300).text

    with Server("--max-compilers", 1, "--max-queue-seconds", 3600) as server, ThreadPoolExecutor() as pool:
        worker = stop_the_worker(server)
        answers = [pool.submit(explain, f"x + {constant}") for constant in (1, 2)]
        wait_until(lambda: has_been_asked(worker))
        # Long enough for each to be taken for a long plan, and so to queue for the only turn.
        assert not wait(answers, timeout=2).done
        os.kill(worker, signal.SIGCONT)
        assert all("ret" in answer.result() for answer in answers)


def test_a_worker_that_dies_while_idle_costs_nothing():
    with Server() as server:
        [worker] = workers(server)
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not workers(server))
        assert check(server, "x + 3", LARGE, options=JIT).kernels_compiled == 1
        assert server.GetStats().compile_failures == 0


def test_a_hung_compile_holds_up_neither_small_requests_nor_sigterm():
    with Server("--max-compilers", 1, "--max-compile-seconds", 3600) as server:
        worker = stop_the_worker(server)
        for constant in range(3):
            check(server, f"x + {constant}", LARGE[:1000])
        wait_until(lambda: has_been_asked(worker))
        server.process.terminate()
        assert server.process.wait(300) == 0
        assert not Path(f"/proc/{worker}").exists()
