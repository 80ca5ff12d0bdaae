"""Starting, sharing a machine with other servers, logging and stopping."""

import queue
import signal
import subprocess

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from bench.programs import built
from tests.server.harness import SERVICE, Server, function, inline, refused, wait_until

REQUEST = {"program": function("f(x): return x + 1"), "inputs": inline(x=np.uint8([1, 2]))}


def failure(*flags):
    command = [built("bin/bitlathe-server"), *map(str, flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    return done.returncode, done.stderr


@pytest.mark.parametrize("name", ["", SERVICE])
def test_health_on_the_port_that_the_log_names(service, name):
    with grpc.insecure_channel(service.tcp_address, [("grpc.enable_http_proxy", 0)]) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name))
    assert answer.status == answer.SERVING


def test_reflection_describes_health(service):
    assert {"Check", "Watch"} <= set(service.pool.FindServiceByName("grpc.health.v1.Health").methods_by_name)
    with refused("NOT_FOUND", "no such service"):
        health_pb2_grpc.HealthStub(service.channel).Check(health_pb2.HealthCheckRequest(service="other"))


def test_a_watcher_hears_of_the_stop():
    with Server() as server:
        watch = health_pb2_grpc.HealthStub(server.channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        server.process.terminate()
        assert [answer.status for answer in watch] == [health_pb2.HealthCheckResponse.NOT_SERVING]


def test_every_method_in_the_contract_is_served(service):
    for name in service.methods:
        call = service.channel.stream_stream(f"/{SERVICE}/{name}")(iter([b"\xff"]))
        with refused("INVALID_ARGUMENT", "not a valid bitlathe.v1."):
            list(call)


def test_a_second_server_takes_neither_socket_nor_port(service):
    for address in [f"unix:{service.path}", service.tcp_address]:
        status, log = failure("--listen", address)
        assert status == 1 and f"cannot listen on {address}" in log
    assert service.Execute(**REQUEST).outputs and service.region(1)[1]


def test_a_file_is_not_replaced_by_the_socket(service):
    assert "/no/such: No such file" in failure("--listen", "unix:/no/such/socket", "--log-level", "error")[1]
    assert "a file is in the way" in failure("--listen", f"unix:{service.log}")[1]
    assert service.log.is_file()


def test_a_dead_servers_sockets_are_taken_over():
    with Server() as dead:
        dead.process.kill()
        dead.process.wait()
        assert dead.path.exists()
        with Server(path=dead.path) as heir:
            assert heir.region(1)[1]


@pytest.mark.parametrize(
    "flags",
    ["--listen localhost", "--listen 127.0.0.1:65536", "--engine fast", "--max-output-bytes -1", "--fly"],
)
def test_wrong_usage(flags):
    assert failure(*flags.split())[0] == 2


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_calls_finish_while_another_server_takes_over(stop):
    with Server("--drain-seconds", 600) as server:
        requests = queue.Queue()
        answers = server.ExecuteStream(iter(requests.get, None))
        requests.put({"request": REQUEST})
        next(answers)
        server.process.send_signal(stop)
        wait_until(lambda: "stopping" in server.log.read_text())
        wait_until(lambda: not list(server.path.parent.glob("grpc.sock*")))
        heir = server.enter_context(Server(path=server.path))
        requests.put({"request": REQUEST})
        requests.put(None)
        assert [answer.response.outputs[0].tensor.data for answer in answers] == [b"\2\3"]
        assert server.process.wait() == 0
        assert heir.Execute(**REQUEST).outputs and heir.region(1)[1]


def test_a_call_that_outlasts_the_drain_is_not_blamed_on_tls(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import numpy as np\ndef f(x): return (np.arange(2**36, dtype=np.uint64) // x).sum()"
    )
    with Server("--drain-seconds", 0) as server:
        command = [built("bin/bitlathe"), "run", tmp_path / "slow.py", "x=uint64:3", "--retries", "0"]
        with subprocess.Popen(
            [*command, "--server", server.tcp_address], stderr=subprocess.PIPE, text=True
        ) as run:
            wait_until(lambda: server.GetStats().kernel_compiles)
            server.process.terminate()
            assert server.process.wait() == 0 and run.wait() == 1
            assert "TLS" not in run.stderr.read()
        assert "cancelled 1 calls" in server.log.read_text()


def test_a_restart_compiles_nothing(tmp_path):
    for compiles in [1, 0]:
        with Server("--cache-dir", tmp_path / "cache", "--engine", "jit") as server:
            reply = server.Execute(**REQUEST)
            assert reply.outputs[0].tensor.data == b"\2\3" and reply.report.kernels_from_disk == 1 - compiles
            assert server.GetStats().kernel_compiles == compiles


def test_a_users_text_cannot_forge_a_log_line():
    with Server("--log-level", "debug") as server:
        with refused("INVALID_ARGUMENT", "forged"):
            server.Execute(program=REQUEST["program"], inputs=[{"name": "x\nforged"}])
        assert "x\\nforged" in server.log.read_text()
