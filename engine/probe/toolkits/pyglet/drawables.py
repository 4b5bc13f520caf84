"""What a game's window draws on: a pbuffer, or a real window that is never shown and whose events are thrown away."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any, Protocol

import pyglet
from pyglet.window import BaseWindow
from pyglet.window import Window as PlatformWindow  # This module is imported before that name is given to our class.


class Drawable(Protocol):
    """Is attached to a window's context as it is made."""

    def resize(self, width: int, height: int) -> None:
        """Make it at least this large. Its context is current."""

    def pump(self) -> None:
        """Answer the window system."""

    def close(self) -> None:
        """Free it, just before its context is destroyed."""


def new_drawable(window: Any, width: int, height: int) -> Drawable:
    """Return a drawable for the context of WINDOW."""
    return (Pbuffer if pyglet.options["headless"] else HiddenWindow)(window, width, height)


class Pbuffer:
    """An EGL surface with no window."""

    def __init__(self, window: Any, width: int, height: int) -> None:
        from pyglet.libs.egl import egl  # Other systems lack the library.

        self._egl = egl
        self._context = window.context
        self._config = window.config._egl_config
        self._surface = self._new_surface(width, height)
        headless = sys.modules[type(window.display).__module__]
        self._context.attach(headless.HeadlessCanvas(window.display, self._surface))

    def resize(self, width: int, height: int) -> None:
        replaced = self._surface
        self._context.egl_surface = self._surface = self._new_surface(width, height)
        self._context.set_current()
        self._egl.eglDestroySurface(self._context.display_connection, replaced)

    def pump(self) -> None:
        pass

    def close(self) -> None:
        self._context.egl_surface = None  # pyglet binds the context once more as it destroys it.
        self._egl.eglDestroySurface(self._context.display_connection, self._surface)

    def _new_surface(self, width: int, height: int) -> Any:
        egl = self._egl
        attributes = (egl.EGLint * 5)(egl.EGL_WIDTH, width, egl.EGL_HEIGHT, height, egl.EGL_NONE)
        return egl.eglCreatePbufferSurface(self._context.display_connection, self._config, attributes)


class HiddenWindow:
    """A window of the platform's own class. On a Retina display it is too large, and only a corner is used."""

    def __init__(self, window: Any, width: int, height: int) -> None:
        self._window = _hidden_class()(
            width,
            height,
            style=BaseWindow.WINDOW_STYLE_BORDERLESS,  # A window with a title bar has a smallest size.
            visible=False,
            vsync=False,
            display=window.display,
            screen=window.screen,
            config=window.config,
            context=window.context,
        )
        pyglet.app.windows.remove(self._window)

    def resize(self, width: int, height: int) -> None:
        window = self._window
        window.set_size(width, height)
        self.pump()  # On Windows it draws in a child window, which pyglet resizes only as it handles that message.
        if hasattr(window.context, "update_geometry"):  # Cocoa's
            window.context.update_geometry()
        window.context.flip()  # A driver may look at the window's size only at a swap.

    def pump(self) -> None:
        if sys.platform == "win32":  # A program that sends a message to every window waits for each to answer.
            self._window.dispatch_events()

    def close(self) -> None:
        self._window.close()


@cache
def _hidden_class() -> Any:
    class Unlisted(BaseWindow):  # type: ignore[misc]
        """Comes after the platform's class, so that closing frees only the platform's window."""

        def close(self) -> None:
            self._context = None

    def ignore(*_: Any) -> None:
        pass

    ignored = ("dispatch_event", "_create_projection", "_set_nice_window_location", "set_mouse_platform_visible")
    members = {**dict.fromkeys(ignored, ignore), "_shadow": True}
    return type(BaseWindow)("HiddenWindow", (PlatformWindow, Unlisted), members)
