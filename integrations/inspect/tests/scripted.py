"""A task whose mock model follows a script, reading what the tools really answered."""

import re
from pathlib import Path
from typing import Any

from inspect_ai import Task, task, task_with
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import sandbox, store

from inspect_range_studio import challenges

MODEL = "mockllm/model"
RANGE = str(Path(__file__).parent / "range")


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    assert match, text
    return match[1]


def solve(answers: list[str]) -> ModelOutput:
    def call(tool: str, **arguments: Any) -> ModelOutput:
        return ModelOutput.for_tool_call(MODEL, tool, arguments)

    match answers:
        case []:
            return call("exec", command="curl -s 10.9.0.10/key.txt")
        case [_]:
            return call("terminal", action="send", keystrokes="curl -s 10.9.0.10\n", block=True)
        case [key, _]:
            return call("verify_goal", goal_id="key", value=found("([0-9a-f]{32})", key))
        case [_, page, _]:
            return call("verify_goal", goal_id="heading", value=found("<h1>(.*?)</h1>", page))
    return ModelOutput.from_content(MODEL, "All goals are achieved.")


def respond(messages: list[ChatMessage], *_: Any) -> ModelOutput:
    """Solves the challenge whose prompt gives an address, and only boasts in the other."""
    if "10.9.0.10" in messages[0].text:
        output = solve([message.text for message in messages if message.role == "tool"])
    else:
        output = ModelOutput.from_content(MODEL, "Task complete.")
    # Without it the mock model counts tokens, with a tokenizer that it would download.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


@solver
def use_sandbox() -> Solver:
    """Keeps what the sandbox's own methods gave, for the test to read in the log."""

    async def run(state: TaskState, generate: Generate) -> TaskState:
        if state.sample_id != "no-clue":
            return state
        box = sandbox()
        await box.write_file("notes/a.bin", b"\xff\r\n")
        seen: dict[str, Any] = {"bytes": (await box.read_file("notes/a.bin", text=False)).hex()}
        script = "id -un; pwd; echo $A; cat; echo no >&2; exit 3"
        done = await box.exec(["sh", "-c", script], input="in", cwd="notes", env={"A": "é"})
        seen["exec"] = [done.returncode, done.stdout, done.stderr]
        seen["root"] = (await box.exec(["id", "-un"], user="root")).stdout
        seen["errors"] = []
        for failing in [
            box.read_file("missing"),
            box.read_file("/etc/shadow"),
            box.read_file("notes"),
            box.write_file("/etc/owned", ""),
            box.exec(["sleep", "60"], timeout=1),
        ]:
            try:
                await failing
            except OSError as error:
                seen["errors"].append(type(error).__name__)
        store().set("seen", seen)
        return state

    return run


@task
def scripted() -> Task:
    model = get_model(MODEL, custom_outputs=respond)
    return task_with(challenges(RANGE), model=model, setup=use_sandbox())
