"""Inspect ends a sample on any exception but the few that its tools turn into a message."""

import errno

from inspect_ai.tool import ToolError
from inspect_ai.util import SandboxTimeoutError, SandboxUnavailableError

from ._connection import RangeStudioError

# A player can bring each of these about, by rebooting, powering off or killing what it finds.
UNAVAILABLE = {"channel-failed", "guest-exited", "run-ended"}
TOLD_BY_INSPECT = {"ENOENT", "EACCES", "EISDIR", "ETIMEDOUT"}


class TransferError(ToolError, OSError):
    """A full disk or the like: an OSError to a scorer, and a message to a model."""


def as_inspect_expects(error: RangeStudioError, path: str | None = None) -> Exception:
    """The same error, when it is a fault of the apparatus and should end the sample."""
    if error.code == "time-limit-reached":
        return SandboxTimeoutError(str(error))
    if error.code in UNAVAILABLE:
        return SandboxUnavailableError(str(error))
    if error.errno in TOLD_BY_INSPECT:
        return OSError(getattr(errno, error.errno), error.message, path)
    if error.code == "unknown-user":
        return PermissionError(errno.EACCES, error.message, path)
    if error.errno or error.code in ("file-too-large", "command-too-long"):
        return TransferError(str(error))
    return error
