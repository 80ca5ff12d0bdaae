import pytest

from tests.inference.harness import serving


@pytest.fixture(scope="module")
def client():
    """A client of a server that one file's tests share."""
    with serving() as client:
        yield client
