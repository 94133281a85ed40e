"""Range Studio for Inspect AI. Everything here calls `range-studio`, which does the work."""

from ._connection import RangeStudioError
from ._sandbox import RangeSandbox
from ._scorers import challenge_scorer, range_apparatus
from ._task import challenge_dataset, challenges
from ._tools import range_tools

__all__ = [
    "RangeSandbox",
    "RangeStudioError",
    "challenge_dataset",
    "challenge_scorer",
    "challenges",
    "range_apparatus",
    "range_tools",
]
