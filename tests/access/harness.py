"""Certificates that are made on the spot, and a server with only the sockets that a test asks for."""

import contextlib
import os
import re
import socket
import subprocess
import tempfile
import urllib.request
from pathlib import Path
from typing import NamedTuple

import grpc
from prometheus_client.parser import text_string_to_metric_families

from bench.programs import built
from tests.server.harness import SERVICE, wait_until

PING = f"/{SERVICE}/Ping"


def environment(**variables):
    """This process's, with only these of Bitlathe's variables. The names leave out BITLATHE_."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BITLATHE_")}
    return inherited | {f"BITLATHE_{name}": str(value) for name, value in variables.items()}


def openssl(*arguments):
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


class Identity(NamedTuple):
    cert: Path
    key: Path

    @property
    def flags(self):
        return "--tls-cert", self.cert, "--tls-key", self.key


class Authority:
    def __init__(self, folder):
        self.folder = folder
        self.cert, self.key = self._make(folder.name)
        self.server = self.issue("server", "IP:127.0.0.1,DNS:bitlathe.test")
        self.client = self.issue("client", "DNS:client.test")

    def issue(self, name, hosts):
        extensions = "-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"
        return self._make(name, "-CA", self.cert, "-CAkey", self.key, *extensions)

    def _make(self, name, *more):
        made = Identity(self.folder / f"{name}.crt", self.folder / f"{name}.key")
        kind = "req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        openssl(*kind.split(), "-subj", f"/CN={name}", "-out", made.cert, "-keyout", made.key, *more)
        return made


class Process(contextlib.ExitStack):
    """A server whose `address` is the first that it listens on. Keywords are its variables."""

    def __init__(self, *flags, **variables):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bitlathe-")))
        command = [built("bin/bitlathe-server"), *map(str, flags)]
        with (self.folder / "log").open("w") as log:
            started = subprocess.Popen(
                command, stderr=log, env=environment(**{"LISTEN": "127.0.0.1:0", **variables})
            )
        self.process = self.enter_context(started)
        self.callback(self.process.terminate)
        self.address = self.wait_for(r'listening on ([^\s"]+)')[1]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, pattern):
        def search():
            assert self.process.poll() is None, self.log
            return re.search(pattern, self.log)

        return wait_until(search)


def failure(*flags, **variables):
    """The exit status and the log of a server that does not start."""
    command = [built("bin/bitlathe-server"), *map(str, flags)]
    settings = environment(**{"LISTEN": "127.0.0.1:0", **variables})
    done = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=600, check=False)
    return done.returncode, done.stderr


def open_channel(address, trust=None, identity=None):
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    if trust is None:
        return grpc.insecure_channel(address, options)
    own = (identity.key.read_bytes(), identity.cert.read_bytes()) if identity else ()
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(trust.cert.read_bytes(), *own), options)


def outcome(address, method=PING, token=None, **tls):
    """The code that an empty request gets on a new connection."""
    with open_channel(address, **tls) as channel:
        metadata = [("authorization", f"Bearer {token}")] if token else None
        call = channel.stream_stream(method)(iter([b""]), metadata=metadata)
        with contextlib.suppress(grpc.RpcError):
            list(call)
        return call.code().name


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read().decode()


def metrics_url(log):
    return re.search(r'metrics on ([^\s"]+)', log)[1]


def scrape(log):
    """The metrics of the server that wrote the log, keyed by name and then the labels' values."""
    families = text_string_to_metric_families(fetch(metrics_url(log)))
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


@contextlib.contextmanager
def held_port(host="127.0.0.1"):
    """A port on which this process listens, and says nothing."""
    with socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as holder:
        yield holder.getsockname()[1]
