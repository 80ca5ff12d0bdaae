"""Threads, interruptions, forks and exits."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.embedded.harness import (
    CANCELLED,
    DEADLINE_EXCEEDED,
    JIT,
    Cancellation,
    Failure,
    _native,
    adding,
    endless,
    endless_inputs,
    in_new_process,
    run,
)


def test_a_timeout_stops_the_work(engine, kind):
    with pytest.raises(Failure) as raised:
        engine.prepare(endless()).run(endless_inputs(), None, kind, 0.3, None)
    assert raised.value.args[0] == DEADLINE_EXCEEDED


def test_another_thread_runs_python_and_cancels(engine, kind):
    cancellation = Cancellation()
    threading.Timer(0.3, cancellation.cancel).start()
    with pytest.raises(Failure) as raised:
        engine.prepare(endless()).run(endless_inputs(), None, kind, None, cancellation)
    assert raised.value.args[0] == CANCELLED


def test_a_call_that_was_cancelled_first_writes_nothing(engine):
    program, x, cancellation = engine.prepare(adding(1)), np.zeros(3), Cancellation()
    run(program, x, into=[x])
    cancellation.cancel()
    with pytest.raises(Failure):
        program.run([x], [x], JIT, None, cancellation)
    assert x.tolist() == [1, 1, 1]


def test_ctrl_c_stops_the_work_and_the_engine_goes_on():
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        engine = Engine()
        program = engine.prepare(endless())
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            run(program, *endless_inputs())
        except KeyboardInterrupt:
            print(run(program, np.arange(3), np.arange(3))[0])
    """
    assert in_new_process(script) == "5\n"


def test_threads_share_a_program(engine):
    program = engine.prepare(adding(1))

    def is_right(number):
        x = np.full(100 + number * 9973 % 2**20, number)
        return np.array_equal(run(program, x)[0], x + 1)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(is_right, range(150)))


def test_forks_while_other_threads_plan_compile_and_run():
    script = """
        engine, graphs, x = Engine(), [adding(n) for n in range(3)], np.arange(2**20)
        before, long, cancellation = engine.prepare(graphs[1]), engine.prepare(endless()), Cancellation()
        wrong = []

        def work_for_ever():
            try:
                long.run(endless_inputs(), None, JIT, None, cancellation)
            except Failure:
                pass

        def plan_for_ever():
            for length in range(100, x.size):
                if not busy[0].is_alive():
                    return
                if run(before, x[:length])[0][-1] != length:
                    wrong.append(length)

        busy = [threading.Thread(target=work) for work in (work_for_ever, plan_for_ever)]
        for thread in busy:
            thread.start()
        for _ in range(12):
            if (child := os.fork()) == 0:
                signal.alarm(100)
                old, new = run(before, x)[0], run(engine.prepare(graphs[2]), x)[0]
                has_helpers = len(os.listdir("/proc/self/task")) > 1 or len(os.sched_getaffinity(0)) == 1
                sys.exit(not (np.array_equal(old, x + 1) and np.array_equal(new, x + 2) and has_helpers))
            print(os.waitpid(child, 0)[1], end=" ", flush=True)
        cancellation.cancel()
        for thread in busy:
            thread.join()
        print(wrong, run(engine.prepare(graphs[0]), x)[0][-1])
    """
    assert in_new_process(script) == "0 " * 12 + f"[] {2**20 - 1}\n"


@pytest.mark.parametrize("is_leaked", [False, True])
def test_exit_does_not_wait_for_a_hung_compile(monkeypatch, is_leaked):
    monkeypatch.setenv("BITLATHE_MAX_COMPILE_SECONDS", "3600")
    script = f"""
        engine = Engine()
        run(engine.prepare(adding(1)), np.arange(9))
        [worker] = workers()
        os.kill(worker, signal.SIGSTOP)
        print(run(engine.prepare(adding(2)), np.arange(9), engine=IF_READY), worker)
        if {is_leaked}:
            threading.Thread(target=lambda held: time.sleep(3600), args=[engine], daemon=True).start()
        time.sleep(0.1)
    """
    result, worker = in_new_process(script).split()
    # Stopped, it cannot see that its engine has gone.
    subprocess.run(
        ["sh", "-c", f"grep -qs bitlathe-worker /proc/{worker}/comm && kill -KILL {worker}"], check=False
    )
    assert result == "None"


def test_exit_while_daemon_threads_are_in_calls():
    script = """
        engine, x = Engine(), np.arange(2**20)
        program, long = engine.prepare(adding(1)), engine.prepare(endless())

        def plan_for_ever():
            for length in range(1, x.size):
                run(program, x[:length], engine=AUTO)

        threading.Thread(target=plan_for_ever, daemon=True).start()
        threading.Thread(target=run, args=[long, *endless_inputs()], daemon=True).start()
        time.sleep(0.3)
        print("done")
    """
    assert in_new_process(script) == "done\n"


def test_the_extension_exports_its_entry_point_alone():
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", _native.__file__], text=True)
    assert [line.split()[-1] for line in symbols.splitlines()] == ["PyInit__native"]
    needs = subprocess.check_output(["readelf", "--dynamic", _native.__file__], text=True)
    assert "libLLVM" not in needs
    assert "grpc" not in needs
