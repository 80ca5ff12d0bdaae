"""How to reach a server: the arguments of `connect`, and the variables that stand in for them."""

import dataclasses
import itertools
import math
import os
import re
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc

from bitlathe._internal.errors import AccessError

File = str | os.PathLike[str]

_TOKEN = re.compile(r"[!-~]{1,4096}")
_TOKEN_RULE = "a token is one word of at most 4096 printable ASCII characters"
_TRUE, _FALSE = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def _boolean(text: str) -> bool:
    if text.lower() not in _TRUE + _FALSE:
        raise ValueError(f"expected true or false, not {text!r}")
    return text.lower() in _TRUE


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"expected a count, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    """0 is no bound, as it is for the command."""
    seconds = float(text)
    if not seconds >= 0:
        raise ValueError(f"expected seconds, not {text!r}")
    return seconds or math.inf


_Parsers = dict[str, Callable[[str], object]]
_CALL_VARIABLES: _Parsers = {"timeout": _seconds, "retries": _count}
_ACCESS_VARIABLES: _Parsers = {
    "tls": _boolean,
    **dict.fromkeys(("tls_ca", "tls_server_name", "client_cert", "client_key", "token_file"), str),
}


def _read(path: File) -> str:
    try:
        return Path(path).read_bytes().decode("utf-8-sig")  # As text, a lone CR would become a line end.
    except OSError as error:
        raise AccessError(f"{path}: cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise AccessError(f"{path}: this is not UTF-8 text: save the file as UTF-8") from None


def _tokens(path: File) -> list[str]:
    """By the server's rule, so that a file is good for both or for neither."""
    tokens = []
    for number, line in enumerate(_read(path).split("\n"), 1):
        words = re.findall(r"[^ \t\r]+", line)
        words = list(itertools.takewhile(lambda word: not word.startswith("#"), words))
        if len(words) > 1 or not all(map(_TOKEN.fullmatch, words)):
            raise AccessError(f"{path}:{number}: {_TOKEN_RULE}")
        tokens += words
    if not tokens:
        raise AccessError(f"{path}: there is no token in it")
    return tokens


def _certificates(path: File) -> bytes:
    text = _read(path).encode("ascii", "ignore")  # What is not ASCII is a comment.
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text.decode())
    except (ssl.SSLError, ValueError):
        raise AccessError(f"{path}: there is no PEM certificate in it, or one is damaged") from None
    return text


def _identity(cert: File, key: File) -> tuple[bytes, bytes]:
    """gRPC would say only that it failed to make a connection."""
    pair = _read(key).encode(), _certificates(cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise AccessError(
            f"{key}: this is not the unencrypted PEM key of the certificate in {cert}"
        ) from None
    return pair


@dataclasses.dataclass(frozen=True)
class Settings:
    """None means that the caller did not say."""

    address: str | None = None
    timeout: float | None = None
    connect_timeout: float = 10.0
    shared_memory: bool = True
    retries: int | None = None
    tls: bool | None = None
    tls_ca: File | None = None
    tls_server_name: str | None = None
    client_cert: File | None = None
    client_key: File | None = None
    token: str | None = dataclasses.field(default=None, repr=False)
    token_file: File | None = None

    def __post_init__(self) -> None:
        # Elsewhere in Python 0 means not to wait, and to the command it means no bound, so it is neither.
        if self.timeout is not None and not self.timeout > 0:
            raise ValueError(f"timeout must be above 0, or math.inf for no bound, not {self.timeout}")
        if not self.connect_timeout > 0:
            raise ValueError(f"connect_timeout must be above 0, not {self.connect_timeout}")

    def with_call_variables(self) -> "Settings":
        """Fills in `timeout` and `retries`, if the caller did not say."""
        return self._filled(_CALL_VARIABLES)

    def with_access_variables(self) -> "Settings":
        """Fills in what the caller did not say of TLS and tokens, such as `tls_ca` from BITLATHE_TLS_CA."""
        return self._filled(_ACCESS_VARIABLES)

    def _filled(self, parsers: _Parsers) -> "Settings":
        found: dict[str, Any] = {}
        for field, parse in parsers.items():
            name = f"BITLATHE_{field.upper()}"
            if getattr(self, field) is None and (text := os.environ.get(name, "").strip()):
                try:
                    found[field] = parse(text)
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from None
        return dataclasses.replace(self, **found)

    def credentials(self) -> grpc.ChannelCredentials | None:
        """None for no TLS, which a Unix socket never has."""
        is_implied = any((self.tls_ca, self.tls_server_name, self.client_cert, self.client_key))
        if not (is_implied if self.tls is None else self.tls) or (self.address or "").startswith("unix:"):
            return None
        roots = _certificates(self.tls_ca) if self.tls_ca else None
        if self.client_cert and self.client_key:
            return grpc.ssl_channel_credentials(roots, *_identity(self.client_cert, self.client_key))
        if self.client_cert or self.client_key:
            raise AccessError("client_cert and client_key go together")
        return grpc.ssl_channel_credentials(roots)

    def read_token(self) -> str | None:
        """The one that was given, or else the file's first."""
        if self.token is None:
            return _tokens(self.token_file)[0] if self.token_file else None
        if not _TOKEN.fullmatch(token := self.token.strip(" \t\r\n")):
            raise AccessError(_TOKEN_RULE)
        return token
