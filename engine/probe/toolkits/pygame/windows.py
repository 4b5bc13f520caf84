"""`pygame.Window`, and SDL's `Renderer`. The first window to present is shown, until it is destroyed."""

from __future__ import annotations

import math
from typing import Any

import pygame

from ...host.unsupported import LaunchError
from ...patching.imports import after_import
from ..table import not_supported
from .display import Display
from .stand_ins import StandIn, take_name


def hook_windows(display: Display) -> None:
    """Replace `Window` and `Renderer`, now and in the modules that are imported later."""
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


def _picture(renderer: Any) -> pygame.Surface:
    across, down = renderer.scale
    if across == down == 1:
        return renderer.to_surface()  # type: ignore[no-any-return]
    # Left to itself, pygame would make a surface of the unscaled size, and SDL would write past its end.
    viewport = renderer.get_viewport()
    drawn = pygame.Rect(0, 0, round(viewport.width * across), round(viewport.height * down))
    # The viewport's size has been rounded down, by as much as one scaled pixel.
    room = [math.ceil((side + 1) * max(scale, 1)) for side, scale in zip(viewport.size, (across, down), strict=True)]
    whole = pygame.Surface(room, 0, 32)
    renderer.to_surface(whole)
    picture = whole.subsurface(drawn)
    return pygame.transform.scale(picture, viewport.size) if any(renderer.logical_size) else picture.copy()


def _window_type(real: Any, display: Display) -> type:
    borrowed: list[Any] = []

    class Window(real, metaclass=StandIn):  # type: ignore[misc]
        __slots__ = ()  # A larger type would also make `pygame._sdl2` warn as it is imported.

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
            if not named.get("hidden"):
                display.opened(self)

        @classmethod
        def from_display_module(cls) -> Any:
            # Upstream leaves SDL a pointer to this object, which reading the dummy driver's events would follow.
            borrowed[:] = [super().from_display_module()]
            return borrowed[0]

        def flip(self) -> None:
            real.flip(self)  # It raises if the window has no surface.
            _present(display, self, self.get_surface())

        def set_icon(self, icon: pygame.Surface, /) -> None:
            real.set_icon(self, icon)
            display.show_icon(icon)

        def set_fullscreen(self, desktop: bool = False) -> None:
            """The viewport does the scaling."""

        def destroy(self) -> None:
            display.window = None if display.window is self else display.window
            real.destroy(self)

    take_name(Window, real)
    return Window


def _renderer_type(real: Any, display: Display) -> type:
    class Renderer(real, metaclass=StandIn):  # type: ignore[misc]
        __slots__ = ("_framescope_window",)

        def __init__(
            self, window: Any, index: int = -1, accelerated: int = -1, vsync: bool = False, target_texture: bool = False
        ) -> None:
            real.__init__(self, window, target_texture=target_texture)  # The dummy driver has only the software one.
            self._framescope_window = window
            display.wait_for_vsync(vsync)

        @classmethod
        def from_window(cls, window: Any) -> Any:
            renderer = super().from_window(window)
            renderer._framescope_window = None  # It is the renderer of `set_mode`, whose window is shown already.
            return renderer

        def present(self) -> None:
            if self._framescope_window is None:
                display.present(_picture(self))
            else:
                _present(display, self._framescope_window, _picture(self))

    take_name(Renderer, real)
    return Renderer
