"""What a task gives Inspect's Docker sandbox, turned into a range by `range-studio import`."""

import asyncio
import atexit
import json
import logging
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from inspect_ai.util import (
    ComposeConfig,
    SandboxEnvironmentConfigType,
    is_compose_yaml,
    is_dockerfile,
    warn_once,
)

from ._connection import Json, RangeStudioError, run_verb
from ._running_eval import running_eval

logger = logging.getLogger(__name__)

Config = SandboxEnvironmentConfigType | None

# In the order in which the Docker sandbox looks for them.
CONFIG_FILES = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
    "Dockerfile",
]
UNMARKED = {"", "false", "null", "~", "0"}
DEFAULT_IMAGE = "python:3.12-bookworm"
IDLE_SERVICE = {"command": ["tail", "-f", "/dev/null"], "init": True, "network_mode": "none"}


@dataclass(frozen=True)
class Imported:
    folder: Path
    guests: dict[str, str]
    """Each service's guest. The default service comes first."""
    source: str
    """The config, as the task gave it."""
    project_folder: Path

    def in_own_terms(self, error: RangeStudioError) -> RangeStudioError:
        """Names the task's own files, since the range's folder is gone when anyone looks."""
        message = error.message.replace(f"{self.folder}/project/", f"{self.project_folder}/")
        written = rf"{re.escape(str(self.folder))}/range[.\w]*\.yaml(:\d+)*"
        message = re.sub(written, lambda _: self.source, message)
        return RangeStudioError(error.code, message, error.hint, log_tail=error.log_tail)


async def find_config(config: Config) -> Config:
    """The one given, or else the one in the task's folder."""
    if config is not None:
        return config
    spec = await running_eval()
    folder = Path(spec.task_file).parent if spec and spec.task_file else Path()
    return next((str(folder / name) for name in CONFIG_FILES if (folder / name).is_file()), None)


def is_for_docker(config: Config) -> bool:
    if not isinstance(config, str) or is_compose_yaml(config) or is_dockerfile(config):
        return True
    return "services" in _mapping_in(Path(config))


def _mapping_in(file: Path) -> Json:
    """Empty for a file that is wrong: `range-studio` reads it next, and says what is."""
    try:
        document = yaml.load(file.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError):
        return {}
    return document if isinstance(document, dict) else {}


def _default_service(file: Path) -> str:
    services = _mapping_in(file).get("services")
    marked = [
        str(name)
        for name, service in (services.items() if isinstance(services, dict) else [])
        if isinstance(service, dict) and str(service.get("x-default", "")).lower() not in UNMARKED
    ]
    return marked[-1] if marked else "default"


def _variables(config: Config, metadata: dict[str, Any]) -> dict[str, str]:
    """Of all that Inspect would give Compose, those that the project names."""
    known = dict(os.environ)
    for key, value in metadata.items():
        known[f"SAMPLE_METADATA_{key.replace(' ', '_').upper()}"] = str(value)
    if isinstance(config, ComposeConfig):
        text = config.model_dump_json()
    elif isinstance(config, str) and not is_dockerfile(config) and Path(config).is_file():
        text = Path(config).read_text(errors="replace")
    else:
        return {}
    named = ["COMPOSE_PROFILES", *re.findall(r"\w+", text)]
    return {name: known[name] for name in sorted(known.keys() & named)}


def _written_out(config: Config) -> tuple[Json, Path | None]:
    """The Compose project for a config that is not one's file, and the folder that it builds in."""
    if config is None:
        return {"services": {"default": {"image": DEFAULT_IMAGE, **IDLE_SERVICE}}}, None
    if isinstance(config, str):
        file = Path(config).absolute()
        build = {"context": ".", "dockerfile": file.name}
        return {"services": {"default": {"build": build, **IDLE_SERVICE}}}, file.parent
    if not isinstance(config, ComposeConfig):
        hint = "Give a range, a Compose file, a Dockerfile or a ComposeConfig."
        raise RangeStudioError("invalid-input", f"{type(config).__name__} is no sandbox.", hint)
    project = config.model_dump(mode="json", by_alias=True, exclude_none=True)
    # Inspect has made each build's folder absolute, and it need not be under the current one.
    builds = [service.build for service in config.services.values() if service.build]
    folders = [one if isinstance(one, str) else one.context or "." for one in builds]
    return project, Path(os.path.commonpath(map(os.path.abspath, folders or ["."])))


class Imports:
    """Samples with the same project and variables share one import, and so one build."""

    def __init__(self) -> None:
        self._done: dict[str, asyncio.Future[Imported]] = {}

    async def range_for(self, config: Config, metadata: dict[str, Any]) -> Imported:
        variables = _variables(config, metadata)
        key = repr((config, variables))
        if key not in self._done:
            self._done[key] = asyncio.ensure_future(asyncio.to_thread(_import, config, variables))
        # One sample's cancellation must not cancel the import that others wait for.
        return await asyncio.shield(self._done[key])

    def forget(self) -> None:
        """The next eval in this process reads the project afresh."""
        self._done.clear()


def _import(config: Config, variables: dict[str, str]) -> Imported:
    scratch = Path(tempfile.mkdtemp(prefix="range-studio-import-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    flags = [f"--env={name}={value}" for name, value in variables.items()]
    if isinstance(config, str) and not is_dockerfile(config):
        file = Path(config)
        folder: Path | None = file.absolute().parent
        # Inspect names the file to Compose, which then reads no override beside it.
        flags.append(f"--env=COMPOSE_FILE={file.name}")
    else:
        project, folder = _written_out(config)
        file = scratch / "sandbox" / "sandbox.yaml"
        file.parent.mkdir()
        file.write_text(json.dumps(project))
        flags.append(f"--project-directory={folder or file.parent}")
    default = _default_service(file)
    output = scratch / "range"
    flags += [f"--output={output}", f"--start-on={default}", "--json"]
    printed = run_verb("import", *flags, "--", str(file))
    for warning in printed["warnings"]:
        text = "{file}:{line}: {path}: {message}".format(**warning)
        # Every project has something that was chosen for it, such as a subnet.
        if warning["kind"] == "changed":
            logger.info(text)
        else:
            warn_once(logger, text)
    guests = {default: printed["guests"][default], **printed["guests"]}
    source = config if isinstance(config, str) else "the task's sandbox"
    return Imported(output, guests, source, folder or file.parent)
