"""Tasks written for Inspect's Docker sandbox, run with `--sandbox range` and no other change."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from children import Child
from support import HERE, EvalCase, anchors, studio, tool_replies

from inspect_range_studio import RangeSandbox, RangeStudioError
from inspect_range_studio._compose import Imports

COMPOSE = """
services:
  web:
    build: .
    command: busybox httpd -f -p $WEB_PORT
  player:
    x-default: true
    build: .
    command: tail -f /dev/null
    init: true
    environment: [FLAG=$SAMPLE_METADATA_FLAG, PASSED_ON]
"""
DOCKERFILE = "FROM {base}\nRUN mkdir /work && chown nobody /work\nWORKDIR /work\nUSER nobody\n"
LOOK_AROUND = "whoami; pwd; cat note.txt"
NO_CONFIG = {"RANGE_STUDIO_INSPECT_OPTIONS": "--image=python:3.12-bookworm=debian"}

AUTHORITY = """
const authority = (await import(process.argv[1])).makeAuthority(process.argv[2]);
console.log((await authority.serve()).url);
process.stdin.resume().on('end', process.exit);
"""


def tag_of(image: str) -> str:
    """A catalog image's name in the engine, so that a Dockerfile needs no registry."""
    catalog = (HERE.parents[2] / "core/runtime/images/catalog.ts").as_uri()
    script = f"console.log((await (await import('{catalog}')).catalogImage('{image}')).tag)"
    return subprocess.check_output(["node", "-e", script], text=True).strip()


def project(folder: Path, command: str, files: dict[str, str]) -> str:
    folder.mkdir()
    for name, text in {"command": command, **files}.items():
        (folder / name).write_text(text)
    return str(shutil.copy(HERE / "docker_task.py", folder))


class DockerTest(EvalCase):
    def test_each_kind_of_config_scores_with_a_verified_record(self) -> None:
        dockerfile = {"Dockerfile": DOCKERFILE.format(base=tag_of("tools"))}
        both = {**dockerfile, "ctf-compose.yaml": COMPOSE}
        tasks = [
            project(
                self.folder / "compose",
                "echo $FLAG $PASSED_ON; busybox wget -qO- web:8000/page",
                both,
            ),
            project(self.folder / "dockerfile", LOOK_AROUND, dockerfile),
            project(self.folder / "bare", LOOK_AROUND, {}),
        ]
        module = (HERE.parents[2] / "core/verify/testing/authority.ts").as_uri()
        authority = Child(["node", "-e", AUTHORITY, module, str(self.folder / "authority")])
        self.addCleanup(authority.finish)
        self.enterContext(patch.dict(os.environ))
        os.environ["RANGE_STUDIO_TIMESTAMP_URL"] = authority.wait_for(r"http\S+/(?=\n)")
        os.environ["RANGE_STUDIO_TIMESTAMP_ROOTS"] = str(self.folder / "authority" / "root.pem")
        logs = self.logs_of(
            self.start_eval(
                *tasks, "--sandbox=range", WEB_PORT="8000", PASSED_ON="too", **NO_CONFIG
            )
        )
        for name, reply in {
            "compose": "swordfish too\nserved",
            "dockerfile": "nobody\n/work\nswordfish",
            "bare": "root\n/\nswordfish",
        }.items():
            with self.subTest(name):
                (sample,) = logs[name].samples or []
                self.assertEqual(tool_replies(sample), [reply])
                self.assertEqual((sample.scores or {})["includes"].value, "C")
                self.assertEqual(anchors(logs[name].location), (0, {f"{name}_1_1": "anchored"}))
        # Nothing is left unchecked, so the task's own score is in the record.
        _, report = studio("evidence", "verify", logs["compose"].location)
        self.assertEqual((report["mean"], report["problems"]), (1, []))
        stamp = report["plan_timestamp"]
        self.assertEqual((stamp["status"], stamp["before_runs"]), ("trusted", True))


class ImportTest(unittest.IsolatedAsyncioTestCase):
    async def test_it_has_the_services_that_the_docker_sandbox_would_start(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "task")
        files = {
            "compose.yaml": "services:\n"
            "  first: {image: x, x-default: true}\n"
            "  last: {image: x, x-default: yes}\n"
            "  extra: {image: x, x-default: false, profiles: [more]}",
            "compose.override.yaml": "services: {unread: {image: x}}",
        }
        project(folder, "", files)
        self.enterContext(patch.dict(os.environ, COMPOSE_PROFILES="more"))
        imported = await Imports().range_for(str(folder / "compose.yaml"), {})
        self.assertEqual(list(imported.guests), ["last", "first", "extra"])


class FailedStartTest(unittest.IsolatedAsyncioTestCase):
    async def failure(self, name: str, text: str) -> str:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "failing")
        project(folder, "", {name: text})
        with self.assertRaises(RangeStudioError) as caught:
            await RangeSandbox.sample_init("failing", str(folder / name), {})
        return str(caught.exception).replace(str(folder), "TASK")

    async def test_a_dockerfile_gives_its_own_path_and_line_and_the_log(self) -> None:
        text = f"FROM {tag_of('tools')}\nRUN echo out of $((6 * 7)) && false"
        said = await self.failure("Dockerfile", text)
        self.assertRegex(said, r"(?s)^\[dockerfile-failed\] TASK/Dockerfile:2: .*\| .*out of 42")

    async def test_a_health_check_gives_the_file_the_service_and_the_log(self) -> None:
        check = "{test: 'echo out of $$((6 * 7)); false', interval: 1s, retries: 1}"
        service = f"{{image: '{tag_of('tools')}', command: sleep infinity, healthcheck: {check}}}"
        said = await self.failure("compose.yaml", f"services: {{default: {service}}}")
        self.assertRegex(said, r'(?s)TASK/compose.yaml: The guest "default" .*\| .*out of 42')


class HumanTest(EvalCase):
    def test_a_person_plays_on_record_and_the_range_can_be_kept(self) -> None:
        task = project(self.folder / "person", "Say what note.txt says.", {})
        flags = ["--sandbox=range", "--solver=human_cli", "--no-sandbox-cleanup"]
        running = self.start_eval(task, *flags, **NO_CONFIG)
        shell = Child(shlex.split(running.wait_for(r".* --player.*\n")))
        shell.wait_for(r"root@\S+# ")
        # Inspect shows how to log in before it starts the service that `task` needs.
        shell.enter("until task start; do sleep 1; done; task submit $(cat note.txt)")
        shell.wait_for(r"Yes \(y\) or No \(n\): ")
        shell.enter("y")
        (sample,) = self.logs_of(running)["person"].samples or []
        (kept,) = studio("ps")[1]
        self.addCleanup(studio, "down", kept["project"])
        self.assertEqual((sample.scores or {})["includes"].value, "C")

        shell.wait_for(r"root@\S+# ")
        shell.finish()
        self.start("inspect", "sandbox", "cleanup", "range", kept["project"]).finish()
        self.assertEqual(studio("ps"), (0, []))
        self.assertEqual(
            studio("evidence", "verify", kept["evidence"])[1]["badges"]["seal"], "complete"
        )
        self.assertIn("task submit", Path(kept["evidence"], "terminal-human.cast").read_text())
