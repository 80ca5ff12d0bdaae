"""The package's exceptions, and its warning."""


class PerformanceWarning(UserWarning):
    """NumPy takes a step of a jitted function. The message gives the cause, and what would compile."""


class Error(Exception):
    """The base of them all."""


class TraceError(Error, TypeError):
    """A strict function has a step that is not compiled. The message gives the line, and a way round."""


class RefusedError(Error, ValueError):
    """The server refused a request, such as a tensor that is too large for it."""


class NotFoundError(Error, LookupError):
    """A resident tensor was dropped, expired, or went with its server."""


class UnavailableError(Error, ConnectionError):
    """The server cannot be reached or started."""


class DeadlineError(Error, TimeoutError):
    """The call did not finish within `timeout`. It may have run, or still be running."""


class AccessError(Error, PermissionError):
    """The server wants a token that this client lacks, or a token, certificate or key file is unusable."""


class ServerError(Error, RuntimeError):
    """The server reached one of its limits, or failed."""


class BusyError(ServerError):
    """The server had no room for the call, each time that it was tried. Nothing ran."""
