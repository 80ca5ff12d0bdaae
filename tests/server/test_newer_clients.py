"""A field from a later release is refused wherever it might change a result."""

import numpy as np
import pytest

from tests.server.harness import SERVICE, function, layout, refused, tensor

FIELD_255 = b"\xf8\x0f\x01"
X = np.arange(4, dtype=np.uint8)
GRAPH = {
    "inputs": [{"name": "x", "shape": {"extents": [4]}}],
    "nodes": [
        {"names": ["c"], "constant": tensor(X), "location": {"file": "f.py"}},
        {"names": ["y"], "binary": {"op": "BINARY_OP_ADD", "x": {"node": "x"}, "y": {"node": "c"}}},
    ],
    "outputs": [{"node": "y"}],
}
HINTS = {"Options", "SourceLocation"}


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from messages_in(inner)


@pytest.mark.parametrize("program", [{"graph": GRAPH}, function("f(x): return x + x")])
def test_each_message_of_a_request(service, program):
    def new_request():
        return service.message("ExecuteRequest")(
            program=program,
            inputs=[{"name": "x", "tensor": tensor(X), "layout": layout("u1", 4)}],
            options={"engine": "ENGINE_KIND_INTERPRETER"},
            destinations=[{"keep": {}}],
        )

    execute = service.channel.unary_unary(f"/{SERVICE}/Execute")
    for position, original in enumerate(messages_in(new_request())):
        request, name = new_request(), original.DESCRIPTOR.name
        list(messages_in(request))[position].MergeFromString(FIELD_255)
        if name in HINTS:
            assert execute(request.SerializeToString())
            continue
        with refused("INVALID_ARGUMENT", f"{name} has field 255"):
            execute(request.SerializeToString())


@pytest.mark.parametrize(
    "method", ["RegisterProgram", "Explain", "GetTensor", "DescribeTensor", "ListTensors", "DropTensor"]
)
def test_other_requests(service, method):
    with refused("INVALID_ARGUMENT", f"{method}Request has field 255"):
        list(service.channel.unary_stream(f"/{SERVICE}/{method}")(FIELD_255))


def test_a_streams_own_message(service):
    request = service.message("ExecuteStreamRequest")(request={"program": function("f(): return 1")})
    with refused("INVALID_ARGUMENT", "ExecuteStreamRequest has field 255"):
        list(
            service.channel.unary_stream(f"/{SERVICE}/ExecuteStream")(request.SerializeToString() + FIELD_255)
        )


@pytest.mark.parametrize("position", range(2))
def test_a_tensor_to_keep(service, position):
    request = service.message("PutTensorRequest")(tensor=tensor(X))
    list(messages_in(request))[position].MergeFromString(FIELD_255)
    with refused("INVALID_ARGUMENT", "has field 255"):
        service.channel.stream_unary(f"/{SERVICE}/PutTensor")(iter([request.SerializeToString()]))
