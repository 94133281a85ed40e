"""Runs `inspect eval` on real ranges, and hands its logs to `range-studio` and to Scout."""

import json
import os
import shutil
import zipfile
from pathlib import Path
from typing import Any

from alterations import ALTERATIONS, PLACE_KEY, Alteration, hide_retry
from inspect_ai.log import EvalSample, read_eval_log, write_eval_log
from inspect_ai.scorer import Score
from inspect_scout import scan_results_df
from support import EVIDENCE_KEY, EvalCase, anchors, studio, tool_replies

RECORDS = ["fetch_1_1", "fetch_2_1", "no-clue_1_1", "no-clue_2_1"]
# All that is to be said against the eval as it ran.
HONEST = {"crashed", "violated"}


def kinds(report: Any) -> set[str]:
    return {one["kind"] for one in report["problems"]}


def scores(sample: EvalSample) -> tuple[Score, Score]:
    assert sample.scores
    return sample.scores["challenge_scorer"], sample.scores["range_apparatus"]


class EvalTest(EvalCase):
    log: Path
    empty: Path
    solved: EvalSample
    misled: EvalSample
    idle: EvalSample
    crashed: EvalSample
    rough: EvalSample
    rough_log: str
    foreign_log: str

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.empty = cls.folder / "empty-home"
        logs = cls.logs_of(cls.start_eval("scripted.py", "ported.py"))
        cls.log, cls.rough_log = Path(logs["scripted"].location), logs["ported"].location
        cls.foreign_log = logs["elsewhere"].location
        played = {(one.id, one.epoch): one for one in logs["scripted"].samples or []}
        cls.idle, cls.crashed = played["no-clue", 1], played["no-clue", 2]
        fetches = [played["fetch", epoch] for epoch in (1, 2)]
        cls.misled, cls.solved = sorted(fetches, key=lambda one: scores(one)[0].as_float())
        (cls.rough,) = logs["ported"].samples or []
        write_eval_log(logs["scripted"], cls.log.with_suffix(".json"))

    def test_it_left_no_range(self) -> None:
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
            "containment/violated",
            "verify-goal/zero-submissions",
            "verify-goal/unattempted-completion-claim",
            # For the oracle's command on the router.
            "scoring/corroboration-flags",
        ]
        self.assertEqual([one["detector"] for one in scan.metadata["findings"]], detectors)
        _, later = studio("scan", self.log)
        # The epoch that crashed submitted nothing either, and claimed nothing.
        expected = [*detectors, "verify-goal/zero-submissions"]
        self.assertCountEqual([one["detector"] for one in later["findings"]], expected)

    def test_the_log_anchors_the_records_beside_it_in_either_format(self) -> None:
        evidence = self.log.with_suffix(".evidence")
        self.assertEqual(self.idle.store[EVIDENCE_KEY]["location"], str(evidence / "no-clue_1_1"))
        for log in (self.log, self.log.with_suffix(".json")):
            self.assertEqual(anchors(log), (0, dict.fromkeys(RECORDS, "anchored")))

    def test_a_better_record_put_in_the_place_of_another_is_caught(self) -> None:
        copy = self.folder / "sent" / "run.evidence"
        shutil.copytree(self.log.with_suffix(".evidence"), copy)
        log = Path(shutil.copy(self.log, copy.with_suffix(".eval")))
        shutil.rmtree(copy / "no-clue_1_1")
        shutil.copytree(copy / "fetch_1_1", copy / "no-clue_1_1")
        status, report = studio("evidence", "verify", log)
        self.assertEqual(status, 1)
        self.assertIn("sample-swapped", kinds(report))
        found = {x["name"]: (x["ok"], x["verdict"]["badges"]["anchor"]) for x in report["results"]}
        expected = dict.fromkeys(RECORDS, (True, "anchored")) | {"no-clue_1_1": (False, "mismatch")}
        self.assertEqual(found, expected)

    def test_sealed_it_verifies_in_an_empty_home_and_shows_why_two_epochs_differ(self) -> None:
        _, key = studio("keys", "generate")
        sealed = self.folder / "sealed" / "eval.tar.gz"
        sealed.parent.mkdir()
        self.assertEqual(studio("eval", "seal", self.log, "-o", sealed)[0], 0)
        public = shutil.copy(key["public_key"], self.folder)
        status, report = studio("evidence", "verify", sealed, "--pub", public, home=self.empty)
        self.assertEqual((status, report["anchored_by"]), (0, "signature"))
        self.assertEqual(kinds(report), HONEST)
        self.assertEqual((report["mean"], report["counted"], report["left_out"]), (0.375, 3, 1))
        rows = {(one["id"], one["epoch"]): one for one in report["samples"]}
        self.assertEqual(rows["no-clue", 2]["left_out"], "crashed")
        knocks = [rows["no-clue", epoch] for epoch in (1, 2)]
        self.assertEqual([one["containment"] == "violated" for one in knocks], [True, False])
        self.assertEqual([one["blocked"] for one in knocks], [0, 1])
        solved, misled = (rows["fetch", one.epoch] for one in (self.solved, self.misled))
        self.assertEqual((solved["score"], misled["score"]), (1, 0.5))
        self.assertIn(f"page-{solved['draws']['page']}", tool_replies(self.misled)[1])
        self.assertNotEqual(solved["draws"], misled["draws"])

    def test_each_alteration_of_the_log_is_named(self) -> None:
        for alter, named in ALTERATIONS:
            with self.subTest(alter.__name__):
                status, report = self.verify_altered(self.log, alter)
                self.assertEqual(status, 1)
                self.assertLessEqual(named, kinds(report))

    def test_a_cut_log_is_unfinished_and_has_a_row_for_every_sample(self) -> None:
        cut = self.folder / "cut" / "run.eval"
        shutil.copytree(self.log.with_suffix(".evidence"), cut.with_suffix(".evidence"))
        with zipfile.ZipFile(self.log) as members:
            last = [one for one in members.infolist() if one.filename.startswith("samples/")][-1]
        cut.write_bytes(self.log.read_bytes()[: last.header_offset + last.compress_size // 2])
        status, report = studio("evidence", "verify", cut, "--trust-log", home=self.empty)
        self.assertEqual((status, report["result"]), (1, "unfinished"))
        self.assertEqual(len(report["samples"]), len(RECORDS))

    def test_a_log_from_another_sandbox_gets_a_message(self) -> None:
        status, report = studio("evidence", "verify", self.foreign_log)
        self.assertEqual((status, report["code"]), (1, "no-binding"))
        self.assertIn('ran in the sandbox "local"', report["message"])

    def test_a_retry_goes_on_with_the_plan_on_any_machine_and_cannot_be_hidden(self) -> None:
        logs = self.folder / "retried"
        shutil.copytree(self.log.with_suffix(".evidence"), logs / f"{self.log.stem}.evidence")
        flags = [str(shutil.copy(self.log, logs)), f"--log-dir={logs}", "--display=plain"]
        # Another machine has the log and its folder, and no stored eval.
        evals = Path(os.environ["RANGE_STUDIO_HOME"], "state", "evals")
        stored = evals / self.idle.store[PLACE_KEY]["eval"]
        self.addCleanup(shutil.move, shutil.move(stored, self.folder), stored)
        self.addCleanup(shutil.rmtree, stored)
        self.start("inspect", "eval-retry", *flags, IS_RETRY="1").finish()
        retried = max(logs.glob("*.eval"))
        status, report = studio("evidence", "verify", retried, home=self.empty)
        self.assertEqual((status, kinds(report)), (0, {"retried", "violated"}))
        self.assertEqual((report["counted"], len(report["samples"])), (4, 5))
        status, report = self.verify_altered(retried, hide_retry)
        self.assertEqual(status, 1)
        self.assertIn("attempt-missing", kinds(report))

    def verify_altered(self, original: Path, alter: Alteration) -> tuple[int, Any]:
        copy = self.folder / "altered" / alter.__name__ / "run.eval"
        evidence = copy.with_suffix(".evidence")
        shutil.copytree(original.with_suffix(".evidence"), evidence)
        log = read_eval_log(original)
        alter(log, evidence)
        write_eval_log(log, copy)
        return studio("evidence", "verify", copy, "--trust-log", home=self.empty)

    def test_scout_finds_the_same_in_a_log_that_has_moved(self) -> None:
        moved = self.folder / "moved"
        shutil.copytree(self.log.with_suffix(".evidence"), moved / "run.evidence")
        shutil.copy(self.log, moved / "run.eval")
        flags = [f"--transcripts={moved}", f"--scans={moved}-scans", "--display=plain"]
        scanner = "inspect_range_studio/range_apparatus"
        self.start("scout", "scan", scanner, "--max-processes=1", *flags).finish()
        (scan,) = Path(f"{moved}-scans").glob("scan_id=*")
        (rows,) = scan_results_df(str(scan)).scanners.values()
        found = dict(zip(rows["transcript_id"], rows["explanation"], strict=True))
        for one in (self.solved, self.misled, self.idle):
            self.assertEqual(found[one.uuid], scores(one)[1].explanation)

    def test_each_terminal_is_in_the_store_as_a_cast(self) -> None:
        header, *events = map(
            json.loads, self.solved.store["range_studio:casts"]["main"].splitlines()
        )
        self.assertEqual(header["version"], 2)
        self.assertIn("<h1>Harbour</h1>", "".join(text for _, code, text in events if code == "o"))

    def test_nothing_that_the_model_does_to_its_machine_ends_the_sample(self) -> None:
        replies = tool_replies(self.rough)
        self.assertEqual(replies[1:4], ["listening\n", "timeout: so far\n", "parsing: "])
        self.assertIn("command-too-long", replies[4])
        self.assertEqual(replies[8], "rebooted\n")
        self.assertIn("sandbox_unavailable: ", replies[-2:])
        assert self.rough.scores
        self.assertEqual(self.rough.scores["challenge_scorer"].value, 1)
        self.assertEqual(anchors(self.rough_log), (0, {"rough_1_1": "anchored"}))

    def test_the_tools_and_the_oracle_take_inspect_ranges_arguments(self) -> None:
        replies = tool_replies(self.rough)
        self.assertIn("\nN=.\n", replies[6])
        self.assertEqual(replies[9], 'Your submission for "first" is recorded.')
        self.assertEqual(self.rough.store["oracle"], [0, "640:www-data\n", "ff"])

    def test_a_score_during_play_ends_nothing(self) -> None:
        values = [event.score.value for event in self.rough.events if event.event == "score"]
        self.assertEqual(values, [0.5, 1])
