"""Replicas behind a balancer. `scripts/qualify balancer` is the long form."""

import contextlib

import numpy as np

import bitlathe as bl
from bench.jobs import ROOT
from tests.access.balancer import Replica, run


def test_no_call_fails_when_replicas_die():
    assert [(w.name, w.wrong, w.failures) for w in run(rounds=1) if w.wrong or w.failures] == []


def test_calls_do_fail_without_retries():
    workers = run(rounds=2, retries=0, sizes=["small"])
    assert any(worker.failures for worker in workers) and not any(worker.wrong for worker in workers)


def test_a_list_of_addresses_is_taken_in_turn(bitlathe):
    with contextlib.ExitStack() as stack:
        replicas = [stack.enter_context(Replica()) for _ in range(2)]
        target = "ipv4:" + ",".join(replica.address for replica in replicas)
        bitlathe("bench", "examples/raw10.py", "packed=uint8[1,5]", "--server", target, cwd=ROOT)
        before = [replica.runs() for replica in replicas]
        assert min(before) > 0

        x = np.arange(1 << 16)  # Large enough for shared memory, which only one of them can have.
        double = stack.enter_context(bl.connect(target)).jit(lambda x: x * 2)
        assert all(np.array_equal(double(x + i), 2 * (x + i)) for i in range(50))
        assert all(replica.runs() > runs for replica, runs in zip(replicas, before, strict=True))
