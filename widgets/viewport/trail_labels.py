"""Paints the label of each attempt's trail, and finds a free place for it. All sizes are in device pixels."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QGuiApplication, QImage, QPainter

_FONT_PIXELS = 11
_MAX_CHARACTERS = 24
_PADDING = 3
_GAP = 5  # between a point and a label that is beside it


def paint_label(text: str, color: tuple[int, int, int], is_filled: bool, pixel_ratio: float) -> QImage:
    """Paint TEXT in COLOR on black, or if it IS_FILLED in black on COLOR."""
    font = QGuiApplication.font()
    font.setPixelSize(round(_FONT_PIXELS * pixel_ratio))
    font.setBold(True)
    metrics = QFontMetrics(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, metrics.averageCharWidth() * _MAX_CHARACTERS)
    size = QSize(metrics.horizontalAdvance(text) + 2 * _PADDING, metrics.height())
    image = QImage(size, QImage.Format.Format_RGBA8888_Premultiplied)
    image.fill(QColor(*color) if is_filled else QColor("black"))
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(QColor("black") if is_filled else QColor(*color))
        painter.drawText(image.rect(), Qt.AlignmentFlag.AlignCenter, text)
    return image


def place_label(point: tuple[int, int], size: tuple[int, int], taken: Sequence[QRect]) -> QRect | None:
    """Return a place for a label of SIZE above POINT that overlaps none of TAKEN, or None if there is none near."""
    width, height = size
    above = QRect(point[0] - width // 2, point[1] - height - 2, width, height)
    shifts = (0, width // 2 + _GAP, -width // 2 - _GAP, width + 1, -width - 1)
    places = (above.translated(shift, 0) for shift in shifts)
    return next((place for place in places if not any(map(place.intersects, taken))), None)
