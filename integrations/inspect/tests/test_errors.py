"""A failure that Inspect's tools do not expect ends the sample with no score."""

import unittest
from unittest.mock import AsyncMock

from inspect_range_studio import RangeSandbox, RangeStudioError


class ErrorsTest(unittest.IsolatedAsyncioTestCase):
    async def test_the_ranges_time_limit_is_a_timeout(self) -> None:
        server = AsyncMock()
        server.request.side_effect = RangeStudioError("time-limit-reached", "It is over.", "")
        with self.assertRaisesRegex(TimeoutError, "time-limit-reached"):
            await RangeSandbox(server).exec(["true"])
