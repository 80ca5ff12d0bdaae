"""Which users may offer shared memory on the abstract socket, which has no permissions."""

import contextlib
import os
import socket

import pytest

from tests.access.harness import Process, open_channel
from tests.server.harness import SERVICE, Server, memfd

NOBODY = 65534


def answer_to_a_region(name, user):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection, memfd(4096) as file:
        os.seteuid(user)
        try:
            connection.connect(f"\0{name}")
        finally:
            os.seteuid(0)
        with contextlib.suppress(ConnectionError):
            socket.send_fds(connection, [b"\x01"], [file])
            return connection.recv(4096)
        return b""


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to act as another user")
def test_tokens_keep_other_users_out(token_file):
    with Server() as server:
        info, answer = server.message("ServerInfo"), server.message("AttachRegionResponse")
        name = server.GetServerInfo().shared_memory_socket
        assert answer.FromString(answer_to_a_region(name, NOBODY)).region_id
    with Process("--token-file", token_file) as server, open_channel(server.address) as channel:
        get_info = channel.unary_unary(f"/{SERVICE}/GetServerInfo", response_deserializer=info.FromString)
        name = get_info(b"", metadata=[("authorization", "Bearer first-secret")]).shared_memory_socket
        assert not answer_to_a_region(name, NOBODY)
        assert answer.FromString(answer_to_a_region(name, 0)).region_id
