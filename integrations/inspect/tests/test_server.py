"""Samples share their server."""

import asyncio
import os
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from inspect_range_studio import RangeStudioError
from inspect_range_studio._connection import Connection
from inspect_range_studio._server import SEATS_PER_SERVER

RANGE = str(Path(__file__).with_name("range"))


class ServerTest(unittest.IsolatedAsyncioTestCase):
    def seat(self) -> Connection:
        """Its range boots only at its first request."""
        connection = Connection([RANGE])
        self.addAsyncCleanup(connection.close)
        return connection

    def serve_with(self, shell_text: str) -> None:
        script = Path(self.enterContext(tempfile.TemporaryDirectory()), "server")
        script.write_text(f"#!/bin/sh\n{shell_text}\n")
        script.chmod(0o700)
        self.enterContext(patch.dict(os.environ, RANGE_STUDIO_BIN=str(script)))

    async def test_one_takes_a_few_that_have_its_environment_and_ends_after_them(self) -> None:
        seats = [self.seat() for _ in range(SEATS_PER_SERVER + 1)]
        with patch.dict(os.environ, RANGE_STUDIO_DEBUG="1"):
            seats.append(self.seat())
        servers = [seat._server for seat in seats]
        self.assertEqual([servers.count(one) for one in dict.fromkeys(servers)], [8, 1, 1])
        await asyncio.gather(*(seat.close() for seat in seats))
        self.assertEqual({await asyncio.to_thread(one._process.wait) for one in servers}, {0})

    async def test_a_wrong_flag_is_named(self) -> None:
        with self.assertRaisesRegex(RangeStudioError, r"^\[invalid-input\] .*'--seeed=1'"):
            await Connection.open(["--seeed=1", RANGE])

    async def test_when_one_is_killed_its_seats_fail_and_the_next_gets_another(self) -> None:
        first, second = self.seat(), self.seat()
        first._server._process.kill()
        for seat in (first, second):
            with self.assertRaisesRegex(RangeStudioError, "killed by signal 9.*reaper"):
                await seat.request("harness/place")
        self.assertIsNot(self.seat()._server, first._server)

    async def test_one_that_ends_in_the_middle_of_a_character_gives_its_last_words(self) -> None:
        self.serve_with("printf '\"\\342\\202'; echo out of cheese >&2; exit 3")
        with self.assertRaisesRegex(RangeStudioError, r"(?s)status 3.*out of cheese"):
            await Connection.open([RANGE])
