"""The menu actions that choose a range of frames or a file before they send a command."""

from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import Reply, Source, Target
from framescope.widgets.common.controls import ask_where_to_save
from framescope.widgets.timeline.track import Track

from .status_bar import StatusBar

_DEFAULT_LOOP_FRAMES = 120


class HistoryActions:
    """Loops, saves and exports the history."""

    def __init__(self, window: QWidget, target: Target, status_bar: StatusBar, track: Track) -> None:
        self._window = window
        self._target = target
        self._track = track
        self._status_bar = status_bar

    def toggle_loop(self) -> None:
        """End the loop, or loop the frames after the cursor. At the newest frame, loop those before it."""
        status = self._target.status()
        if status.loop:
            self._status_bar.transport_command("loop")
            return
        first = status.frame if status.frame < status.newest else max(0, status.newest - _DEFAULT_LOOP_FRAMES)
        last = min(first + _DEFAULT_LOOP_FRAMES, status.newest)
        self._status_bar.transport_command("loop", str(first), str(last))

    def save_recording(self) -> None:
        """Ask for a file, and save the history in it."""
        ask_where_to_save(
            self._window,
            "Save Recording",
            "Recordings (*.fsrec)",
            "run.fsrec",
            lambda path: self._status_bar.command("saveRecording", path),
        )

    def save_test(self) -> None:
        """Pause, and open the dialog that saves the cursor's frame as a test."""
        self._target.send("draftTest", source=Source.TRANSPORT, on_reply=self._open_test_dialog)

    def _open_test_dialog(self, draft: Reply) -> None:
        from .save_test_dialog import SaveTestDialog

        if not draft.ok:
            self._status_bar.show_reply(draft)
            return
        dialog = SaveTestDialog(self._window, self._target, draft.result)
        dialog.saved.connect(self._status_bar.show_reply)
        dialog.open()

    def export(self, extension: str) -> None:
        """Ask for a file, and export the loop's frames, or else those that the timeline shows."""
        status = self._target.status()
        shown = self._track.scale
        first, last = status.loop or (min(shown.first, status.newest), min(shown.last, status.newest))
        ask_where_to_save(
            self._window,
            f"Export Frames {first} to {last}",
            f"{extension.upper()} (*.{extension})",
            f"frames.{extension}",
            lambda path: self._status_bar.transport_command("export", path, str(first), str(last)),
        )
