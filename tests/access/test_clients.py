"""TLS and tokens from the command, which is the C++ client, from Python, and from Triton's client."""

import asyncio
import pickle
import re
import subprocess
import sys
import tempfile

import numpy as np
import pytest
import tritonclient.grpc as triton

import bitlathe as bl
from bench.jobs import ROOT
from tests.access.harness import Process, environment, held_port
from tests.inference.harness import inputs

RUN = "run", ROOT / "examples/raw10.py", "packed=uint8:[[0,1,2,255,228]]"


@pytest.fixture(scope="module")
def guarded(authority):
    """A server with all three protections. `settings` gets a client in."""
    tokens = authority.folder / "tokens"
    tokens.write_text(
        "# rotated monthly\n secret # the newest\nolder\n", encoding="utf-8-sig", newline="\r\n"
    )
    with Process(
        *authority.server.flags, "--tls-client-ca", authority.cert, "--token-file", tokens
    ) as server:
        cert, key = authority.client
        server.settings = {
            "tls_ca": authority.cert,
            "client_cert": cert,
            "client_key": key,
            "token_file": tokens,
        }
        yield server


def as_flags(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items() if value is not None]


def as_variables(settings):
    return environment(**{name.upper(): value for name, value in settings.items()})


def test_the_command(bitlathe, guarded):
    settings = {"server": guarded.address, **guarded.settings}
    assert "1023" in bitlathe(*RUN, *as_flags(settings), "--tls-server-name", "bitlathe.test").stdout
    assert "1023" in bitlathe(*RUN, "--transport", "resident", env=as_variables(settings)).stdout
    timed = bitlathe(
        "bench", *RUN[1:], "--seconds", 0, "--stream", "--transport", "shared", "--json", *as_flags(settings)
    )
    assert '"shared"' in timed.stdout


def test_python(guarded):
    x = np.arange(1 << 16)
    with bl.connect(guarded.address, **guarded.settings, tls_server_name="bitlathe.test") as client:
        double = client.jit(lambda x: x * 2)
        assert np.array_equal(double(x), x * 2) and client.stats()["shared_regions"] > 0
        assert np.array_equal(asyncio.run(double.call_async(client.put(x))), x * 2)
        source = "import pickle, sys, numpy as np; print(pickle.load(sys.stdin.buffer)(np.arange(3)))"
        assert (
            subprocess.check_output([sys.executable, "-c", source], input=pickle.dumps(double))
            == b"[0 2 4]\n"
        )
    with bl.connect(guarded.address, **guarded.settings, token="older") as client:
        assert "older" not in repr(client)


def test_the_bare_decorator_reads_the_variables(guarded):
    source = "import bitlathe, numpy as np; print(bitlathe.jit(lambda x: x + 1)(np.arange(2)))"
    variables = as_variables({"server": guarded.address, **guarded.settings})
    assert subprocess.check_output([sys.executable, "-c", source], env=variables) == b"[1 2]\n"


def test_tritons_client(guarded, authority):
    files = {
        "root_certificates": authority.cert,
        "private_key": authority.client.key,
        "certificate_chain": authority.client.cert,
    }
    headers = {"authorization": "Bearer secret"}
    with triton.InferenceServerClient(guarded.address, ssl=True, **files) as client:
        assert client.is_server_ready()
        with pytest.raises(triton.InferenceServerException, match="needs a token"):
            client.get_model_repository_index()
        client.load_model("m", headers, files={"file:1/model.py": b"def f(x): return {'y': x + 1}"})
        assert client.infer("m", inputs(x=np.uint8([1])), headers=headers).as_numpy("y").tolist() == [2]


def test_each_mistake_is_explained(bitlathe, guarded, authority, stranger, token_file):
    for change, message in [
        ({"token_file": None}, "needs a token.*BITLATHE_TOKEN_FILE"),
        ({"token_file": token_file}, "does not accept the token"),
        ({"token_file": authority.folder / "none"}, "none: cannot read it"),
        ({"token_file": authority.cert}, r"\.crt:1: a token is one word"),
        ({"tls": False}, "if the server uses TLS"),
        ({"tls_ca": stranger.cert}, "that the client's CA signed"),
        ({"tls_server_name": "other.test"}, "a certificate that names it"),
        ({"tls_ca": authority.key}, r"\.key: there is no PEM certificate"),
        ({"client_cert": None, "client_key": None}, "may want a client certificate"),
        ({"client_key": authority.key}, r"\.key: this is not the .*key of the certificate"),
    ]:
        settings = guarded.settings | change
        done = bitlathe(*RUN, "--server", guarded.address, "--retries", 0, *as_flags(settings), status=1)
        assert re.fullmatch(f"bitlathe: .*{message}.*\n", done.stderr)
        with pytest.raises((bl.AccessError, bl.UnavailableError), match=message):
            bl.connect(guarded.address, connect_timeout=2, **settings)


def test_tls_to_a_server_without_it(bitlathe, authority):
    with Process() as server:
        done = bitlathe(
            "health", "--server", server.address, "--timeout", 300, "--tls-ca", authority.cert, status=1
        )
    assert "check that the server uses TLS" in done.stderr


def test_a_client_follows_its_token_file(token_file):
    with (
        Process("--token-file", token_file) as server,
        bl.connect(server.address, token_file=token_file) as client,
    ):
        token_file.write_text("third-secret")
        server.wait_for("reloaded the tokens")
        assert client.stats()["programs"] == 0


def test_health(bitlathe, authority, token_file):
    with tempfile.TemporaryDirectory() as folder:
        # As in a container, where the probe sees the server's variables.
        cert, key = authority.server
        variables = {"TLS_CERT": cert, "TLS_KEY": key, "TOKEN_FILE": token_file, "CACHE_DIR": folder}
        with Process(LISTEN=f"127.0.0.1:0,unix:{folder}/s", **variables) as server:
            probe = environment(SERVER=f"unix:{folder}/s", TIMEOUT=300, **variables)
            assert bitlathe("health", env=probe).stdout == "SERVING\n"
            bitlathe("health", "--server", server.address, "--tls-ca", authority.cert, env=probe)
            bitlathe("health", "--server", server.address, env=probe, status=1)
        bitlathe("health", env=probe, status=1)
    with held_port() as silent:
        assert "eadline" in bitlathe("health", "--server", f"127.0.0.1:{silent}", status=1).stderr


def test_the_commands_variables(bitlathe, server, tmp_path):
    bitlathe(*RUN, env=environment(ENGINE="jit", CACHE_DIR=tmp_path / "cache"))
    assert list((tmp_path / "cache").iterdir())
    bitlathe(*RUN, env=environment(SERVER=server, THREADS="for the server"))
    bitlathe(
        "--server",
        server,
        *RUN,
        "--timeout",
        300,
        env=environment(SERVER=f"unix:{tmp_path}/none", TIMEOUT="wrong"),
    )
    for name in ["TIMEOUT", "RETRIES", "TLS", "THREADS", "ENGINE"]:
        assert f"BITLATHE_{name}: " in bitlathe(*RUN, env=environment(**{name: "wrong"}), status=2).stderr


def test_pythons_variables(server, monkeypatch):
    monkeypatch.setenv("BITLATHE_RETRIES", "wrong")
    bl.connect(server, retries=1).close()
    with pytest.raises(ValueError, match="BITLATHE_RETRIES: "):
        bl.connect(server)
