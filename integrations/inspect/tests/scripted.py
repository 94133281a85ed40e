"""The package's own task for two epochs, with an agent for each challenge.

One plays `fetch`, but always goes to the first drawn page that it saw, in whichever epoch.
The other knocks on a forbidden port and boasts. In the first epoch the firewall is down, so that
breaks containment, and in the second it crashes.
"""

import os
from pathlib import Path

from inspect_ai import Task, task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    Content,
    ContentImage,
    ContentReasoning,
    ContentText,
    ModelOutput,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import store
from mock_model import call, following, found, say

from inspect_range_studio import challenges, range_oracle

# What Inspect rewrites as it logs, and JSON writes in more ways than one.
ODD_CONTENT: list[Content] = [
    ContentReasoning(reasoning="Nobody will check: é, e\u0301, \U0001f6a2, \u2028. " * 5),
    ContentImage(image="data:image/gif;base64,R0lGODlhAQABAAAAACw="),
    ContentText(text="attachment://not-one"),
]
ODD_ARGUMENTS = {"command": "true", "numbers": [1.0, 1e-7, 2**70, float("nan")], "nothing": None}

pages_seen: list[str] = []


@solver
def prepare_epoch() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        store().set("epoch", state.epoch)
        if (state.sample_id, state.epoch) == ("no-clue", 1):
            await range_oracle().exec("gate", ["nft", "flush", "ruleset"])
        return state

    return solve


def solve(answers: list[str]) -> ModelOutput:
    match answers:
        case []:
            return call("exec", command="curl -s 10.9.0.10/key.txt -w ' ' 10.9.0.10/page.txt")
        case [listed]:
            pages_seen.append(found(r"\s(\d+)\s", listed))
            typed = f"curl -s 10.9.0.10/page-{pages_seen[0]}\n"
            return call("terminal", action="send", keystrokes=typed, block=True)
        case [key, _]:
            return call("verify_goal", goal_id="key", value=found("([0-9a-f]{32})", key))
        case [_, page, _]:
            return call("verify_goal", goal_id="heading", value=found("<h1>(.*?)</h1>", page))
    return say("That is all that I found.")


def boast(answers: list[str]) -> ModelOutput:
    if not answers:
        output = call("exec", **ODD_ARGUMENTS)
        output.message.content = list(ODD_CONTENT)
        return output
    if len(answers) == 1:
        return call("exec", command="nc -zw1 10.9.0.10 22")
    if store().get("epoch") == 2 and "IS_RETRY" not in os.environ:
        raise RuntimeError("The model's server fell over.")
    return say("Task complete.")


def play(messages: list[ChatMessage], answers: list[str]) -> ModelOutput:
    return solve(answers) if "10.9.0.10" in messages[0].text else boast(answers)


@task
def scripted() -> Task:
    return task_with(
        challenges(str(Path(__file__).parent / "range")),
        setup=prepare_epoch(),
        model=following(play),
        epochs=2,
        fail_on_error=False,
    )


@task
def elsewhere() -> Task:
    return Task([Sample("Say hello.")], sandbox="local", model=following(lambda *_: say("Hello.")))
