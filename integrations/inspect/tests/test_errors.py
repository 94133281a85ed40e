"""A failure that Inspect's tools do not expect ends the sample with no score."""

import unittest
from pathlib import Path
from unittest.mock import AsyncMock

from inspect_ai.model._call_tools import tool_call_error

from inspect_range_studio import RangeSandbox, RangeStudioError
from inspect_range_studio._run import Run


async def told(code: str, errno: str | None = None, size: int = 0) -> str | None:
    """The type of error that a model gets when a write fails so. None ends the sample."""
    run = AsyncMock()
    run.server.request.side_effect = RangeStudioError(code, "It failed.", "", errno)
    try:
        await RangeSandbox(run).write_file("note", bytes(size))
    except Exception as error:
        mapped = tool_call_error(error, "tool")
        return mapped.error.type if mapped else None
    raise AssertionError("The write did not fail.")


class ErrorsTest(unittest.IsolatedAsyncioTestCase):
    async def test_what_a_model_can_cause_reaches_the_model(self) -> None:
        self.assertEqual(await told("time-limit-reached"), "timeout")
        self.assertEqual(await told("channel-failed"), "sandbox_unavailable")
        self.assertEqual(await told("unknown-user"), "permission")
        self.assertEqual(await told("guest-file-write-failed", "ETIMEDOUT"), "timeout")
        self.assertEqual(await told("guest-file-write-failed", "EIO"), "unknown")

    async def test_a_file_too_large_to_send_is_refused_before_the_server_sees_it(self) -> None:
        self.assertEqual(await told("server-ended", size=100 * 2**20 + 1), "unknown")

    async def test_a_fault_of_the_apparatus_ends_the_sample(self) -> None:
        self.assertIsNone(await told("owner-unreachable"))

    async def test_a_sample_whose_record_is_unsealed_is_an_error(self) -> None:
        server = AsyncMock()
        failure = {"code": "record-unsealed", "message": "It could not be sealed.", "hint": ""}
        server.request.return_value = {"failure": failure, "binding": None}
        sandbox = RangeSandbox(Run(server, Path(), {"project": "lab", "challenge": None}))
        with self.assertRaisesRegex(RangeStudioError, "record-unsealed"):
            await RangeSandbox.sample_cleanup("task", None, {"default": sandbox}, False)
        server.close.assert_awaited_once()
