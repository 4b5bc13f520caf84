"""Picks in a game that draws on a surface as usual, and uses OpenGL only to show that, often through a shader."""

from __future__ import annotations

import pygame

from ....area import Area
from ....draw_report import CallRecord, DrawReport, SurfaceDraws
from ....frame_request import DrawRequest
from ....gl.capture.links import Picture, Placing, find_placing
from ....gl.capture.pixels import as_rgba
from ....gl.readback import read_window
from ....gl.window import GLWindow
from ....objects.scope import Scope
from ....probe import Capture
from ..surface_flags import is_spoilt_by_reading
from .capture import DrawCapture
from .pixels import rgba_of, whole

_MAX_SURFACES = 4  # that are compared with the window, the largest first
_MAX_MARKS = 100


class PickCapture:
    """Captures both kinds of drawing. It reports the surfaces if the window shows one and no object uses OpenGL."""

    def __init__(self, request: DrawRequest, scope: Scope, window: GLWindow, gl_capture: Capture) -> None:
        self._window = window
        self._gl_capture = gl_capture
        self._surface_capture = DrawCapture(request, scope)
        self._pictures: dict[int, Picture] = {}  # by the index of the surface
        self._shown: Picture | None = None

    def presented(self, scope: Scope) -> None:
        self._gl_capture.presented(scope)
        self._surface_capture.presented(scope)
        surfaces = sorted(enumerate(self._surface_capture.surfaces()), key=lambda entry: -entry[1].get_width())
        readable = [
            (index, each) for index, each in surfaces if min(each.get_size()) and not is_spoilt_by_reading(each)
        ]
        self._pictures = {index: _picture_of(surface) for index, surface in readable[:_MAX_SURFACES]}
        width, height = self._window.size
        pixels = bytearray(width * height * 4)
        read_window(pixels, width, height)
        self._shown = Picture(Area(0, 0, width, height), bytes(pixels))

    def finish(self, scope: Scope) -> DrawReport:
        on_surfaces = self._surface_capture.finish(scope)
        with_gl = self._gl_capture.finish(scope)
        if on_surfaces["kind"] != "surfaces" or with_gl["kind"] != "surfaces" or _has_small_owner(with_gl):
            return with_gl
        for index, picture in self._pictures.items():
            assert self._shown is not None
            rects = [call["rect"] for call in on_surfaces["calls"] if call["surface"] == index][-_MAX_MARKS:]
            marks = [Area(*Area(*rect).from_top(picture.area.height)) & picture.area for rect in rects]
            areas = (self._shown.area, _fitted(picture.area, self._shown.area))
            if rects and (placing := find_placing(picture, self._shown, areas, [*filter(None, marks)])):
                return _shown_on_window(on_surfaces, index, picture.area, self._shown.area, placing)
        return with_gl


def _picture_of(surface: pygame.Surface) -> Picture:
    width, height = surface.get_size()
    bgra = as_rgba(rgba_of(surface, whole(surface)), bytes(width * height), height)  # It is its own inverse.
    return Picture(Area(0, 0, width, height), bgra)


def _fitted(source: Area, window: Area) -> Area:
    """Return the largest area in the middle of WINDOW that has the shape of SOURCE."""
    scale = min(window.width / source.width, window.height / source.height)
    width, height = round(source.width * scale), round(source.height * scale)
    return Area((window.width - width) // 2, (window.height - height) // 2, width, height)


def _has_small_owner(report: SurfaceDraws) -> bool:
    """Return whether an object that has a place made a draw of less than a quarter of its framebuffer."""
    owners = report["owners"]["owners"] if report["owners"] else []
    for call in (report["calls"][index] for owner in owners if owner["positions"] for index in owner["calls"]):
        width, height = report["surfaces"][call["surface"]]["size"]
        if 0 < call["rect"][2] * call["rect"][3] < width * height / 4:
            return True
    return False


def _shown_on_window(report: SurfaceDraws, index: int, source: Area, window: Area, placing: Placing) -> SurfaceDraws:
    """Add the window to REPORT as its screen, with one call that copies the surface INDEX there."""
    rect = placing.area.from_top(window.height)
    copy: CallRecord = {
        "kind": "texture",
        "stack": report["calls"][-1]["stack"],
        "surface": len(report["surfaces"]),
        "rect": rect,
        "clip": list(window),
        "solid": rect,
        "color": [0, 0, 0, 255],
        "source": index,
        "back": placing.back(source, window),
    }
    report["surfaces"].append({"size": (window.width, window.height), "base": None, "is_read_first": False})
    report["calls"].append(copy)
    report["screen"], report["shown"] = copy["surface"], len(report["calls"])
    report["presents"] = [(report["shown"], None)]
    return report
