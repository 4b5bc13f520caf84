"""Keeps a note of each image's and tilemap's camera, clip area, colour map and dithering. pyxel cannot be asked."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from types import FrameType
from typing import Any

import pyxel

from ...ownership import is_plumbing
from .handles import SCREEN, ByObject
from .patching import rounded, wrap

_MAX_CAMERAS = 64
_MAX_CAMERAS_OF_A_LINE = 4


@dataclass
class Settings:
    """How one canvas is drawn on."""

    camera: tuple[int, int] = (0, 0)
    clip: tuple[int, int, int, int] | None = None
    color_map: dict[int, int] = field(default_factory=dict)
    dither: float = 1.0

    def note_camera(self, x: Any = None, y: Any = None) -> None:
        self.camera = (0, 0) if x is None else (rounded(x), rounded(y))

    def note_clip(self, x: Any = None, y: Any = None, w: Any = None, h: Any = None) -> None:
        self.clip = None if x is None else (rounded(x), rounded(y), max(0, rounded(w)), max(0, rounded(h)))

    def note_pal(self, col1: Any = None, col2: Any = None) -> None:
        if col1 is None:
            self.color_map.clear()
        else:
            self.color_map[col1] = col2

    def note_dither(self, alpha: Any) -> None:
        self.dither = float(alpha)

    def copy(self) -> Settings:
        return replace(self, color_map=dict(self.color_map))


_Saved = tuple[list[tuple[Any, Settings]], dict[str, tuple[int, int]]]


class Canvases:
    """Hooks the functions and methods that change a canvas's `Settings`."""

    def __init__(self) -> None:
        # What each call of `camera` last set, by its function and line. Picking takes these for the game's variables.
        self.cameras: dict[str, tuple[int, int]] = {}
        self._set_in_frame: set[str] = set()
        self._table: ByObject[Settings] = ByObject()
        self._screen = self.of(SCREEN)
        for name in ("camera", "clip", "pal", "dither"):
            self._hook(name, getattr(Settings, f"note_{name}"))

    def of(self, canvas: Any) -> Settings:
        """Return the present settings of an image or a tilemap."""
        return self._table.get(canvas) or self._table.set(canvas, Settings())

    def frame_began(self) -> None:
        self._set_in_frame.clear()

    def note_resized(self) -> None:
        """Take note that the screen has a new size, after which only its colour map is as it was."""
        self._screen.camera, self._screen.clip, self._screen.dither = (0, 0), None, 1.0

    @contextmanager
    def whole_screen(self) -> Iterator[None]:
        """Lift the screen's camera and clip area for a while."""
        camera, clip = self._screen.camera, self._screen.clip
        SCREEN.camera()  # The game may have stored a camera of its own as `pyxel.camera`.
        SCREEN.clip()
        yield
        SCREEN.camera(*camera)
        self._screen.camera = camera  # the very tuple that `cameras` has
        SCREEN.clip(*clip or ())

    def save(self) -> _Saved:
        """Return all that `restore` needs."""
        changed = [(canvas, settings.copy()) for canvas, settings in self._table.items() if settings != Settings()]
        return changed, dict(self.cameras)

    def restore(self, saved: _Saved) -> None:
        """Give each canvas the SAVED settings, or else the default ones."""
        self.cameras.clear()
        self.cameras.update(saved[1])
        for canvas, settings in (*((canvas, Settings()) for canvas, _ in self.save()[0]), *saved[0]):
            canvas.camera(*settings.camera)
            self.of(canvas).camera = settings.camera
            canvas.clip(*settings.clip or ())
            if type(canvas) is pyxel.Image:
                canvas.dither(settings.dither)
                canvas.pal()
                for pair in settings.color_map.items():
                    canvas.pal(*pair)

    def _list_camera(self, settings: Settings, caller: FrameType) -> None:
        if is_plumbing(caller.f_code.co_filename):
            return
        key = f"{caller.f_code.co_name}:{caller.f_lineno}"
        while key in self._set_in_frame:  # One line may set several.
            key += "+"
        if key in self.cameras or (len(self.cameras) < _MAX_CAMERAS and key.count("+") < _MAX_CAMERAS_OF_A_LINE):
            self._set_in_frame.add(key)
            self.cameras[key] = settings.camera

    def _hook(self, name: str, note: Any) -> None:
        screen = self._screen

        def function(real: Any, /, *arguments: Any, **named: Any) -> None:
            real(*arguments, **named)
            note(screen, *arguments, **named)
            if name == "camera" and (arguments or named):
                self._list_camera(screen, sys._getframe(1))

        def method(real: Any, canvas: Any, /, *arguments: Any, **named: Any) -> None:
            real(canvas, *arguments, **named)
            note(settings := self.of(canvas), *arguments, **named)
            if name == "camera" and (arguments or named):
                self._list_camera(settings, sys._getframe(2))

        wrap(pyxel, name, function)
        for kind in (pyxel.Image, pyxel.Tilemap):
            if hasattr(kind, name):
                wrap(kind, name, method)
