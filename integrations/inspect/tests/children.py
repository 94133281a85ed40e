"""The programs that the tests start, with all that they print kept for a failure to show."""

import codecs
import contextlib
import os
import re
import subprocess
import threading
from pathlib import Path
from typing import ClassVar

import psutil  # type: ignore[import-untyped]

# Time for a range's owner to seal its record and remove its guests.
GRACE_SECONDS = 60
SHOWN_CHARACTERS = 20_000


class Child:
    """Its output is read all the time, so that it never waits on a full pipe."""

    unfinished: ClassVar[list["Child"]] = []

    def __init__(
        self, argv: list[str], cwd: Path | None = None, env: dict[str, str] | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self._argv = argv
        self._process = subprocess.Popen(
            argv, cwd=cwd, env=env, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
        )
        self._printed = ""
        self._awaited_to = 0
        self._is_silent = False
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.unfinished.append(self)

    def __str__(self) -> str:
        return f"{' '.join(self._argv)} printed:\n{self._printed[-SHOWN_CHARACTERS:]}"

    def wait_for(self, pattern: str) -> str:
        """The next text that matches. Fails as soon as the output ends without it."""
        with self._changed:
            while not (found := re.compile(pattern).search(self._printed, self._awaited_to)):
                assert not self._is_silent, f"{pattern!r} never came. {self}"
                self._changed.wait()
        self._awaited_to = found.end()
        return found[0]

    def enter(self, line: str) -> None:
        assert self._process.stdin
        self._process.stdin.write(f"{line}\n".encode())

    def finish(self) -> None:
        """Ends its input, and waits for it to succeed."""
        status = self._wait()
        assert status == 0, f"Exit status {status}. {self}"

    def _wait(self, timeout: float | None = None) -> int:
        assert self._process.stdin
        self._process.stdin.close()
        status = self._process.wait()
        self._reader.join(timeout)
        self.unfinished.remove(self)
        return status

    def _read(self) -> None:
        assert self._process.stdout
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        with self._process.stdout as output:
            while not self._is_silent:
                data = os.read(output.fileno(), 65536)
                with self._changed:
                    self._printed += decoder.decode(data)
                    self._is_silent = not data
                    self._changed.notify_all()


def end_children() -> str:
    """Ends every process below this one, and tells what they were and what they printed."""
    below = psutil.Process().children(recursive=True)
    report = []
    for process in below:
        with contextlib.suppress(psutil.NoSuchProcess):
            report.append(f"Still running: {' '.join(process.cmdline())}")
            process.terminate()
    for process in psutil.wait_procs(below, timeout=GRACE_SECONDS)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    for child in list(Child.unfinished):
        child._wait(GRACE_SECONDS)
        report.append(str(child))
    return "\n".join(report)
