"""A test that hangs fails, with what its children were doing."""

import os
import signal
import sys
import unittest
from pathlib import Path

import psutil  # type: ignore[import-untyped]
from children import Child

STUCK = "import time\ndef stuck(): print(6 * 7, flush=True); time.sleep(9999)\nstuck()"


class DeadlineTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        assert signal.getitimer(signal.ITIMER_REAL)[0] > 0, "Run the tests with tests/run.py."

    def test_a_hang_shows_the_childs_output_and_stack_and_ends_it(self) -> None:
        env = {**os.environ, "PYTHONPATH": str(Path(__file__).with_name("offline"))}
        child = Child([sys.executable, "-c", STUCK], env=env)
        child.wait_for("42")
        with self.assertRaisesRegex(Exception, r"(?s)^No end after .*printed:\n42.* in stuck"):
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            child.wait_for("never")
        self.assertEqual(psutil.Process().children(), [])
