"""Times the start of each pygame module and the loading of images and fonts, and keeps SDL on its dummy drivers."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

import pygame

from ...host.startup_log import StartupLog, asset_name
from ...patching.hooks import install_hook
from ...patching.imports import after_import
from ...sandbox.libraries import with_redirected_file
from .stand_ins import StandIn, take_name

_DRIVERS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
_MODULES = ("display", "joystick", "font", "mixer")


class Loading:
    """Hooks pygame's `init`, `quit` and loading functions. Other hooks register callbacks for the first two."""

    def __init__(self, startup: StartupLog) -> None:
        self.on_init: list[Callable[[], None]] = []
        self.on_display_quit: list[Callable[[], None]] = []
        self.on_quit: list[Callable[[], None]] = []
        self.on_mixer_quit: list[Callable[[], None]] = []
        self._startup = startup
        self._sdl_init = pygame.init
        self._modules = [module for name in _MODULES if (module := getattr(pygame, name))]
        for module in self._modules:
            install_hook(module, "init", self._timed_init(module, module.init))
        install_hook(pygame, "init", self._init)
        install_hook(
            pygame, "quit", _quit_hook(lambda: [*self.on_quit, *self.on_display_quit, *self.on_mixer_quit], pygame.quit)
        )
        install_hook(pygame.display, "quit", _quit_hook(lambda: self.on_display_quit, pygame.display.quit))
        if pygame.mixer:
            install_hook(pygame.mixer, "quit", _quit_hook(lambda: self.on_mixer_quit, pygame.mixer.quit))
        self._time_loads(pygame.image, "load", "image", lambda image: "{}x{}".format(*image.get_size()))
        if pygame.font:
            self._hook_fonts(pygame.font, pygame.sysfont, pygame)
        after_import("pygame.freetype", self._hook_fonts)

    def _init(self) -> tuple[int, int]:
        for callback in self.on_init:
            callback()
        for module in self._modules:
            with contextlib.suppress(pygame.error):  # `pygame.init` only counts its failures.
                module.init()
        return self._sdl_init()

    def _timed_init(self, module: Any, real: Callable[..., None]) -> Callable[..., None]:
        def describe(_: None) -> str:
            return "{} Hz, format {}, {} channels".format(*module.get_init()) if module is pygame.mixer else ""

        @functools.wraps(real)
        def init(*arguments: Any, **named: Any) -> None:
            os.environ.update(_DRIVERS)  # The game may have chosen others.
            if named.get("devicename"):
                named["devicename"] = None
            if module.get_init():
                real(*arguments, **named)
            else:
                self._startup.timed(module.__name__, lambda: real(*arguments, **named), describe)

        return init

    def _time_loads(self, module: Any, function: str, what: str, describe: Callable[[Any], str]) -> None:
        real = getattr(module, function)

        @functools.wraps(real)
        def load(*arguments: Any, **named: Any) -> Any:
            source = next(iter((*arguments, *named.values())), None)
            name = asset_name(source)
            return self._startup.timed(f"{what} {name}", lambda: real(*arguments, **named), describe)

        install_hook(module, function, load)

    def _hook_fonts(self, font_module: Any, *other_modules: Any) -> None:
        """Replace FONT_MODULE's `Font`, there and in OTHER_MODULES, with a subclass that times its loading."""
        real = font_module.Font
        startup = self._startup
        load = with_redirected_file(real.__init__, 1)

        class Font(real, metaclass=StandIn):  # type: ignore[misc, valid-type]
            __slots__ = ()

            def __init__(self, *arguments: Any, **named: Any) -> None:
                name = asset_name(arguments[0] if arguments else named.get("filename"))
                startup.timed(f"font {name}", lambda: load(self, *arguments, **named))

        take_name(Font, real)
        for module in (font_module, *other_modules):
            vars(module).update({name: Font for name, value in vars(module).items() if value is real})
        self._time_loads(font_module, "SysFont", "system font", lambda _: "")


def _quit_hook(callbacks: Callable[[], list[Callable[[], None]]], real: Callable[[], None]) -> Callable[[], None]:
    """Return a `quit` function that runs what CALLBACKS returns at that moment, and then REAL."""

    @functools.wraps(real)
    def quit() -> None:
        for callback in callbacks():
            callback()
        real()

    return quit
