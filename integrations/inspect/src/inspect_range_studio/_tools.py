"""The tools of `range-studio mcp`, with the server's own names, descriptions and limits."""

from typing import Any, Literal

from inspect_ai.tool import Tool, ToolDef, ToolError, ToolParams, ToolSource

from ._connection import Json
from ._sandbox import current_range


def _forwarded(listed: Json) -> Tool:
    async def execute(**kwargs: Any) -> str:
        call = {"name": listed["name"], "arguments": kwargs}
        result = await current_range().server.request("tools/call", call)
        text = "\n".join(part["text"] for part in result["content"])
        if result.get("isError"):
            raise ToolError(text)
        return text

    parameters = ToolParams.model_validate(listed["inputSchema"])
    return ToolDef(execute, listed["name"], listed["description"], parameters).as_tool()


class _RangeTools(ToolSource):
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names

    async def tools(self) -> list[Tool]:
        listed = (await current_range().server.request("tools/list"))["tools"]
        by_name = {tool["name"]: tool for tool in listed}
        return [_forwarded(by_name[name]) for name in self._names or by_name]


def range_tools(*names: Literal["exec", "terminal", "verify_goal"]) -> ToolSource:
    """The named tools, or all that the sample's range offers."""
    return _RangeTools(names)
