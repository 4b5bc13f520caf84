"""Works out how the world maps to the screen, from the window's matrices and arcade's cameras. The world's y is up."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ....gl.views import GLScreen
from ....objects.draw_attribution import CameraRule
from ....objects.type_adapters import fields_of, stored_fields, stored_in
from ....transform import Transform
from ....view_rules import AxisRule, Four, Term, ViewRule
from .geometry import bounds_of, corners_of, is_a

Matrix = Sequence[float]  # 16 numbers, column by column

_IDENTITY = (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1)
_NO_TURN = 1e-6


def current_window() -> Any:
    """Return the window whose context is current, or else any, or None."""
    windows = list(getattr(sys.modules.get("pyglet.app"), "windows", ()))
    context = getattr(sys.modules.get("pyglet.gl"), "current_context", None)
    current = [window for window in windows if stored_in(window).get("_context") is context]
    return next(iter(current or windows), None)


class Projection:
    """The window's matrices and camera, as they are for one draw. VIEWPORT maps clip space to pixels."""

    def __init__(self, window: Any, viewport: Transform) -> None:
        stored = stored_in(window)
        self._window = window
        self._viewport = viewport
        self._view: Matrix = stored["_view_matrix"]
        self._projection: Matrix = stored["_projection_matrix"]
        self._camera = stored_in(stored.get("_ctx")).get("current_camera")
        self._zoom = fields_of(self._camera).get("zoom", 1)
        view, projection = self.transform_of(self._view), self.transform_of(self._projection)
        self.transform = None if view is None or projection is None else _joined(view, projection, viewport)

    @staticmethod
    def transform_of(matrix: Matrix) -> Transform | None:
        """Return what MATRIX does to x and y, or None if it turns them or has perspective."""
        if any(abs(matrix[index]) > _NO_TURN * abs(matrix[0]) for index in (1, 3, 4, 7, 8, 9, 11)):
            return None
        return Transform(matrix[0], matrix[5], matrix[12], matrix[13])

    def to_pixels(self, box: Four) -> Four | None:
        """Return the bounds of a BOX in the world, from the target's top left. None says that they are not known."""
        if self.transform is not None:
            return bounds_of(corners_of(self.transform.rect_to_screen(box)))
        if any(self._projection[index] for index in (3, 7, 11)):  # It would depend on the depth.
            return None
        clipped = (_applied(self._projection, *_applied(self._view, *corner)) for corner in corners_of(box))
        return bounds_of(self._viewport.to_screen(*point) for point in clipped)

    def view_without(self, shown: Four) -> str:
        """Describe what the camera sees if a box of pixels, SHOWN, lies wholly outside that. Otherwise return ""."""
        left, top, width, height = view = self._viewport.rect_to_screen((-1, -1, 2, 2))
        if left - shown[2] < shown[0] < left + width and top - shown[3] < shown[1] < top + height:
            return ""
        if self.transform is None:
            return "the camera's view"
        x, y, width, height = (round(number) for number in self.transform.rect_to_world(view))
        return f"the camera's view of ({x}, {y}) to ({x + width}, {y + height})"

    def rule(self) -> CameraRule | None:
        """Return the rule that follows the camera in other frames. Call this as the picture is presented."""
        projection = self.transform_of(self._projection)
        if self.transform is None or projection is None:
            return None
        lens = _joined(projection, self._viewport)
        if is_a(self._camera, "arcade", "Camera2D"):  # Its zoom is in the projection.
            lens = lens._replace(scale_x=lens.scale_x / self._zoom, scale_y=lens.scale_y / self._zoom)
            return CameraRule(self._camera, _rule(lens, ".zoom", lambda axis: (".position", axis, -1, True)))
        if self._camera is not None and tuple(self._view) == _IDENTITY:
            return CameraRule(None, _rule(lens, "", None))
        is_lasting = stored_in(self._window)["_view_matrix"] is self._view  # If not, a camera sets it for a while.
        if is_lasting and self._view[0] == self._view[5]:
            return CameraRule(self._window, _rule(lens, ".view[0]", lambda axis: (f".view[{12 + axis}]", 0, 1, False)))
        return None


class PygletScreen(GLScreen):
    """Is the probe's `Screen` for pyglet and arcade. It knows their cameras without a capture."""

    def transform(self) -> Transform:
        """Return the map from the world to the screen, by the camera that seems to be the world's."""
        width, height = self.size
        if (window := current_window()) is None or "_view_matrix" not in stored_in(window):
            return Transform(1, -1, 0, height)
        projection = Projection(window, Transform(width / 2, -height / 2, width / 2, height / 2))
        plain = Transform(1, -1, 0, height)
        cameras = (_camera_transform(camera, height) for camera in _cameras_near(window))
        return next((each for each in cameras if each != plain), projection.transform or plain)


def _cameras_near(window: Any) -> Iterator[Any]:
    """Yield the cameras that arcade's view, the window or the main module holds. The GUI's is not moved."""
    for holder in (stored_in(window).get("_current_view"), window, sys.modules["__main__"]):
        yield from (value for value in list(stored_in(holder).values()) if is_a(value, "arcade", "Camera2D"))


def _camera_transform(camera: Any, height: int) -> Transform:
    fields = fields_of(camera)
    lens, viewport = stored_fields(stored_in(camera)["_projection_data"])["rect"], fields["viewport"]
    (x, y), zoom = fields["position"], fields["zoom"]
    across, up = viewport.width / lens.width, viewport.height / lens.height
    left, bottom = viewport.left - (x * zoom + lens.left) * across, viewport.bottom - (y * zoom + lens.bottom) * up
    return Transform(zoom * across, -zoom * up, left, height - bottom)


def _rule(lens: Transform, zoom: str, term_of: Callable[[int], tuple[str, int, int, bool]] | None) -> ViewRule:
    """Return the rule for LENS. TERM_OF gives an axis's path, part and sign, and whether the zoom multiplies it."""
    axes = []
    for axis in (0, 1):
        terms = []
        if term_of is not None:
            path, part, sign, is_zoomed = term_of(axis)
            terms.append(Term(path=path, part=part, weight=sign * lens[axis], is_zoomed=is_zoomed, is_guess=False))
        axes.append(AxisRule(scale=lens[axis], shift=lens[2 + axis], terms=terms))
    return {"x": axes[0], "y": axes[1], "zoom": zoom}


def _joined(first: Transform, *others: Transform) -> Transform:
    for other in others:
        first = Transform(first.scale_x * other.scale_x, first.scale_y * other.scale_y, *other.to_screen(*first[2:]))
    return first


def _applied(matrix: Matrix, x: float, y: float) -> tuple[float, float]:
    return matrix[0] * x + matrix[4] * y + matrix[12], matrix[1] * x + matrix[5] * y + matrix[13]
