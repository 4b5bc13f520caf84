"""Paints what goes over the game's picture: the drop-down console, and the frame rate. AREA is in device pixels."""

from functools import lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter

from framescope.engine.target.protocol import COLUMNS, ROWS, ConsoleView

from ..common.theme import DARK, LOG_COLORS, fixed_font

_MARGIN = 6


def paint_corner(text: str, area: tuple[int, int]) -> QImage:
    """Paint the text in the corner, which is the frame rate or the mark of a kept picture."""
    font = _font_for(area)
    metrics = QFontMetrics(font)
    image = _blank(metrics.horizontalAdvance(text) + 2 * _MARGIN, metrics.height() + 2 * _MARGIN, 255)
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(QColor(DARK.warning))
        painter.drawText(image.rect(), Qt.AlignmentFlag.AlignCenter, text)
    return image


def paint_console(console: ConsoleView, area: tuple[int, int]) -> QImage:
    """Paint the drop-down console."""
    font = _font_for(area)
    metrics = QFontMetrics(font)
    rows = min(ROWS, max(1, int(area[1] * 0.62) // metrics.height() - 1))
    top = _MARGIN + rows * metrics.height()  # the top of the input line
    image = _blank(area[0], top + metrics.height() + _MARGIN, 238)
    with QPainter(image) as painter:
        painter.setFont(font)
        for back, (channel, text) in enumerate(reversed(console.rows[-rows:]), 1):
            painter.setPen(QColor(getattr(DARK, LOG_COLORS.get(channel, "text"))))
            painter.drawText(_MARGIN, top - back * metrics.height() + metrics.ascent(), text)
        painter.setPen(QColor("white"))
        painter.drawText(_MARGIN, top + metrics.ascent(), "] " + console.typed)
        cursor = _MARGIN + metrics.horizontalAdvance("] " + console.typed[: console.cursor])
        painter.fillRect(cursor, top, 2, metrics.height(), QColor(DARK.accent))
        painter.fillRect(0, image.height() - 2, image.width(), 2, QColor(DARK.accent))
    return image


def _blank(width: int, height: int, opacity: int) -> QImage:
    image = QImage(max(1, width), height, QImage.Format.Format_RGBA8888_Premultiplied)
    image.fill(QColor(14, 16, 22, opacity))
    return image


def _font_for(area: tuple[int, int]) -> QFont:
    font = fixed_font()
    font.setPixelSize(_pixel_size(area))
    return font


@lru_cache(maxsize=4)
def _pixel_size(area: tuple[int, int]) -> int:
    font = fixed_font()
    font.setPixelSize(100)
    fitting = 100 * (area[0] - 2 * _MARGIN) // QFontMetrics(font).horizontalAdvance("0" * (COLUMNS + 1))
    return max(6, min(fitting, area[1] // 26))
