"""What a config declares, what metadata says, and how requests are held to it."""

import json

import numpy as np
import pytest
from google.protobuf import json_format
from tritonclient.grpc import model_config_pb2

from tests.inference.harness import adds, as_lists, function, onnx_model, port, refused

WIDEN = function("f(x, y): return {'sum': x.astype(np.uint16) + y, 'first': x[:1]}")
X = np.uint8([1, 2, 3])


def test_program_text_alone_declares_only_its_inputs_names(client):
    client.upload("m", WIDEN)
    metadata = client.get_model_metadata("m")
    assert (metadata.name, metadata.versions, metadata.platform) == ("m", ["1"], "bitlathe_python")
    assert client.ports("m") == [[("x", "", [-1]), ("y", "", [-1])], []]
    config = {"name": "m", "platform": "bitlathe_python", "backend": "bitlathe"}
    assert client.get_model_config("m", as_json=True) == {"config": config}


def test_fixed_inputs_decide_the_outputs(client):
    client.upload("m", WIDEN, input=[port("y", "UINT8"), port("x", "UINT8", 3)])
    assert client.ports("m") == [
        [("x", "UINT8", [3]), ("y", "UINT8", [])],
        [("sum", "UINT16", [3]), ("first", "UINT8", [1])],
    ]


def test_inputs_whose_values_decide_a_shape_leave_the_outputs_open(client):
    client.upload("m", function("f(x, n): return x[:n]"), input=[port("x", "UINT8", 3), port("n", "INT64")])
    assert client.ports("m")[1] == []
    assert as_lists(client.run("m", x=X, n=np.array(2))) == {"output": [1, 2]}


def test_requests_are_held_to_the_declarations(client):
    client.upload("m", WIDEN, input=[port("x", "UINT8", -1)], output=[port("sum", "UINT16", -1)])
    assert client.ports("m") == [[("x", "UINT8", [-1]), ("y", "", [-1])], [("sum", "UINT16", [-1])]]
    assert as_lists(client.run("m", x=X, y=X)) == {"sum": [2, 4, 6]}
    with refused("INVALID_ARGUMENT", "input 'x': it is INT8[1], but the model declares UINT8[-1]"):
        client.run("m", x=np.int8([1]), y=X)
    with refused("INVALID_ARGUMENT", "input 'z': the model's inputs are 'x', 'y'"):
        client.run("m", x=X, y=X, z=X)
    with refused("INVALID_ARGUMENT", "output 'sum': it is INT64[3], but the model declares UINT16[-1]"):
        client.run("m", x=X, y=np.array(1))
    client.upload("m", adds(1), output=[port("y", "UINT8", -1)])
    with refused(
        "INVALID_ARGUMENT", "output 'y': the config declares it, but the program's outputs are 'output'"
    ):
        client.run("m", x=X)


def test_a_parameter_with_a_default_is_an_optional_input(client):
    declared = [port("x", "UINT8", 3), port("by", "UINT16", optional=True)]
    client.upload("m", function("f(x, by=1): return x << by"), input=declared)
    assert client.ports("m") == [[("x", "UINT8", [3]), ("by", "UINT16", [])], []]
    assert as_lists(client.run("m", x=X)) == {"output": [2, 4, 6]}
    assert as_lists(client.run("m", x=X, by=np.array(8, np.uint16))) == {"output": [256, 512, 768]}


def test_reshape(client):
    client.upload(
        "m",
        function("f(x, n): return x[:n].sum(axis=1), x.max()"),
        input=[port("x", "INT64", -1, 2, 2, reshape={"shape": [-1, 4]}), port("n", "INT64", 1, reshape={})],
        output=[
            port("output0", "INT64", 1, -1, reshape={"shape": [-1]}),
            port("output1", "INT64", 1, reshape={}),
        ],
    )
    result = client.run("m", x=np.arange(12).reshape(3, 2, 2), n=np.array([2]))
    assert as_lists(result) == {"output0": [[6, 22]], "output1": [11]}


def test_batches(client):
    client.upload("m", WIDEN, max_batch_size=3, input=[port("x", "UINT8"), port("y", "UINT8")])
    assert client.ports("m")[0] == [("x", "UINT8", [-1]), ("y", "UINT8", [-1])]
    assert client.run("m", x=X, y=X)["sum"].tolist() == [2, 4, 6]
    with refused("INVALID_ARGUMENT", "a batch of at most 3"):
        client.run("m", x=np.tile(X, 2), y=X)
    with refused("INVALID_ARGUMENT", "input 'y': its batch has 1 items, but the first input's has 3"):
        client.run("m", x=X, y=X[:1])


def test_the_entry_point(client):
    client.upload("m", adds(1) + "def g(x): return x\n", parameters={"entry_point": {"string_value": "f"}})
    assert as_lists(client.run("m", x=X)) == {"output": [2, 3, 4]}


