import pytest

from tests.export import harness


@pytest.fixture
def batch(tmp_path):
    """Exports for this machine."""
    with harness.Batch(harness.HOST, tmp_path) as started:
        yield started
