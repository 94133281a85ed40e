"""Fixes an eval's plan before its first sample starts. Every sample waits for that."""

import asyncio
import json
import logging
import os
import tempfile
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalSpec
from inspect_ai.log._samples import sample_active
from inspect_ai.util import warn_once

from ._compose import Config
from ._connection import Json, RangeStudioError, run_verb
from ._launch import Launch, launch_for
from ._running_eval import running_eval

logger = logging.getLogger(__name__)


@dataclass
class Announced:
    """Each sample's sandbox and metadata, as Inspect goes through them before it starts any."""

    samples: list[tuple[Config, dict[str, Any]]] = field(default_factory=list)
    is_planned: bool = False


@dataclass(frozen=True)
class Plan:
    id: str
    samples: frozenset[str]
    epochs: int
    refusals: dict[tuple[str, ...], Json | None]
    """Why a range could not be built, by its arguments."""


# Tasks run side by side, and only the context tells whose sample is being announced.
_announced: ContextVar[Announced] = ContextVar("range_studio_announced")
_plans: dict[str, asyncio.Future[Plan]] = {}


def announce(config: Config, metadata: dict[str, Any]) -> None:
    announced = _announced.get(None)
    if announced is None or announced.is_planned:
        announced = Announced()
        _announced.set(announced)
    announced.samples.append((config, metadata))


async def _announced_launches() -> list[Launch]:
    announced = _announced.get(Announced())
    samples, announced.samples, announced.is_planned = announced.samples, [], True
    launches = await asyncio.gather(*(launch_for(*one) for one in samples), return_exceptions=True)
    # A project that cannot be imported fails its own samples, as they start.
    return [one for one in launches if isinstance(one, Launch)]


def _store(request: Json) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "eval.json")
        file.write_text(json.dumps(request))
        stored: Json = run_verb("mcp", f"--plan={file}")
    return stored


async def _fix(spec: EvalSpec, log: str, first: Launch) -> Plan:
    ranges = list(dict.fromkeys(one.range_args for one in [*await _announced_launches(), first]))
    samples, epochs = [str(one) for one in spec.dataset.sample_ids or []], spec.config.epochs or 1
    request = {
        "task_id": spec.task_id,
        "task": spec.task,
        "model": spec.model,
        "samples": samples,
        "epochs": epochs,
        "ranges": ranges,
        "log": log,
        "pid": os.getpid(),
    }
    stored = await asyncio.to_thread(_store, request)
    refusals = dict(zip(ranges, stored["refusals"], strict=True))
    return Plan(stored["id"], frozenset(samples), epochs, refusals)


async def place_flags(launch: Launch) -> list[str]:
    """What puts the running sample's record beside its log, and in its place in the plan."""
    if not ((active := sample_active()) and (spec := await running_eval())):
        return []
    if active.eval_id not in _plans:
        _plans[active.eval_id] = asyncio.ensure_future(_fix(spec, active.log_location, launch))
    # One sample's cancellation must not cancel the plan that others wait for.
    plan = await asyncio.shield(_plans[active.eval_id])
    if refusal := plan.refusals.get(launch.range_args):
        raise RangeStudioError(**refusal)
    sample = str(active.sample.id)
    flags = [f"--eval-log={active.log_location}", f"--sample={sample}", f"--epoch={active.epoch}"]
    if sample in plan.samples and active.epoch <= plan.epochs:
        return [*flags, f"--eval={plan.id}"]
    warn_once(logger, "A sample was added after the plan was fixed. It will not verify as planned.")
    return flags
