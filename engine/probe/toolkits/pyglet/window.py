"""The class that stands in for `pyglet.window.Window`. It acts alike on every system, and whatever it draws on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import pyglet
from pyglet.event import EventDispatcher
from pyglet.window import BaseWindow, DefaultMouseCursor, MouseCursor, MouseCursorException

from .displays import SCREEN_SIZE
from .drawables import new_drawable

# SDL's numbers, which the engine uses, by pyglet's names.
_SYSTEM_CURSORS = {
    "text": 1, "wait": 2, "crosshair": 3, "wait_arrow": 4, "size_up_left": 5, "size_down_right": 5, "size_up_right": 6,
    "size_down_left": 6, "size_left": 7, "size_right": 7, "size_left_right": 7, "size_up": 8, "size_down": 8,
    "size_up_down": 8, "size": 9, "no": 10, "hand": 11, "help": 0,
}  # fmt: skip


class SystemCursor(MouseCursor):  # type: ignore[misc]
    """One of the system's mouse cursors."""

    gl_drawable = False
    hw_drawable = True

    def __init__(self, number: int) -> None:
        self.number = number


class Window(BaseWindow):  # type: ignore[misc]
    """Keeps what a window system would, and tells `Windows` of what the user is to see.

    A game subclasses it, so a private name that pyglet lacks has a prefix that no game would use.
    """

    _framescope_windows: ClassVar[Any]  # the `Windows`
    _framescope_location = (0, 0)
    _framescope_drawable: Any = None

    def _create(self) -> None:
        self._framescope_windows.create(self, new_drawable)

    def _recreate(self, changes: Sequence[str]) -> None:
        self._framescope_windows.resize(self)
        _announce_size(self)
        self.dispatch_event("on_expose")

    def close(self) -> None:
        if self._context and self._framescope_drawable is not None:
            self._framescope_windows.close(self)
        super().close()

    def switch_to(self) -> None:
        if self.context:
            self.context.set_current()

    def flip(self) -> None:
        if self.context:
            self.draw_mouse_cursor()
            self._framescope_windows.present(self)

    def dispatch_events(self) -> None:
        self._framescope_windows.read_input(self)

    def dispatch_pending_events(self) -> None:
        while self._event_queue:
            event = self._event_queue[0]
            del self._event_queue[0]  # It is a list in pyglet 2.0, and a deque later.
            EventDispatcher.dispatch_event(self, *event)

    def set_visible(self, visible: bool = True) -> None:
        was_visible = self._visible
        super().set_visible(visible)
        self._framescope_windows.choose_shown()
        if visible and not was_visible:
            _announce_size(self)
            self.dispatch_event("on_show")
            self.dispatch_event("on_expose")
        elif was_visible and not visible:
            self.dispatch_event("on_hide")

    def activate(self) -> None:
        self._framescope_windows.activate(self)

    def minimize(self) -> None:
        pass

    def maximize(self) -> None:
        if self._resizable and not self._fullscreen:
            self.set_size(*SCREEN_SIZE)

    def set_size(self, width: int, height: int) -> None:
        super().set_size(width, height)
        self._recreate(["size"])

    def get_framebuffer_size(self) -> tuple[int, int]:
        return self._width, self._height

    def get_location(self) -> tuple[int, int]:
        return self._framescope_location

    def set_location(self, x: int, y: int) -> None:
        self._framescope_location = x, y

    def get_caption(self) -> Any:
        return self._caption

    def set_caption(self, caption: str) -> None:
        self._caption = caption

    def set_icon(self, *images: Any) -> None:
        self._framescope_windows.set_icon(self, images)

    def set_vsync(self, vsync: bool) -> None:
        super().set_vsync(vsync if pyglet.options["vsync"] is None else pyglet.options["vsync"])

    def set_mouse_position(self, x: int, y: int, absolute: bool = False) -> None:
        self._framescope_windows.warp_pointer(self, int(x), int(y))

    def set_mouse_platform_visible(self, platform_visible: bool | None = None) -> None:
        self._framescope_windows.update_cursor(self)

    def set_mouse_passthrough(self, state: bool) -> None:
        pass

    def get_system_mouse_cursor(self, name: str | None) -> Any:
        if name == self.CURSOR_DEFAULT:
            return DefaultMouseCursor()
        if name not in _SYSTEM_CURSORS:
            raise MouseCursorException(f'Unknown cursor name "{name}"')
        return SystemCursor(_SYSTEM_CURSORS[name])

    def get_clipboard_text(self) -> str:
        return str(self._framescope_windows.clipboard)

    def set_clipboard_text(self, text: str) -> None:
        self._framescope_windows.clipboard = text


def _announce_size(window: Window) -> None:
    name = "_on_internal_resize" if "_on_internal_resize" in window.event_types else "on_resize"
    window.dispatch_event(name, window._width, window._height)
