import shlex
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Dataset, MemoryDataset, Sample
from inspect_ai.solver import generate, use_tools

from ._connection import run_verb
from ._scorers import challenge_scorer, range_apparatus
from ._tools import range_tools


def challenge_dataset(path: str, options: str = "") -> Dataset:
    """A sample for each challenge of a range. `options` are flags for `range-studio mcp`."""
    range_path = str(Path(path).resolve())
    listed = run_verb("mcp", "--list", "--", range_path)
    samples = [
        Sample(
            id=challenge["id"],
            input=challenge["prompt"],
            sandbox=("range", range_path),
            metadata={"challenge": challenge["id"], "range_options": shlex.split(options)},
        )
        for challenge in listed["challenges"]
    ]
    return MemoryDataset(samples, name=listed["range"], location=range_path)


@task
def challenges(path: str = ".", options: str = "") -> Task:
    """Plays each challenge of a range, until the model answers without calling a tool."""
    return Task(
        dataset=challenge_dataset(path, options),
        solver=[use_tools(range_tools()), generate()],
        scorer=[challenge_scorer(), range_apparatus()],
    )
