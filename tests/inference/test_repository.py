"""Uploads and model folders. The folder's layout is a stored format, so a case here may never be dropped."""

import os
import re
import subprocess
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc
from tritonclient.grpc import service_pb2

from bench.jobs import ROOT
from bench.programs import built
from tests.access.harness import fetch, metrics_url
from tests.inference.harness import adds, function, onnx_model, port, refused, serving
from tests.server.harness import wait_until

# As people write it for Triton.
TRITON_CONFIG = """\
name: "xor"  # Exported on Tuesday, café
platform: "onnxruntime_onnx"
max_batch_size: 0
input [
\t{ name: "x", data_type: TYPE_UINT8, format: FORMAT_NONE, dims: [ 4, 2 ] }
]
instance_group [ { count: 2, kind: KIND_GPU, gpus: [ 0, 1 ] } ]
dynamic_batching { preferred_batch_size: [ 4, 8 ] max_queue_delay_microseconds: 100 }
optimization { execution_accelerators { cpu_execution_accelerator [ { name : "open}vino" } ] } }
parameters { key: "intra_op_thread_count" value: { string_value: "0" } }
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def added(client, name, version=""):
    """What a model made by `adds` adds."""
    return client.run(name, version, x=np.array(0))["output"]


def ready(*models):
    return [(name, version, "READY", "") for name, version in models]


def test_every_layout_opens(tmp_path):
    write(
        tmp_path,
        {
            "flat.py": adds(1),
            "flat.v2 é.PY": "\ufeff# naïve\r\n" + adds(2).replace("\n", "\r\n"),
            "model.onnx": onnx_model(),
            "latest/2/model.py": adds(2),
            "latest/10/model.py": adds(10),
            "latest/011/model.py": adds(11),
            "latest/10/notes.txt": "",
            "named/config.pbtxt": 'default_model_filename: "add.py"',
            "named/1/add.py": adds(3),
            "xor/config.pbtxt": "\ufeff" + TRITON_CONFIG.replace("\n", "\r\n"),
            "xor/1/model.onnx": onnx_model(),
            "..data/linked.py": adds(4),
            "._flat.py": b"\0",
            "README.md": "",
            "__pycache__/flat.cpython-311.pyc": b"\0",
        },
    )
    (tmp_path / "linked.py").symlink_to("..data/linked.py")  # As Kubernetes mounts a ConfigMap.
    amounts = {"flat": 1, "flat.v2 é": 2, "latest": 10, "linked": 4, "named": 3}
    with serving("--models", tmp_path) as client:
        names = sorted([*amounts, "model", "xor"])
        assert client.index() == ready(*((name, "10" if name == "latest" else "1") for name in names))
        assert client.is_server_ready()
        assert {name: added(client, name) for name in amounts} == amounts
        assert client.ports("xor")[0][0] == ("x", "UINT8", [4, 2])
        assert client.run("model", x=np.uint8([[1, 2]]), y=np.uint8([3, 3]))["z"].tolist() == [[2, 1]]


def test_version_policies(tmp_path):
    write(tmp_path, {f"m/{version}/model.py": adds(version) for version in (1, 2, 10)})
    with serving("--models", tmp_path) as client:
        for policy, versions in [
            ("all {}", ["1", "2", "10"]),
            ("latest { num_versions: 2 }", ["2", "10"]),
            ("specific { versions: [2, 1] }", ["1", "2"]),
        ]:
            write(tmp_path, {"m/config.pbtxt": f"version_policy {{ {policy} }}"})
            client.load_model("m")
            assert client.get_model_metadata("m").versions == versions
            assert [str(added(client, "m", version)) for version in ["", *versions]] == [
                versions[-1],
                *versions,
            ]
            assert [counts.version for counts in client.get_inference_statistics("m").model_stats] == versions


def test_a_broken_model_says_why_and_spares_the_others(tmp_path):
    write(
        tmp_path,
        {
            "good.py": adds(1),
            "syntax.py": "def f(x:\n",
            "latin.py": adds(1).encode() + b"# caf\xe9\n",
            "garbage.onnx": b"\xff\xff",
            "layer.onnx": onnx_model("Conv"),
            "twice.py": adds(1),
            "twice/1/model.py": adds(1),
            "both/1/model.py": adds(1),
            "both/1/model.onnx": onnx_model(),
            "neither/1/model.plan": "",
            "shallow/model.py": adds(1),
            "typo/1/model.py": adds(1),
            "typo/config.pbtxt": "\nmax_batch: 1",
        },
    )
    (tmp_path / "dangling.py").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.py")
    causes = {
        "syntax": r"^syntax.py:\d+:\d+: ",
        "latin": "latin.py:3: this is not UTF-8",
        "garbage": "^garbage.onnx: ",
        "layer": "Conv",
        "twice": "more than one of twice.py",
        "both": "both model.py and model.onnx",
        "neither": "neither model.py nor model.onnx",
        "shallow": "put the model in shallow/1/model.py",
        "typo": r'typo/config.pbtxt:2:\d+: .*"max_batch"',
        "dangling": "cannot read dangling.py: No such file",
        "pipe": "cannot read pipe.py",
    }
    with serving("--models", tmp_path) as client:
        reasons = {name: reason for name, _, state, reason in client.index() if state == "UNAVAILABLE"}
        assert reasons.keys() == causes.keys()
        for name, cause in causes.items():
            assert re.search(cause, reasons[name]), reasons[name]
            assert f"model '{name}' is unavailable" in client.server.log.read_text()
        only_ready = client.stub.RepositoryIndex(service_pb2.RepositoryIndexRequest(ready=True))
        assert [model.name for model in only_ready.models] == ["good"] and added(client, "good") == 1
        with refused("NOT_FOUND", "model 'syntax' failed to load: syntax.py:"):
            added(client, "syntax")

        for name in causes.keys() - {"syntax"}:
            client.unload_model(name)
        assert client.is_server_live() and not client.is_server_ready()
        write(tmp_path, {"syntax.py": adds(2)})
        client.load_model("syntax")
        assert client.is_server_ready() and added(client, "syntax") == 2


def test_readiness_follows_the_models_and_liveness_does_not(tmp_path):
    def over_http(path):
        try:
            return fetch(metrics_url(client.server.log.read_text()).replace("metrics", path)) is not None
        except urllib.error.HTTPError:
            return False

    def probes():
        health = health_pb2_grpc.HealthStub(client.server.channel)
        answers = [health.Check(health_pb2.HealthCheckRequest(service=name)) for name in ("", "liveness")]
        return [it.status == it.SERVING for it in answers] + [over_http("healthz"), over_http("livez")]

    write(tmp_path, {"m.py": "def f(x:"})
    with serving("--models", tmp_path, "--metrics-listen", "127.0.0.1:0") as client:
        assert probes() == [False, True, False, True]
        write(tmp_path, {"m.py": adds(1)})
        client.load_model("m")
        wait_until(lambda: all(probes()))


def test_kserves_stubs_have_the_name_in_field_1(tmp_path):
    write(tmp_path, {"m/1/model.py": adds(1), "m/config.pbtxt": 'runtime: "" batch_input: []'})
    with serving("--models", tmp_path) as client:
        for method, is_ready in [("Unload", False), ("Load", True)]:
            call = client.server.channel.unary_unary(
                f"/inference.GRPCInferenceService/RepositoryModel{method}"
            )
            assert call(b"\x0a\x01m") == b"\x0a\x01m\x10\x01"  # The name again, and true.
            assert client.is_model_ready("m") == is_ready
        with refused("INVALID_ARGUMENT", "names no model"):
            client.unload_model("")


def test_a_missing_folder_stops_the_server(tmp_path):
    command = [built("bin/bitlathe-server"), "--listen", "127.0.0.1:0", "--models", tmp_path / "absent"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 1 and "absent: cannot read the models folder: No such file" in done.stderr


def test_loading_and_unloading_from_a_folder(tmp_path):
    with serving("--models", tmp_path) as client:
        write(tmp_path, {"m.py": adds(1)})
        assert client.index() == [("m", "", "UNAVAILABLE", "unloaded")]
        client.load_model("m")
        write(tmp_path, {"m.py": "def"})
        with refused("INVALID_ARGUMENT", "m.py:1:"):
            client.load_model("m")
        assert client.index() == ready(("m", "1")) and client.is_server_ready() and added(client, "m") == 1

        write(tmp_path, {"m.py": adds(2)})
        client.upload("m", adds(3))
        assert added(client, "m") == 3
        client.load_model("m", config='{"input": [{"name": "x", "data_type": "TYPE_INT64"}]}')
        assert added(client, "m") == 2 and client.ports("m")[1] == [("output", "INT64", [])]
        client.unload_model("m")
        assert client.index() == [("m", "", "UNAVAILABLE", "unloaded")] and not client.is_model_ready("m")
    assert [path.name for path in tmp_path.iterdir()] == ["m.py"]


def test_an_upload_lasts_until_it_is_unloaded(client):
    client.upload("m", adds(1))
    with refused("INVALID_ARGUMENT", "m/1/model.py:2:"):
        client.upload("m", function("f(x): return x +"))
    client.load_model("m")
    assert client.index() == ready(("m", "1")) and added(client, "m") == 1
    client.unload_model("m")
    client.unload_model("m")
    assert client.index() == []
    with refused("NOT_FOUND", "no model 'm' is loaded"):
        added(client, "m")
    with refused("NOT_FOUND", "there is no model 'm' to load"):
        client.load_model("m")


def test_neither_a_name_nor_a_key_is_a_path(tmp_path):
    write(tmp_path, {"outside.py": adds(1), "models/.hidden.py": adds(1)})
    before = set(tmp_path.rglob("*"))
    with serving("--models", tmp_path / "models") as client:
        for name in [
            "",
            "..",
            "../outside",
            str(tmp_path / "outside"),
            ".hidden",
            "a\\b",
            "a\nb",
            "a\0",
            "a" * 256,
        ]:
            for files in (None, {"file:1/model.py": adds(1).encode()}):
                with refused("INVALID_ARGUMENT", "a model's name has"):
                    client.load_model(name, files=files)
        places = ["", "1", "1/", "model.py", "../model.py", "1/../model.py", "/1/model.py", "-1/model.py"]
        for key in ["1/model.py", *(f"file:{place}" for place in places)]:
            with refused("INVALID_ARGUMENT", "'file:VERSION/NAME'"):
                client.load_model("m", files={key: adds(1).encode()})
        assert client.index() == []
    assert set(tmp_path.rglob("*")) == before


def test_uploads_are_bounded():
    with serving("--max-uploaded-files", 2, "--max-uploaded-bytes", 1000, "--max-programs", 1) as client:
        client.upload("a", adds(1).ljust(600, "#"))
        with refused("RESOURCE_EXHAUSTED", "1001 bytes, past the limit of 1000 (--max-uploaded-bytes)"):
            client.upload("b", adds(2).ljust(401, "#"))
        client.upload("b", adds(2).ljust(400, "#"))
        client.upload("a", adds(3))  # What it replaces does not count.
        with refused("RESOURCE_EXHAUSTED", "3 files, past the limit of 2 (--max-uploaded-files)"):
            client.upload("c", adds(4))
        client.unload_model("b")
        client.upload("c", adds(4))
        assert (added(client, "a"), added(client, "c")) == (3, 4)


def test_requests_go_on_while_a_model_is_replaced(client):
    client.upload("m", adds(0))
    with ThreadPoolExecutor(3) as threads:
        readers = [threads.submit(lambda: [int(added(client, "m")) for _ in range(100)]) for _ in range(3)]
        for amount in range(1, 30):
            client.upload("m", adds(amount), input=[port("x", "INT64")])
        for reader in readers:
            assert reader.result() == sorted(reader.result())
    assert added(client, "m") == 29
    client.unload_model("m")


def test_the_manuals_example(tmp_path, capsys):
    page = (ROOT / "docs/inference-protocol.md").read_text()
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    config = re.search(r"```protobuf\n(.*?)```", page, re.DOTALL)[1]
    write(
        tmp_path, {"raw10/config.pbtxt": config, "raw10/1/model.py": (ROOT / "examples/raw10.py").read_text()}
    )
    for models in (ROOT / "examples", tmp_path):
        with serving("--models", models) as client:
            assert client.is_server_ready()
            exec(code.replace("127.0.0.1:50051", client.server.tcp_address), {})
        assert capsys.readouterr().out.split() == re.search(r"print.*# (.*)", code)[1].split()
