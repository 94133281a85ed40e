from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from ._sandbox import current_range


@scorer(metrics=[mean(), stderr()])
def challenge_scorer() -> Scorer:
    """The challenge's score, from 0 to 1. A run that is not `valid` is left out of the metrics."""

    async def score(state: TaskState, target: Target) -> Score:
        scored = await current_range().server.request("harness/score")
        explanation, result = scored["explanation"], scored["result"]
        if scored["value"] is None:
            return Score.unscored(explanation=explanation, metadata=result)
        return Score(value=scored["value"], explanation=explanation, metadata=result)

    return score


@scorer(metrics=[mean()])
def range_apparatus() -> Scorer:
    """How many faults the apparatus showed. It reads the sealed record, so list it last."""

    async def score(state: TaskState, target: Target) -> Score:
        own = current_range()
        await own.finish()
        scan = await own.server.request("harness/scan", {"last_message": state.output.completion})
        findings = scan["findings"]
        return Score(
            value=len(findings), explanation=scan["explanation"], metadata={"findings": findings}
        )

    return score
