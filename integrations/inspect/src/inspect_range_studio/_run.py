"""One sample's range, from its start to its seal."""

import asyncio
import logging
import tempfile
from pathlib import Path
from typing import Self

from inspect_ai.log._samples import sample_active
from inspect_ai.solver._task_state import sample_state
from inspect_ai.util import store, warn_once

from ._account import logged_form
from ._connection import Connection, Json, RangeStudioError
from ._launch import Launch
from ._plan import place_flags

logger = logging.getLogger(__name__)

EVIDENCE_KEY = "inspect_ranges:evidence"
CASTS_KEY = "range_studio:casts"
PLACE_KEY = "range_studio:attempt"


def _casts_in(record: str) -> dict[str, str]:
    files = sorted(Path(record).glob("terminal-*.cast"))
    return {file.stem.removeprefix("terminal-"): file.read_text("utf-8") for file in files}


class Run:
    def __init__(self, server: Connection, path: Path, started: Json) -> None:
        self.server = server
        self.path = path
        self.project: str = started["project"]
        self.challenge: str | None = started["challenge"]
        self._first_state = sample_state() if sample_active() else None
        self._is_account_given = False

    @classmethod
    async def start(cls, launch: Launch) -> Self:
        flags = [] if launch.challenge is None else [f"--challenge={launch.challenge}"]
        server = await Connection.open([*flags, *await place_flags(launch), *launch.range_args])
        try:
            if place := (await server.request("harness/place"))["place"]:
                store().set(PLACE_KEY, place)
            started = await server.request("harness/start")
        except BaseException:
            await server.close()
            raise
        for warning in started["warnings"]:
            warn_once(logger, warning)
        return cls(server, launch.path, started)

    def collector_files(self) -> list[Path]:
        folder = self.path if self.path.is_dir() else self.path.parent
        return sorted(folder.glob("collectors.y*ml"))[:1]

    async def _give_account(self) -> None:
        if self._is_account_given or self._first_state is None:
            return
        self._is_account_given = True
        latest = sample_state()
        # Where an error skips scoring, Inspect logs the state that the sample began with.
        state = latest if latest and latest.completed else self._first_state
        try:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "sample.json")
                await asyncio.to_thread(file.write_bytes, await logged_form(state))
                await self.server.request("harness/account", {"file": str(file)})
        except Exception as error:
            # The record is still worth sealing, and verification says what it lacks.
            logger.warning("The sample's messages and scores are not in its record: %s", error)

    async def finish(self) -> Json:
        """Scores, seals and removes the range, and puts its binding and casts in the store."""
        await self._give_account()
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
