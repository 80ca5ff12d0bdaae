import os

import pytest

import bitlathe
from bench.programs import build_folder
from tests.conftest import running_server


@pytest.fixture(scope="package")
def client():
    with running_server() as address, bitlathe.connect(address) as connected:
        yield connected


@pytest.fixture
def environment():
    """For a Python process that is to start a private server."""
    inherited = {name: value for name, value in os.environ.items() if name != "BITLATHE_SERVER"}
    return {**inherited, "PATH": f"{build_folder() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
