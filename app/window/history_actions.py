"""What the History menu does beyond sending a command: choosing ranges and files."""

from typing import TYPE_CHECKING

from framescope.widgets.common.controls import ask_where_to_save

if TYPE_CHECKING:
    from .main_window import MainWindow

_USUAL_LOOP_FRAMES = 120


def toggle_loop(window: "MainWindow") -> None:
    """Behind the newest frame it loops what follows the cursor, and at it, what has just happened."""
    status = window.target.status()
    first = status.frame if status.frame < status.newest else max(0, status.newest - _USUAL_LOOP_FRAMES)
    frames = () if status.loop else (first, min(first + _USUAL_LOOP_FRAMES, status.newest))
    window.transport_command("loop", *map(str, frames))


def save_recording(window: "MainWindow") -> None:
    ask_where_to_save(
        window,
        "Save Recording",
        "Recordings (*.fsrec)",
        "run.fsrec",
        lambda path: window.command("saveRecording", path),
    )


def export(window: "MainWindow", ending: str) -> None:
    """The loop if there is one, and else what the timeline shows."""
    status, shown = window.target.status(), window.timeline.track.scale
    first, last = status.loop or (min(shown.first, status.newest), min(shown.last, status.newest))
    ask_where_to_save(
        window, f"Export Frames {first} to {last}", f"{ending.upper()} (*.{ending})", f"frames.{ending}",
        lambda path: window.transport_command("export", path, str(first), str(last)),
    )  # fmt: skip
