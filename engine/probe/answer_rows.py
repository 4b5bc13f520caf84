"""What a frame has learnt from the game's threads, its worker processes and the system's entropy, as plain data."""

from __future__ import annotations

import re
from typing import TypedDict

# The name of a private file, an offset in it, and the tag that the record there must begin with.
PRIVATE_PLACE = re.compile(r"([0-9a-f]{32}):(\d{1,10}):([0-9a-f]{16})")

_LEAST_PATIENCE_SECONDS = 5
_SLOWDOWN = 3  # A replay's worker may share the processor with more than the live one did.


class FrameAnswers(TypedDict, total=False):
    """One frame's answers. They go in a recording, so they hold no byte of entropy or of a worker's results."""

    calls: dict[str, list[list[int]]]  # by call, runs of [count, answer, 1 if a worker was busy, virtual ms taken]
    seconds: int  # at least as long as the workers really took to give those answers
    private: str  # where the bytes are kept, as a `PRIVATE_PLACE`; empty if they could not be
    private_use: str  # the first call that got such bytes, as in "game.py:7 uses os.urandom"


class ExpectedAnswers(TypedDict):
    """The recorded answers for this frame and those that follow, until others are sent."""

    answers: FrameAnswers
    is_exact: bool  # If not, the frame is live or recomputed, and reports the answers that it gets.


def patience_seconds(answers: FrameAnswers) -> int:
    """Return how long a replay waits for a worker to come as far as ANSWERS say."""
    return _LEAST_PATIENCE_SECONDS + _SLOWDOWN * answers.get("seconds", 0)
