"""The harness's requests for one guest, which the sandbox and the oracle share."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any

from ._connection import Connection, Json, RangeStudioError

MAX_TRANSFER_BYTES = 100 * 2**20


@dataclass(frozen=True)
class ExecOutcome:
    """A stream that was cut has lost its beginning. A command that timed out has `rc` 124."""

    rc: int
    stdout: bytes
    stderr: bytes
    stdout_truncated: bool
    stderr_truncated: bool
    timed_out: bool


def _encoded(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    # The server would hang up on a larger message, and that would end the run.
    if len(data) > MAX_TRANSFER_BYTES:
        hint = "Send it in pieces."
        raise RangeStudioError("file-too-large", "One transfer may carry 100 MiB.", hint)
    return b64encode(data).decode()


def _require_sendable(words: list[str]) -> None:
    if any("\0" in word for word in words):
        # As `subprocess` says it, which is how Inspect knows it.
        raise ValueError("embedded null byte")
    if sum(map(len, words)) > MAX_TRANSFER_BYTES // 16:
        hint = "Pass the data as input or as a file."
        raise RangeStudioError("command-too-long", "The command is too long.", hint)


@dataclass(frozen=True)
class Guest:
    server: Connection
    name: str | None = None
    """The foothold when omitted."""
    oracle: bool = False

    async def exec(
        self,
        argv: list[str],
        *,
        max_bytes: int,
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: float | None = None,
    ) -> ExecOutcome:
        _require_sendable([*argv, cwd or "", user or "", *(env or {}), *(env or {}).values()])
        done = await self._call(
            "exec",
            argv=argv,
            input=None if input is None else _encoded(input),
            cwd=cwd,
            env=env,
            user=user,
            timeout=timeout if timeout and timeout > 0 else None,
            max_bytes=max_bytes,
        )
        streams: Json = {name: b64decode(done[name]) for name in ("stdout", "stderr")}
        return ExecOutcome(**(done | streams))

    async def read(self, path: str, *, max_bytes: int, user: str | None) -> bytes:
        _require_sendable([path, user or ""])
        found = await self._call("read", path=path, user=user, max_bytes=max_bytes)
        return b64decode(found["content"])

    async def write(
        self, path: str, content: str | bytes, *, user: str | None, mode: str | None = None
    ) -> None:
        _require_sendable([path, user or ""])
        await self._call("write", path=path, content=_encoded(content), user=user, mode=mode)

    async def _call(self, operation: str, **params: Any) -> Json:
        params |= {"guest": self.name, "oracle": self.oracle}
        given = {name: value for name, value in params.items() if value is not None}
        return await self.server.request(f"harness/{operation}", given)
