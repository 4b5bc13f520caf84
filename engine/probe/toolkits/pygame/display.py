"""Replaces `pygame.display`. Each present copies the screen, or the updated parts of it, to shared memory."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Sized
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any, cast

import pygame
from pygame.event import Event

from ...frame_report import FrameReport, Image
from ...host.lockstep import Lockstep
from ...host.pixels import PixelWriter
from ...host.startup_log import StartupLog
from ...own_warnings import ignoring_warnings
from ...patching.built_in_types import replace_member
from ...patching.hooks import install_hook
from .checks import IS_CE, c_int, require_video
from .copying import Copier, copy_parts, plain_surface, to_bytes
from .events import EventQueue
from .message_box import message_box
from .opengl import OpenGLDriver
from .patching import replace

_REFRESH_MS = 16
# What the dummy driver cannot change on an open window. `pygame.FULLSCREEN` may be negative; `get_flags` is not.
_WINDOW_FLAGS = (pygame.FULLSCREEN | pygame.RESIZABLE | pygame.NOFRAME | pygame.OPENGL) & 0xFFFFFFFF
_MAX_ICON_SIDE = 64


def small_image(surface: pygame.Surface, max_side: int) -> Image:
    """Return SURFACE as an image for a message, scaled down so that no side is longer than MAX_SIDE."""
    image = pygame.Surface(surface.get_size(), pygame.SRCALPHA, 32)
    image.blit(surface, (0, 0))
    longest = max(image.get_size())
    if longest > max_side:
        image = pygame.transform.smoothscale(image, [max(1, side * max_side // longest) for side in image.get_size()])
    width, height = image.get_size()
    return {"width": width, "height": height, "rgba": base64.b64encode(to_bytes(image, "RGBA")).decode()}


class Display:
    """Stands in for `pygame.display`, and holds the state of the game's window."""

    kinds = ("focusgained", "focuslost", "resize", "quit")

    def __init__(
        self, lockstep: Lockstep, queue: EventQueue, pixels: PixelWriter, startup: StartupLog, opengl: OpenGLDriver
    ) -> None:
        self.opengl = opengl
        self.title = ""
        self.size = (0, 0)
        self.window: Any = None  # the `Window` that is shown, if the game uses those
        self.is_open = False  # whether the game has a window of either kind
        self.has_focus = True
        self.is_grabbed = False  # whether the game has grabbed the input
        self.is_blank = False  # Nothing has been presented since the mode was set.
        self.is_seen = True  # If not, a present's copy is put off, since a later one will take its place.
        self.on_present: Callable[[pygame.Surface, list[pygame.Rect] | None], None] | None = None  # with its parts
        self.startup = startup
        self._lockstep = lockstep
        self._queue = queue
        self._pixels = pixels
        self._copier = Copier(pixels)
        self._present_seconds = 0.0
        self._flags = 0
        self._icon: Image | None = None
        # What the window would show after partial updates, and whether the shared memory is behind it.
        self._composite: pygame.Surface | None = None
        self._has_unsent_updates = False
        self._has_uncopied_present = False
        self._updates_parts = False  # whether the game ever has, so that each present builds on the last
        self._sdl = dict(vars(pygame.display))  # the real functions
        replace(pygame.display, self, "set_mode set_caption set_icon flip update toggle_fullscreen")
        replace(pygame.display, self, "is_fullscreen is_vsync")
        if hasattr(pygame.display, "message_box"):
            install_hook(pygame.display, "message_box", message_box)

    def reset(self) -> None:
        """Forget the window, because the display module has quit."""
        self.is_open = self.is_grabbed = False
        self.window = None

    def post_opening_events(self, window: Any) -> None:
        """Post the events that a window system sends when a window appears under the pointer and gets the focus."""
        self.is_open = True
        self._queue.post_from_window(
            [
                Event(pygame.WINDOWSHOWN, window=window),
                Event(pygame.VIDEOEXPOSE),
                Event(pygame.WINDOWEXPOSED, window=window),
                Event(pygame.ACTIVEEVENT, gain=1, state=pygame.APPMOUSEFOCUS),
                Event(pygame.WINDOWENTER, window=window),
                Event(pygame.ACTIVEEVENT, gain=1, state=pygame.APPINPUTFOCUS),
                Event(pygame.WINDOWFOCUSGAINED, window=window),
            ]
        )

    def report(self, report: FrameReport) -> None:
        """Add the title, the icon and the time spent on presents to REPORT."""
        composite = self._composite
        if self._has_uncopied_present and self.is_seen:
            self._copy_late()
        elif self._has_unsent_updates and composite is not None and self.is_seen:
            self.show(composite)
            self._composite = composite  # `show` has dropped it.
        report["present_ms"] = self._present_seconds * 1000
        self._present_seconds = 0.0
        report["title"] = self.title
        report["is_resizable"] = bool(self.window or self._flags) and self._is_resizable()
        if self._icon is not None:
            report["icon"] = self._icon
            self._icon = None

    def translate(self, event: dict[str, Any]) -> list[Event]:
        """Return the pygame events for one of the engine's window events."""
        if event["kind"] == "resize":
            return self._resize(event["x"], event["y"]) if self._is_resizable() else []
        if event["kind"] == "quit":
            closing = [] if self.window is None else [Event(pygame.WINDOWCLOSE, window=self.window)]
            return [*closing, Event(pygame.QUIT)]
        self.has_focus = event["kind"] == "focusgained"
        change = Event(pygame.WINDOWFOCUSGAINED if self.has_focus else pygame.WINDOWFOCUSLOST, window=self.window)
        return [Event(pygame.ACTIVEEVENT, gain=int(self.has_focus), state=pygame.APPINPUTFOCUS), change]

    def take_exposure(self) -> Event | None:
        """Return an expose event, once, if nothing has been drawn yet. Some games wait for one before they draw."""
        was_blank = self.is_blank and not self._has_unsent_updates
        self.is_blank = False
        return Event(pygame.VIDEOEXPOSE) if was_blank else None

    def set_mode(
        self, size: Any = (0, 0), flags: int = 0, depth: int = 0, display: int = 0, vsync: int = 0
    ) -> pygame.Surface:
        flags = c_int(flags)
        depth = c_int(depth)
        vsync = c_int(vsync)
        c_int(display)  # Only its type is checked: the dummy driver has one display, but a real one may have more.
        previous = pygame.display.get_surface()
        was_visible = previous is not None and not self._flags & pygame.HIDDEN
        previous_size = previous.get_size() if previous is not None and was_visible else None

        def open_screen() -> pygame.Surface:
            if vsync == -1 and IS_CE and not flags & pygame.OPENGL:
                raise ValueError("requested adaptive vsync without OpenGL")
            if not pygame.display.get_init():
                pygame.display.init()
            return self._make_screen(size, flags, depth)

        def describe(screen: pygame.Surface) -> str:
            width, height = screen.get_size()
            flag_names = [
                name for name in ("OPENGL", "FULLSCREEN", "SCALED", "RESIZABLE") if flags & getattr(pygame, name)
            ]
            return " ".join([f"{width}x{height}", *flag_names])

        screen = self.startup.timed("display mode", open_screen, describe)
        if previous is not None and screen is not previous:
            screen = self.opengl.revive(previous, screen)
        self._set_flags(screen, flags)
        self.wait_for_vsync(bool(vsync))
        if flags & pygame.OPENGL:
            self.forget_surface_picture()
        else:
            self.show(screen)
        self.is_blank = True
        if previous_size is None and not flags & pygame.HIDDEN:
            self.post_opening_events(None)
        elif previous_size not in (None, self.size):
            width, height = self.size
            self._queue.post_from_window([Event(pygame.WINDOWSIZECHANGED, x=width, y=height, window=None)])
        return screen

    def wait_for_vsync(self, waits: bool) -> None:
        """Set whether each frame that presents lasts at least one refresh of the display."""
        self._lockstep.shortest_frame_ms = _REFRESH_MS if waits else 0

    def set_caption(self, *arguments: Any, **named: Any) -> None:
        self._sdl["set_caption"](*arguments, **named)
        title = arguments[0] if arguments else named["title"]
        self.title = str.__str__(title)  # A plain `str`, in case the game passed a subclass.

    def set_icon(self, surface: pygame.Surface, /) -> None:
        if isinstance(surface, pygame.Surface) and not pygame.display.get_init():
            pygame.display.init()
        self._sdl["set_icon"](surface)
        self.show_icon(surface)

    def show_icon(self, surface: pygame.Surface) -> None:
        """Send SURFACE as the window's icon with the next report."""
        self._icon = small_image(surface, _MAX_ICON_SIDE) if min(surface.get_size()) else None

    def flip(self) -> None:
        screen = self._screen()
        if self._flags & pygame.OPENGL:
            self.present_opengl()
        else:
            self._present_screen(screen)

    def update(self, *parts: Any) -> None:
        screen = self._screen()
        if self._flags & pygame.OPENGL:
            self._sdl["update"](*parts)  # Most versions of pygame raise here.
            self.present_opengl()
            return
        if not parts or self._flags & pygame.SCALED:
            self._present_screen(screen)
            return
        began = perf_counter()
        rectangles = _rectangles(parts)
        if screen.get_size() != self.size:
            self.present(screen)
            return
        self._updates_parts = True
        if self._has_uncopied_present:
            self._copy_late()
        self._composite = self.shown()
        copy_parts(screen, self._composite, rectangles)
        self._has_unsent_updates |= bool(rectangles)
        self._present_seconds += perf_counter() - began
        if self.on_present is not None:
            self.on_present(screen, rectangles)
        self._lockstep.presented()

    def present(self, surface: pygame.Surface) -> None:
        """Show SURFACE, and count that as one of the game's presents."""
        self.show(surface)
        if self.on_present is not None:
            self.on_present(surface, None)
        self._lockstep.presented()

    def present_opengl(self) -> None:
        """Show what OpenGL has drawn, and count that as one of the game's presents."""
        self.opengl.window.present()
        self.size = self.opengl.window.size
        self.is_blank = False
        # Many games draw on the screen's surface as usual, and then make a texture of it.
        if self.on_present is not None and (screen := pygame.display.get_surface()) is not None:
            self.on_present(screen, None)
        self._lockstep.presented()

    def forget_surface_picture(self) -> None:
        """Note that the picture now comes from the OpenGL window that has just been opened."""
        self._composite = None
        self.size = self.opengl.window.size
        self._has_unsent_updates = self._has_uncopied_present = False

    def shown(self) -> pygame.Surface:
        """Return what the window shows."""
        if self._composite is not None:
            return self._composite
        picture = plain_surface(self.size)
        picture.get_buffer().write(self._pixels.newest())
        return picture

    def show(self, surface: pygame.Surface) -> None:
        """Copy SURFACE to the shared memory."""
        began = perf_counter()
        self._copier.copy(surface)
        self._composite = None
        self.size = surface.get_size()
        self.is_blank = self._has_unsent_updates = self._has_uncopied_present = False
        self._present_seconds += perf_counter() - began

    def screen_buffer(self) -> memoryview | None:
        """Return the bytes of the surface that the window shows. The surface is locked while the view exists."""
        screen = None if self.opengl.window.is_open else self._composite or pygame.display.get_surface()
        return None if screen is None else memoryview(cast(Any, screen.get_buffer()))

    def toggle_fullscreen(self) -> int:
        """Change only the flag that the game sees. The dummy driver has no fullscreen, and the viewport scales."""
        screen = self._screen("No open window")
        self._set_flags(screen, self._flags ^ pygame.FULLSCREEN)
        return 1

    def is_fullscreen(self) -> bool:
        self._screen("No open window")
        return bool(self._flags & pygame.FULLSCREEN)

    def is_vsync(self) -> bool:
        self._screen("No open window")
        return self._lockstep.shortest_frame_ms > 0

    def _present_screen(self, screen: pygame.Surface) -> None:
        if self.is_seen or self._updates_parts or screen.get_size() != self.size:
            self.present(screen)
            return
        self._has_uncopied_present = True
        self.is_blank = False
        self._lockstep.presented()

    def _copy_late(self) -> None:
        """Copy the screen for a present that was not copied. If it has been drawn on since, the hash will differ."""
        self._has_uncopied_present = False
        if (screen := pygame.display.get_surface()) is not None and screen.get_size() == self.size:
            self.show(screen)

    def _set_flags(self, screen: pygame.Surface, flags: int) -> None:
        """Make SCREEN report FLAGS, by hooking `get_flags` if they differ from its real ones.

        Opening a new window instead would free the pixels that the screen's subsurfaces point to.
        """
        self._flags = flags
        if not (screen.get_flags() ^ flags) & _WINDOW_FLAGS:
            return
        real = pygame.Surface.get_flags

        def get_flags(surface: pygame.Surface) -> int:
            if surface is not pygame.display.get_surface():
                return real(surface)
            return real(surface) & ~_WINDOW_FLAGS | self._flags & _WINDOW_FLAGS

        replace_member(pygame.Surface, "get_flags", get_flags)

    def _make_screen(self, size: Any, flags: int, depth: int) -> pygame.Surface:
        if flags & pygame.OPENGL:
            # The window is asked for its size, because the surface keeps that of the first mode.
            open_window: Callable[[], pygame.Surface] = partial(self._sdl["set_mode"], size, _hidden(flags), depth)
            return self.opengl.open(open_window, pygame.display.get_window_size)
        self.opengl.window.close()
        if pygame.display.get_driver() != "dummy":  # An OpenGL window came before.
            flags = _hidden(flags)
        # The viewport does the scaling. In fullscreen, the dummy driver would impose its made-up desktop's size.
        if not flags & pygame.SCALED:
            flags &= ~pygame.FULLSCREEN
        with ignoring_warnings(message="no fast renderer"):
            screen: pygame.Surface = self._sdl["set_mode"](size, flags, depth)
        return screen

    def _screen(self, error_message: str = "Display mode not set") -> pygame.Surface:
        screen = pygame.display.get_surface()
        if screen is None:
            require_video()
            raise pygame.error(error_message)
        return screen

    def _is_resizable(self) -> bool:
        if self.window is not None:
            return bool(self.window.resizable)
        return self._flags & (pygame.RESIZABLE | pygame.SCALED) == pygame.RESIZABLE and self.is_open

    def _resize(self, width: int, height: int) -> list[Event]:
        if self.window is not None:
            self.window.size = width, height
            if self.opengl.window.is_open:
                self.opengl.window.resize(width, height)
        else:
            self._make_screen((width, height), self._flags, 0)  # It keeps the same Surface, and the same context.
        changes = (
            Event(kind, x=width, y=height, window=self.window)
            for kind in (pygame.WINDOWSIZECHANGED, pygame.WINDOWRESIZED)
        )
        return [Event(pygame.VIDEORESIZE, size=(width, height), w=width, h=height), *changes]


def _hidden(flags: int) -> int:
    """Return FLAGS for a window that a real driver must neither show nor scale."""
    return flags & ~(pygame.FULLSCREEN | pygame.SCALED | pygame.SHOWN) | pygame.HIDDEN


def _rectangles(parts: tuple[Any, ...]) -> list[pygame.Rect]:
    """Return the rectangles in the arguments of `update`, which takes one in any form, None, or several."""
    if parts[0] is None:
        return []
    with suppress(TypeError):
        return [pygame.Rect(*parts)]
    if len(parts) > 1 or not isinstance(parts[0], Iterable if IS_CE else Sized):
        raise ValueError(f"update requires a rectstyle or {'an iterable' if IS_CE else 'sequence'} of rectstyles")
    rectangles = [part for part in cast(Any, parts[0]) if part is not None]
    try:
        return [pygame.Rect(part) for part in rectangles]
    except TypeError:
        raise ValueError("update_rects requires a single list of rects") from None
