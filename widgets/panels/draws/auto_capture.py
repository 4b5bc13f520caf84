"""Captures the cursor's frame for the Draws panel once the game is paused, if that is cheap."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from shiboken6 import isValid

from framescope.engine.draws.queries import CaptureQuery, CaptureView, DrawLists
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.query_client import QueryClient

_DELAY_MS = 250  # Stepping or scrubbing must not wait for a capture at every frame.


def why_capture_must_wait(status: Status) -> str:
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
        self.capture = CaptureView(moment=(0, 0, 0), why_slow="")  # It may be of another frame.
        self.lists = DrawLists()  # of that capture
        self.is_current = False
        self.note = ""  # why this frame has no capture
        self.offers_manual_capture = False  # No capture is coming unless the user asks for one.
        self._target = target
        self._on_change = on_change
        self._queries = QueryClient(self, target, self._answered)
        self._needed: object = None  # the moment and the selection that still need a capture
        self._last_requested: object = None
        self._error = ""
        self._is_panel_visible = False
        self._is_capturing = False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self.request)

    def refresh(self, status: Status) -> None:
        """Look for a capture of the cursor's frame, or note why there cannot be one."""
        self._is_panel_visible = True
        why = why_capture_must_wait(status)
        if not why:
            self._queries.ask(CaptureQuery(self.capture.serial), status.revision)
        elif status.search is None:  # A search comes back to the same frame.
            self._timer.stop()
            if self.is_current or why != self.note:
                self.is_current = False
                self.offers_manual_capture = False
                self.note = why
                self._on_change()

    def suspend(self) -> None:
        """Request no captures until the next `refresh`, because the panel is hidden."""
        self._is_panel_visible = False
        self._timer.stop()

    def request(self) -> None:
        """Request a capture now."""
        if not self._is_capturing and not why_capture_must_wait(self._target.status()):
            self._last_requested = self._needed
            self._error = ""
            self._is_capturing = True
            self._target.send("captureDraws", on_reply=self._capture_finished)

    def _capture_finished(self, reply: Reply) -> None:
        self._error = reply.error[:1].upper() + reply.error[1:]
        self._is_capturing = False
        if isValid(self) and self._is_panel_visible:
            self._queries.ask(CaptureQuery(self.capture.serial), reply)

    def _answered(self, answer: CaptureView) -> None:
        status = self._target.status()
        if why_capture_must_wait(status):
            return
        self.is_current = bool(answer.serial)
        if self.is_current:
            self.capture = answer
        if answer.lists is not None:
            self.lists = answer.lists
        has_verdict = answer.path == status.selected and (answer.verdict or answer.problem)
        is_complete = self.is_current and answer.hints is not None and (has_verdict or not status.selected)
        needed = None if is_complete else (answer.moment, status.selected)
        has_failed = needed == self._last_requested and bool(self._error)
        self.offers_manual_capture = not is_complete and not self._is_capturing and bool(has_failed or answer.why_slow)
        if is_complete or self.offers_manual_capture or self._is_capturing:
            self._timer.stop()
        elif self._is_panel_visible and (needed != self._needed or not self._timer.isActive()):
            self._timer.start()
        self._needed = needed
        if is_complete:
            self.note = ""
        elif has_failed:
            self.note = self._error
        elif self.offers_manual_capture:
            self.note = f"A capture may replay the game from its start, as {answer.why_slow}."
        else:
            self.note = "Capturing..."
        self._on_change()
