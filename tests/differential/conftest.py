import pytest

from tests.differential.driver import Driver
from tests.differential.tables import Checker


@pytest.fixture(scope="session")
def driver():
    with Driver() as started:
        yield started


@pytest.fixture
def checker(driver):
    return Checker(driver)
