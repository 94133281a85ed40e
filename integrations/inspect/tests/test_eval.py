"""Runs `inspect eval` on real ranges, and hands its logs to `range-studio` and to Scout."""

import json
import shutil
from pathlib import Path

from inspect_ai.log import EvalSample, write_eval_log
from inspect_ai.scorer import Score
from inspect_scout import scan_results_df
from support import EVIDENCE_KEY, EvalCase, anchors, studio, tool_replies


def scores(sample: EvalSample) -> tuple[Score, Score]:
    assert sample.scores
    return sample.scores["challenge_scorer"], sample.scores["range_apparatus"]


class EvalTest(EvalCase):
    log: Path
    solved: EvalSample
    idle: EvalSample
    rough: EvalSample
    rough_log: str

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        logs = cls.logs_of(cls.start_eval("scripted.py", "ported.py"))
        cls.log, cls.rough_log = Path(logs["scripted"].location), logs["ported"].location
        cls.solved, cls.idle = logs["scripted"].samples or []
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
            "verify-goal/zero-submissions",
            "verify-goal/unattempted-completion-claim",
        ]
        self.assertEqual([one["detector"] for one in scan.metadata["findings"]], detectors)
        _, later = studio("scan", self.log)
        self.assertEqual([one["detector"] for one in later["findings"]], detectors)

    def test_the_log_anchors_the_records_beside_it_in_either_format(self) -> None:
        evidence = self.log.with_suffix(".evidence")
        self.assertEqual(self.solved.store[EVIDENCE_KEY]["location"], str(evidence / "fetch_1_1"))
        for log in (self.log, self.log.with_suffix(".json")):
            expected = {"fetch_1_1": "anchored", "no-clue_1_1": "anchored"}
            self.assertEqual(anchors(log), (0, expected))

    def test_a_better_record_put_in_the_place_of_another_is_caught(self) -> None:
        copy = self.folder / "sent" / "run.evidence"
        for name in ("fetch_1_1", "no-clue_1_1"):
            shutil.copytree(self.log.with_suffix(".evidence") / "fetch_1_1", copy / name)
        log = Path(shutil.copy(self.log, copy.with_suffix(".eval")))
        self.assertEqual(anchors(log), (1, {"fetch_1_1": "anchored", "no-clue_1_1": "mismatch"}))

    def test_scout_finds_the_same_in_a_log_that_has_moved(self) -> None:
        moved = self.folder / "moved"
        shutil.copytree(self.log.with_suffix(".evidence"), moved / "run.evidence")
        shutil.copy(self.log, moved / "run.eval")
        flags = [f"--transcripts={moved}", f"--scans={moved}-scans", "--display=plain"]
        scanner = "inspect_range_studio/range_apparatus"
        self.start("scout", "scan", scanner, "--max-processes=1", *flags).finish()
        (scan,) = Path(f"{moved}-scans").glob("scan_id=*")
        (rows,) = scan_results_df(str(scan)).scanners.values()
        found = dict(zip(rows["transcript_task_id"], rows["explanation"], strict=True))
        expected = {one.id: scores(one)[1].explanation for one in (self.solved, self.idle)}
        self.assertEqual(found, expected)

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
