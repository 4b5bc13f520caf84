"""What the engine asks of the checks behind `diagnose`, and what they find."""

from typing import TypedDict

# In the replay at an uneven frame rate, each frame whose number is a multiple of this lasts so many times as long.
HITCH_PERIOD = 6
HITCH_LENGTH = 3


class ChecksRequest(TypedDict):
    """Goes with every frame of a replay that is being checked."""

    last: int  # the replay's last frame
    has_hitches: bool  # whether this is the replay at an uneven frame rate
    wants_report: bool


class Finding(TypedDict):
    """One mistake, at one line."""

    kind: str
    seen: str
    why: str
    fix: str
    file: str
    line: int
    anchor: str  # the text of that line
    frame: int  # where it began


class ChecksReport(TypedDict):
    """All that the checks have found so far."""

    findings: list[Finding]
    movers: list[tuple[str, int, int]]  # the lines to try at another frame rate, each with a frame in which it ran
    failures: list[str]  # errors in the checks themselves
