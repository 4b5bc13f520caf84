"""`pygame.display`: each present copies the screen, or the parts that were named, to shared memory."""

from __future__ import annotations

import base64
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from time import perf_counter
from typing import Any

import pygame
from pygame.event import Event

from ..lockstep import Lockstep
from ..pixels import PixelWriter
from ..startup_log import StartupLog
from ..unsupported import LaunchError, not_supported
from .copying import Copier, copy_parts, plain_surface, to_bytes
from .patching import replace

_REFRESH_MS = 16
_LARGEST_ICON = 64


def small_image(surface: pygame.Surface, most: int) -> list[Any]:
    """Its width, its height, and its RGBA bytes in base 64."""
    clear = pygame.Surface(surface.get_size(), pygame.SRCALPHA, 32)
    clear.blit(surface, (0, 0))
    if (longest := max(clear.get_size())) > most:
        clear = pygame.transform.smoothscale(clear, [max(1, side * most // longest) for side in clear.get_size()])
    return [*clear.get_size(), base64.b64encode(to_bytes(clear, "RGBA")).decode()]


class Display:
    kinds = ("focusgained", "focuslost", "resize", "quit")

    def __init__(self, lockstep: Lockstep, pixels: PixelWriter, startup: StartupLog) -> None:
        self.title = ""
        self.size = (0, 0)
        self.window: Any = None  # the `Window` that is shown, if the game uses those
        self.has_focus = True
        self.grabs = False
        self.is_blank = False  # Nothing has been presented since the mode was set.
        self.startup = startup
        self._lockstep = lockstep
        self._pixels, self._copier = pixels, Copier(pixels)
        self._present_seconds = 0.0
        self._flags = 0
        self._icon: list[Any] | None = None
        self._shown: pygame.Surface | None = None  # what the window would hold, while only parts of it are updated
        self._is_shown_newer = False
        self._sdl_set_mode = pygame.display.set_mode
        self._sdl_set_caption = pygame.display.set_caption
        replace(pygame.display, self, "set_mode set_caption set_icon flip update get_active toggle_fullscreen")
        replace(pygame.display, self, "is_fullscreen is_vsync iconify message_box")

    def report(self, report: dict[str, Any]) -> None:
        if self._is_shown_newer and (shown := self._shown) is not None:
            self.show(shown)
            self._shown = shown
        report["present_ms"], self._present_seconds = self._present_seconds * 1000, 0.0
        report["title"] = self.title
        report["resizable"] = bool(self.window or self._flags) and self._is_resizable()
        if self._icon is not None:
            report["icon"], self._icon = self._icon, None

    def translate(self, event: dict[str, Any]) -> list[Event]:
        if event["kind"] == "resize":
            return self._resize(event["x"], event["y"]) if self._is_resizable() else []
        if event["kind"] == "quit":
            return [*[Event(pygame.WINDOWCLOSE, window=self.window)] * (self.window is not None), Event(pygame.QUIT)]
        self.has_focus = event["kind"] == "focusgained"
        change = Event(pygame.WINDOWFOCUSGAINED if self.has_focus else pygame.WINDOWFOCUSLOST, window=self.window)
        return [Event(pygame.ACTIVEEVENT, gain=int(self.has_focus), state=pygame.APPINPUTFOCUS), change]

    def take_exposure(self) -> Event | None:
        """A game that waits for an event before it first draws relies on the window system to send one."""
        was_blank, self.is_blank = self.is_blank and not self._is_shown_newer, False
        return Event(pygame.VIDEOEXPOSE) if was_blank else None

    def set_mode(
        self, size: Any = (0, 0), flags: int = 0, depth: int = 0, display: int = 0, vsync: int = 0
    ) -> pygame.Surface:
        def work() -> pygame.Surface:
            if flags & pygame.OPENGL:
                raise LaunchError(not_supported("pygame.OPENGL"))
            if not pygame.display.get_init():
                pygame.display.init()
            # The viewport does the scaling. SCALED keeps the dummy driver from imposing its made-up desktop's size.
            is_scaled = flags & pygame.FULLSCREEN and min(size) > 0
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "no fast renderer")
                return self._sdl_set_mode(size, flags | (pygame.SCALED if is_scaled else 0), depth)

        names = [name for name in ("FULLSCREEN", "SCALED", "RESIZABLE") if flags & getattr(pygame, name)]
        screen = self.startup.timed(
            "display mode", work, lambda made: " ".join(["{}x{}".format(*made.get_size()), *names])
        )
        self._flags = flags
        self.wait_for_vsync(bool(vsync))
        self.show(screen)
        self.is_blank = True
        return screen

    def wait_for_vsync(self, waits: bool) -> None:
        self._lockstep.shortest_frame_ms = _REFRESH_MS if waits else 0

    def set_caption(self, title: str, *icon_title: Any, **named: Any) -> None:
        self._sdl_set_caption(title, *icon_title, **named)
        self.title = str.__str__(title)  # It may be of a class of the game's.

    def set_icon(self, surface: pygame.Surface) -> None:
        self._icon = small_image(surface, _LARGEST_ICON) if min(surface.get_size()) else None

    def flip(self) -> None:
        self.present(self._screen())

    def update(self, *parts: Any) -> None:
        screen = self._screen()
        if not parts or self._flags & pygame.SCALED or screen.get_size() != self.size:
            self.present(screen)
            return
        began, rectangles = perf_counter(), _rectangles(parts)
        if self._shown is None:
            self._shown = plain_surface(self.size)
            self._shown.get_buffer().write(self._pixels.newest())
        copy_parts(screen, self._shown, rectangles)
        self._is_shown_newer |= bool(rectangles)
        self._present_seconds += perf_counter() - began
        self._lockstep.presented()

    def present(self, surface: pygame.Surface) -> None:
        self.show(surface)
        self._lockstep.presented()

    def show(self, surface: pygame.Surface) -> None:
        began = perf_counter()
        self._copier.copy(surface)
        self._shown, self.size = None, surface.get_size()
        self.is_blank = self._is_shown_newer = False
        self._present_seconds += perf_counter() - began

    def keep_picture(self) -> tuple[Callable[[], None], AbstractContextManager[Callable[[], object]]]:
        """For a checkpoint: what writes the published picture again, and what goes round its fork."""
        size, screen = self._pixels.size, self._shown or pygame.display.get_surface()
        if size is None:
            return lambda: None, nullcontext(int)
        if screen is not None and self._pixels.holds(screen.get_buffer()):  # As usual, and then it needs no copy.
            return lambda: self._pixels.write(screen.get_buffer(), *size), self._pixels.sparing(screen.get_buffer())
        return partial(self._pixels.write, self._pixels.newest(), *size), nullcontext(int)

    def get_active(self) -> bool:
        return pygame.display.get_surface() is not None

    def toggle_fullscreen(self) -> int:
        self._flags ^= pygame.FULLSCREEN
        return 1

    def is_fullscreen(self) -> bool:
        return bool(self._flags & pygame.FULLSCREEN)

    def is_vsync(self) -> bool:
        return self._lockstep.shortest_frame_ms > 0

    def iconify(self) -> bool:
        return False

    def message_box(self, title: str, message: str | None = None, *_: Any, return_button: int = 0, **__: Any) -> int:
        """There is no window for it, so it goes to the log and takes its default answer."""
        print(f"{title}: {message}" if message else title, file=sys.stderr)
        return return_button

    def _screen(self) -> pygame.Surface:
        screen = pygame.display.get_surface()
        if screen is None:
            raise pygame.error("Display mode not set")
        return screen

    def _is_resizable(self) -> bool:
        if self.window is not None:
            return bool(self.window.resizable)
        return self._flags & (pygame.RESIZABLE | pygame.SCALED) == pygame.RESIZABLE and self.get_active()

    def _resize(self, width: int, height: int) -> list[Event]:
        if self.window is not None:
            self.window.size = width, height
        else:
            self._sdl_set_mode((width, height), self._flags & ~pygame.FULLSCREEN)  # It keeps the same Surface.
        changes = (
            Event(kind, x=width, y=height, window=self.window)
            for kind in (pygame.WINDOWSIZECHANGED, pygame.WINDOWRESIZED)
        )
        return [Event(pygame.VIDEORESIZE, size=(width, height), w=width, h=height), *changes]


def _rectangles(parts: tuple[Any, ...]) -> list[pygame.Rect]:
    """`update` takes one rectangle in any form, None, or several."""
    try:
        return [pygame.Rect(*parts)]
    except TypeError:
        try:
            return [pygame.Rect(part) for part in parts[0] or () if part is not None]
        except TypeError:
            raise ValueError("update requires a rectstyle or sequence of rectstyles") from None
