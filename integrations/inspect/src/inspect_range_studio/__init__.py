"""Range Studio for Inspect AI. Everything here calls `range-studio`, which does the work."""

import sys
from typing import TYPE_CHECKING, Any

from ._challenges import (
    challenge_dataset,
    challenge_scorer,
    challenge_setup,
    challenges,
    load_collectors,
)
from ._connection import RangeStudioError
from ._oracle import ExecOutcome, RangeOracle, range_oracle
from ._sandbox import RangeSandbox
from ._tools import range_tools, terminal, verify_goal

# Scout takes seconds to load, and Inspect loads this package for every eval.
if TYPE_CHECKING or "inspect_scout" in sys.modules:
    from .scanners import range_apparatus
else:

    def __getattr__(name: str) -> Any:
        if name != "range_apparatus":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .scanners import range_apparatus

        return range_apparatus


__all__ = [
    "ExecOutcome",
    "RangeOracle",
    "RangeSandbox",
    "RangeStudioError",
    "challenge_dataset",
    "challenge_scorer",
    "challenge_setup",
    "challenges",
    "load_collectors",
    "range_apparatus",
    "range_oracle",
    "range_tools",
    "terminal",
    "verify_goal",
]
