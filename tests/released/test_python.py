"""Python code that was written for a release goes on working."""

from pathlib import Path

import pytest

import bitlathe
from tests.released.python_names import breaks, describe, unlisted

LINES = Path(__file__).with_name("python.txt").read_text().splitlines()
LISTED = [line for line in LINES if line and not line.startswith("#")]


def test_every_released_call_still_works():
    assert list(breaks(LISTED, describe(bitlathe))) == []


def test_every_public_name_is_listed():
    assert unlisted(LISTED, describe(bitlathe)) == [], "make these private, or add them to python.txt"


def test_a_name_that_goes_is_noticed(monkeypatch):
    monkeypatch.delattr(bitlathe, "top_k")
    monkeypatch.delattr(bitlathe.Resident, "nbytes")
    found = sorted(breaks(LISTED, describe(bitlathe)))
    assert found == ["bitlathe.Resident.nbytes has gone", "bitlathe.top_k has gone"]


def test_a_new_name_breaks_nothing_but_has_to_be_listed(monkeypatch):
    monkeypatch.setattr(bitlathe, "helpers", pytest, raising=False)
    monkeypatch.setattr(bitlathe.Client, "ping", lambda self: None, raising=False)
    present = describe(bitlathe)
    assert list(breaks(LISTED, present)) == []
    assert unlisted(LISTED, present) == ["def bitlathe.Client.ping(self)", "value bitlathe.helpers"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("def f(a, b)", "def f(a)", "`b` cannot be passed"),
        ("def f(a, b)", "def f(b, a)", "`a` cannot be passed"),
        ("def f(a)", "def f(renamed)", "`a` cannot be passed"),
        ("def f(a)", "def f(a, /)", "`a` cannot be passed"),
        ("def f(a=1)", "def f(*, a=1)", "`a` cannot be passed"),
        ("def f(a=1)", "def f(b=0, a=1)", "`a` cannot be passed"),
        ("def f(*, a=1)", "def f(*, b=1)", "`a` cannot be passed"),
        ("def f(*args)", "def f()", "`args` cannot be passed"),
        ("def f(a=1)", "def f(a)", "lost its default"),
        ("def f(a=1)", "def f(a=2)", "lost its default"),
        ("def f(a)", "def f(a, *, b)", "`b` is now required"),
        ("def f(**kwargs)", "def f(*, timeout=None, **kwargs)", "was passed on"),
        ("def f(*args)", "def f(a=1, *args)", "was passed on"),
        ("def f()", "async f()", "is `async`"),
        ("property f", "def f(self)", "is `def`"),
        ("class E(OSError, Exception)", "class E(Exception)", "no longer a OSError"),
    ],
)
def test_a_change_that_breaks_a_call_is_noticed(old, new, reason):
    assert reason in "\n".join(breaks([old], [new]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a)", "def f(a, b=1, *, c=2)"),
        ("def f(a)", "def f(a=1)"),
        ("def f(a, /)", "def f(renamed)"),
        ("def f(*, a=1, b=2)", "def f(b=2, *, c=3, a=1)"),
        ("class C()", "class C()"),
        ("class E(Exception)", "class E(OSError, Exception)"),
    ],
)
def test_an_addition_passes(old, new):
    assert list(breaks([old], [new])) == []
