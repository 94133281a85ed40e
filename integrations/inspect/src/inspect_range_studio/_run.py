"""One sample's range, from its start to its seal."""

import logging
import os
import shlex
from pathlib import Path
from typing import Self

from inspect_ai.log import EvalSpec, read_eval_log_async

# Inspect has no public way to ask where the running sample's log is.
from inspect_ai.log._samples import sample_active
from inspect_ai.util import store, warn_once

from ._connection import Connection, Json, RangeStudioError

logger = logging.getLogger(__name__)

EVIDENCE_KEY = "inspect_ranges:evidence"
CASTS_KEY = "range_studio:casts"

_evals: dict[str, EvalSpec] = {}


async def running_eval() -> EvalSpec | None:
    """How the current sample's eval was started. Only its log tells a sandbox that."""
    if not (active := sample_active()):
        return None
    log = active.log_location
    if log not in _evals:
        _evals[log] = (await read_eval_log_async(log, header_only=True)).eval
    return _evals[log]


def _casts_in(record: str) -> dict[str, str]:
    files = sorted(Path(record).glob("terminal-*.cast"))
    return {file.stem.removeprefix("terminal-"): file.read_text("utf-8") for file in files}


class Run:
    def __init__(self, server: Connection, path: Path, started: Json) -> None:
        self.server = server
        self.path = path
        self.project: str = started["project"]
        self.challenge: str | None = started["challenge"]

    @classmethod
    async def start(cls, path: Path, flags: list[str]) -> Self:
        args = [*flags, *shlex.split(os.environ.get("RANGE_STUDIO_INSPECT_OPTIONS", ""))]
        if active := sample_active():
            args += [f"--eval-log={active.log_location}", f"--sample={active.sample.id}"]
            args.append(f"--epoch={active.epoch}")
        server = await Connection.open([*args, "--", str(path)])
        try:
            started = await server.request("harness/start")
        except BaseException:
            await server.close()
            raise
        for warning in started["warnings"]:
            warn_once(logger, warning)
        return cls(server, path, started)

    def collector_files(self) -> list[Path]:
        folder = self.path if self.path.is_dir() else self.path.parent
        return sorted(folder.glob("collectors.y*ml"))[:1]

    async def finish(self) -> Json:
        """Scores, seals and removes the range, and puts its binding and casts in the store."""
        result = await self.server.request("harness/finish")
        if (failure := result["failure"]) and failure["code"] == "record-unsealed":
            raise RangeStudioError(failure["code"], failure["message"], failure["hint"])
        if (binding := result["binding"]) and EVIDENCE_KEY not in store():
            store().set(EVIDENCE_KEY, binding)
            logger.info("%s %s", EVIDENCE_KEY, binding)
            if casts := _casts_in(binding["location"]):
                store().set(CASTS_KEY, casts)
        return result

    async def keep(self) -> bool:
        """Leaves the range up, and recording, when its server goes. False if it has ended."""
        try:
            await self.server.request("harness/keep")
        except RangeStudioError:
            return False
        return True
