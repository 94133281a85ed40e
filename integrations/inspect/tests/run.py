"""`python -m unittest`, with a deadline for each test and subtest, and for what runs between."""

import faulthandler
import signal
import sys
import unittest
from typing import Any

from children import end_children

DEADLINE_SECONDS = 420


class Overdue(Exception):
    pass


def fail_overdue(*_: object) -> None:
    raise Overdue(f"No end after {DEADLINE_SECONDS} s.\n{end_children()}")


def restart_deadline() -> None:
    # It repeats, since the clean-up of a test that hung may hang too.
    signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS, DEADLINE_SECONDS)
    # For code that swallows the exception, or never lets Python handle a signal.
    faulthandler.dump_traceback_later(DEADLINE_SECONDS * 1.5, exit=True)


class TimedResult(unittest.TextTestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        restart_deadline()
        super().startTest(test)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        restart_deadline()

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        restart_deadline()
        # A test that failed may leave some, and the next must not meet its range.
        if (left := end_children()) and not self.wasSuccessful():
            print(left, file=sys.stderr)


class TimedRunner(unittest.TextTestRunner):
    def _makeResult(self) -> TimedResult:
        return TimedResult(self.stream, self.descriptions, self.verbosity)


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, fail_overdue)
    restart_deadline()
    unittest.main(module=None, testRunner=TimedRunner)
