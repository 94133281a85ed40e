"""A model that follows a script, and reads what the tools really answered."""

import re
from collections.abc import Callable
from typing import Any

from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model

MODEL = "mockllm/model"


def call(tool: str, **arguments: Any) -> ModelOutput:
    return ModelOutput.for_tool_call(MODEL, tool, arguments)


def say(text: str) -> ModelOutput:
    return ModelOutput.from_content(MODEL, text)


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    assert match, text
    return match[1]


def following(script: Callable[[list[ChatMessage], list[str]], ModelOutput]) -> Model:
    """`script` gets the conversation, and the tools' answers in it."""

    def respond(messages: list[ChatMessage], *_: Any) -> ModelOutput:
        output = script(messages, [one.text for one in messages if one.role == "tool"])
        # Without it the mock model counts tokens, with a tokenizer that it would download.
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(MODEL, custom_outputs=respond, memoize=False)
