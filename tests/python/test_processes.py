"""Whole Python processes: the private server, the documents' examples, Dask, and installing."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bench.jobs import ROOT
from tests.server.harness import wait_until

PRELUDE = """
import os, signal, numpy as np, bitlathe
double = bitlathe.jit(lambda x: x * 2, engine="auto")
x = np.arange(9999)
double(x)
held = double(x)
assert (held == x * 2).all()
print(bitlathe.default_client().address, flush=True)
"""


def run(command, environment, status=0, **options):
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=900, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def python(source, environment, status=0):
    return run([sys.executable, "-W", "error::ResourceWarning", "-c", source], environment, status)


def servers_at(address):
    def command_line(process):
        try:
            return (process / "cmdline").read_bytes().split(b"\0")
        except OSError:
            return []

    return [int(p.name) for p in Path("/proc").glob("[0-9]*") if address.encode() in command_line(p)]


def examples_in(document):
    return re.findall(r"```python\n(import [^`]*?bitlathe[^`]*)```", (ROOT / document).read_text())


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("os.kill(os.getpid(), signal.SIGKILL)", -9)])
def test_the_private_server_ends_with_its_process(environment, ending, status):
    done = python(PRELUDE + ending, environment, status)
    address = done.stdout.strip()
    assert done.stderr == ""
    wait_until(lambda: not servers_at(address) and not Path(address.removeprefix("unix:")).parent.exists())


def test_closing_during_a_call_does_not_start_the_private_server_again(environment):
    closing = """
from concurrent.futures import ThreadPoolExecutor, wait
input()
with ThreadPoolExecutor() as pool:
    call = pool.submit(double, x)
    wait([call], timeout=1)
    bitlathe.default_client().close()
    print(repr(call.exception()), flush=True)
input()
"""
    command, pipe = [sys.executable, "-c", PRELUDE + closing], subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        address = process.stdout.readline().strip()
        [server] = servers_at(address)
        os.kill(server, signal.SIGSTOP)
        print(file=process.stdin, flush=True)
        outcome, left = process.stdout.readline(), servers_at(address)
        process.communicate("\n")
    assert (outcome, left) == ("UnavailableError('the client was closed during the call')\n", [])


def test_the_private_server_is_started_again(environment):
    command = [sys.executable, "-c", PRELUDE + "input()\nassert (double(held) == x * 4).all()"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        (server,) = servers_at(process.stdout.readline().strip())
        os.kill(server, 9)
        process.communicate("\n")
    assert process.returncode == 0


def test_a_forked_child_keeps_its_results_and_makes_its_own_calls(environment):
    ending = """
reader, writer = os.pipe()
if os.fork() == 0:
    os.read(reader, 1)
    os._exit(0 if (held == x * 2).all() and (double(held) == x * 4).all() else 1)
del held
assert (double(-x) == x * -2).all() and (double(-x) == x * -2).all()
os.write(writer, b"!")
assert os.wait()[1] == 0 and (double(x) == x * 2).all()
"""
    python(PRELUDE + ending, environment)


def test_the_environment_names_a_server(environment, server):
    assert python(PRELUDE, {**environment, "BITLATHE_SERVER": server, "PATH": ""}).stdout.strip() == server


def test_no_server_on_the_path(environment):
    assert "bitlathe-server is not on PATH" in python(PRELUDE, {**environment, "PATH": ""}, 1).stderr


@pytest.mark.parametrize("name", ["BITLATHE_ENGINE", "BITLATHE_MEMORY_BYTES"])
def test_the_private_server_reads_its_variables(environment, name):
    assert f"{name}: " in python(PRELUDE, {**environment, name: "wrong"}, 1).stderr


@pytest.mark.parametrize("document", ["README.md", "docs/python.md"])
def test_documented_examples(environment, document):
    assert examples_in(document)
    for example in examples_in(document):
        assert python(example, environment).stdout.splitlines() == re.findall(r"print\(.*# (.*)", example)


def test_the_dask_example(environment):
    report = run([sys.executable, ROOT / "examples/python/decode_on_dask.py"], environment).stdout
    assert "decoded uint16[32, 480, 640], the same as NumPy" in report
    blocks = {address: int(count) for count, address in re.findall(r"(\d+) blocks on (\S+)", report)}
    assert len(blocks) == 2
    assert sum(blocks.values()) >= 16


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installing_outside_the_checkout(environment, tmp_path, source):
    """Beside tritonclient, which limits protobuf and gRPC. The git URL gives the last commit."""
    run([sys.executable, "-m", "venv", tmp_path / "venv"], environment)
    pip, interpreter = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/python"
    package = f"git+{ROOT.as_uri()}#subdirectory=client/python"
    if source == "wheel":
        run([pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT / "client/python"], environment)
        (package,) = tmp_path.glob("*.whl")
    run([pip, "install", package, "tritonclient[grpc]"], environment)
    (example,) = examples_in("README.md")
    done = run([interpreter, "-I", "-c", f"import tritonclient.grpc\n{example}"], environment, cwd=tmp_path)
    assert done.stdout.splitlines() == re.findall(r"print\(.*# (.*)", example)
