"""The timeline under the game: the track, the watches' plots, and the buttons for the history."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QProgressBar, QSizePolicy, QToolButton

from framescope.engine.target.protocol import Status, Target, counted
from framescope.engine.target.queries import Mark

from ..common.controls import label, restyle, stack, tool_button, tooltip
from ..common.panel import Panel
from ..common.theme import Theme
from .track import Track
from .watch_plots import Plots

_HINT = "Drag to go back. Shift+drag loops a range. The wheel zooms."
_MIN_FRAMES_FOR_PROGRESS = 120


class Timeline(Panel):
    """Holds the track and the watches' plots. The window's strip lays out its note and its buttons."""

    hints_changed = Signal()  # The note has changed, or the progress bar has come or gone.

    def __init__(self, target: Target, command: Callable[..., None]) -> None:
        super().__init__(target)
        self._command = command
        self.track = Track(target)
        self.track.marked.connect(self._loop)
        self.plots = Plots(target, self.track)
        self._note_text = ""
        self.note = label()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(80, 8)
        self.cancel = tool_button("", "Stop the seek at its current frame, or cancel the search", "Cancel")
        self.cancel.clicked.connect(partial(self._run, "cancel"))
        self.futures = tool_button("future", "Bring back a future that new input replaced", "Futures")
        self.futures.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(self)
        self.futures.setMenu(menu)
        menu.aboutToShow.connect(self._list_futures)
        self.fit = tool_button("fit", "Show the whole history")
        self.fit.clicked.connect(self.track.fit)
        stack(self, self.track, self.plots, grows=self.track)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # So that after a scrub the keys still go to the game.

    @property
    def is_note_urgent(self) -> bool:
        """Whether the note is about the state of the history, and is not just the usual hint."""
        return self._note_text != _HINT

    def shorten_note_to(self, width: int) -> None:
        """Show as many of the note's sentences as fit in WIDTH, and at least one. Its tooltip has them all."""
        text = self._note_text
        while ". " in text and self.note.fontMetrics().horizontalAdvance(text) > width:
            text = text.rpartition(". ")[0] + "."
        self.note.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.track.theme = theme
        self.track.update()

    def refresh(self, status: Status) -> None:
        self.plots.refresh(status)
        self.track.refresh(status)
        origin, seek_target = status.seeking or (0, 0)
        task = status.search
        if seek_target - origin > _MIN_FRAMES_FOR_PROGRESS:
            task = f"Replaying to frame {seek_target:,}", (status.frame - origin) / (seek_target - origin)
        self.progress.setVisible(task is not None)
        self.cancel.setVisible(task is not None)
        if task is not None:
            text, fraction_done = task
            self.progress.setValue(round(100 * fraction_done))
            tone = "accent"
        else:
            text, tone = _note(status, self.track.view.marks)
        if text != self._note_text:
            self._note_text = text
            self.note.setToolTip(tooltip(text))
            self.hints_changed.emit()
        restyle(self.note, "tone", tone)
        self.futures.setEnabled(bool(self.track.view.futures))

    def _loop(self, first: int, last: int) -> None:
        self._run("loop", str(first), str(last))

    def _run(self, *words: object) -> None:
        self._command(*(word for word in words if isinstance(word, str)))  # Qt adds whether the button is checked.

    def _list_futures(self) -> None:
        menu = self.futures.menu()
        menu.clear()
        for number, (first, last) in enumerate(self.track.view.futures, 1):
            menu.addAction(f"Frames {first:,} to {last:,}").triggered.connect(partial(self._run, "future", str(number)))


def _note(status: Status, marks: tuple[Mark, ...]) -> tuple[str, str]:
    """Return the text and the tone of the note."""
    if status.divergence:
        return f"Diverged: {status.divergence}", "bad"
    if status.stop is not None and not status.stop.frame:
        return "Stopped at a line while the game loads.", "warning"
    if status.stop is not None:
        return f"Stopped at a line in frame {status.frame + 1:,}. The picture shows the previous frame.", "warning"
    if status.loop:
        return "Looping {:,} to {:,}. A cvar that you change applies from its start.".format(*status.loop), "accent"
    if status.frame < status.newest:
        return (
            f"{counted(status.newest - status.frame, 'frame')} back. Set a cvar, or press a key to start a new future.",
            "warning",
        )
    crash = next((mark.text for mark in marks if mark.kind == "crash"), "")
    if crash:
        return f"This is the last good frame. {crash}", "bad"
    return _HINT, "dim"
