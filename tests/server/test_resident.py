"""Resident tensors: their owners, their quota and their lifetime."""

import queue

import numpy as np

from tests.server.harness import Server, function, inline, layout, refused, tensor, wait_until

X = np.arange(6, dtype=np.uint16)


def put(server, array, owner=None, **fields):
    return server.PutTensor([{"tensor": tensor(array), **fields}], owner=owner).id


def test_put_and_get_in_chunks(service):
    data = np.random.default_rng(0).bytes(5_000_000)
    parts = [
        {"tensor": layout("u1", len(data), data=data[:10])},
        {"chunk": data[10:99]},
        {"chunk": data[99:]},
    ]
    first, *rest = service.GetTensor(id=service.PutTensor(parts).id)
    assert first.tensor.data + b"".join(part.chunk for part in rest) == data


def test_a_put_of_the_wrong_size_leaves_nothing(service):
    before = service.GetStats().resident_bytes
    with refused("INVALID_ARGUMENT", "stopped after 1 of 2 bytes"):
        service.PutTensor([{"tensor": layout("u1", 2, data=b"1")}])
    with refused("INVALID_ARGUMENT", "more data came"):
        service.PutTensor([{"tensor": layout("u1", 2, data=b"12")}, {"chunk": b"3"}])
    assert service.GetStats().resident_bytes == before


def test_only_the_owner_lists_a_tensor(service):
    mine = sorted(put(service, X, "me") for _ in range(3))
    put(service, X, "you")
    put(service, X)
    page = service.ListTensors(owner="me", page_size=2)
    last = service.ListTensors(owner="me", page_size=2, page_token=page.next_page_token)
    assert [found.id for found in [*page.tensors, *last.tensors]] == mine and not last.next_page_token
    assert not service.ListTensors().tensors


def test_a_view_stays_inside_its_tensor(service):
    stored = put(service, X)
    with refused("INVALID_ARGUMENT", "reaches outside"):
        list(service.GetTensor(id=stored, layout=layout("u2", 7)))
    with refused("RESOURCE_EXHAUSTED", "--max-output-bytes"):
        list(service.GetTensor(id=stored, layout=layout("u1", 2**50, strides=[0])))
    with refused("INVALID_ARGUMENT", "destination 0: uint16[6] with strides [2] at offset 2 reaches outside"):
        destination = {"resident_id": stored, "layout": layout("u2", 6, offset=2)}
        service.Execute(program=function("f(x): return x"), inputs=inline(x=X), destinations=[destination])


def test_the_quota_is_returned_by_drops_failures_and_vanished_callers():
    with Server("--max-resident-bytes", "1MiB", "--max-caller-percent", 100) as server:
        full = put(server, np.zeros(1 << 20, np.uint8))
        with refused("RESOURCE_EXHAUSTED", "--max-resident-bytes"):
            put(server, X)
        keep = {"program": function("f(x): return x[x]"), "destinations": [{"keep": {}}]}
        with refused("RESOURCE_EXHAUSTED", "--max-resident-bytes"):
            server.Execute(inputs=inline(x=X), **keep)
        server.DropTensor(id=full)
        with refused("INVALID_ARGUMENT", "out of bounds"):
            server.Execute(inputs=inline(x=X + 1), **keep)
        assert server.GetStats().resident_bytes == 0

        requests = queue.Queue()
        requests.put(server.message("PutTensorRequest")(tensor=layout("u1", 1 << 20)).SerializeToString())
        upload = server.channel.stream_unary("/bitlathe.v1.Bitlathe/PutTensor").future(
            iter(requests.get, None)
        )
        wait_until(lambda: server.GetStats().resident_bytes == 1 << 20)
        upload.cancel()
        requests.put(None)
        wait_until(lambda: server.GetStats().resident_bytes == 0)


def test_an_unused_tensor_expires():
    with Server() as server:
        lasting, brief = put(server, X), put(server, X, lifetime_seconds=0.01)
        wait_until(lambda: server.GetStats().resident_tensors == 1)
        assert server.DescribeTensor(id=lasting).lifetime_seconds == 3600
        with refused("NOT_FOUND", "expired"):
            server.DescribeTensor(id=brief)
        for lifetime in [-1, 1e9, float("nan")]:
            with refused("INVALID_ARGUMENT", "--max-resident-seconds"):
                put(server, X, lifetime_seconds=lifetime)
