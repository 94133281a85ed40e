"""JSON-RPC with one `range-studio mcp` process."""

import asyncio
import itertools
import json
import logging
import os
import shutil
import subprocess
from collections import deque
from typing import Any, Self

logger = logging.getLogger(__name__)

Json = dict[str, Any]

MAX_LINE_BYTES = 256 * 2**20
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
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._last_words: deque[str] = deque(maxlen=10)
        self._reading = asyncio.gather(self._read_replies(), self._read_progress())

    @classmethod
    async def open(cls, args: list[str]) -> Self:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *(program(), "mcp", "--harness", *args),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            limit=MAX_LINE_BYTES,
            # Ctrl-C is Inspect's to handle: it still has a binding to ask for.
            start_new_session=True,
        )
        connection = cls(process)
        try:
            await connection.request("initialize", HANDSHAKE)
        except BaseException:
            await connection.close()
            raise
        connection._send({"method": "notifications/initialized"})
        return connection

    async def request(self, method: str, params: Json | None = None) -> Json:
        number = next(self._ids)
        waiting = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params or {}})
        try:
            either: list[asyncio.Future[Any]] = [waiting, self._reading]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._send({"method": "notifications/cancelled", "params": {"requestId": number}})
            raise
        finally:
            del self._waiting[number]
        if not waiting.done():
            said = "".join(self._last_words)
            raise RangeStudioError("server-ended", "range-studio mcp has ended.", said)
        reply = waiting.result()
        if "error" in reply:
            raise RangeStudioError("invalid-input", reply["error"]["message"], "")
        result: Json = reply["result"]
        if "refusal" in result:
            raise RangeStudioError(**result["refusal"])
        return result

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        await self._process.wait()
        await self._reading

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _read_replies(self) -> None:
        assert self._process.stdout
        async for line in self._process.stdout:
            message = json.loads(line)
            if "method" not in message and (waiting := self._waiting.get(message.get("id"))):
                waiting.set_result(message)

    async def _read_progress(self) -> None:
        assert self._process.stderr
        async for line in self._process.stderr:
            self._last_words.append(line.decode(errors="replace"))
            logger.debug(self._last_words[-1].rstrip())
