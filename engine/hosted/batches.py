"""The engine's side of a batch: the message that begins one, and the news of the frames that it has passed."""

from collections.abc import Callable

from ..core.batch import DRAWN_FRAMES
from ..core.journal.replay import Replay
from ..probe.frame_report import FrameReport
from ..probe.protocol import Passed, RunFrame


def batch_message(frames: list[RunFrame], skips_drawing: bool) -> RunFrame:
    """Join the messages of several FRAMES into one, in which only the last frame's picture is shown."""
    for index, frame in enumerate(frames[:-1]):
        frame["picture"] = "undrawn" if skips_drawing and index < len(frames) - DRAWN_FRAMES else "unseen"
    first, *following = frames
    first["following"] = following
    return first


def take_passed(message: Passed, replay: Replay, take_report: Callable[[FrameReport], object]) -> None:
    """Move the cursor through the frames that a batch has passed, and take each report in its own frame."""
    for frame, report in message["reports"]:
        replay.pass_to(frame)
        take_report(report)
    replay.pass_to(message["running"])
