"""Token files are read by the server's rule, and advice on TLS is given only where it may help."""

import pytest

import bitlathe as bl
from bitlathe._internal.engines import failures
from bitlathe._internal.settings import Settings


@pytest.mark.parametrize(
    ("text", "token"),
    [
        ("\ufeff# note\r\n\tone #\u00a0note\r\ntwo", "one"),
        ("one#two\r", "one#two"),
        ("# note\rone\ntwo", "two"),
        ("x" * 4096, "x" * 4096),
    ],
    ids=["comments", "hash in a word", "lone CR", "longest"],
)
def test_the_first_token_is_read(tmp_path, text, token):
    (tmp_path / "tokens").write_bytes(text.encode())
    assert Settings(token_file=tmp_path / "tokens").read_token() == token


@pytest.mark.parametrize(
    "line",
    ["one\u00a0", "one\u00a0# note", "one\rtwo", "one two", "one\f", "\v", "\u2028", "x" * 4097],
    ids=len,
)
@pytest.mark.parametrize("before", ["# note", "good"])
def test_a_bad_line_is_refused_wherever_it_is(tmp_path, before, line):
    (tmp_path / "tokens").write_bytes(f"{before}\n{line}\n".encode())
    with pytest.raises(bl.AccessError, match="tokens:2: a token is one word"):
        Settings(token_file=tmp_path / "tokens").read_token()


def test_a_given_token_may_end_in_a_line_end_but_not_in_a_no_break_space():
    assert Settings(token="one\n").read_token() == "one"
    with pytest.raises(bl.AccessError, match="a token is one word"):
        Settings(token="one\u00a0").read_token()


@pytest.mark.parametrize("has_tls", [False, True])
def test_a_server_that_is_stopping_brings_no_advice_on_tls(has_tls):
    assert failures.advice("Cancelling all calls", has_tls) == ""
    assert failures.advice("Socket closed", has_tls) != ""
