"""Drives the real window in this process, and looks at the screen."""

import numpy as np
from PIL import ImageGrab
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from support import TIMEOUT_SECONDS, answer_to

from framescope.app.runners.inspector import Inspector
from framescope.app.window.preferences import Preferences


def screen_pixels():
    return np.asarray(ImageGrab.grab().convert("RGB"))


def area_of(pixels, color):
    """Return the left, top, width and height of the pixels that have COLOR, or None."""
    rows, columns = np.nonzero((pixels == color).all(axis=2))
    if not len(rows):
        return None
    return int(columns.min()), int(rows.min()), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1


class Driver:
    """Opens the inspector on a session, and uses it as a user would."""

    def __init__(self, session, home, qtbot):
        self.inspector = Inspector(session, Preferences(home))
        self.window = self.inspector.window
        self.engine = session.engine
        self.target = session.target
        self.view = self.window.viewport.view
        self._qtbot = qtbot
        self.inspector.open()
        try:
            self.wait(lambda: self.window.isActiveWindow() and self.window.docks.started and not self.engine.boot.busy)
            self.settle()
        except Exception:
            self.close()  # A window that stayed open would fail every later test.
            raise

    def close(self):
        self.window.close()
        self.window.deleteLater()
        self.inspector.deleteLater()

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_SECONDS * 1000)

    def settle(self):
        """Let every command finish, and refresh the panels twice: a hosted game's cvars come with the second."""
        for _ in range(2):
            self.wait(lambda: not self.engine.buffer.busy)
            self.window.docks.refresh_all()
            self.ok("get", "timescale")

    def ok(self, *words):
        """Run a command, which must succeed, and return its result."""
        replies = []
        self.target.send(*map(str, words), on_reply=replies.append)
        self.wait(lambda: replies)
        assert replies[0].ok, replies[0].error
        return replies[0].result

    def query(self, query):
        return answer_to(query, self.target, self.wait)

    def panel(self, name):
        """Bring a panel forward, and return it once it has been refreshed."""
        dock = self.window.docks.by_name[name]
        dock.bring_forward()
        self.wait(lambda: dock.on_screen)
        self.settle()
        return dock.panel

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        """Press and release KEY in the widget that has the keyboard. Shortcuts work too."""
        QTest.keyClick(QApplication.focusWidget(), key, modifier)
        self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def click(self, widget, position=None):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center())
        self.settle()

    def on_screen(self, widget):
        """Return the pixels that the screen shows where WIDGET is."""
        corner = widget.mapToGlobal(QPoint(0, 0))
        return screen_pixels()[corner.y() : corner.y() + widget.height(), corner.x() : corner.x() + widget.width()]

    def consumed(self):
        """Return the frame, kind and key of the events that frames have received."""
        return [(frame, event.kind, event.key) for frame, _, event in self.engine.journal.last_events(100)]
