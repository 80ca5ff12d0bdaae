"""Metrics and logs, and users' text in them and in drawings."""

import codecs
import json
import subprocess
import urllib.error
from xml.etree import ElementTree

import grpc
import numpy as np
import pytest

from bench.jobs import ROOT
from tests.access.harness import PING, Process, fetch, metrics_url, outcome, scrape
from tests.inference.harness import serving
from tests.server.harness import SERVICE, Server, function, inline, refused

METRICS = "--metrics-listen", "127.0.0.1:0"
GOOD = {"program": function("f(x): return x + 1"), "inputs": inline(x=np.uint8([1, 2]))}
AWKWARD = 'forged"}\n\r\x1b[2J\\n\x85\u2028\u202e{}%s<b>&lt;é'
BAD = {**GOOD, "inputs": [{"name": AWKWARD}]}


def requests(metrics):
    return {
        key[2:]: count for key, count in metrics.items() if key[:2] == ("bitlathe_requests_total", SERVICE)
    }


def test_requests_are_counted_by_method_and_code():
    with Server(*METRICS, "--engine", "jit") as server:
        reports = [server.Execute(**GOOD).report for _ in range(2)]
        with refused("INVALID_ARGUMENT", "forged"):
            server.Execute(**BAD)
        reports += [
            r.response.report for r in server.ExecuteStream({"request": r} for r in [GOOD, BAD, GOOD, GOOD])
        ]
        metrics = scrape(server.log.read_text())
    assert requests(metrics) == {
        ("Execute", "OK"): 2,
        ("Execute", "INVALID_ARGUMENT"): 1,
        ("ExecuteStream", "OK"): 3,
        ("ExecuteStream", "INVALID_ARGUMENT"): 1,
    }
    assert metrics["bitlathe_request_duration_seconds_bucket", SERVICE, "ExecuteStream", "+Inf"] == 4
    for phase in ["simplify", "compile", "run"]:
        times = [seconds for report in reports if (seconds := getattr(report, f"{phase}_seconds"))]
        assert metrics["bitlathe_phase_duration_seconds_sum", phase] == pytest.approx(sum(times))
        for key, count in metrics.items():
            if key[:2] == ("bitlathe_phase_duration_seconds_bucket", phase):
                assert count == sum(seconds <= float(key[2]) for seconds in times)
    assert (metrics["bitlathe_jit_runs_total",], metrics["bitlathe_kernel_compiles_total",]) == (5, 1)
    assert metrics["process_resident_memory_bytes",] > 1 << 20 and metrics["process_threads",] > 1
    assert "forged" not in str(metrics)


def test_inference_is_counted():
    with serving(*METRICS) as client:
        client.upload("private", "def f(x): return x + 1")
        client.run("private", x=np.uint8([1]))
        metrics = scrape(client.server.log.read_text())
    assert metrics["bitlathe_requests_total", "inference.GRPCInferenceService", "ModelInfer", "OK"] == 1
    assert metrics["bitlathe_phase_duration_seconds_count", "run"] == 1
    assert "private" not in str(metrics)


def test_every_metric_is_documented():
    with Process(*METRICS) as server:
        outcome(server.address)
        lines = fetch(metrics_url(server.log)).splitlines()
    names = [line.split()[2] for line in lines if line.startswith(("# TYPE bitlathe_", "# TYPE process_"))]
    page = (ROOT / "docs/monitoring.md").read_text()
    assert len(names) > 30 and [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_probes_need_neither_tls_nor_a_token(authority, token_file, host):
    with Process(
        "--metrics-listen", f"{host}:0", *authority.server.flags, "--token-file", token_file
    ) as server:
        root = metrics_url(server.log).removesuffix("metrics")
        assert fetch(root + "healthz") == "SERVING\n"
        with pytest.raises(urllib.error.HTTPError, match="404"):
            fetch(root + "log")
        outcome(server.address, trust=authority)
        assert requests(scrape(server.log)) == {("Ping", "OK"): 0, ("Ping", "UNAUTHENTICATED"): 1}


def test_json_lines_name_their_request_and_keep_text_whole():
    with Server("--log-format", "json", "--log-level", "debug") as server:
        with pytest.raises(grpc.RpcError) as error:
            server.Execute(**BAD)
        list(server.ExecuteStream({"request": r} for r in [GOOD, BAD]))
        lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    (unary,) = [line for line in lines if line.get("method") == "Execute"]
    assert unary["request_id"] == dict(error.value.trailing_metadata())["x-request-id"]
    assert (unary["code"], unary["message"]) == ("INVALID_ARGUMENT", error.value.details())
    first, second = [line for line in lines if line.get("method") == "ExecuteStream"]
    assert (first["code"], second["request_id"]) == ("OK", first["request_id"].removesuffix("/1") + "/2")


def test_a_text_line_holds_nothing_that_ends_it_or_steers_a_terminal():
    with Server("--log-level", "debug") as server:
        with refused("INVALID_ARGUMENT", "forged"):
            server.Execute(**BAD)
        (line,) = [line for line in server.log.read_text().splitlines() if "forged" in line]
    assert line.isprintable() and 'forged"}\\n\\r\\x1b[2J\\\\n' in line


@pytest.mark.parametrize(("given", "is_kept"), [("trace-7.a", True), ("a] b", False), ("x" * 129, False)])
def test_a_callers_id_is_used_if_it_is_fit(given, is_kept):
    with Server("--log-level", "debug") as server:
        _, call = server.channel.unary_unary(PING).with_call(b"", metadata=[("x-request-id", given)])
        used = dict(call.trailing_metadata())["x-request-id"]
        assert (used == given) == is_kept and f"[{used}] Ping from" in server.log.read_text()


def test_the_libraries_log_in_the_same_form(authority):
    with Process("--log-format", "json", "--log-level", "debug", *authority.server.flags) as server:
        outcome(server.address)
        server.wait_for("gRPC: .*andshake.*\n")
        assert all(json.loads(line)["level"] for line in server.log.splitlines())
    with Server("--log-format", "json") as server:
        with refused("INVALID_ARGUMENT", "not a valid"):
            server.channel.unary_unary(f"/{SERVICE}/DropTensor")(b"\x0a\x01\xff")
        last = json.loads(server.log.read_text().splitlines()[-1])
        assert "UTF-8" in last["message"] and last["method"] == "DropTensor"


@pytest.mark.parametrize(
    "name", [AWKWARD, '"]; extra [label="', "ends in \\", "\\N \\G \\l", "\0\x7f", "é" * 200]
)
def test_graphviz_draws_a_name_as_text(name):
    with Server() as server:
        graph = {"inputs": [{"name": name}], "outputs": [{"node": name}]}
        inputs = inline(**{name: np.uint8([1])})
        drawing = server.Explain(program={"graph": graph}, inputs=inputs, stage="STAGE_GRAPH_DOT").text
    done = subprocess.run(["dot", "-Tsvg"], input=drawing.encode(), capture_output=True, check=True)
    first, second = (text.text for text in ElementTree.fromstring(done.stdout).iterfind(".//{*}text"))
    assert done.stderr == b"" and first == f'%0 = input "{second}" : uint8[1]'
    assert codecs.escape_decode(second.encode())[0].decode() == name
