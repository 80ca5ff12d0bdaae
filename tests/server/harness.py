"""A server process, and a client of it that is made from reflection alone, with stock gRPC."""

import contextlib
import fcntl
import mmap
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import grpc
import numpy as np
from google.protobuf import message_factory
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from bench.programs import built

SERVICE = "bitlathe.v1.Bitlathe"
CHANNEL_OPTIONS = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_receive_message_length", -1)]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class Server(contextlib.ExitStack):
    """Listens on a Unix socket and on a TCP port. `server.Execute(field=...)` calls a method."""

    def __init__(self, *flags, path=None, launcher=()):
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bitlathe-")))
        self.path, self.log = path or folder / "grpc.sock", folder / "log"
        command = [built("bin/bitlathe-server"), "--listen", f"unix:{self.path}", "--listen", "127.0.0.1:0"]
        with self.log.open("w") as log:
            self.process = self.enter_context(
                subprocess.Popen([*launcher, *command, *map(str, flags)], stderr=log)
            )
        self.callback(self.process.terminate)
        self.tcp_address = wait_until(self._logged_address)
        self.channel = self.enter_context(grpc.insecure_channel(f"unix:{self.path}", CHANNEL_OPTIONS))
        self.pool = DescriptorPool(ProtoReflectionDescriptorDatabase(self.channel))
        self.methods = self.pool.FindServiceByName(SERVICE).methods_by_name

    def _logged_address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"listening on (127\S+)\n", self.log.read_text())
        return found and found[1]

    def message(self, name):
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(f"bitlathe.v1.{name}"))

    def __getattr__(self, name):
        method = self.methods[name]
        request, response = self.message(method.input_type.name), self.message(method.output_type.name)
        kind = "_".join(
            "stream" if s else "unary" for s in (method.client_streaming, method.server_streaming)
        )
        stub = getattr(self.channel, kind)(
            f"/{SERVICE}/{name}", request.SerializeToString, response.FromString
        )

        def call(stream=(), /, owner=None, timeout=None, compression=None, **fields):
            sent = (request(**part) for part in stream) if method.client_streaming else request(**fields)
            metadata = [("bitlathe-owner", owner)] if owner else None
            return stub(sent, metadata=metadata, timeout=timeout, compression=compression)

        return call

    def attach(self, *files):
        """Offers a region. Gives the connection, which holds it, and the server's answer."""
        connection = self.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        connection.connect(f"{self.path}.shm")
        socket.send_fds(connection, [b"\x01"], files)
        return connection, self.message("AttachRegionResponse").FromString(connection.recv(4096))

    def region(self, size):
        """Shared bytes, their region's id, and the connection that holds it."""
        with memfd(size) as file:
            connection, answer = self.attach(file)
            return np.frombuffer(mmap.mmap(file, size), np.uint8), answer.region_id, connection

    def shared_memory_held(self):
        """The process's mappings and descriptors that come from tests' regions."""
        process = Path(f"/proc/{self.process.pid}")
        files = [os.path.realpath(link) for link in (process / "fd").iterdir()]
        return [
            line for line in [*(process / "maps").read_text().splitlines(), *files] if "memfd:region" in line
        ]


@contextlib.contextmanager
def memfd(size, seals=fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW):
    file = os.memfd_create("region", os.MFD_ALLOW_SEALING)
    try:
        os.ftruncate(file, size)
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
        yield file
    finally:
        os.close(file)


def function(text):
    return {"text": {"source": f"import numpy as np\nimport bitlathe as bl\ndef {text}\n"}}


def layout(dtype, *shape, **more):
    return {"dtype": f"DATA_TYPE_{np.dtype(dtype).name.upper()}", "shape": shape, **more}


def tensor(array):
    return layout(array.dtype, *array.shape, data=array.tobytes())


def inline(**arrays):
    return [{"name": name, "tensor": tensor(array)} for name, array in arrays.items()]


@contextlib.contextmanager
def refused(code, cause):
    try:
        yield
    except grpc.RpcError as error:
        assert (error.code().name, cause in error.details()) == (code, True), error.details()
    else:
        raise AssertionError("the call succeeded")
