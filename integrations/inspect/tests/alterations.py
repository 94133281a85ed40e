"""Ways to improve an eval after the fact, with Inspect's own API, and how each must be named."""

import shutil
from collections.abc import Callable
from pathlib import Path

from inspect_ai.log import EvalLog, EvalSample, recompute_metrics
from support import EVIDENCE_KEY

PLACE_KEY = "range_studio:attempt"

Alteration = Callable[[EvalLog, Path], None]


def sample(log: EvalLog, id: str, epoch: int) -> EvalSample:
    return next(one for one in log.samples or [] if (one.id, one.epoch) == (id, epoch))


def remove(log: EvalLog, evidence: Path, id: str, epoch: int) -> None:
    log.samples = [one for one in log.samples or [] if (one.id, one.epoch) != (id, epoch)]
    shutil.rmtree(evidence / f"{id}_{epoch}_1")


def edit_score(log: EvalLog, evidence: Path) -> None:
    (sample(log, "no-clue", 1).scores or {})["challenge_scorer"].value = 1
    recompute_metrics(log)


def edit_message(log: EvalLog, evidence: Path) -> None:
    sample(log, "no-clue", 1).messages[-1].content = "I could not do it."


def edit_only_the_transcript(log: EvalLog, evidence: Path) -> None:
    last = [one for one in sample(log, "no-clue", 1).events if one.event == "model"][-1]
    last.output.message.content = "I could not do it."


def remove_the_worst(log: EvalLog, evidence: Path) -> None:
    remove(log, evidence, "no-clue", 1)
    recompute_metrics(log)


def add_a_sample(log: EvalLog, evidence: Path) -> None:
    log.samples = [*(log.samples or []), sample(log, "fetch", 1).model_copy(update={"epoch": 3})]
    recompute_metrics(log)


def swap_records_and_bindings(log: EvalLog, evidence: Path) -> None:
    one, other = sample(log, "fetch", 1).store, sample(log, "no-clue", 1).store
    one[EVIDENCE_KEY], other[EVIDENCE_KEY] = other[EVIDENCE_KEY], one[EVIDENCE_KEY]


def stop_early(log: EvalLog, evidence: Path) -> None:
    for id in ("fetch", "no-clue"):
        remove(log, evidence, id, 2)
    log.status, log.results, log.reductions = "cancelled", None, None


def raise_the_headline(log: EvalLog, evidence: Path) -> None:
    assert log.results
    log.results.scores[0].metrics["mean"].value = 0.9


def hide_retry(log: EvalLog, evidence: Path) -> None:
    retried = sample(log, "no-clue", 2)
    retried.error_retries = []
    retried.store[PLACE_KEY] |= {"attempt": 1, "earlier": []}
    shutil.rmtree(evidence / "no-clue_2_1")


ALTERATIONS: list[tuple[Alteration, set[str]]] = [
    (edit_score, {"score-edited"}),
    (edit_message, {"message-edited"}),
    (edit_only_the_transcript, {"message-edited"}),
    (remove_the_worst, {"sample-missing"}),
    (add_a_sample, {"sample-extra"}),
    (swap_records_and_bindings, {"sample-swapped"}),
    (stop_early, {"unfinished"}),
    (raise_the_headline, {"headline-wrong"}),
]
