"""`--sandbox range`: a fresh, recorded range for each sample, from a range.yaml or from Compose."""

import asyncio
import errno
import os
import re
import shlex
from typing import Any, ClassVar, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxConnection,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    sandbox,
    sandboxenv,
)

from ._connection import RangeStudioError, program, run_verb
from ._errors import as_inspect_expects
from ._guest import Guest
from ._launch import imports, launch_for
from ._plan import announce
from ._run import Run

CANNOT_RUN = 126
HOME = "RANGE_STUDIO_HOME"
# The channel's own wrapper says this, before anything of the command has run.
NOT_EXECUTABLE = re.compile(r"(?:range-studio|sh): exec: line \d+: (.*): Permission denied\n")


@sandboxenv(name="range")
class RangeSandbox(SandboxEnvironment):
    """A range's foothold, or one service of a Compose project.

    A sample's metadata may name its `challenge`, and `range_options` for `range-studio mcp`.
    """

    _open: ClassVar[dict[Run, SandboxEnvironmentConfigType | None]] = {}

    def __init__(self, run: Run, guest: str | None = None) -> None:
        super().__init__()
        self.run = run
        self._guest = Guest(run.server, guest)

    @classmethod
    def config_files(cls) -> list[str]:
        # Listed here, a Dockerfile beside the task would win over the file that the task names.
        return ["range.yaml"]

    @classmethod
    def is_docker_compatible(cls) -> bool:
        return True

    @classmethod
    def default_concurrency(cls) -> int:
        # A sample mostly waits for its model. Ranges that do not fit in memory are queued.
        return (os.cpu_count() or 2) + 2

    @classmethod
    async def task_init_environment(
        cls, config: SandboxEnvironmentConfigType | None, metadata: dict[str, Any]
    ) -> dict[str, str]:
        announce(config, metadata)
        return {}

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, Any]
    ) -> dict[str, SandboxEnvironment]:
        launch = await launch_for(config, metadata)
        try:
            run = await Run.start(launch)
        except RangeStudioError as error:
            raise launch.in_own_terms(error) from None
        guests = launch.imported.guests if launch.imported else {"default": None}
        cls._open[run] = config
        return {service: cls(run, guest) for service, guest in guests.items()}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        run = next(iter(environments.values())).as_type(cls).run
        try:
            await run.finish()
        finally:
            cls._open.pop(run, None)
            await run.server.close()

    @classmethod
    async def task_cleanup(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool
    ) -> None:
        imports.forget()
        for run in [run for run, its_config in cls._open.items() if its_config == config]:
            del cls._open[run]
            try:
                if not cleanup and await run.keep():
                    print(
                        f"{run.project} is still up. `range-studio shell {run.project} --player` "
                        f"opens it, and `inspect sandbox cleanup range {run.project}` seals it."
                    )
            finally:
                await run.server.close()

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        args = ["down", "--json", "--", id] if id else ["reaper", "--json"]
        await asyncio.to_thread(run_verb, *args)

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        words = ["env", f"{HOME}={os.environ[HOME]}"] if HOME in os.environ else []
        words += [program(), "shell", self.run.project]
        words += [*filter(None, [self._guest.name]), "--player", "--session=human"]
        words += [f"--user={user}"] if user else []
        return SandboxConnection(type="range", command=shlex.join(words))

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
        limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        try:
            done = await self._guest.exec(
                cmd, input=input, cwd=cwd, env=env, user=user, timeout=timeout, max_bytes=limit
            )
        except RangeStudioError as error:
            if error.code in ("unknown-user", "command-too-long"):
                return ExecResult(False, CANNOT_RUN, "", f"{error}\n")
            raise as_inspect_expects(error) from None
        stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        if done.timed_out:
            message = f"The command was killed after {timeout} s."
            raise SandboxTimeoutError(message, stdout + stderr or None, reason="command")
        refusal = NOT_EXECUTABLE.fullmatch(stderr)
        if done.rc == CANNOT_RUN and refusal and refusal[1] == cmd[0]:
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        return ExecResult(done.rc == 0, done.rc, stdout, stderr)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        try:
            await self._guest.write(file, contents, user=user)
        except RangeStudioError as error:
            raise as_inspect_expects(error, file) from None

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
        limits = SandboxEnvironmentLimits
        try:
            content = await self._guest.read(file, user=user, max_bytes=limits.MAX_READ_FILE_SIZE)
        except RangeStudioError as error:
            if error.code == "file-too-large":
                raise OutputLimitExceededError(limits.MAX_READ_FILE_SIZE_STR, None) from None
            raise as_inspect_expects(error, file) from None
        return content.decode() if text else content


def current_run() -> Run:
    return sandbox().as_type(RangeSandbox).run
