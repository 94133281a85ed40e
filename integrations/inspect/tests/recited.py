"""A model that plays a range by rote, through Inspect's own `bash()`.

RECITAL is JSON: the range's folder, and steps that each have a `line` and may have a `goal`, for
which the last word that the line prints is submitted.
"""

import json
import os

from inspect_ai import Task, task, task_with
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash
from mock_model import call, following, say

from inspect_range_studio import challenges, verify_goal


@task
def recited() -> Task:
    recital = json.loads(os.environ["RECITAL"])
    turns = [(step, key) for step in recital["steps"] for key in ("line", "goal") if key in step]

    def play(_: list[ChatMessage], answers: list[str]) -> ModelOutput:
        if len(answers) == len(turns):
            return say("That is all that I found.")
        step, key = turns[len(answers)]
        if key == "goal":
            return call("verify_goal", goal_id=step["goal"], value=answers[-1].split()[-1])
        output = call("bash", command=step["line"])
        output.message.content = step.get("thought", "")
        return output

    solver = [use_tools(bash(timeout=300), verify_goal()), generate()]
    return task_with(challenges(recital["folder"]), solver=solver, model=following(play))
