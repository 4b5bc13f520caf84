"""The part of the timeline that is scrubbed, zoomed and marked."""

import math

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QWidget
from shiboken6 import isValid

from framescope.engine.debugger.queries import LogLane, LogLanesQuery
from framescope.engine.target.protocol import Reply, Source, Status, Target
from framescope.engine.target.queries import Span, TimelineQuery, TimelineView

from ..common.controls import label, stack
from ..common.query_client import QueryClient
from ..common.theme import DARK
from .painter import COLUMN_WIDTH, FILM, RULER, Scale, as_image, lane_at, paint_cursor, paint_track, track_height

_MIN_SPAN = 20
_INITIAL_SPAN = 300
_GROWTH = 1.25
_ZOOM_PER_NOTCH = 1.4
_SNAP_PIXELS = 5
_SEEK_TIMEOUT_MS = 40  # After this long, a pending seek is replaced by one to the pointer's new position.


class _Popup(QFrame):
    """Previews the frame under the pointer. It is a window, so that it can lie over the game's GL window."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.ToolTip | Qt.WindowType.WindowTransparentForInput)
        self.setObjectName("preview")
        self.picture = label()
        self.text = label()
        self.text.setWordWrap(True)
        self.text.setMargin(3)
        for part in (self.picture, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        stack(self, self.picture, self.text, grows=self.picture)


class Track(QWidget):
    """Shows the history. A drag seeks, Shift+drag marks a range, the wheel zooms, and a log's lane goes to its line."""

    replied = Signal(Reply)
    marked = Signal(int, int)
    rescaled = Signal()  # The scale may have changed.
    height_changed = Signal()

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.theme = DARK
        self.zoom: tuple[float, float] | None = None  # None to show everything
        self.view = TimelineView(Span(0, 1, 1, 0))
        self.popup = _Popup(self)
        self._target = target
        self._queries = QueryClient(self, target, self._view_arrived)
        self._logs: tuple[LogLane, ...] = ()
        self._log_queries = QueryClient(self, target, self._logs_arrived)
        self._is_on_log = False  # The button that is down was pressed on a log's lane.
        self._status = target.status()
        self._hovered_frame: int | None = None
        self._pointer_x = 0.0
        self._marking: tuple[int, int] | None = None
        self._scrub_frame: int | None = None  # the frame that the drag has reached
        self._pending_seek: int | None = None
        self._seek_timer = QTimer(self, singleShot=True, interval=_SEEK_TIMEOUT_MS)
        self._seek_timer.timeout.connect(self._send_seek)
        self.setFixedHeight(track_height(0))
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")

    @property
    def scale(self) -> Scale:
        if self.zoom is not None:
            return Scale(round(self.zoom[0]), round(self.zoom[1]), self.width())
        # It grows in steps, so that the track does not keep moving while the game runs.
        steps = math.ceil(math.log(max(1, self._status.newest / _INITIAL_SPAN), _GROWTH))
        return Scale(0, math.ceil(_INITIAL_SPAN * _GROWTH**steps), self.width())

    @property
    def shown_cursor(self) -> int:
        cursor = self._status.seeking[1] if self._status.seeking else self._status.frame
        return cursor if self._scrub_frame is None else self._scrub_frame

    def refresh(self, status: Status) -> None:
        """Update the track, and scroll it if the cursor has left the zoomed range."""
        has_moved = status.frame != self._status.frame and not status.seeking
        self._status = status
        if has_moved and self.zoom is not None and not self.zoom[0] <= status.frame <= self.zoom[1]:
            self._set_zoom(status.frame - (self.zoom[1] - self.zoom[0]) / 4, self.zoom[1] - self.zoom[0])
        self._request_view()

    def fit(self) -> None:
        """Zoom out to the whole history."""
        self.zoom = None
        self._request_view()

    def paintEvent(self, event: QPaintEvent) -> None:
        status = self._status
        marked = (min(self._marking), max(self._marking)) if self._marking else status.loop
        with QPainter(self) as painter:
            paint_track(painter, self.scale, self.view, self._logs, status, self.theme)
            paint_cursor(painter, self.scale, self.shown_cursor, marked, self.theme)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pointer_x = event.position().x()
        is_left = event.button() == Qt.MouseButton.LeftButton
        is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.button() == Qt.MouseButton.RightButton or (is_left and is_shifted):
            frame = self._frame_at(event)
            self._marking = frame, frame
        index = lane_at(event.position().y()) - len(self.view.lanes)
        self._is_on_log = is_left and not is_shifted and 0 <= index < len(self._logs)
        if self._is_on_log:
            words = str(self._logs[index].number), str(round(self.scale.frame(self._pointer_x)))
            self._target.send("seekLog", *words, source=Source.TRANSPORT, on_reply=self._log_reached)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved_by = event.position().x() - self._pointer_x
        self._pointer_x = event.position().x()
        frame = self._frame_at(event)
        self._hovered_frame = frame
        if self._marking is not None:
            self._marking = self._marking[0], frame
        elif event.buttons() & Qt.MouseButton.LeftButton and not self._is_on_log:
            self._scrub_frame = frame
            if not self._seek_timer.isActive():
                self._send_seek()
        elif event.buttons() & Qt.MouseButton.MiddleButton and self.zoom is not None:
            length = self.zoom[1] - self.zoom[0]
            self._set_zoom(self.zoom[0] - moved_by * length / self.scale.inner_width, length)
        self._request_view()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        marking = self._marking
        self._marking = None
        if marking is not None and marking[0] != marking[1]:
            self.marked.emit(*sorted(marking))
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        scale = self.scale
        wheel = event.angleDelta()
        first, last = self.zoom or (scale.first, scale.last)
        if wheel.x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._set_zoom(first - (wheel.x() or wheel.y()) / 120 * (last - first) / 8, last - first)
        else:
            length = max(_MIN_SPAN, (last - first) / _ZOOM_PER_NOTCH ** (wheel.y() / 120))
            pivot = min(scale.frame(event.position().x()), self._status.newest)
            self._set_zoom(pivot - (pivot - first) * length / (last - first), length)
        self._hovered_frame = None
        self._request_view()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_frame = None
        self.popup.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        self.popup.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._request_view()

    def _set_zoom(self, first: float, length: float) -> None:
        self.zoom = None
        whole = self.scale.last
        if length < whole:
            first = min(max(0, first), whole - length)
            self.zoom = first, first + length

    def _frame_at(self, event: QMouseEvent) -> int:
        x = event.position().x()
        scale = self.scale
        marks = [mark.frame for mark in self.view.marks if abs(scale.x(mark.frame) - x) <= _SNAP_PIXELS]
        frame = marks[-1] if marks and event.position().y() < RULER else round(scale.frame(x))
        return min(max(0, frame), self._status.newest)

    def _request_view(self) -> None:
        scale = self.scale
        width, height = self._status.size
        slots = round(scale.inner_width / (FILM * width / height)) if width and height else 0
        span = Span(scale.first, scale.last, scale.inner_width // COLUMN_WIDTH + 1, slots, self._hovered_frame)
        self._queries.poll(TimelineQuery(span))
        if self._status.has_logs or self._logs:
            self._log_queries.poll(LogLanesQuery(span.first, span.last, span.columns, span.pointed))
        self.rescaled.emit()
        self._redraw()

    def _view_arrived(self, view: TimelineView) -> None:
        self.view = view
        self._fit_height()

    def _logs_arrived(self, logs: tuple[LogLane, ...]) -> None:
        self._logs = logs
        self._fit_height()

    def _log_reached(self, reply: Reply) -> None:
        if isValid(self):
            self.replied.emit(reply)

    def _fit_height(self) -> None:
        height = track_height(len(self.view.lanes) + len(self._logs))
        # Zooming leaves out the keys that are not in view, but must not move the track from under the pointer.
        if height > self.height() or (height < self.height() and self.zoom is None):
            self.setFixedHeight(height)
            self.height_changed.emit()
        self._redraw()

    def _redraw(self) -> None:
        self.update()
        if self._hovered_frame is None:
            self.popup.hide()
        else:
            self._show_popup(self._hovered_frame)

    def _show_popup(self, frame: int) -> None:
        popup = self.popup
        scale = self.scale
        thumbnail = self.view.pointed
        marks = [mark.text for mark in self.view.marks if abs(scale.x(mark.frame) - scale.x(frame)) <= _SNAP_PIXELS]
        marks += [log.pointed for log in self._logs if log.pointed]
        popup.picture.setPixmap(QPixmap.fromImage(as_image(thumbnail)) if thumbnail else QPixmap())
        popup.picture.setVisible(thumbnail is not None)
        popup.text.setText("\n".join([f"Frame {frame:,}", *(text[:300] for text in marks[:4])]))
        popup.setFixedWidth(260 if marks else 162)
        popup.adjustSize()
        popup.move(self.mapToGlobal(QPoint(round(scale.x(frame)) - popup.width() // 2, -popup.height() - 2)))
        popup.show()

    def _send_seek(self) -> None:
        frame = self._scrub_frame
        if frame is not None and frame != self._pending_seek:
            self._pending_seek = frame
            self._seek_timer.start()
            self._target.send(
                "seek", str(frame), source=Source.TRANSPORT, on_reply=lambda reply: self._seek_finished(frame, reply)
            )

    def _seek_finished(self, frame: int, reply: Reply) -> None:
        if not isValid(self) or frame != self._pending_seek:
            return
        self._pending_seek = None
        if self._scrub_frame == frame:
            self._scrub_frame = None
        self._seek_timer.stop()
        self._send_seek()
        self.replied.emit(reply)
        self.refresh(self._target.status())