def test_the_config_is_completed_and_can_be_loaded_again(client):
    tuning = {"instanceGroup": [{"count": 2, "kind": "KIND_CPU"}], "dynamic_batching": {"x": 1}}
    client.upload("m", onnx_model(), backend="onnxruntime", input=[port("x", "UINT8", 5, 2)], **tuning)
    config = client.get_model_config("m", as_json=True)["config"]
    assert config == {
        "name": "m",
        "platform": "bitlathe_onnx",
        "backend": "bitlathe",
        "input": [
            {"name": "x", "data_type": "TYPE_UINT8", "dims": ["5", "2"]},
            {"name": "y", "data_type": "TYPE_UINT8", "dims": ["2"]},
        ],
        "output": [{"name": "z", "data_type": "TYPE_UINT8", "dims": ["-1", "2"]}],
    }
    client.load_model("m", config=json.dumps(config))
    assert client.get_model_config("m", as_json=True)["config"] == config


def test_a_config_with_every_field_of_tritons_at_its_default(client):
    ports = {"input": [port("x", "UINT8", 3)], "output": [port("output", "UINT8", 3)]}
    config = model_config_pb2.ModelConfig(**ports, model_operations={}, model_repository_agents={})
    full = json_format.MessageToDict(
        config, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    assert full["runtime"] == "" and full["batch_input"] == []
    client.load_model(
        "m",
        config=json.dumps(full | {"sequence_batching": None}),
        files={"file:1/model.py": adds(1).encode()},
    )
    assert as_lists(client.run("m", x=X)) == {"output": [2, 3, 4]}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"name": "other"}, "the config names the model 'other', but it is 'bad'"),
        ({"inputs": []}, "ModelConfig has no field 'inputs'"),
        ({"sequence_batching": {}}, "ModelConfig has no field 'sequence_batching'"),
        ({"batch_input": [{"kind": "BATCH_ITEM_SHAPE"}]}, "uses `batch_input`, which only Triton has"),
        ({"model_repository_agents": {"agents": [{"name": "a"}]}}, "uses `model_repository_agents`"),
        ({"input": [port("y", "UINT8", 2, is_shape_tensor=True)]}, "uses `is_shape_tensor`"),
        ({"input": [{"name": "x", "shape": [1]}]}, "ModelInput has no field 'shape'"),
        ({"input": [port("x", "STRING", 1)]}, "input 'x': `data_type` must be"),
        ({"input": [port("w", "UINT8", 1)]}, "input 'w': the model's inputs are 'x', 'y'"),
        ({"input": [port("y", "UINT8", 2)] * 2}, "it is declared twice"),
        ({"input": [port("y", "UINT8", -2)]}, "negative"),
        ({"input": [port("y", "INT8", 2)]}, "it is INT8[2], but the model's file declares UINT8[2]"),
        ({"input": [port("y", "UINT8", 3, reshape={"shape": [2]})]}, "cannot reshape [3] to [2]"),
        ({"input": [port("y", "UINT8", 1, reshape={"shape": [-1]})]}, "cannot reshape [1] to [-1]"),
        ({"output": [port("w", "UINT8")]}, "output 'w': the model's outputs are 'z'"),
        ({"max_batch_size": 8}, "needs an open first axis, but 'y' is UINT8[2]"),
        ({"max_batch_size": -1}, "negative"),
        ({"max_batch_size": "many"}, "not a ModelConfig in JSON"),
        ({"version_policy": {"specific": {"versions": [2]}}}, "names version 2"),
        ({"version_policy": {"latest": {}}}, "chooses no version"),
        ({"default_model_filename": "../model.onnx"}, "version 1 has no ../model.onnx"),
        ({"default_model_filename": "model.plan"}, "must end in .py or .onnx"),
        ({"parameters": {"entry_point": {"string_value": "f"}}}, "has no functions"),
        ({"parameters": {"EntryPoint": {"string_value": "f"}}}, "'EntryPoint' is unknown"),
        ({"parameters": {"bitlathe_next": {"string_value": "1"}}}, "'bitlathe_next' is unknown"),
        ({"name": "x" * (1 << 20)}, "past the limit"),
    ],
)
def test_bad_configs_are_refused(client, config, cause):
    with refused("INVALID_ARGUMENT", cause):
        client.upload("bad", onnx_model(), **config)
    assert not client.is_model_ready("bad")


@pytest.mark.parametrize(
    "text", ["{", "[]", "3", "max_batch_size: 1", pytest.param("[" * 100_000, id="deep")]
)
def test_a_config_that_is_not_a_json_object_is_refused(client, text):
    with refused("INVALID_ARGUMENT", "not a ModelConfig in JSON"):
        client.load_model("bad", config=text, files={"file:1/model.py": adds(1).encode()})
