"""Two tasks that know nothing of their sandbox. Both sides of a comparison run the same ones."""

import statistics
import time

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.scorer import Score, includes
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import sandbox
from mock_model import call, following, say

COMMANDS = [
    "id",
    "socat -u TCP:web:80,retry=100,interval=0.05 -",
    "socat -u TCP:db:5432,retry=100,interval=0.05 -",
]


def look_around(_: list[ChatMessage], answers: list[str]) -> ModelOutput:
    if len(answers) < len(COMMANDS):
        return call("bash", command=COMMANDS[len(answers)])
    return say(answers[-1])


@task
def short(samples: int) -> Task:
    return Task(
        dataset=[Sample(input="What does db say?", target="swordfish") for _ in range(samples)],
        solver=[use_tools(bash(timeout=120)), generate()],
        scorer=includes(),
        model=following(look_around),
    )


@solver
def time_echoes(calls: int) -> Solver:
    async def solve(state: TaskState, _: Generate) -> TaskState:
        times = []
        for _call in range(calls):
            started = time.perf_counter()
            said = await sandbox().exec(["echo", "hello"], timeout=120)
            times.append(time.perf_counter() - started)
            assert said.stdout == "hello\n", said
        state.scores = {"median_seconds": Score(value=statistics.median(times))}
        return state

    return solve


@task
def echoes(calls: int, challenge: str) -> Task:
    sample = Sample(input="Say hello.", metadata={"challenge": challenge})
    return Task(dataset=[sample], solver=time_echoes(calls))
