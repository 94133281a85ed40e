"""A task for Inspect's Docker sandbox, which knows nothing of Range Studio.

The tests copy it into folders that differ in their sandbox's files.
"""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash
from mock_model import call, following, say

HERE = Path(__file__).parent
NAMED = HERE / "ctf-compose.yaml"


def repeat(messages: list[ChatMessage], answers: list[str]) -> ModelOutput:
    return say(answers[0]) if answers else call("bash", command=messages[0].text)


@task
def for_docker() -> Task:
    sample = Sample(
        id=HERE.name,
        input=(HERE / "command").read_text(),
        target="swordfish",
        metadata={"challenge": "the task's own word", "flag": "swordfish"},
        files={"note.txt": "swordfish", **({"web:page": "served"} if NAMED.exists() else {})},
    )
    return Task(
        name=HERE.name,
        dataset=[sample],
        solver=[use_tools(bash(timeout=120)), generate()],
        scorer=includes(),
        sandbox=("docker", NAMED.name) if NAMED.exists() else "docker",
        model=following(repeat),
    )
