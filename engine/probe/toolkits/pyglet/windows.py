"""Keeps the game's windows, shows one of them, and reports that one's title, icon and pointer."""

from __future__ import annotations

import base64
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ...determinism.stable_hash import hash_by_counter
from ...durations import from_us
from ...frame_report import FrameReport, Image, ImageCursor, Pointer
from ...gl.functions import gl
from ...gl.window import GLWindow
from ...host.lockstep import Lockstep
from ...host.startup_log import StartupLog
from ...patching.imports import after_import
from ...protocol import PictureUse
from .inputs import Inputs
from .loop import REFRESH_US, Loop

if TYPE_CHECKING:
    from .drawables import Drawable

_MAX_ICON_SIDE = 64
_MAX_CURSOR_SIDE = 128


class Windows:
    """The window that is shown, and that gets the input, is the oldest visible one. The others draw unseen."""

    def __init__(
        self, lockstep: Lockstep, loop: Loop, inputs: Inputs, gl_window: GLWindow, startup: StartupLog
    ) -> None:
        self.shown: Any = None
        self.clipboard = ""  # The game has one to itself, so that a replay neither reads nor changes the user's.
        self._lockstep = lockstep
        self._loop = loop
        self._inputs = inputs
        self._gl_window = gl_window
        self._startup = startup
        self._open: list[Any] = []
        self._active: Any = None
        self._icon: Image | None = None  # These three are yet to be reported.
        self._cursor: ImageCursor | int | None = None
        self._warp: tuple[int, int] | None = None
        self._described_cursor: object = None
        self._reported_pointer: Pointer = {"is_visible": True, "is_grabbed": False, "is_relative": False}
        gl_window.on_surface = lambda surface: setattr(self.shown.context, "egl_surface", surface)
        after_import("pyglet.window", self._replace_class)

    def create(self, window: Any, new_drawable: Callable[[Any, int, int], Drawable]) -> None:
        """Give a new WINDOW something to draw on."""
        width, height = _size_of(window)
        window._framescope_drawable = self._startup.timed(
            "window", lambda: new_drawable(window, width, height), lambda _: f"{width}x{height}"
        )
        window.switch_to()
        gl.glViewport(0, 0, width, height)  # They begin at the drawable's size, which may be larger.
        gl.glScissor(0, 0, width, height)
        self._open.append(window)
        self.choose_shown()

    def close(self, window: Any) -> None:
        """Forget WINDOW, whose context is about to be destroyed."""
        self._open.remove(window)
        self.choose_shown()
        window._framescope_drawable.close()
        window._framescope_drawable = None

    def choose_shown(self) -> None:
        """Show the right window, now that one has been opened, closed, shown or hidden."""
        chosen = next((window for window in self._open if window._visible), self._open[0] if self._open else None)
        if chosen is self.shown:
            return
        if self.shown is not None:
            with _current(self.shown):
                self._gl_window.close()
                if self._gl_window.is_offscreen:  # The surface that it had may have been the `GLWindow`'s.
                    self.shown._framescope_drawable.resize(*_size_of(self.shown))
        self.shown = self._inputs.window = chosen
        if chosen is not None:
            with _current(chosen):
                self._gl_window.open(*_size_of(chosen))
            self.update_cursor(chosen)

    def activate(self, window: Any) -> None:
        if window is self.shown and window is not self._active:
            self._active = window
            self._inputs.expect({"kind": "focusgained"})

    def resize(self, window: Any) -> None:
        """Make WINDOW's drawable follow its size. Its context is left current, for the handlers that come next."""
        if window._framescope_drawable is None:
            return
        window.switch_to()
        if window is not self.shown or not self._gl_window.is_offscreen:
            window._framescope_drawable.resize(*_size_of(window))
        if window is self.shown:
            self._gl_window.resize(*_size_of(window))

    def present(self, window: Any) -> None:
        if window is not self.shown:
            return
        with _current(window):
            self._gl_window.present()
        self._lockstep.shortest_frame_ms = from_us(REFRESH_US) if window._vsync else 0
        self._loop.presented()

    def read_input(self, window: Any) -> None:
        """Do what `Window.dispatch_events` does."""
        window.dispatch_pending_events()
        if window is self.shown:
            self._loop.read_input()

    def use_pictures(self, use: PictureUse) -> None:
        with _current(self.shown):
            self._gl_window.use_pictures(use)

    def set_icon(self, window: Any, images: Sequence[Any]) -> None:
        if window is self.shown and images:
            self._icon = _small_image(max(images, key=lambda image: image.width), _MAX_ICON_SIDE)

    def warp_pointer(self, window: Any, x: int, y: int) -> None:
        if window is self.shown:
            width, height = _size_of(window)
            self._warp = max(0, min(x, width - 1)), max(0, min(height - 1 - y, height - 1))
            self._inputs.expect({"kind": "mousemove", "x": self._warp[0], "y": self._warp[1]})

    def update_cursor(self, window: Any) -> None:
        """Describe WINDOW's cursor for the next report, if it is a new one."""
        cursor = window._mouse_cursor
        if window is not self.shown or cursor is self._described_cursor:
            return
        self._described_cursor = cursor
        self._cursor = getattr(cursor, "number", 0)
        if cursor.hw_drawable and (texture := getattr(cursor, "texture", None)) is not None:
            image = _small_image(texture, _MAX_CURSOR_SIDE)
            scale = image["width"] / texture.width
            hotspot = int(cursor.hot_x * scale), min(int((texture.height - cursor.hot_y) * scale), image["height"] - 1)
            self._cursor = {"image": image, "hotspot": hotspot}

    def report(self, report: FrameReport) -> None:
        """Add the shown window's title and driver, and what has changed of its icon and pointer, to REPORT."""
        window = self.shown
        with _current(window):
            self._gl_window.report(report)
        if window is None:
            return
        window._framescope_drawable.pump()
        report["title"] = str.__str__(window._caption) if isinstance(window._caption, str) else ""
        report["is_resizable"] = bool(window._resizable) and not window._fullscreen
        is_exclusive = bool(window._mouse_exclusive)
        is_visible = bool(window._mouse_visible) and not is_exclusive and not window._mouse_cursor.gl_drawable
        pointer: Pointer = {"is_visible": is_visible, "is_grabbed": is_exclusive, "is_relative": is_exclusive}
        if pointer != self._reported_pointer:
            report["pointer"] = self._reported_pointer = pointer
        if self._icon is not None:
            report["icon"], self._icon = self._icon, None
        if self._cursor is not None:
            report["cursor"], self._cursor = self._cursor, None
        if self._warp is not None:
            report["warp"], self._warp = self._warp, None

    def _replace_class(self, module: Any) -> None:
        from .window import Window

        Window._framescope_windows = self
        module.Window = hash_by_counter(Window)  # pyglet draws its windows in the order of a set.


def _size_of(window: Any) -> tuple[int, int]:
    return max(1, int(window._width)), max(1, int(window._height))


@contextmanager
def _current(window: Any) -> Iterator[None]:
    """Make the context of WINDOW, which may be None, current for a moment."""
    previous = None if window is None else sys.modules["pyglet.gl"].current_context
    if window is None or previous is window._context:
        yield
        return
    window._context.set_current()
    try:
        yield
    finally:
        if previous is not None:
            previous.set_current()


def _small_image(image: Any, max_side: int) -> Image:
    """Return one of pyglet's images for a message, without so many rows and columns that a side exceeds MAX_SIDE."""
    data = image.get_image_data()
    rgba = bytearray(data.get_data("RGBA", data.width * 4))
    if "A" not in data.format:
        rgba[3::4] = b"\xff" * (len(rgba) // 4)
    step = -(-max(data.width, data.height) // max_side)
    pixels = memoryview(rgba).cast("I")
    rows = [pixels[row * data.width : (row + 1) * data.width : step] for row in range(data.height - 1, -1, -step)]
    encoded = base64.b64encode(b"".join(row.tobytes() for row in rows)).decode()
    return {"width": len(rows[0]), "height": len(rows), "rgba": encoded}
