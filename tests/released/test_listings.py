"""The protocol, flags, JSON keys and metrics of every release are still there. Additions pass."""

import pytest

from tests.released.listings import LISTINGS, offered, recorded


@pytest.mark.parametrize("record", LISTINGS)
def test_nothing_released_is_removed_or_changed(record):
    released, present = recorded(record), set(offered(record))
    assert released
    lost = [fact for fact in released if fact not in present]
    assert not lost, "\n".join(["users rely on these (docs/compatibility.md):", *lost])
