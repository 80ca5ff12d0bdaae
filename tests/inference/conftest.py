import pytest

pytest.register_assert_rewrite("tests.inference.harness")

from tests.inference.harness import serving  # noqa: E402


@pytest.fixture(scope="module")
def client():
    """A client of a server that one file's tests share."""
    with serving() as client:
        yield client
