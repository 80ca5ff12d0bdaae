"""Environment variables in place of the server's flags."""

import re
import subprocess
import sys

import pytest

from bench.programs import build_folder, built
from tests.access.harness import Process, environment, failure, held_port, outcome

# Any text is a path, or might name a processor.
FREE_TEXT = {"CACHE_DIR", "MODELS", "CPU", "TLS_CERT", "TLS_KEY", "TLS_CLIENT_CA", "TOKEN_FILE"}


def test_every_flag_has_a_variable_that_is_named_when_it_is_wrong():
    usage = subprocess.check_output([built("bin/bitlathe-server"), "--help"], text=True)
    names = {flag.upper().replace("-", "_") for flag in re.findall(r"^ +--([\w-]+)", usage, re.MULTILINE)}
    assert {"LISTEN", "INSECURE", "MAX_PROGRAMS"} | FREE_TEXT <= names
    for name in names - FREE_TEXT - {"VERSION"}:
        status, log = failure(**{name: "wrong"})
        assert status == 2 and f"BITLATHE_{name}: " in log


@pytest.mark.parametrize(
    ("name", "value"), [("THREADS", "-1"), ("THREADS", "2x"), ("MAX_OUTPUT_BYTES", "9EiB")]
)
def test_a_variable_is_checked_as_its_flag_is(name, value):
    status, log = failure(**{name: value})
    assert status == 2 and f"BITLATHE_{name}: " in log


def test_a_flag_wins_and_an_empty_variable_is_unset(token_file):
    variables = {"LOG_FORMAT": "wrong", "THREADS": "", "VERSION": "1.2", "TOKEN_FILE": f"{token_file}\r"}
    with Process("--log-format", "json", **variables) as server:
        assert server.log.startswith("{") and outcome(server.address) == "UNAUTHENTICATED"


def test_the_private_server_takes_only_tuning_from_its_parent(token_file, tmp_path):
    source = "import bitlathe, numpy as np; print(bitlathe.jit(lambda x: x + 1, engine='jit')(np.arange(2)))"
    with held_port() as port:
        taken = f"127.0.0.1:{port}"
        variables = environment(
            LISTEN=taken,
            METRICS_LISTEN=taken,
            TOKEN_FILE=token_file,
            TLS_CERT="none",
            TLS="1",
            MODELS="none",
            CACHE_DIR=tmp_path / "cache",
        )
        variables["PATH"] = str(build_folder() / "bin")
        assert subprocess.check_output([sys.executable, "-c", source], env=variables, text=True) == "[1 2]\n"
    assert list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(("size", "mebibytes"), [("8G", 7629), ("8GB", 7629), ("8Gi", 8192), ("8GiB", 8192)])
def test_sizes_have_the_units_of_kubernetes(size, mebibytes):
    with Process(MEMORY_BYTES=size) as server:
        assert f"and {mebibytes} MiB" in server.log
