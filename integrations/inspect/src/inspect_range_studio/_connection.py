"""JSON-RPC with one seat of a `range-studio mcp` process."""

import asyncio
import itertools
import json
import os
import shutil
import subprocess
from contextlib import suppress
from typing import Any, Self

from ._server import Json as Json
from ._server import Server

CLOSED = {"code": "server-ended", "message": "range-studio mcp has ended.", "hint": ""}
HANDSHAKE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "inspect-range-studio", "version": "0.1.0"},
}


class RangeStudioError(RuntimeError):
    """A failure that Range Studio reported. Branch on `code`."""

    def __init__(
        self, code: str, message: str, hint: str, errno: str | None = None, log_tail: str = ""
    ) -> None:
        log = "".join(f"\n  | {line}" for line in log_tail.splitlines())
        super().__init__(f"[{code}] {message} {hint}{log}")
        self.hint = hint
        self.log_tail = log_tail
        self.code = code
        self.message = message
        self.errno = errno


def program() -> str:
    wanted = os.environ.get("RANGE_STUDIO_BIN") or "range-studio"
    if found := shutil.which(wanted):
        return found
    raise RangeStudioError(
        "range-studio-not-found",
        f"There is no program {wanted!r}.",
        "Put range-studio on PATH, or name it in RANGE_STUDIO_BIN.",
    )


def run_verb(*args: str, answer: str | None = None) -> Any:
    """Runs a verb, and returns what it printed. With the key `answer` there, it did not fail."""
    done = subprocess.run([program(), *args], capture_output=True, encoding="utf-8", check=False)
    printed = json.loads(done.stdout or "{}")
    if done.returncode == 0 or answer in printed:
        return printed
    if "code" in printed:
        raise RangeStudioError(printed["code"], printed["message"], printed["hint"])
    raise RangeStudioError("verb-failed", f"range-studio {args[0]} failed.", done.stderr)


class Connection:
    def __init__(self, args: list[str]) -> None:
        self._loop = asyncio.get_running_loop()
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._closed: asyncio.Future[Json] = self._loop.create_future()
        self._server, self._seat = Server.seat(program(), ["--harness", *args], self._hear)

    @classmethod
    async def open(cls, args: list[str]) -> Self:
        connection = cls(args)
        try:
            await connection.request("initialize", HANDSHAKE)
        except BaseException:
            await connection.close()
            raise
        connection._send({"method": "notifications/initialized"})
        return connection

    async def request(self, method: str, params: Json | None = None) -> Json:
        number = next(self._ids)
        waiting = self._waiting[number] = self._loop.create_future()
        self._send({"id": number, "method": method, "params": params or {}})
        try:
            await asyncio.wait([waiting, self._closed], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._send({"method": "notifications/cancelled", "params": {"requestId": number}})
            raise
        finally:
            del self._waiting[number]
        if not waiting.done():
            failure = self._closed.result()
            raise RangeStudioError(failure["code"], failure["message"], failure["hint"])
        reply = waiting.result()
        if "error" in reply:
            raise RangeStudioError("invalid-input", reply["error"]["message"], "")
        result: Json = reply["result"]
        if "refusal" in result:
            raise RangeStudioError(**result["refusal"])
        return result

    async def close(self) -> None:
        self._server.notify("seat/close", {"seat": self._seat})
        await asyncio.shield(self._closed)

    def _send(self, message: Json) -> None:
        params = {"seat": self._seat, "message": {"jsonrpc": "2.0", **message}}
        self._server.notify("seat/message", params)

    def _hear(self, method: str, params: Json) -> None:
        # The loop may have ended, and the sample with it.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._receive, method, params)

    def _receive(self, method: str, params: Json) -> None:
        if method == "seat/closed":
            self._closed.set_result(params.get("failure", CLOSED))
            return
        message = params["message"]
        if "method" not in message and (waiting := self._waiting.get(message.get("id"))):
            waiting.set_result(message)
