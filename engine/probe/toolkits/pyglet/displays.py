"""Chooses pyglet's back end, and gives it a screen that is the same on every machine, and that no game can change."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ...gl.window import GLWindow
from ...patching.imports import after_import
from .hooks import wrap

SCREEN_SIZE = (1920, 1080)

_SWP_NOACTIVATE = 0x10


def install(gl_window: GLWindow) -> None:
    """Hook the modules that pick a display and a pixel format."""

    def choose_back_end(pyglet: Any) -> None:
        pyglet.options["headless_device"] = gl_window.prepare()
        pyglet.options["headless"] = gl_window.is_offscreen

    after_import("pyglet", choose_back_end)
    after_import("pyglet.gl.headless", lambda module: wrap(module.HeadlessConfig, "match", _as_on_a_desktop))
    after_import("pyglet.libs.win32", lambda module: wrap(module._user32, "SetWindowPos", _without_activating))
    for package in ("pyglet.display", "pyglet.canvas"):  # The second is its name before pyglet 2.1.
        after_import(f"{package}.headless", _keep_egl_running)
        after_import(package, _fix_screens)


def _without_activating(real: Callable[..., int], *arguments: Any) -> int:
    """Windows would give the keyboard to a window that is being sized, even if it is hidden."""
    return real(*arguments[:-1], arguments[-1] | _SWP_NOACTIVATE)


def _keep_egl_running(module: Any) -> None:
    """All displays share one connection, which the first to be freed would end. arcade makes one to centre a window."""
    del module.HeadlessDisplay.__del__


def _as_on_a_desktop(real: Callable[..., list[Any]], template: Any, canvas: Any) -> list[Any]:
    """Return the configs that have 8 bits a colour. EGL's first choice would have 16 bits in all, and no stencil."""
    matching = real(template, canvas)
    usual = [config for config in matching if config.red_size == config.green_size == config.blue_size == 8]
    for config in usual:
        config.double_buffer = 1
    # With no alpha, reading the picture is slower.
    usual.sort(key=lambda config: (config.alpha_size != 8, config.depth_size < 24, config.stencil_size < 8))
    return usual if usual and (template.red_size or 0) <= 8 else matching


def _fix_screens(package: Any) -> None:
    base = sys.modules[f"{package.__name__}.base"]

    def place(real: Callable[..., None], screen: Any, display: Any, x: int, y: int, width: int, height: int) -> None:
        real(screen, display, x, y, *SCREEN_SIZE)

    def get_mode(screen: Any) -> Any:
        mode = base.ScreenMode(screen)
        mode.width, mode.height = SCREEN_SIZE
        mode.depth, mode.rate = 32, 60
        return mode

    wrap(base.Screen, "__init__", place)
    kinds = base.Screen.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.get_mode = get_mode
        kind.get_modes = lambda screen: [get_mode(screen)]
        kind.set_mode = lambda screen, mode: None
        kind.restore_mode = lambda screen: None
        kind.get_dpi = lambda screen: 96
        kind.get_scale = lambda screen: 1.0
