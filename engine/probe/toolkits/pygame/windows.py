"""Replaces `pygame.Window` and SDL's `Renderer`. The first window to present is shown, until it is destroyed."""

from __future__ import annotations

import math
from typing import Any

import pygame

from ...host.unsupported import LaunchError
from ...patching.imports import after_import
from ...toolkit_table import not_supported
from .display import Display
from .opengl import unless_on_desktop
from .stand_ins import StandIn, take_name

_UNHIDING = ("show", "focus", "restore", "maximize", "minimize", "set_windowed", "flash")


def hook_windows(display: Display) -> None:
    """Replace `Window` and `Renderer`, now and in the modules that are imported later."""
    stand_ins: dict[type, type] = {}

    def replace_window(module: Any) -> None:
        real = module.Window
        if real not in stand_ins:
            stand_ins[real] = _window_type(real, display)
        module.Window = stand_ins[real]

    def hook_video(module: Any) -> None:
        replace_window(module)
        module.Renderer = _renderer_type(module.Renderer, display)

    if hasattr(pygame, "Window"):
        replace_window(pygame)
        after_import("pygame.window", replace_window)
    after_import("pygame._sdl2.video", hook_video)


def _present(display: Display, window: Any, surface: pygame.Surface) -> None:
    """Show SURFACE if WINDOW is the one that is shown, or if none is yet."""
    display.window = display.window or window
    if window is display.window:
        display.title = window.title
        display.present(surface)


def _picture(renderer: Any) -> pygame.Surface:
    """Return what RENDERER has drawn, at its logical size if it has one."""
    scale_x, scale_y = renderer.scale
    if scale_x == scale_y == 1:
        return renderer.to_surface()  # type: ignore[no-any-return]
    # By default, pygame would make a surface of the unscaled size, and SDL would write past its end.
    viewport = renderer.get_viewport()
    drawn = pygame.Rect(0, 0, round(viewport.width * scale_x), round(viewport.height * scale_y))
    # The viewport's size has been rounded down, by as much as one scaled pixel.
    padded_size = [
        math.ceil((side + 1) * max(scale, 1)) for side, scale in zip(viewport.size, (scale_x, scale_y), strict=True)
    ]
    padded = pygame.Surface(padded_size, 0, 32)
    renderer.to_surface(padded)
    picture = padded.subsurface(drawn)
    return pygame.transform.scale(picture, viewport.size) if any(renderer.logical_size) else picture.copy()


def _window_type(real: Any, display: Display) -> type:
    borrowed: list[Any] = []

    class Window(real, metaclass=StandIn):  # type: ignore[misc]
        __slots__ = ()  # A larger type would also make `pygame._sdl2` warn as it is imported.

        def __init__(self, *arguments: Any, **named: Any) -> None:
            def open_window() -> None:
                if named.get("vulkan"):
                    raise LaunchError(not_supported("a window for Vulkan"))
                windowed = {name: value for name, value in named.items() if not name.startswith("fullscreen")}
                if not pygame.display.get_init():
                    pygame.display.init()
                if named.get("opengl") or pygame.display.get_driver() != "dummy":
                    windowed["hidden"] = True
                if named.get("opengl"):
                    display.opengl.open(lambda: real.__init__(self, *arguments, **windowed), lambda: self.size)
                else:
                    real.__init__(self, *arguments, **windowed)

            display.startup.timed("window", open_window, lambda _: "{}x{}".format(*self.size))
            if named.get("opengl"):
                display.window, display.title = self, self.title
                display.forget_surface_picture()
            elif display.size == (0, 0):
                display.title = self.title
                display.show(pygame.Surface(self.size))
            if not named.get("hidden"):
                display.post_opening_events(self)

        @classmethod
        def from_display_module(cls) -> Any:
            # Upstream pygame leaves SDL a pointer to this object, and reading events follows it. So it is kept alive.
            borrowed[:] = [super().from_display_module()]
            return borrowed[0]

        def flip(self) -> None:
            if display.window is self and display.opengl.window.is_open:
                display.title = self.title
                display.present_opengl()
                if self.size != display.size:
                    display.opengl.window.resize(*self.size)
                return
            real.flip(self)  # It raises if the window has no surface.
            _present(display, self, self.get_surface())

        def set_icon(self, icon: pygame.Surface, /) -> None:
            real.set_icon(self, icon)
            display.show_icon(icon)

        def set_fullscreen(self, desktop: bool = False) -> None:
            """Do nothing, because the viewport does the scaling."""

        def destroy(self) -> None:
            if display.window is self:
                display.window = None
                display.opengl.window.close()
            real.destroy(self)

    for name in filter(vars(real).__contains__, _UNHIDING):
        setattr(Window, name, unless_on_desktop(getattr(real, name)))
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
