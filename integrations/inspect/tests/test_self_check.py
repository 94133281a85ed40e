"""Inspect's own suite for sandboxes, on the foothold of one range."""

import asyncio
import unittest

from inspect_ai.util._sandbox import self_check
from support import HERE

from inspect_range_studio import RangeSandbox, RangeStudioError, range_oracle


class SelfCheckTest(unittest.IsolatedAsyncioTestCase):
    async def test_every_check_passes(self) -> None:
        # unittest turns it on, and it then reports every large transfer as a slow callback.
        asyncio.get_running_loop().set_debug(False)
        config = str(HERE / "range")
        boxes = await RangeSandbox.sample_init("self-check", config, {"challenge": "fetch"})
        self.addAsyncCleanup(RangeSandbox.sample_cleanup, "self-check", config, boxes, False)
        box = boxes["default"].as_type(RangeSandbox)
        self.assertGreater(len(self_check.__all__), 40)
        for name in self_check.__all__:
            with self.subTest(name):
                await getattr(self_check, name)(box)

        with self.subTest("the oracle attaches by the project's name"):
            with range_oracle(box.run.project) as oracle:
                self.assertEqual((await oracle.exec("web", ["hostname"])).stdout, b"web\n")
            with self.assertRaisesRegex(RangeStudioError, "oracle-detached"):
                await oracle.exec("web", ["hostname"])
