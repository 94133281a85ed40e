"""`sandbox=("range", PATH)`: a fresh range for each sample, of which only the foothold shows."""

import asyncio
import errno
import logging
import os
from base64 import b64decode, b64encode
from typing import Any, ClassVar, Literal, overload

# Inspect has no public way to ask where the running sample's log is.
from inspect_ai.log._samples import sample_active
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    sandbox,
    sandboxenv,
    store,
    warn_once,
)

from ._connection import Connection, Json, RangeStudioError, run_verb

logger = logging.getLogger(__name__)

STORE_KEY = "inspect_ranges:evidence"


def _encoded(content: str | bytes) -> str:
    return b64encode(content.encode() if isinstance(content, str) else content).decode()


@sandboxenv(name="range")
class RangeSandbox(SandboxEnvironment):
    """A sample's metadata may name its `challenge`, and `range_options` for `range-studio mcp`."""

    _open: ClassVar[dict["RangeSandbox", SandboxEnvironmentConfigType | None]] = {}

    def __init__(self, server: Connection) -> None:
        super().__init__()
        self.server = server

    @classmethod
    def config_files(cls) -> list[str]:
        return ["range.yaml"]

    @classmethod
    def default_concurrency(cls) -> int:
        return max(1, (os.cpu_count() or 2) // 2)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, Any]
    ) -> dict[str, SandboxEnvironment]:
        args = list(metadata.get("range_options", []))
        if "challenge" in metadata:
            args.append(f"--challenge={metadata['challenge']}")
        if active := sample_active():
            args += [f"--eval-log={active.log_location}", f"--sample={active.sample.id}"]
            args.append(f"--epoch={active.epoch}")
        server = await Connection.open([*args, "--", str(config or ".")])
        try:
            started = await server.request("harness/start")
        except BaseException:
            await server.close()
            raise
        for warning in started["warnings"]:
            warn_once(logger, warning)
        environment = cls(server)
        cls._open[environment] = config
        return {"default": environment}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            own = environment.as_type(cls)
            try:
                await own.finish()
            finally:
                await own._close()

    @classmethod
    async def task_cleanup(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool
    ) -> None:
        for own, its_config in list(cls._open.items()):
            if its_config == config:
                await own._close()

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        args = ["down", "--json", "--", id] if id else ["reaper", "--json"]
        await asyncio.to_thread(run_verb, *args)

    async def finish(self) -> Json:
        """Scores, seals and removes the range, and puts its binding in the sample's store."""
        result = await self.server.request("harness/finish")
        if result["binding"] and STORE_KEY not in store():
            store().set(STORE_KEY, result["binding"])
            logger.info("%s %s", STORE_KEY, result["binding"])
        return result

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        given = None if input is None else _encoded(input)
        done = await self._call(
            "exec", argv=cmd, input=given, cwd=cwd, env=env, user=user, timeout=timeout
        )
        if done["timed_out"]:
            raise TimeoutError("The command ran out of time.")
        if done["truncated"]:
            raise OutputLimitExceededError("16 MiB", done["stdout"])
        return ExecResult(done["rc"] == 0, done["rc"], done["stdout"], done["stderr"])

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        await self._call("write", path=file, content=_encoded(contents), user=user)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        content = b64decode((await self._call("read", path=file, user=user))["content"])
        return content.decode() if text else content

    async def _call(self, operation: str, **params: Any) -> Json:
        """Raises the exceptions that Inspect's own tools expect of a sandbox."""
        given = {name: value for name, value in params.items() if value is not None}
        try:
            return await self.server.request(f"harness/{operation}", given)
        except RangeStudioError as error:
            if error.errno:
                raise OSError(getattr(errno, error.errno), str(error), given.get("path")) from error
            # Any other exception would fail the sample, and lose its score.
            if error.code == "time-limit-reached":
                raise TimeoutError(str(error)) from error
            if error.code == "file-too-large" and operation == "read":
                raise OutputLimitExceededError("16 MiB", None) from error
            raise

    async def _close(self) -> None:
        self._open.pop(self, None)
        await self.server.close()


def current_range() -> RangeSandbox:
    return sandbox().as_type(RangeSandbox)
