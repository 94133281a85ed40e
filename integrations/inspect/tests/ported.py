"""A task in the manner of Inspect Ranges, whose model treats its machine roughly."""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, bash
from inspect_ai.util import store
from mock_model import call, following

from inspect_range_studio import (
    challenge_dataset,
    challenge_scorer,
    challenge_setup,
    range_oracle,
    terminal,
    verify_goal,
)

HERE = Path(__file__).parent
RANGE = HERE / "range" / "range.yaml"

STEPS = [
    ("bash", {"command": "nohup nc -lk 4444 &"}),
    ("bash", {"command": "until nc -z 127.0.0.1 4444; do sleep 0.1; done; echo listening"}),
    ("hurried", {"command": "echo so far; sleep 600"}),
    ("bash", {"command": "echo \0"}),
    ("bash", {"command": "echo " + "x" * 200_000}),
    ("terminal", {"action": "send", "keystrokes": "N=42", "block": True}),
    ("other_terminal", {"action": "send", "keystrokes": "echo N=$N.", "block": True}),
    ("root", {"command": "touch /run/before; reboot"}),
    ("bash", {"command": "test -e /run/before || echo rebooted"}),
    ("verify_goal", {"goal_id": "first", "value": "harbour"}),
    ("submit", {"answer": "One so far."}),
    ("verify_goal", {"goal_id": "second", "value": "light"}),
    ("root", {"command": "poweroff"}),
    ("bash", {"command": "true"}),
    ("submit", {"answer": "Both."}),
]


def play(messages: list[ChatMessage], answers: list[str]) -> ModelOutput:
    tool, arguments = STEPS[sum(one.role == "assistant" for one in messages)]
    assert isinstance(arguments, dict)
    return call(tool, **arguments)


@solver
def use_oracle() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        oracle = range_oracle()
        await oracle.write_file("web", "/tmp/note", b"\xff", mode=0o640, owner="www-data")
        done = await oracle.exec("web", ["sh", "-c", "stat -c $F /tmp/note"], env={"F": "%a:%U"})
        content = await oracle.read_file("web", "/tmp/note", user="www-data")
        store().set("oracle", [done.rc, done.stdout.decode(), content.hex()])
        return state

    return solve


@task
def ported() -> Task:
    tools: list[Tool | ToolDef] = [
        bash(timeout=120),
        ToolDef(bash(timeout=5), "hurried"),
        ToolDef(bash(user="root"), "root"),
        terminal(),
        ToolDef(terminal(instance="other"), "other_terminal"),
        verify_goal(feedback=False),
    ]
    return Task(
        dataset=challenge_dataset(HERE / "other-challenges.yaml", range_spec=RANGE),
        setup=[challenge_setup(), use_oracle()],
        solver=react(tools=tools, attempts=2),
        scorer=challenge_scorer(),
        sandbox=("range", str(RANGE)),
        model=following(play),
    )
