import os
from unittest import mock

import pytest

import bitlathe
from bench.programs import build_folder
from bitlathe._internal.engines.embedded import EmbeddedEngine
from tests.conftest import running_server


@pytest.fixture(scope="package")
def server_client():
    with running_server() as address, bitlathe.connect(address) as connected:
        yield connected


@pytest.fixture(scope="package")
def embedded_client(tmp_path_factory):
    variables = {"BITLATHE_SERVER": "", "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(os.environ, variables):
        patch.syspath_prepend(build_folder() / "python")
        connected = bitlathe.connect()
    assert isinstance(connected._link.engine(), EmbeddedEngine)
    with connected:
        yield connected


@pytest.fixture(scope="package", params=["embedded", "server"])
def client(request):
    return request.getfixturevalue(f"{request.param}_client")


@pytest.fixture
def environment():
    """For a Python process that is to start a private server."""
    inherited = {name: value for name, value in os.environ.items() if name != "BITLATHE_SERVER"}
    return {**inherited, "PATH": f"{build_folder() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
