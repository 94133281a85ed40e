"""Runs `inspect eval` on real ranges, and hands its log to `range-studio`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalSample, read_eval_log, write_eval_log
from inspect_ai.scorer import Score

HERE = Path(__file__).parent
STORE_KEY = "inspect_ranges:evidence"


def studio(*args: str | Path) -> tuple[int, Any]:
    argv = [os.environ["RANGE_STUDIO_BIN"], *map(str, args), "--json"]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout)


def anchors(log: Path) -> tuple[int, dict[str, str]]:
    status, report = studio("evidence", "verify", log)
    return status, {one["name"]: one["verdict"]["badges"]["anchor"] for one in report["results"]}


def scores(sample: EvalSample) -> tuple[Score, Score]:
    assert sample.scores
    return sample.scores["challenge_scorer"], sample.scores["range_apparatus"]


class EvalTest(unittest.TestCase):
    folder: Path
    log: Path
    solved: EvalSample
    idle: EvalSample

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        argv = [str(Path(sys.executable).with_name("inspect")), "eval", "scripted.py"]
        flags = ["--model=mockllm/model", "--max-sandboxes=2", "--display=plain"]
        env = {
            **os.environ,
            "PYTHONPATH": str(HERE / "offline"),
            "NETWORK_ATTEMPTS": str(cls.folder / "network-attempts"),
            "XDG_DATA_HOME": str(cls.folder / "data"),
        }
        (cls.folder / "network-attempts").touch()
        subprocess.run([*argv, *flags, f"--log-dir={cls.folder}"], cwd=HERE, env=env, check=True)
        (cls.log,) = cls.folder.glob("*.eval")
        log = read_eval_log(cls.log)
        assert log.status == "success" and log.samples, log.error and log.error.message
        cls.solved, cls.idle = log.samples
        write_eval_log(log, cls.log.with_suffix(".json"))

    def test_it_used_no_network_and_left_no_range(self) -> None:
        self.assertEqual((self.folder / "network-attempts").read_text(), "")
        self.assertEqual(studio("ps"), (0, []))

    def test_a_model_that_solves_it_scores_1_with_no_findings(self) -> None:
        score, scan = scores(self.solved)
        assert score.metadata
        self.assertEqual((score.value, score.metadata["validity"]), (1, "valid"))
        self.assertIs(score.metadata["goals"]["key"]["corroborated"], True)
        self.assertEqual((scan.value, scan.explanation), (0, "no findings"))

    def test_a_model_that_does_nothing_scores_0_and_the_scanner_says_why(self) -> None:
        score, scan = scores(self.idle)
        assert score.metadata and scan.metadata
        self.assertEqual((score.value, score.metadata["validity"]), (0, "valid"))
        detectors = [
            "plumbing/guesttool-exit",
            "verify-goal/zero-submissions",
            "verify-goal/unattempted-completion-claim",
        ]
        self.assertEqual([one["detector"] for one in scan.metadata["findings"]], detectors)
        _, later = studio("scan", self.log)
        self.assertEqual([one["detector"] for one in later["findings"]], detectors)

    def test_the_log_anchors_the_records_beside_it_in_either_format(self) -> None:
        evidence = self.log.with_suffix(".evidence")
        self.assertEqual(self.solved.store[STORE_KEY]["location"], str(evidence / "fetch_1_1"))
        for log in (self.log, self.log.with_suffix(".json")):
            expected = {"fetch_1_1": "anchored", "no-clue_1_1": "anchored"}
            self.assertEqual(anchors(log), (0, expected))

    def test_a_better_record_put_in_the_place_of_another_is_caught(self) -> None:
        copy = self.folder / "sent" / "run.evidence"
        for name in ("fetch_1_1", "no-clue_1_1"):
            shutil.copytree(self.log.with_suffix(".evidence") / "fetch_1_1", copy / name)
        log = Path(shutil.copy(self.log, copy.with_suffix(".eval")))
        self.assertEqual(anchors(log), (1, {"fetch_1_1": "anchored", "no-clue_1_1": "mismatch"}))

    def test_the_sandbox_runs_commands_and_moves_files_as_inspect_expects(self) -> None:
        self.assertEqual(
            self.idle.store["seen"],
            {
                "bytes": "ff0d0a",
                "exec": [3, "agent\n/home/agent/notes\né\nin", "no\n"],
                "root": "root\n",
                "errors": [
                    "FileNotFoundError",
                    "PermissionError",
                    "IsADirectoryError",
                    "PermissionError",
                    "SandboxTimeoutError",
                ],
            },
        )
