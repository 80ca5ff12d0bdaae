"""Three replicas behind HAProxy, under load, while one is killed and another restarted.

python -m tests.access.balancer [--rounds N] [--retries N]
"""

import argparse
import collections
import contextlib
import functools
import itertools
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import bitlathe
from bench.jobs import ROOT
from bench.programs import built
from examples.raw10 import raw10
from tests.access.harness import Process, environment, metrics_url, scrape
from tests.server.harness import wait_until

ROW_BYTES = 1000
# The large ones are past gRPC's own retries, and the huge ones travel in chunks.
ROWS = {"small": 1, "large": 3_000, "huge": 22_000}


class Replica(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.address = self.metrics = "127.0.0.1:0"
        self.start()
        self.address, self.metrics = self.server.address, urlsplit(metrics_url(self.server.log)).netloc

    def start(self):
        flags = "--listen", self.address, "--metrics-listen", self.metrics, "--threads", 1
        self.server = self.enter_context(Process(*flags))

    def runs(self):
        metrics = scrape(self.server.log)
        return metrics["bitlathe_jit_runs_total",] + metrics["bitlathe_interpreter_runs_total",]

    def has_a_request(self):
        """HAProxy gives each call a connection, and closes it once it has the answer."""
        command = ["ss", "--tcp", "--info", "state", "established", f"sport = :{self.address.split(':')[1]}"]
        counts = re.findall(r"bytes_received:(\d+)", subprocess.check_output(command, text=True))
        return any(int(count) > ROW_BYTES for count in counts)

    def freeze_during_a_call(self):
        """One that is frozen between calls gets none, since HAProxy first waits for its greeting."""
        self.server.process.send_signal(signal.SIGCONT)
        time.sleep(random.uniform(0, 0.002))
        self.server.process.send_signal(signal.SIGSTOP)
        time.sleep(0.1)
        return self.has_a_request()

    def kill(self):
        wait_until(self.freeze_during_a_call)
        self.server.process.kill()
        self.server.process.wait()

    def restart(self):
        self.server.process.terminate()
        assert self.server.process.wait() == 0
        self.start()


@contextlib.contextmanager
def haproxy(replicas):
    """Runs the configuration in deploy/, and yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        variables = {"FRONTEND": f"fd@{listener.fileno()}"}
        for number, replica in enumerate(replicas, 1):
            variables[f"REPLICA_{number}"] = replica.address
            variables[f"METRICS_PORT_{number}"] = replica.metrics.split(":")[1]
        command = ["/usr/sbin/haproxy", "-q", "-f", ROOT / "deploy/haproxy.cfg"]
        with subprocess.Popen(command, env=variables, pass_fds=[listener.fileno()]) as process:
            try:
                yield f"127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.terminate()


def by_command(folder, flags, packed):
    np.save(folder / "in.npy", packed)
    command = [built("bin/bitlathe"), "run", ROOT / "examples/raw10.py", "packed=in.npy", "-o", "out.npy"]
    done = subprocess.run([*command, *flags], cwd=folder, env=environment(), capture_output=True, check=False)
    if done.returncode != 0:
        raise bitlathe.Error(done.stderr.decode().strip())
    return np.load(folder / "out.npy")


class Worker(threading.Thread):
    """Makes one call after another, each on new data, and compares every answer with NumPy's."""

    def __init__(self, name, decode, rows):
        super().__init__(name=name)
        self.decode, self.rows = decode, rows
        self.calls, self.wrong, self.failures = 0, 0, []
        self.stop = threading.Event()

    def run(self):
        source = np.random.default_rng(list(self.name.encode()))
        while not self.stop.wait(0.002):
            packed = source.integers(0, 256, (self.rows, ROW_BYTES), np.uint8)
            try:
                answer, expected = self.decode(packed), raw10(packed)
                self.wrong += answer.dtype != expected.dtype or not np.array_equal(answer, expected)
            except Exception as error:
                self.failures.append(repr(error))
            self.calls += 1


def run(rounds, retries=None, sizes=tuple(ROWS)):
    """Gives the workers, once they have finished."""
    with contextlib.ExitStack() as stack:
        replicas = collections.deque(stack.enter_context(Replica()) for _ in range(3))
        address = stack.enter_context(haproxy(replicas))
        client = stack.enter_context(bitlathe.connect(address, retries=retries, connect_timeout=60))
        flags = ["--server", address, *([] if retries is None else ["--retries", str(retries)])]
        workers = []
        for size in sizes:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            workers.append(Worker(f"Python, {size}", client.jit(raw10), ROWS[size]))
            workers.append(
                Worker(f"command, {size}", functools.partial(by_command, folder, flags), ROWS[size])
            )
        for worker in workers:
            worker.start()
            stack.callback(worker.join)
        for worker in workers:
            stack.callback(worker.stop.set)

        def await_progress(live):
            """Every worker ends a call, and every replica runs one."""
            calls, runs = [worker.calls for worker in workers], [replica.runs() for replica in live]
            wait_until(lambda: all(w.calls > before for w, before in zip(workers, calls, strict=True)))
            wait_until(lambda: all(r.runs() > before for r, before in zip(live, runs, strict=True)))

        for _ in range(rounds):
            killed, restarted, spared = replicas
            await_progress(replicas)
            killed.kill()
            await_progress([restarted, spared])
            restarted.restart()
            await_progress([restarted, spared])
            killed.start()
            replicas.rotate()
        await_progress(replicas)
    return workers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12, help="each has one kill and one restart")
    parser.add_argument("--retries", type=int, help="in place of the clients' default")
    arguments = parser.parse_args()
    workers = run(arguments.rounds, arguments.retries)
    for worker in workers:
        print(f"{worker.name}: {worker.calls} calls, {worker.wrong} wrong, {len(worker.failures)} failed")
    failures = collections.Counter(itertools.chain.from_iterable(worker.failures for worker in workers))
    for failure, count in failures.most_common():
        print(count, failure)
    return bool(failures) or any(worker.wrong for worker in workers)


if __name__ == "__main__":
    sys.exit(main())
