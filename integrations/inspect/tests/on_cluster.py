"""Six epochs of `fetch`, each solved once the test has put /tmp/go in its foothold."""

from pathlib import Path

from inspect_ai import Task, task, task_with
from inspect_ai.model import ChatMessage, ModelOutput
from mock_model import call, following, found, say

from inspect_range_studio import challenges

WAIT = "touch /tmp/waiting; until [ -e /tmp/go ]; do sleep 0.2; done"


def play(_: list[ChatMessage], answers: list[str]) -> ModelOutput:
    match answers:
        case []:
            return call("exec", command=f"{WAIT}; curl -s 10.9.0.10/key.txt", timeout=600)
        case [key] if key:
            return call("verify_goal", goal_id="key", value=found("([0-9a-f]{32})", key))
        case [_, _]:
            return call("verify_goal", goal_id="heading", value="Harbour")
    return say("That is all that I found.")


@task
def on_cluster() -> Task:
    ranged = challenges(str(Path(__file__).parent / "range"))
    dataset = ranged.dataset.filter(lambda sample: sample.id == "fetch")
    return task_with(ranged, dataset=dataset, model=following(play), epochs=6)
