"""Where machine code comes from, and what a faulty compiler costs."""

import os
import signal

import numpy as np
import pytest

from tests.embedded.harness import (
    AUTO,
    IF_READY,
    INVALID_ARGUMENT,
    Engine,
    Failure,
    adding,
    binary,
    graph,
    run,
    stat,
    wait_until,
    workers,
)

X = np.arange(1000, dtype=np.uint16)


def new_worker(engine):
    before = workers()
    run(engine.prepare(graph("x", "y", y=binary("BITWISE_XOR", "x", 5))), X)
    [worker] = workers() - before
    return worker


def test_code_that_is_not_ready_writes_nothing_and_comes_later(engine):
    program, into = engine.prepare(adding(1)), np.zeros_like(X)
    assert run(program, X, into=[into], engine=IF_READY) is None
    assert not into.any()
    wait_until(lambda: run(program, X, into=[into], engine=IF_READY))
    assert np.array_equal(into, X + 1)
    assert stat(engine, "interpreter_runs") == 0


def test_new_lengths_share_a_kernel(engine):
    program = engine.prepare(adding(1))
    run(program, X)
    for length in [*range(700, 900), 700]:
        assert np.array_equal(run(program, X[:length], engine=IF_READY)[0], X[:length] + 1)
    assert stat(engine, "kernel_compiles") == 1


def test_code_on_disk_is_ready_at_once(engine, cache_home):
    run(engine.prepare(adding(1)), X)
    assert len(list(cache_home.glob("bitlathe/kernels/*.kernel"))) == 1
    later = Engine()
    assert np.array_equal(run(later.prepare(adding(1)), X, engine=IF_READY)[0], X + 1)
    assert (stat(later, "kernel_disk_cache_hits"), stat(later, "kernel_compiles")) == (1, 0)


def test_a_cache_folder_that_others_can_write_is_not_used(cache_home, monkeypatch):
    folder = cache_home / "bitlathe/kernels"
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write"):
        run(Engine().prepare(adding(1)), X)
    assert not list(folder.iterdir())
    monkeypatch.setenv("BITLATHE_CACHE_DIR", str(folder))
    with pytest.raises(Failure, match="other users can write"):
        Engine()


@pytest.mark.parametrize("variable", ["THREADS", "ENGINE", "CPU", "MAX_COMPILE_SECONDS"])
def test_a_bad_setting_is_refused(monkeypatch, variable):
    monkeypatch.setenv(f"BITLATHE_{variable}", "plenty")
    with pytest.raises(Failure, match="'plenty'") as raised:
        Engine()
    assert raised.value.args[0] == INVALID_ARGUMENT


def test_bytes_that_are_no_graph(engine):
    with pytest.raises(Failure, match=r"not a bitlathe\.v1\.Graph"):
        engine.prepare(b"\xff\xff")


def test_a_compiler_that_hangs_costs_one_kernel(monkeypatch):
    monkeypatch.setenv("BITLATHE_MAX_COMPILE_SECONDS", "2")
    engine = Engine()
    os.kill(new_worker(engine), signal.SIGSTOP)
    program = engine.prepare(adding(1))
    assert run(program, X, engine=IF_READY) is None
    wait_until(lambda: stat(engine, "compile_failures"))
    assert run(program, X, engine=IF_READY) is None
    assert np.array_equal(run(program, X, engine=AUTO)[0], X + 1)
    with pytest.raises(Failure, match="BITLATHE_MAX_COMPILE_SECONDS"):
        run(program, X)
    assert np.array_equal(run(engine.prepare(adding(2)), X)[0], X + 2)
    assert stat(engine, "compile_failures") == 1


def test_a_compiler_that_dies_is_replaced(engine):
    worker = new_worker(engine)
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert np.array_equal(run(engine.prepare(adding(2)), X)[0], X + 2)


def test_ctrl_c_does_not_reach_the_compiler(engine):
    worker = new_worker(engine)
    os.kill(worker, signal.SIGINT)
    run(engine.prepare(adding(2)), X)
    assert worker in workers()


def test_an_engine_takes_its_compiler_with_it():
    engine = Engine()
    worker = new_worker(engine)
    del engine
    assert worker not in workers()
