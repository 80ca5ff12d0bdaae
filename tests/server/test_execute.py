"""Programs, inline tensors and streams, as any generated client sends them."""

import numpy as np
import pytest

from tests.server.harness import Server, function, inline, layout, refused, tensor, wait_until

INCREMENT = function("f(x): return {'y': x + 1}")
X = np.arange(6, dtype=np.uint16)


def test_registering_compiles_for_given_shapes(service):
    assert not service.RegisterProgram(program=INCREMENT).outputs
    inputs = [{"name": "x", "layout": layout("u2", 6)}]
    registered = service.RegisterProgram(program=INCREMENT, inputs=inputs, compile=True)
    assert registered.input_names == ["x"] and registered.report.kernels_compiled == 1
    assert (registered.outputs[0].name, registered.outputs[0].tensor.shape) == ("y", [6])

    reply = service.Execute(program_id=registered.program_id, inputs=inline(x=X))
    assert reply.outputs[0].tensor.data == (X + 1).tobytes()
    assert reply.report.plan_cache_hit and reply.report.kernels_from_memory == 1


def test_ids_are_the_same_on_every_server_and_can_be_forgotten(service):
    known = service.RegisterProgram(program=INCREMENT).program_id
    with Server("--max-programs", 1) as other:
        assert other.RegisterProgram(program=INCREMENT).program_id == known
        assert other.RegisterProgram(program=function("g(x): return x")).program_id != known
        with refused("NOT_FOUND", "send the program"):
            other.Execute(program_id=known, inputs=inline(x=X))


def test_auto_interprets_until_the_kernel_is_ready():
    with Server() as server:
        first = server.Execute(program=INCREMENT, inputs=inline(x=X))
        assert server.GetStats().interpreter_runs == 1
        wait_until(lambda: server.Execute(program=INCREMENT, inputs=inline(x=X)).report.kernels_from_memory)
        assert server.Execute(program=INCREMENT, inputs=inline(x=X)).outputs == first.outputs
        assert server.GetStats().kernel_compiles == 1


def test_auto_waits_when_interpreting_would_take_longer(service):
    large = function("f(x): return (np.arange(10**8, dtype=np.uint32) ^ x).max()")
    reply = service.Execute(program=large, inputs=inline(x=np.uint32(0)))
    assert (
        reply.report.kernels_compiled > 0 and reply.outputs[0].tensor.data == np.uint32(10**8 - 1).tobytes()
    )


def test_a_layout_reads_inline_bytes_another_way(service):
    view = {"name": "x", "tensor": tensor(X), "layout": layout("u2", 2, 3, strides=[0, -4], offset=10)}
    reply = service.Execute(program=INCREMENT, inputs=[view])
    assert reply.outputs[0].tensor.data == np.uint16([[6, 4, 2]] * 2).tobytes()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tensor": layout("u2", 6, data=b"123")}, "uint16[6] takes 12 bytes, but `data` has 3"),
        ({"tensor": layout("u1", 2**50)}, "but `data` has 0"),
        ({"tensor": layout("u1", -1)}, "negative extent"),
        ({"tensor": {"data": b"1"}}, "input 'x'"),
        ({"tensor": tensor(X), "layout": layout("u2", 6, offset=1)}, "reaches outside the 12 bytes"),
        ({"tensor": tensor(X), "layout": layout("u2", 2, strides=[-2])}, "reaches outside"),
        ({"tensor": tensor(X), "layout": layout("u2", 3, strides=[2**63 - 1])}, "spans more than"),
        ({"tensor": tensor(X), "layout": layout("u2", 2, strides=[2, 2])}, "needs 1 strides"),
        ({"layout": layout("u2", 6)}, "has a type but no data"),
        ({"chunked_bytes": 1, "layout": layout("u1", 1)}, "only ExecuteStream"),
        ({}, "set its `tensor`"),
    ],
)
def test_a_bad_input(service, fields, cause):
    with refused("INVALID_ARGUMENT", cause):
        service.Execute(program=INCREMENT, inputs=[{"name": "x", **fields}])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "set `program`"),
        ({"program": {}}, "the program is empty"),
        ({"program": function("f(x): return np.exp(x)")}, "<program>:3:"),
        ({"program": function(f"f(x): return {'é' * 20_000}")}, "<program>:3:"),
        ({"program": INCREMENT, "options": {"engine": 9}}, "no engine 9"),
        ({"program": INCREMENT, "destinations": [{}, {"keep": {}}]}, "2 destinations for 1 outputs"),
    ],
)
def test_a_bad_request(service, fields, cause):
    with refused("INVALID_ARGUMENT", cause):
        service.Execute(inputs=inline(x=X), **fields)


def chunked(size, **more):
    inputs = [{"name": "x", "chunked_bytes": size, "layout": layout("u1", size)}]
    return {"request": {"program": INCREMENT, "inputs": inputs, **more}}


def test_a_stream_keeps_its_program_and_outlives_a_refusal(service):
    requests = [{"program": INCREMENT, "inputs": inline(x=X)}, {}, {"inputs": inline(x=X * 2)}]
    first, refusal, last = service.ExecuteStream({"request": request} for request in requests)
    assert first.response.outputs[0].tensor.data == (X + 1).tobytes()
    assert refusal.error.code == 3
    assert last.response.outputs[0].tensor.data == (X * 2 + 1).tobytes()


def test_chunks_in_both_directions(service):
    x = np.random.default_rng(0).integers(0, 256, 5_000_000, np.uint8)
    chunks = [{"chunk": part.tobytes()} for part in np.array_split(x, 7)]
    head, *rest = service.ExecuteStream([chunked(x.size, max_inline_bytes=1), *chunks])
    assert head.response.outputs[0].chunked
    assert b"".join(part.chunk for part in rest) == (x + 1).tobytes()
    with refused("OUT_OF_RANGE", "use ExecuteStream"):
        service.Execute(program=INCREMENT, inputs=inline(x=X), max_inline_bytes=11)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([chunked(4), {"chunk": b"123"}], "stopped after 3 of 4 bytes"),
        ([chunked(4), chunked(4)], "stopped after 0 of 4 bytes"),
        ([chunked(4), {"chunk": b"12345"}], "more data came"),
        ([{"chunk": b"1"}], "expected a `request`"),
    ],
)
def test_chunks_that_do_not_add_up_end_the_stream(service, parts, cause):
    with refused("INVALID_ARGUMENT", cause):
        list(service.ExecuteStream(parts))
