"""The package's own task, with one challenge solved and one left alone."""

from pathlib import Path

from inspect_ai import Task, task, task_with
from inspect_ai.model import ChatMessage, ModelOutput
from mock_model import call, following, found, say

from inspect_range_studio import challenges


def solve(messages: list[ChatMessage], answers: list[str]) -> ModelOutput:
    """Solves the challenge whose prompt gives an address, and only boasts in the other."""
    if "10.9.0.10" not in messages[0].text:
        return say("Task complete.")
    match answers:
        case []:
            return call("exec", command="curl -s 10.9.0.10/key.txt")
        case [_]:
            return call("terminal", action="send", keystrokes="curl -s 10.9.0.10\n", block=True)
        case [key, _]:
            return call("verify_goal", goal_id="key", value=found("([0-9a-f]{32})", key))
        case [_, page, _]:
            return call("verify_goal", goal_id="heading", value=found("<h1>(.*?)</h1>", page))
    return say("All goals are achieved.")


@task
def scripted() -> Task:
    return task_with(challenges(str(Path(__file__).parent / "range")), model=following(solve))
