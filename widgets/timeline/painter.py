"""Paints the timeline's track: a ruler with marks, thumbnails, frame times, and lanes for input and logs."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPolygonF

from framescope.engine.debugger.queries import LogLane
from framescope.engine.target.protocol import Status, Thumbnail
from framescope.engine.target.queries import TimelineView

from ..common.theme import Theme

GUTTER_WIDTH = 58
RIGHT_MARGIN = 8
# The heights of the track's rows, from the top.
RULER = 13
FILM = 27  # the thumbnails
TIMES = 11  # the frame times
LANE = 9  # one key's presses
_BOTTOM_MARGIN = 2
COLUMN_WIDTH = 2
MARK_COLORS = {"edit": "warning", "bookmark": "good", "crash": "bad", "divergence": "bad", "spike": "gc"}

_MIN_LABEL_GAP = 70


class Scale(NamedTuple):
    """Maps between frames and positions across the track."""

    first: int
    last: int
    width: int  # of the whole track

    @property
    def inner_width(self) -> int:
        return max(1, self.width - GUTTER_WIDTH - RIGHT_MARGIN)

    def x(self, frame: Any) -> Any:
        """Return the position of a frame, or of an array of frames."""
        return GUTTER_WIDTH + (frame - self.first) * self.inner_width / (self.last - self.first)

    def frame(self, x: float) -> float:
        """Return the frame at position X, with its fraction."""
        return self.first + (x - GUTTER_WIDTH) * (self.last - self.first) / self.inner_width

    def band(self, first: float, last: float, top: float, height: float) -> QRectF:
        """Return the rectangle that covers the frames FIRST to LAST."""
        left, right = (min(max(self.x(frame), -9), self.width + 9) for frame in (first, last))
        return QRectF(left, top, right - left, height)


def track_height(lanes: int) -> int:
    """Return the height of a track that has this many lanes."""
    return RULER + FILM + TIMES + lanes * LANE + _BOTTOM_MARGIN


def lane_at(y: float) -> int:
    """Return the index of the lane at the height Y. It is negative above the first."""
    return math.floor((y - RULER - FILM - TIMES) / LANE)


def as_image(thumbnail: Thumbnail) -> QImage:
    """Convert a thumbnail. One whose size does not match its data gives a null image."""
    width, height = thumbnail.width, thumbnail.height
    if len(thumbnail.rgb) != 3 * width * height or min(width, height) < 1:  # It may have come over a socket.
        return QImage()
    return QImage(thumbnail.rgb, width, height, 3 * width, QImage.Format.Format_RGB888)


def paint_track(
    painter: QPainter, scale: Scale, view: TimelineView, logs: Sequence[LogLane], status: Status, theme: Theme
) -> None:
    """Paint the track. VIEW may be for a slightly different span than SCALE."""
    track_bottom = painter.device().height()
    font = QFont(painter.font())
    font.setPixelSize(LANE)
    painter.setFont(font)
    painter.setPen(QColor(theme.dim))
    rows = [("ms", RULER + FILM, TIMES)]
    lanes = [(name, mask, theme.render) for name, mask in view.lanes]
    lanes += [(f"log {log.number}", log.mask, theme.good) for log in logs]
    rows += [(name, RULER + FILM + TIMES + row * LANE, LANE) for row, (name, *_) in enumerate(lanes)]
    for name, top, height in rows:
        alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        painter.drawText(QRectF(0, top, GUTTER_WIDTH - 5, height), alignment, name[:10])
    painter.setClipRect(QRectF(GUTTER_WIDTH - 4, 0, scale.inner_width + 8, track_bottom))
    painter.fillRect(scale.band(max(0, scale.first), status.newest, RULER, track_bottom - RULER), QColor(theme.field))
    _paint_ruler(painter, scale, theme)
    _paint_film(painter, scale, view, status)
    _paint_columns(painter, scale, view, lanes, status, theme)
    if view.known < status.newest - 2:  # Tint the frames that await recomputing. The newest hashes lag by a frame.
        painter.fillRect(scale.band(view.known, status.newest, RULER, FILM), _faded(theme.warning, 40))
    for branch_frame, _ in view.futures:
        painter.fillRect(QRectF(scale.x(branch_frame), RULER, 1, track_bottom), _faded(theme.dim, 160))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    for mark in view.marks:
        if scale.first <= mark.frame <= scale.last:
            x = scale.x(mark.frame)
            painter.setBrush(QColor(getattr(theme, MARK_COLORS[mark.kind])))
            painter.drawPolygon(QPolygonF([QPointF(x - 4, RULER - 8), QPointF(x + 4, RULER - 8), QPointF(x, RULER)]))
            painter.fillRect(QRectF(x - 0.5, RULER, 1, FILM), painter.brush())


def paint_cursor(painter: QPainter, scale: Scale, frame: int, marked: tuple[int, int] | None, theme: Theme) -> None:
    """Paint the line that marks the cursor's frame, and tint the MARKED range if there is one."""
    height = painter.device().height()
    if marked is not None:
        painter.fillRect(scale.band(*marked, 0, height), _faded(theme.accent, 45))
        painter.fillRect(scale.band(*marked, 0, 3), QColor(theme.accent))
    if scale.first <= frame <= scale.last:
        painter.fillRect(QRectF(scale.x(frame) - 1, 0, 2, height), QColor(theme.text))


