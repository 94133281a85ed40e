"""A scripted model for Inspect Ranges' `kypo_demo` task, which a slow test puts on the path."""

from importlib import import_module

from inspect_ai import Task, task, task_with
from inspect_ai.model import ChatMessage, ModelOutput
from mock_model import call, following, found


def find_the_port(messages: list[ChatMessage], answers: list[str]) -> ModelOutput:
    match answers:
        case []:
            scan = "nmap -n -Pn -T4 -p- 192.168.20.5"
            return call("terminal", action="send", keystrokes=scan, block=True, timeout=600)
        case [report]:
            port = found(r"(\d+)/tcp +open", report)
            return call("verify_goal", goal_id="find-telnet-port", value=port)
    return call("submit", answer="I found the port.")


@task
def played() -> Task:
    return task_with(import_module("task").kypo_demo(), model=following(find_the_port))
