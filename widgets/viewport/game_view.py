"""The child widget in which the game is seen and played."""

from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QScrollBar, QWidget

from framescope.engine.target.protocol import Display, Target

from ..common.controls import stack
from .placement import Placement, game_pixel, place
from .surfaces import new_surface

_MAX_SIDE = 16_000  # GL's viewport may not be larger than 16,384.
_MAX_ZOOM = 32


class GameView(QWidget):
    """Holds the GL surface, and places the game's picture in it."""

    placed = Signal()  # The picture's size or place has changed.
    picture_shown = Signal()
    display_updated = Signal()  # `display` has just been read from the target.

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.game_size: tuple[int, int] | None = None
        self.placement: Placement | None = None
        self.scroll_bars = QScrollBar(Qt.Orientation.Horizontal), QScrollBar(Qt.Orientation.Vertical)  # for 1:1
        self.shows_outlines = False
        self.reserved_height = 0  # what the view may yet lose at its bottom, without the picture having to move
        self._zoomed: tuple[float, float, float] | None = None  # the picture's left, top and scale
        self._target = target
        self._backdrop = QColor("black")
        self._scaling = "fit"
        self.display = Display()
        self._shown = (0, self.display)
        self.surface = new_surface(self)
        self.surface.needs_drawing.connect(self._redraw)
        stack(self, self.surface.widget, grows=self.surface.widget)
        for bar in self.scroll_bars:
            bar.hide()
            bar.valueChanged.connect(self._redraw)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setAccessibleName("Game")

    def show_newest(self, even_if_shown: bool = False) -> bool:
        """Draw the newest picture if it has changed. Return whether anything was drawn."""
        if not self.surface.is_on_screen():
            return False
        picture = self._target.picture()
        display = self._target.display()
        if display.outlines is not None and not self.shows_outlines:
            display = replace(display, outlines=None)
        self.display = display
        self.display_updated.emit()
        newest = (picture.serial if picture else 0, display)
        if newest == self._shown and not even_if_shown:
            return False
        self._place((picture.width, picture.height) if picture else None)
        if (painter := self.surface.begin()) is None:
            return False
        painter.resize(self.device_size(), self.devicePixelRatioF())
        painter.draw(picture, self.placement, self._backdrop, display)
        self.surface.present()
        self._shown = newest
        if picture is not None:
            self.picture_shown.emit()
        return True

    def device_size(self) -> tuple[int, int]:
        """Return the surface's size in device pixels."""
        size = self.surface.size() * self.devicePixelRatioF()
        return size.width(), size.height()

    def set_scaling(self, scaling: str) -> None:
        """Choose one of `SCALINGS`."""
        self._scaling = scaling
        self._zoomed = None
        self._redraw()

    def zoom_by(self, factor: float, pivot: QPointF) -> None:
        """Zoom about a point. Zooming out stops at the chosen scaling."""
        placed = self.placement
        size = self.game_size
        if placed is None or size is None:
            return
        left, top, scale = self._zoomed or (placed.left, placed.top, placed.width / size[0])
        new_scale = min(scale * factor, _MAX_ZOOM, _MAX_SIDE / max(size))
        x, y = (pivot * self.devicePixelRatioF()).toTuple()
        self._zoomed = x - (x - left) * new_scale / scale, y - (y - top) * new_scale / scale, new_scale
        if new_scale * size[0] <= self._unzoomed_placement(size).width + 1:
            self._zoomed = None
        self._redraw()

    def pan_by(self, shift: QPointF) -> None:
        """Move the zoomed picture."""
        if self._zoomed is None or self.placement is None:
            return
        left, top, scale = self._zoomed
        width, height = self.device_size()
        x, y = (shift * self.devicePixelRatioF()).toTuple()
        left = min(max(left + x, width / 2 - self.placement.width), width / 2)  # The picture always covers the centre.
        top = min(max(top + y, height / 2 - self.placement.height), height / 2)
        self._zoomed = left, top, scale
        self._redraw()

    def set_backdrop(self, color: str) -> None:
        """Set the colour round the picture."""
        self._backdrop = QColor(color)
        self._redraw()

    def pixel_at(self, position: QPointF) -> tuple[tuple[int, int], bool] | None:
        """Return the game's nearest pixel, and whether POSITION is on the picture. With no picture, return None."""
        placed = self.placement
        ratio = self.devicePixelRatioF()
        if placed is None or self.game_size is None:
            return None
        x, y = position.x() * ratio, position.y() * ratio
        slack = ratio - 1  # An edge may fall inside a logical pixel.
        inside = -slack <= x - placed.left < placed.width + slack and -slack <= y - placed.top < placed.height + slack
        return game_pixel(x, y, self.game_size, placed), inside

    def point_of(self, x: int, y: int) -> QPoint | None:
        """Return the position of the middle of one of the game's pixels."""
        placed = self.placement
        ratio = self.devicePixelRatioF()
        if placed is None or self.game_size is None:
            return None
        scale_x = placed.width / self.game_size[0]
        scale_y = placed.height / self.game_size[1]
        return QPoint(int((placed.left + (x + 0.5) * scale_x) / ratio), int((placed.top + (y + 0.5) * scale_y) / ratio))

    def focusNextPrevChild(self, next: bool) -> bool:
        return False  # Tab goes to the game.

    def _redraw(self) -> None:
        self.show_newest(even_if_shown=True)

    def _unzoomed_placement(self, size: tuple[int, int]) -> Placement:
        reserved = round(self.reserved_height * self.devicePixelRatioF())
        return place(size, self.device_size(), self._scaling, reserved)

    def _place(self, size: tuple[int, int] | None) -> None:
        area = self.device_size()
        placement = None if size is None else self._unzoomed_placement(size)
        if size is not None and self._zoomed is not None:
            left, top, scale = self._zoomed
            placement = Placement(round(left), round(top), round(size[0] * scale), round(size[1] * scale))
        corner = list(placement[:2]) if placement else []
        for axis, bar in enumerate(self.scroll_bars):
            overflow = max(0, placement[2 + axis] - area[axis]) if placement and self._zoomed is None else 0
            if overflow != bar.maximum():
                bar.blockSignals(True)
                bar.setRange(0, overflow)
                bar.setPageStep(area[axis])
                bar.blockSignals(False)
                bar.setVisible(overflow > 0)
            if overflow:
                corner[axis] = -bar.value()
        if placement is not None:
            placement = placement._replace(left=corner[0], top=corner[1])
        if (size, placement) != (self.game_size, self.placement):
            self.game_size = size
            self.placement = placement
            self.placed.emit()
