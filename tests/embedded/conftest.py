import os

import pytest

from tests.embedded.harness import INTERPRETER, JIT, Engine


@pytest.fixture(autouse=True)
def cache_home(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("BITLATHE_")]:
        if name != "BITLATHE_BUILD_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def engine(cache_home):
    return Engine()


@pytest.fixture(params=[JIT, INTERPRETER], ids=["jit", "interpreter"])
def kind(request):
    return request.param
