"""`range_apparatus`, which is both a Scout scanner and an Inspect scorer."""

import asyncio
import tempfile
from pathlib import Path

from inspect_ai.log import read_eval_log_sample
from inspect_ai.log._samples import sample_active
from inspect_ai.scorer import mean
from inspect_ai.solver._task_state import sample_state
from inspect_scout import Result, Scanner, Transcript, scanner

from ._connection import Json, RangeStudioError, run_verb
from ._run import EVIDENCE_KEY
from ._running_eval import running_eval
from ._sandbox import current_run

MAX_MESSAGE_CHARACTERS = 2**18


def _logged_record(transcript: Transcript) -> str | None:
    """Beside the log if it is there, since the two may have moved together."""
    if not transcript.source_uri:
        return None
    log = transcript.source_uri
    unread = {"messages", "events", "attachments"}
    sample = read_eval_log_sample(log, uuid=transcript.transcript_id, exclude_fields=unread)
    if not (binding := sample.store.get(EVIDENCE_KEY)):
        return None
    location = binding["location"]
    beside = Path(log.removeprefix("file://")).with_suffix(".evidence") / Path(location).name
    # A log may come from anyone, so nothing is fetched from a bucket on its word.
    found = next((one for one in (beside, Path(location)) if one.is_dir()), None)
    if found is None:
        hint = "Copy it beside the log."
        raise RangeStudioError("record-not-found", f"The record {location} is not here.", hint)
    return str(found)


def _scan(record: str, last_message: str) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        said = Path(folder, "last-message")
        said.write_text(last_message[-MAX_MESSAGE_CHARACTERS:], "utf-8", errors="replace")
        args = ["scan", "--json", f"--last-message={said}", "--", record]
        findings: list[Json] = run_verb(*args, answer="findings")["findings"]
    return findings


@scanner(messages=["assistant"], metrics=[mean()])
def range_apparatus() -> Scanner[Transcript]:
    """How many faults the apparatus showed. It seals the record, so list it last among scorers."""

    async def scan(transcript: Transcript) -> Result:
        if transcript.source_uri or not sample_active():
            record = await asyncio.to_thread(_logged_record, transcript)
        elif (state := sample_state()) and not state.completed:
            # An agent with several attempts is scored while it plays, and must keep its range.
            return Result(value=0, explanation="The sample is still being played.")
        elif (spec := await running_eval()) and spec.config.sandbox_cleanup is False:
            return Result(value=None, explanation="The range is kept. Scan it once it has ended.")
        else:
            record = ((await current_run().finish())["binding"] or {}).get("location")
        if record is None:
            return Result(value=None, explanation="The sample has no sealed record.")
        last_message = transcript.messages[-1].text if transcript.messages else ""
        findings = await asyncio.to_thread(_scan, record, last_message)
        lines = ["[{severity}] {detector}: {message}\n  hint: {hint}".format(**f) for f in findings]
        explanation = "\n".join(lines) or "no findings"
        return Result(value=len(findings), explanation=explanation, metadata={"findings": findings})

    return scan
