import pytest

from tests.server.harness import Server


@pytest.fixture(scope="module")
def service():
    """A server that one file's tests share."""
    with Server() as server:
        yield server
