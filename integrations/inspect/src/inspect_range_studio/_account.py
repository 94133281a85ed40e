"""The running sample as Inspect is about to log it. `range-studio` makes the digests."""

from inspect_ai._util.json import to_json_safe
from inspect_ai.event import ErrorEvent, Event, ScoreEvent
from inspect_ai.log import EvalSample, condense_sample, transcript

# Inspect gives a sandbox no public view of its sample.
from inspect_ai.log._condense import mark_attachments_resolved
from inspect_ai.log._samples import sample_active
from inspect_ai.solver import TaskState

from ._running_eval import running_eval


async def logged_form(state: TaskState) -> bytes:
    """Through Inspect's own steps, so that images and odd text come out as they will in the log."""
    history, active, spec = transcript().history, sample_active(), await running_eval()
    events = history.resident_events
    # A solver's own scores reach the log only once every scorer has run.
    given = {one.scorer for one in events if isinstance(one, ScoreEvent) and not one.intermediate}
    errors = [one.error for one in events if isinstance(one, ErrorEvent)]
    # When an operator has ended a sample to have it scored, a scorer's error is not the sample's.
    has_failed = errors and not (active and active.interrupt_action == "score")
    shown: list[Event] = [
        one.model_copy(update={"call": None, "tools": []}) if one.event == "model" else one
        for one in events
        if one.event in ("model", "tool", "span_begin")
    ]
    sample = EvalSample(
        id=state.sample_id,
        epoch=state.epoch,
        input="",
        target="",
        messages=state.messages,
        output=state.output,
        scores={name: score for name, score in (state.scores or {}).items() if name in given},
        events=shown,
        error=errors[-1] if has_failed else None,
    )
    log_images = not (spec and spec.config.log_images is False)
    logged = condense_sample(mark_attachments_resolved(sample, "core"), log_images)
    if history.resident_events_truncated:
        # Part of a transcript would contradict the whole one.
        return to_json_safe(logged.model_dump(exclude={"events"}, fallback=lambda _: None))
    return to_json_safe(logged, indent=None)
