"""Runs `inspect` and `range-studio` as a user would, with no network."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from children import Child
from inspect_ai.log import EvalLog, EvalSample, read_eval_log

HERE = Path(__file__).parent
EVIDENCE_KEY = "inspect_ranges:evidence"


def studio(*args: str | Path, home: Path | None = None) -> tuple[int, Any]:
    argv = [os.environ["RANGE_STUDIO_BIN"], *map(str, args), "--json"]
    env = {**os.environ, "RANGE_STUDIO_KEY_PASSWORD": "for the tests"}
    env |= {"RANGE_STUDIO_HOME": str(home)} if home else {}
    done = subprocess.run(argv, env=env, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout)


def anchors(log: Path | str) -> tuple[int, dict[str, str]]:
    status, report = studio("evidence", "verify", log)
    if "results" not in report:
        return status, {Path(report["location"]).name: report["badges"]["anchor"]}
    return status, {one["name"]: one["verdict"]["badges"]["anchor"] for one in report["results"]}


def tool_replies(sample: EvalSample) -> list[str]:
    """Each with the type of its error before it, if it has one."""
    replies = [message for message in sample.messages if message.role == "tool"]
    return [f"{one.error.type}: {one.text}" if one.error else one.text for one in replies]


class EvalCase(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "network-attempts").touch()

    @classmethod
    def start(cls, program: str, *args: str, **more_env: str) -> Child:
        env = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(str, [HERE / "offline", HERE])),
            "PYTHONUNBUFFERED": "1",
            "COLUMNS": "500",
            "NETWORK_ATTEMPTS": str(cls.folder / "network-attempts"),
            "XDG_DATA_HOME": str(cls.folder / "data"),
            "INSPECT_LOG_DIR": str(cls.folder),
            **more_env,
        }
        argv = [str(Path(sys.executable).with_name(program)), *args]
        return Child(argv, cwd=HERE, env=env)

    @classmethod
    def start_eval(cls, *args: str, **env: str) -> Child:
        flags = ["--model=mockllm/model", "--max-sandboxes=2", "--max-tasks=2", "--display=plain"]
        return cls.start("inspect", "eval", *args, *flags, **env)

    @classmethod
    def logs_of(cls, running: Child) -> dict[str, EvalLog]:
        """By task, once the eval has ended well."""
        running.finish()
        logs = [read_eval_log(file) for file in cls.folder.glob("*.eval")]
        assert logs, running
        for log in logs:
            assert log.status == "success", log.error and log.error.traceback
        assert (cls.folder / "network-attempts").read_text() == ""
        return {log.eval.task: log for log in logs}
