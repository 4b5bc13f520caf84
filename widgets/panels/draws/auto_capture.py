"""Captures the cursor's frame for the Draws panel once the game is paused, if that is cheap."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from shiboken6 import isValid

from framescope.engine.draws.queries import CaptureQuery, CaptureView, DrawLists
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.query_client import QueryClient

_REST_MS = 250  # Someone who is stepping or scrubbing is not to be held up at every frame.


def why_not_now(status: Status) -> str:
    """Return why the frame cannot be captured now, or "" if it can."""
    if status.state == "running" or status.stepping:
        return "Pause the game to see its draw calls."
    if status.stop is not None:
        return "The frame is stopped at a line."
    if status.loading or not status.frame:
        return "Step a frame to see its draw calls."
    return "Replaying..." if status.seeking is not None else status.divergence


class AutoCapture(QObject):
    """Tracks the capture of the cursor's frame, and requests one after a short delay if there is none."""

    def __init__(self, owner: QObject, target: Target, on_change: Callable[[], None]) -> None:
        super().__init__(owner)
        self.capture = CaptureView(moment=(0, 0, 0), why_slow="")  # the last, which may be of another frame
        self.lists = DrawLists()  # of that capture
        self.is_current = False
        self.note = ""  # why there is none for this frame
        self.is_wanted = False  # Nothing is being done about that, but the user may.
        self._target = target
        self._on_change = on_change
        self._queries = QueryClient(self, target, self._answered)
        self._needed: object = None
        self._tried: object = None
        self._error = ""
        self._is_in_sight = self._is_taking = False
        self._timer = QTimer(self, singleShot=True, interval=_REST_MS)
        self._timer.timeout.connect(self.take)

    def refresh(self, status: Status) -> None:
        self._is_in_sight = True
        if not (why := why_not_now(status)):
            self._queries.ask(CaptureQuery(self.capture.serial), status.revision)
        elif status.search is None:  # A search comes back to the same frame.
            self._timer.stop()
            if self.is_current or why != self.note:
                self.is_current = False
                self.is_wanted = False
                self.note = why
                self._on_change()

    def suspend(self) -> None:
        """Request no captures until the next `refresh`, because the panel is hidden."""
        self._is_in_sight = False
        self._timer.stop()

    def take(self) -> None:
        """Request a capture now."""
        if not self._is_taking and not why_not_now(self._target.status()):
            self._tried = self._needed
            self._error = ""
            self._is_taking = True
            self._target.send("captureDraws", on_reply=self._taken)

    def _taken(self, reply: Reply) -> None:
        self._error = reply.error[:1].upper() + reply.error[1:]
        self._is_taking = False
        if isValid(self) and self._is_in_sight:
            self._queries.ask(CaptureQuery(self.capture.serial), reply)

    def _answered(self, answer: CaptureView) -> None:
        status = self._target.status()
        if why_not_now(status):
            return
        self.is_current = bool(answer.serial)
        if self.is_current:
            self.capture = answer
        if answer.lists is not None:
            self.lists = answer.lists
        is_judged = answer.path == status.selected and (answer.verdict or answer.problem)
        is_whole = self.is_current and answer.hints is not None and (is_judged or not status.selected)
        needed = None if is_whole else (answer.moment, status.selected)
        has_failed = needed == self._tried and bool(self._error)
        self.is_wanted = not is_whole and not self._is_taking and bool(has_failed or answer.why_slow)
        if is_whole or self.is_wanted or self._is_taking:
            self._timer.stop()
        elif self._is_in_sight and (needed != self._needed or not self._timer.isActive()):
            self._timer.start()
        self._needed = needed
        if is_whole:
            self.note = ""
        elif has_failed:
            self.note = self._error
        elif self.is_wanted:
            self.note = f"A capture may replay the game from its start, as {answer.why_slow}."
        else:
            self.note = "Capturing..."
        self._on_change()
