import pytest

from tests.access.harness import Authority


@pytest.fixture(scope="package")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="package")
def stranger(tmp_path_factory):
    """An authority that nobody has been told to trust."""
    return Authority(tmp_path_factory.mktemp("stranger"))


@pytest.fixture
def token_file(tmp_path):
    (tmp_path / "tokens").write_text("first-secret\nsecond-secret\n")
    return tmp_path / "tokens"
