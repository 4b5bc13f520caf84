"""Opens another game: from a dialog, from the recent ones, or when one is dropped on the window."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMenu

from framescope.engine.core.spec import GameSpec
from framescope.widgets.common.controls import menu_text, tooltip

from ..arguments import UsageError, parse_arguments
from ..locate import locate
from ..recordings import recording_settings

MAX_RECENT = 10


def _can_be_opened(path: str) -> bool:
    return os.path.isdir(path) or os.path.splitext(path)[1].lower() in ("", ".py", ".pyw", ".pyxapp", ".fsrec")


class Opener(QObject):
    """Lets the user choose a game. It then closes the window, and leaves the command line in `chosen`."""

    def __init__(self, window: QMainWindow, recent: list[list[str]]) -> None:
        """RECENT is changed in place, so that its owner can store it."""
        super().__init__(window)
        self.chosen: list[str] | None = None  # the command line to start, once the window has closed
        self.recent_menu = QMenu("Open Recent", window)
        self.recent_menu.setToolTipsVisible(True)
        self.recent_menu.setEnabled(False)
        self._window = window
        self._recent = recent
        self._folder: Path | None = None
        self._current: list[str] = []

    def enable(self, current: GameSpec) -> None:
        """Allow another game to be opened in place of CURRENT. An attached or a tool window does not call this."""
        self._current = list(map(str, current.command_line()))
        others = [entry for entry in self._recent if entry[1:] not in (self._current, [])]
        self._recent[:] = [[current.name, *self._current], *others][:MAX_RECENT]
        self._folder = file.parent if (file := current.archive or current.script) else current.cwd
        for title, *command_line in self._recent:
            game = " ".join(command_line[:2]) if command_line[0] == "-m" else command_line[0]
            action = self.recent_menu.addAction(menu_text(f"{title}  ({game})"))
            action.setToolTip(tooltip(" ".join(command_line)))
            action.triggered.connect(partial(self._open, command_line))
        self.recent_menu.setEnabled(True)
        self._window.setAcceptDrops(True)
        self._window.installEventFilter(self)

    def ask(self) -> None:
        """Open a dialog for choosing a game."""
        self._ask("Open Game", "Games (*.py *.pyw *.pyxapp)")

    def ask_for_recording(self) -> None:
        """Open a dialog for choosing a recording of this game."""
        self._ask("Open a Recording of This Game", "Recordings (*.fsrec)")

    def _ask(self, title: str, name_filter: str) -> None:
        if self._folder is None:
            self._window.statusBar().showMessage(
                "This window is attached to a game. Start Framescope again for another."
            )
            return
        dialog = QFileDialog(self._window, title, str(self._folder), f"{name_filter};;All files (*)")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(self.open_path)
        dialog.open()

    def open_path(self, path: str) -> None:
        """Open a game, which runs in its own folder, or a recording of the game that is open."""
        path = str(Path(path))  # Qt gives forward slashes on Windows too.
        if path.lower().endswith(".fsrec"):
            self._open(["--replay", path, *self._current])
            return
        self._open([path, "--cwd", path if os.path.isdir(path) else os.path.dirname(path)])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) != 1 or not _can_be_opened(paths[0]):
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Type.Drop:
            self.open_path(paths[0])
        return True

    def _open(self, words: list[str], _checked: bool = False) -> None:
        try:
            arguments = parse_arguments(words)
            recording_settings(arguments, locate(arguments), Path.cwd())
        except UsageError as error:
            self._window.statusBar().showMessage(f"Cannot open that: {error}")
            return
        self.chosen = words
        self._window.close()
