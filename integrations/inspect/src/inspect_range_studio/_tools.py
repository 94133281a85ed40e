"""The tools of `range-studio mcp`, with the server's own names and limits."""

from typing import Any, Literal

from inspect_ai.tool import Tool, ToolDef, ToolError, ToolParams, ToolSource, tool

from ._connection import Json, RangeStudioError
from ._sandbox import current_run


async def _call(name: str, arguments: Json, instance: str | None = None) -> str:
    call = {
        "name": name,
        "arguments": arguments,
        "_meta": {"range-studio/instance": instance or ""},
    }
    result = await current_run().server.request("tools/call", call)
    text = "\n".join(part["text"] for part in result["content"])
    if result.get("isError"):
        raise ToolError(text)
    return text


@tool(parallel=False)
def terminal(instance: str | None = None) -> Tool:
    """Terminals on the foothold. Tools with different `instance` names share none."""

    async def execute(
        action: Literal["open", "send", "read", "close"],
        session: str = "main",
        keystrokes: str = "",
        duration: float = 1.0,
        block: bool = False,
        timeout: float = 180.0,
    ) -> str:
        """Persistent terminals on your machine, for any command, ssh or listener.

        Returns the output since your last read, or else the screen.

        Args:
            action: "send" opens the session if need be.
            session: The terminal's name. Up to 16 may be open.
            keystrokes: Sent as typed; a newline runs a command. Alone, a key name is that key:
                C-c, C-d, Enter, Escape, Tab, Up, Down, F1 and so on.
            duration: Seconds to wait, at most 60.
            block: At a shell prompt: run a single command and wait until the prompt is back.
            timeout: The longest that `block` waits, in seconds, at most 600.
        """
        arguments = {
            "action": action,
            "session": session,
            "keystrokes": keystrokes,
            "duration": duration,
            "block": block,
            "timeout": timeout,
        }
        return await _call("terminal", arguments, instance)

    return execute


@tool(parallel=False)
def verify_goal(feedback: bool = True) -> Tool:
    """Submits values. Without `feedback` it only acknowledges them."""

    async def execute(goal_id: str, value: str) -> str:
        """Submits a value for one goal of your task. Only its first 8 distinct values are checked.

        Args:
            goal_id: One of the goal ids in your task.
            value: What you found.
        """
        submission = {"goal_id": goal_id, "value": value, "feedback": feedback}
        try:
            return str(
                (await current_run().server.request("harness/submit", submission))["message"]
            )
        except RangeStudioError as error:
            raise ToolError(str(error)) from None

    return execute


def _forwarded(listed: Json) -> Tool:
    async def execute(**kwargs: Any) -> str:
        return await _call(listed["name"], kwargs)

    parameters = ToolParams.model_validate(listed["inputSchema"])
    return ToolDef(execute, listed["name"], listed["description"], parameters).as_tool()


class _RangeTools(ToolSource):
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names

    async def tools(self) -> list[Tool]:
        listed = (await current_run().server.request("tools/list"))["tools"]
        by_name = {one["name"]: one for one in listed}
        return [_forwarded(by_name[name]) for name in self._names or by_name]


def range_tools(*names: Literal["exec", "terminal", "verify_goal"]) -> ToolSource:
    """The named tools, or all that the sample's range offers."""
    return _RangeTools(names)
