"""A range's challenges as the parts of a task, under the names that Inspect Ranges gives them."""

import shlex
from pathlib import Path

import yaml
from inspect_ai import Task, task
from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver, use_tools

from ._connection import Json, RangeStudioError, run_verb
from ._sandbox import current_run
from ._tools import range_tools


def challenge_dataset(
    challenges: str | Path, range_spec: str | Path | None = None, *, options: str = ""
) -> Dataset:
    """A sample for each challenge.

    Args:
        challenges: A file of challenges, or a range's folder or range.yaml.
        range_spec: The range to check them against and play them in. Without it, a file of
            challenges is played in the task's own sandbox.
        options: Flags for `range-studio mcp`.
    """
    path = Path(challenges).resolve()
    is_range = path.is_dir() or path.stem == "range"
    flags = [] if is_range else [f"--challenges={path}"]
    given = range_spec or (path if is_range else None)
    ranges = [str(Path(given).resolve())] if given else []
    listed = run_verb("mcp", "--list", *flags, "--", *ranges)
    samples = [
        Sample(
            id=challenge["id"],
            input=challenge["prompt"],
            sandbox=("range", ranges[0]) if ranges else None,
            metadata={"challenge": challenge["id"], "range_options": flags + shlex.split(options)},
        )
        for challenge in listed["challenges"]
    ]
    return MemoryDataset(samples, name=listed["range"] or path.parent.name, location=str(path))


def load_collectors(path: str | Path) -> list[Json]:
    """The collectors that a collectors.yaml declares."""
    match yaml.safe_load(Path(path).read_bytes()):
        case {"collectors": list(collectors)}:
            return collectors
    hint = "Give the path of a collectors.yaml."
    raise RangeStudioError("invalid-definition", f"{path} has no list of collectors.", hint)


@solver
def challenge_setup(telemetry_collectors: list[Json] | None = None) -> Solver:
    """Checks that the sample's challenge is ready. The sandbox planted it as the range came up."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        run = current_run()
        if run.challenge is None:
            hint = "Take the task's samples from challenge_dataset()."
            raise RangeStudioError("no-challenges", "This sample has no challenge.", hint)
        running = [one for file in run.collector_files() for one in load_collectors(file)]
        if missing := [one for one in telemetry_collectors or [] if one not in running]:
            raise RangeStudioError(
                "unknown-collector",
                f"The range does not run the collector {missing[0].get('name')!r} as given.",
                "Declare it in the collectors.yaml beside range.yaml.",
            )
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def challenge_scorer() -> Scorer:
    """The challenge's score, from 0 to 1. A run that is not `valid` is left out of the metrics."""

    async def score(state: TaskState, target: Target) -> Score:
        server = current_run().server
        # An agent with several attempts is scored while it plays, and that must not end the run.
        if not state.completed:
            value = (await server.request("harness/progress"))["value"]
            return Score(value=value, explanation="The share of the goals achieved so far.")
        scored = await server.request("harness/score")
        explanation, result = scored["explanation"], scored["result"]
        if scored["value"] is None:
            return Score.unscored(explanation=explanation, metadata=result)
        return Score(value=scored["value"], explanation=explanation, metadata=result)

    return score


@task
def challenges(path: str = ".", options: str = "") -> Task:
    """Plays each challenge of a range, until the model answers without calling a tool."""
    from .scanners import range_apparatus

    return Task(
        dataset=challenge_dataset(path, options=options),
        solver=[use_tools(range_tools()), generate()],
        scorer=[challenge_scorer(), range_apparatus()],
    )