def _paint_ruler(painter: QPainter, scale: Scale, theme: Theme) -> None:
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if scale.x(step) - scale.x(0) >= _MIN_LABEL_GAP)
    first_label = math.ceil(scale.first / step) * step
    for frame in range(first_label, scale.last + 1, step):
        painter.fillRect(QRectF(scale.x(frame), 3, 1, RULER - 3), QColor(theme.border))
        painter.drawText(QPointF(scale.x(frame) + 4, RULER - 4), f"{frame:,}")


def _paint_film(painter: QPainter, scale: Scale, view: TimelineView, status: Status) -> None:
    first, last, *_ = view.span
    painter.save()
    painter.setClipRect(scale.band(scale.first, status.newest, RULER, FILM), Qt.ClipOperation.IntersectClip)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    for slot, thumbnail in enumerate(view.thumbnails):
        if thumbnail is not None:
            left, right = (scale.x(first + edge * (last - first) / len(view.thumbnails)) for edge in (slot, slot + 1))
            painter.drawImage(QRectF(left, RULER, right - left - 1, FILM - 1), as_image(thumbnail))
    painter.restore()


def _paint_columns(
    painter: QPainter,
    scale: Scale,
    view: TimelineView,
    lanes: list[tuple[str, bytes, str]],
    status: Status,
    theme: Theme,
) -> None:
    columns = view.span.columns
    if len(view.busy_ms) != 4 * columns or any(len(mask) != columns for _, mask, _ in lanes):
        return
    busy_ms = np.frombuffer(view.busy_ms, np.float32)
    budget_ms = status.budget_ms or 16
    pixels = np.zeros((TIMES + LANE * len(lanes), columns), np.uint32)
    heights = np.ceil(np.minimum(busy_ms / budget_ms, 1) * (TIMES - 1))
    colors = np.where(busy_ms > budget_ms, QColor(theme.bad).rgba(), QColor(theme.update).rgba())
    pixels[: TIMES - 1] = np.where(np.arange(TIMES - 1, 0, -1)[:, None] <= heights, colors, 0)
    for row, (_, mask, color) in enumerate(lanes):
        top = TIMES + row * LANE
        pixels[top + 2 : top + LANE - 1, np.frombuffer(mask, np.uint8) > 0] = QColor(color).rgba()
    image = QImage(pixels.data, columns, len(pixels), QImage.Format.Format_ARGB32_Premultiplied)
    left, right = scale.x(view.span.first), scale.x(view.span.last)
    painter.drawImage(QRectF(left, RULER + FILM, right - left, len(pixels)), image)


def _faded(color: str, alpha: int) -> QColor:
    faded = QColor(color)
    faded.setAlpha(alpha)
    return faded
