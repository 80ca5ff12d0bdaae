"""From gRPC's statuses to the package's exceptions."""

import re
from typing import Any

import grpc
from grpc import StatusCode

from bitlathe._internal import errors

_ERRORS = {
    StatusCode.INVALID_ARGUMENT.value[0]: errors.RefusedError,
    StatusCode.NOT_FOUND.value[0]: errors.NotFoundError,
    StatusCode.UNAVAILABLE.value[0]: errors.UnavailableError,
    StatusCode.CANCELLED.value[0]: errors.UnavailableError,  # By a server that is stopping.
    StatusCode.DEADLINE_EXCEEDED.value[0]: errors.DeadlineError,
    StatusCode.UNAUTHENTICATED.value[0]: errors.AccessError,
    StatusCode.PERMISSION_DENIED.value[0]: errors.AccessError,
}


def error_for(code: int, message: str) -> errors.Error:
    if code == StatusCode.RESOURCE_EXHAUSTED.value[0] and message.startswith("the server is busy"):
        return errors.BusyError(message)
    return _ERRORS.get(code, errors.ServerError)(message)


def translate(error: grpc.RpcError) -> errors.Error:
    code, message = error.code(), error.details() or error.code().name
    # gRPC resets a stream or a connection in these ways when the server's buffers are full.
    was_shed = (
        code == StatusCode.RESOURCE_EXHAUSTED and "RST_STREAM" in message
    ) or "Buffers full" in message
    if was_shed or code in (StatusCode.INTERNAL, StatusCode.UNKNOWN):
        # Every failure of the server's own has an id. Without one, a balancer has cut the call off.
        trailers: Any = error.trailing_metadata() or ()
        if not (request_id := dict(trailers).get("x-request-id")):
            cause = "the server had no room to receive the call (--max-receiving-bytes): " if was_shed else ""
            return errors.UnavailableError(cause + message)
        message += f" (request {request_id})"
    return error_for(code.value[0], message)


def advice(details: str, has_tls: bool) -> str:
    """For a TCP server that has never answered. One that dislikes a client's TLS just hangs up."""
    other_causes = r"refused|resol|unreachable|timed? ?out|deadline|no route|http2 header|cancel"
    if re.search(other_causes, details, re.IGNORECASE):
        return ""
    if not has_tls:
        return "; if the server uses TLS, so must the client"
    if re.search(r"handshake|peer name|verif", details, re.IGNORECASE):
        return (
            "; check that the server uses TLS, "
            "with a certificate that names it and that the client's CA signed"
        )
    return "; the server may want a client certificate, signed by a CA that it trusts"
