"""Health, and inference by itself and on a stream."""

import queue
import time

import ml_dtypes
import numpy as np
import pytest
import tritonclient.grpc as triton
from tritonclient.grpc import service_pb2
from tritonclient.utils import np_to_triton_dtype

from bench import jobs
from tests.inference.harness import adds, as_lists, function, inputs, onnx_model, outputs, port, refused
from tests.server import harness as plain

FIELDS = {
    "bool": "bool_contents",
    **dict.fromkeys(["int8", "int16", "int32"], "int_contents"),
    "int64": "int64_contents",
    **dict.fromkeys(["uint8", "uint16", "uint32"], "uint_contents"),
    "uint64": "uint64_contents",
    "float32": "fp32_contents",
    "float64": "fp64_contents",
}
X = np.uint8([1, 2, 3])


@pytest.fixture(scope="module", autouse=True)
def models(client):
    client.upload("reverse", function("f(x): return x[::-1]"))
    client.upload("halves", function("f(x): return {'low': x & 15, 'high': x >> 4}"))


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([[True, False], [False, False]])
    limits = np.iinfo(dtype) if dtype.kind in "iu" else ml_dtypes.finfo(dtype)
    return np.array([[limits.min, limits.max], [1, 2]], dtype)


def send(client, *tensors, **fields):
    return client.stub.ModelInfer(
        service_pb2.ModelInferRequest(model_name="reverse", inputs=tensors, **fields)
    )


def x(datatype, *shape, **contents):
    return {"name": "x", "datatype": datatype, "shape": shape, "contents": contents}


