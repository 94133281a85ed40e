"""Any guest of a range, as root, for setup and scoring code. It is never to be given to a model."""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from typing import overload

from ._connection import Connection, RangeStudioError, run_verb
from ._guest import ExecOutcome, Guest
from ._sandbox import current_run

OUTPUT_BYTES = 16 * 2**20
DEFAULT_TIMEOUT_S = 600

__all__ = ["ExecOutcome", "RangeOracle", "range_oracle"]


class RangeOracle:
    """Each use is recorded. A failure is a `RangeStudioError`."""

    def __init__(self, run: Connection | str | None) -> None:
        self._run = run

    async def exec(
        self,
        guest: str,
        cmd: list[str],
        *,
        user: str | None = None,
        timeout_s: float | None = None,
        env: dict[str, str] | None = None,
    ) -> ExecOutcome:
        timeout = timeout_s or DEFAULT_TIMEOUT_S
        async with self._reach(guest) as there:
            return await there.exec(
                cmd, user=user, env=env, timeout=timeout, max_bytes=OUTPUT_BYTES
            )

    async def read_file(
        self, guest: str, path: str, *, cap: int = OUTPUT_BYTES, user: str | None = None
    ) -> bytes:
        async with self._reach(guest) as there:
            return await there.read(path, user=user, max_bytes=cap)

    async def write_file(
        self, guest: str, path: str, data: bytes, *, mode: int = 0o600, owner: str | None = None
    ) -> None:
        async with self._reach(guest) as there:
            await there.write(path, data, user=None, mode=f"{mode:03o}")
            if owner is None:
                return
            argv = ["chown", "--", owner, path]
            done = await there.exec(argv, timeout=DEFAULT_TIMEOUT_S, max_bytes=OUTPUT_BYTES)
        if done.rc != 0:
            message = f"{path} could not be given to {owner!r}."
            raise RangeStudioError("guest-file-write-failed", message, done.stderr.decode())

    def nonce(self) -> str:
        return secrets.token_hex(16)

    @asynccontextmanager
    async def _reach(self, guest: str) -> AsyncIterator[Guest]:
        if self._run is None:
            hint = "Use it inside its `with` block."
            raise RangeStudioError("oracle-detached", "This oracle has been detached.", hint)
        if not isinstance(self._run, str):
            yield Guest(self._run, guest, oracle=True)
            return
        # A plain `with` cannot wait for a server to end, so each call has its own.
        server = await Connection.open(["--keep", "--", self._run])
        try:
            yield Guest(server, guest, oracle=True)
        finally:
            await server.close()


@contextmanager
def _attached(project: str) -> Iterator[RangeOracle]:
    ids = [run["id"] for run in run_verb("ps", "--json") if project in (run["project"], run["id"])]
    if not ids:
        hint = "`range-studio ps` lists those that are."
        raise RangeStudioError("unknown-project", f"No range {project!r} is running.", hint)
    oracle = RangeOracle(ids[0])
    try:
        yield oracle
    finally:
        oracle._run = None


@overload
def range_oracle(project: None = None) -> RangeOracle: ...


@overload
def range_oracle(project: str) -> AbstractContextManager[RangeOracle]: ...


def range_oracle(project: str | None = None) -> RangeOracle | AbstractContextManager[RangeOracle]:
    """The current sample's oracle, or with `with`, that of a running range."""
    return RangeOracle(current_run().server) if project is None else _attached(project)
