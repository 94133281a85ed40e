"""A `range-studio mcp --many` process, which several samples share."""

import itertools
import json
import logging
import os
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

logger = logging.getLogger(__name__)

Json = dict[str, Any]
Listener = Callable[[str, Json], None]

# More would queue for one processor, and lose more samples should the process be killed.
SEATS_PER_SERVER = 8


class Server:
    """Driven by threads: asyncio would kill it as the loop ends, before it has sealed its runs."""

    _taking_seats: ClassVar[list["Server"]] = []
    _lock: ClassVar = threading.Lock()
    _numbers: ClassVar = itertools.count()

    def __init__(self, program: str) -> None:
        pipe = subprocess.PIPE
        self._setting = _setting(program)
        self._process = subprocess.Popen(
            [program, "mcp", "--many"],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            # Ctrl-C is Inspect's to handle: it still has a binding to ask for.
            start_new_session=True,
        )
        self._listeners: dict[int, Listener] = {}
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._last_words: deque[str] = deque(maxlen=10)
        self._progress = threading.Thread(target=self._read_progress, daemon=True)
        self._progress.start()
        for work in (self._write, self._read):
            threading.Thread(target=work, daemon=True).start()

    @classmethod
    def seat(cls, program: str, args: list[str], listener: Listener) -> tuple["Server", int]:
        """The listener is called on another thread, and last with `seat/closed`."""
        with cls._lock:
            setting = _setting(program)
            suitable = (
                one
                for one in cls._taking_seats
                if one._setting == setting and len(one._listeners) < SEATS_PER_SERVER
            )
            if not (server := next(suitable, None)):
                server = cls(program)
                cls._taking_seats.append(server)
            number = next(cls._numbers)
            server._listeners[number] = listener
        server.notify("seat/open", {"seat": number, "args": args})
        return server, number

    def notify(self, method: str, params: Json) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self._outbox.put(json.dumps(message).encode() + b"\n")

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as stdin:
            while line := self._outbox.get():
                stdin.write(line)
                stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout
        # A process that is killed may leave half a line, or half a character.
        with suppress(ValueError), self._process.stdout as lines:
            for message in map(json.loads, lines):
                self._hand_over(message["method"], message["params"])
        self._retire()
        failure = self._why_it_ended()
        for listener in self._listeners.values():
            listener("seat/closed", {"failure": failure})

    def _why_it_ended(self) -> Json:
        status = self._process.wait()
        self._progress.join()
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        said = "".join(self._last_words) if status > 0 else ""
        hint = f"Run `range-studio reaper` to remove what it left, then retry the sample.\n{said}"
        return {"code": "server-ended", "message": f"range-studio mcp {how}.", "hint": hint.strip()}

    def _hand_over(self, method: str, params: Json) -> None:
        listener = self._listeners.get(params["seat"])
        if method == "seat/closed":
            del self._listeners[params["seat"]]
            self._retire(only_if_empty=True)
        if listener:
            listener(method, params)

    def _retire(self, only_if_empty: bool = False) -> None:
        with self._lock:
            if self in self._taking_seats and not (only_if_empty and self._listeners):
                self._taking_seats.remove(self)
                self._outbox.put(b"")

    def _read_progress(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                self._last_words.append(line.decode(errors="replace"))
                logger.debug(self._last_words[-1].rstrip())


def _setting(program: str) -> object:
    """What a process takes from this one as it starts."""
    return program, os.getcwd(), dict(os.environ)