def test_health_and_server_metadata(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("reverse") and client.is_model_ready("reverse", "1")
    assert not client.is_model_ready("reverse", "2") and not client.is_model_ready("absent")
    assert client.get_server_metadata(as_json=True) == {
        "name": "bitlathe",
        "version": client.server.GetServerInfo().version,
        "extensions": ["model_configuration", "model_repository", "statistics"],
    }


@pytest.mark.parametrize("name", jobs.WORKLOADS)
def test_the_workloads_give_numpys_bytes(client, name):
    client.upload(name, jobs.path(name).read_text())
    arrays = jobs.inputs(name, "cache")
    assert jobs.identical(list(client.run(name, **arrays).values()), jobs.expected(name, arrays))


@pytest.mark.parametrize("dtype", [*FIELDS, "float16", "bfloat16"])
def test_raw_contents_of_every_type(client, dtype):
    array = extremes(np.dtype(dtype))
    result = client.run("reverse", x=array)["output"]
    assert (result.dtype, result.shape, result.tobytes()) == (array.dtype, (2, 2), array[::-1].tobytes())


@pytest.mark.parametrize("dtype", FIELDS)
def test_typed_contents_of_every_type(client, dtype):
    array = extremes(np.dtype(dtype))
    reply = send(client, x(np_to_triton_dtype(array.dtype), 2, 2, **{FIELDS[dtype]: array.ravel().tolist()}))
    result = triton.InferResult(reply).as_numpy("output")
    assert (result.dtype, result.tolist()) == (array.dtype, array[::-1].tolist())


def test_scalars_and_empty_tensors_keep_their_places(client):
    client.upload("three", function("f(a, b, c): return a, b + 1, c"))
    result = client.run("three", c=X, a=np.zeros((0, 2), np.uint8), b=np.array(7))
    assert as_lists(result) == {"output0": [], "output1": 8, "output2": [1, 2, 3]}
    assert result["output0"].shape == (0, 2)


def test_tensors_past_grpcs_default_limit(client):
    array = np.random.default_rng(0).integers(0, 256, 9 << 20, np.uint8)
    assert np.array_equal(client.run("reverse", x=array)["output"], array[::-1])


def test_a_parameter_with_a_default_may_be_given(client):
    client.upload("shift", function("f(x, by=1): return x << by"))
    assert as_lists(client.run("shift", x=X)) == {"output": [2, 4, 6]}
    assert as_lists(client.run("shift", x=X, by=np.array(2, np.uint8))) == {"output": [4, 8, 12]}


def test_an_onnx_model(client):
    client.upload("xor", onnx_model())
    assert client.get_model_metadata("xor").platform == "bitlathe_onnx"
    assert client.ports("xor") == [[("x", "UINT8", [-1, 2]), ("y", "UINT8", [2])], [("z", "UINT8", [-1, 2])]]
    y = np.uint8([1, 255])
    assert as_lists(client.run("xor", x=np.uint8([[1, 2], [4, 8]]), y=y)) == {"z": [[0, 253], [5, 247]]}
    with refused("INVALID_ARGUMENT", "input 'x': it is UINT8[3], but the model declares UINT8[-1, 2]"):
        client.run("xor", x=X, y=y)


def test_requested_outputs_come_alone_and_in_order(client):
    def ask(*names, **options):
        wanted = [triton.InferRequestedOutput(name, **options) for name in names]
        return client.infer("halves", inputs(x=np.uint8([0x12])), outputs=wanted, request_id="mine")

    assert list(as_lists(outputs(ask())).items()) == [("low", [2]), ("high", [1])]
    assert list(as_lists(outputs(ask("high", "low"))).items()) == [("high", [1]), ("low", [2])]
    assert as_lists(outputs(ask("high"))) == {"high": [1]}
    reply = ask().get_response()
    assert (reply.id, reply.model_name, reply.model_version) == ("mine", "halves", "1")
    with refused("INVALID_ARGUMENT", "output 'middle': the model's outputs are 'low', 'high'"):
        ask("middle")
    with refused("INVALID_ARGUMENT", "output 'low': it is asked for twice"):
        ask("low", "low")
    with refused("UNIMPLEMENTED", "bl.top_k"):
        ask("low", class_count=1)


@pytest.mark.parametrize(
    ("tensors", "raw", "cause"),
    [
        ([], [], "the input 'x' of f is missing"),
        ([x("UINT8", 1), x("UINT8", 1)], [b"a", b"b"], "input 'x': it is given twice"),
        ([x("UINT8", 1), {**x("UINT8", 1), "name": "y"}], [b"a", b"b"], "'y'"),
        ([x("BYTES", 1, bytes_contents=[b"a"])], [], "its datatype is 'BYTES'"),
        ([x("UINT8", -1)], [b"a"], "negative"),
        ([x("UINT8", 1 << 40, 1 << 40)], [b"a"], "input 'x'"),
        ([x("UINT8", 1 << 50)], [b"a"], "but its `raw_input_contents` has 1"),
        ([x("UINT16", 2)], [b"abc"], "it takes 4 bytes, but its `raw_input_contents` has 3"),
        ([x("UINT8", 1)], [b"a", b"b"], "there are 1 inputs, but 2 `raw_input_contents`"),
        ([x("UINT8", 1, uint_contents=[1])], [b"a"], "both `contents` and `raw_input_contents`"),
        ([x("UINT8", 1, int_contents=[1])], [], "it has 1 elements, but `contents.uint_contents` has 0"),
        ([x("UINT8", 2, uint_contents=[1, 256])], [], "element 1 is 256, which does not fit UINT8"),
        ([x("INT16", 1, int_contents=[-32769])], [], "does not fit INT16"),
        ([x("FP16", 1, fp32_contents=[1])], [], "FP16 has no field in `contents`"),
        ([x("UINT8")], [b"a"], "reverse/1/model.py:2:"),
    ],
)
def test_bad_inputs_are_refused(client, tensors, raw, cause):
    with plain.refused("INVALID_ARGUMENT", cause):
        send(client, *tensors, raw_input_contents=raw)


def test_unknown_models_and_versions_are_not_found(client):
    for call in (
        client.run,
        client.get_model_metadata,
        client.get_model_config,
        client.get_inference_statistics,
    ):
        with refused("NOT_FOUND", "no model 'absent' is loaded"):
            call("absent")
        with refused("NOT_FOUND", "version '2' of model 'reverse' is not loaded; the highest is '1'"):
            call("reverse", "2")


def test_outputs_that_no_message_can_hold_are_refused(client):
    client.upload("huge", function("f(x): return np.broadcast_to(x, (1 << 30, 3))"))
    with refused("OUT_OF_RANGE", "use bitlathe.v1.Bitlathe/ExecuteStream"):
        client.run("huge", x=X)


def test_a_stream_outlives_its_failing_requests(client):
    answers = queue.Queue()
    client.start_stream(lambda result, error: answers.put((result, error)))
    try:
        for number, (model, array) in enumerate(
            [("reverse", X), ("halves", X / 2), ("absent", X), ("halves", X)]
        ):
            client.async_stream_infer(model, inputs(x=array), request_id=str(number))
        (first, _), (_, wrong_type), (_, absent), (last, _) = (answers.get(timeout=300) for _ in range(4))
    finally:
        client.stop_stream()
    assert answers.empty()
    assert as_lists(outputs(first)) == {"output": [3, 2, 1]}
    assert "halves/1/model.py:2:" in wrong_type.message() and "no model 'absent'" in absent.message()
    assert as_lists(outputs(last)) == {"low": [1, 2, 3], "high": [0, 0, 0]}
    assert (
        last.get_response().id == "3" and last.get_response().parameters["triton_final_response"].bool_param
    )


def test_a_failure_on_a_stream_keeps_the_requests_id(client):
    (answer,) = client.stub.ModelStreamInfer(iter([service_pb2.ModelInferRequest(id="mine")]))
    assert answer.error_message and answer.infer_response.id == "mine"


def test_statistics(client):
    client.upload("counted", adds(1), max_batch_size=4, input=[port("x", "UINT8")])
    assert client.get_inference_statistics("counted").model_stats[0].last_inference == 0
    before = time.time_ns() // 10**6
    client.run("counted", x=X)
    client.run("counted", x=X[:2])
    with refused("INVALID_ARGUMENT", "INT8"):
        client.run("counted", x=np.int8([1]))

    (counts,) = client.get_inference_statistics("counted").model_stats
    assert (counts.name, counts.version, counts.inference_count, counts.execution_count) == (
        "counted",
        "1",
        5,
        2,
    )
    assert before <= counts.last_inference <= time.time_ns() // 10**6
    times = counts.inference_stats
    assert [t.count for t in (times.success, times.fail, times.queue, times.compute_infer)] == [2, 1, 2, 2]
    assert times.success.ns > times.compute_infer.ns > 0
    every = client.get_inference_statistics().model_stats
    assert counts in every and [m.name for m in every] == [row[0] for row in client.index()]


def test_tritons_shared_memory_points_to_ours(client):
    shared_input = triton.InferInput("x", [1], "UINT8").set_shared_memory("region", 1)
    shared_output = triton.InferRequestedOutput("output")
    shared_output.set_shared_memory("region", 3)
    for call in (
        client.get_system_shared_memory_status,
        lambda: client.register_system_shared_memory("region", "/region", 8),
        client.unregister_system_shared_memory,
        client.get_cuda_shared_memory_status,
        lambda: client.register_cuda_shared_memory("region", b"", 0, 8),
        client.unregister_cuda_shared_memory,
        lambda: client.infer("reverse", [shared_input]),
        lambda: client.infer("reverse", inputs(x=X), outputs=[shared_output]),
    ):
        with refused("UNIMPLEMENTED", "the shared memory of bitlathe.v1.Bitlathe"):
            call()
