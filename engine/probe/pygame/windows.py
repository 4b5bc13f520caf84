"""`pygame.Window`, and SDL's `Renderer`. The first window to present is shown, until it is destroyed."""

from __future__ import annotations

from typing import Any

import pygame

from ..imports import after_import
from ..unsupported import LaunchError, not_supported
from .display import Display


def hook_windows(display: Display) -> None:
    hooked: dict[type, type] = {}

    def replace_window(module: Any) -> None:
        real = module.Window
        module.Window = hooked.get(real) or hooked.setdefault(real, _window_type(real, display))

    def hook_video(module: Any) -> None:
        replace_window(module)
        module.Renderer = _renderer_type(module.Renderer, display)

    if hasattr(pygame, "Window"):
        replace_window(pygame)
        after_import("pygame.window", replace_window)
    after_import("pygame._sdl2.video", hook_video)


def _present(display: Display, window: Any, surface: pygame.Surface) -> None:
    display.window = display.window or window
    if window is display.window:
        display.title = window.title
        display.present(surface)


def _window_type(real: Any, display: Display) -> type:
    class Window(real):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **named: Any) -> None:
            def work() -> None:
                if named.get("opengl") or named.get("vulkan"):
                    raise LaunchError(not_supported("a window for OpenGL or Vulkan"))
                windowed = {name: value for name, value in named.items() if not name.startswith("fullscreen")}
                real.__init__(self, *arguments, **windowed)

            display.startup.timed("window", work, lambda _: "{}x{}".format(*self.size))
            if display.size == (0, 0):
                display.title = self.title
                display.show(pygame.Surface(self.size))

        def flip(self) -> None:
            _present(display, self, self.get_surface())

        def set_icon(self, icon: pygame.Surface) -> None:
            display.set_icon(icon)

        def set_fullscreen(self, desktop: bool = False) -> None:
            """The viewport does the scaling."""

        def destroy(self) -> None:
            display.window = None if display.window is self else display.window
            real.destroy(self)

    Window.__module__, Window.__qualname__ = real.__module__, "Window"
    return Window


def _renderer_type(real: Any, display: Display) -> type:
    class Renderer(real):  # type: ignore[misc]
        def __init__(
            self, window: Any, index: int = -1, accelerated: int = -1, vsync: bool = False, **named: Any
        ) -> None:
            real.__init__(self, window, **named)  # The dummy driver has only the software renderer.
            self._framescope_window = window
            display.wait_for_vsync(vsync)

        def present(self) -> None:
            _present(display, self._framescope_window, self.to_surface())

    Renderer.__module__, Renderer.__qualname__ = real.__module__, "Renderer"
    return Renderer
