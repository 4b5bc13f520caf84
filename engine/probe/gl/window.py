"""Stands in for the window that a game draws on with OpenGL. The toolkit makes the context, and tells this of it."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from ..frame_report import FrameReport
from ..host.pixels import PixelWriter
from ..host.startup_log import StartupLog
from ..host.unsupported import LaunchError
from ..protocol import GLMode, PictureUse
from . import egl, modes
from .functions import DRAW_FRAMEBUFFER, DRAW_FRAMEBUFFER_BINDING, RENDERER, VERSION, gl
from .libraries import adapt_libraries
from .messages import Messages
from .readback import Reader
from .shaders import watch_shaders

WHY_NO_SNAPSHOTS = "the game uses OpenGL, whose state a snapshot cannot keep"

_MAX_SIDE = 16384
_DRAW_BUFFER, _NO_BUFFER = 0x0C01, 0
_SCISSOR_TEST, _CLEAR_COLOR, _ALL_BUFFERS = 0x0C11, 0x0C22, 0x4500


class GLWindow:
    """Gives the context a surface of the right size, and copies its picture at each present.

    Buffers are never swapped. Nobody sees them, and a hidden window's swap may wait for the display.
    """

    def __init__(self, mode: GLMode, pixels: PixelWriter, startup: StartupLog) -> None:
        self.mode = mode
        self.size = (0, 0)
        self.is_open = False
        self.is_used = False  # whether the process may have a context, with or without a window
        self.on_present: Callable[[], None] | None = None  # It is called before the picture is read.
        # For a toolkit that binds its context by itself. It is given each pbuffer that takes the window's place.
        self.on_surface: Callable[[int], None] = lambda surface: None
        self._pixels = pixels
        self._startup = startup
        self._reader = Reader()
        self._binding: egl.Binding | None = None  # with the pbuffer that has the picture
        self._own_surface = 0  # that pbuffer, if it is not the toolkit's
        self._tiny_surface = 0  # It is bound while muted.
        self._muted_buffer: int | None = None  # what a hidden window drew on before it was muted
        self._before_fork: egl.Binding | None = None
        self._unreported_renderer = ""
        self._use: PictureUse = "shown"
        self._has_unread_present = False
        self._present_seconds = 0.0
        self._messages = Messages(startup)
        adapt_libraries(self.is_offscreen, self.prepare)
        watch_shaders(self._messages)

    @property
    def is_offscreen(self) -> bool:
        """Whether the toolkit must make its context on a pbuffer. If not, it opens a hidden window."""
        return self.mode != "window"

    def prepare(self) -> int:
        """Set the process up, before the toolkit loads a driver. Return the number of the EGL device to use."""
        self.is_used = True
        modes.prepare(self.mode)
        try:
            return egl.software_device() if self.mode == "software" else 0
        except OSError as error:
            raise LaunchError(
                f"the game needs OpenGL, and {error}. `framescope doctor` says what to install."
            ) from None

    def open(self, width: int, height: int) -> None:
        """Take the context that is current as the window's, in place of any other. It is shown black."""
        self.close()
        self._unreported_renderer = self._startup.timed("GL context", _renderer, self._describe)
        if not self.is_offscreen:  # The window system chooses the pixel format, and so has a part in the picture.
            self._unreported_renderer += f", in a window on {sys.platform}"
        self._binding = egl.current() if self.is_offscreen else None
        self.is_open = True
        self.size = (0, 0)
        self._messages.listen()
        self.resize(width, height)
        self._pixels.write(bytes(self.size[0] * self.size[1] * 4), *self.size)

    def close(self) -> None:
        """Forget the context. Call this before the toolkit destroys or replaces it."""
        if self._has_unread_present:
            self._read()
        if self.is_open:
            self._set_muted(False)
        if self._binding is not None:
            for surface in filter(None, (self._own_surface, self._tiny_surface)):
                egl.destroy_surface(self._binding.display, surface)  # One that is bound lasts until it is replaced.
        self._binding = None
        self._own_surface = self._tiny_surface = 0
        self.is_open = False

    def resize(self, width: int, height: int) -> None:
        """Note the size of the window in pixels. A pbuffer cannot change its size, so it is replaced."""
        if max(width, height) > _MAX_SIDE:
            raise LaunchError(f"the game asks for a window of {width}x{height}, and the limit is {_MAX_SIDE} a side.")
        if self._has_unread_present:
            self._read()
        is_new = self.size != (max(1, width), max(1, height))
        self.size = max(1, width), max(1, height)
        binding = self._binding
        if binding is not None and egl.size_of(binding) != self.size:
            replaced, self._own_surface = self._own_surface, egl.new_pbuffer(binding, *self.size)
            self._binding = binding._replace(surface=self._own_surface)
            self._bind(self._own_surface)
            if replaced:
                egl.destroy_surface(binding.display, replaced)
        if is_new:
            self._set_muted(False)
            _clear_window()
        if self._use == "undrawn":
            self._set_muted(True)

    def present(self) -> None:
        """Show what the window holds. Its context must be current. The toolkit then tells the `Lockstep`."""
        if self.on_present is not None:
            self.on_present()
        self._messages.check_frame()
        if self._use == "shown":
            self._read()
        else:
            self._has_unread_present = self._use == "unseen"
            gl.glFlush()  # Or else the driver would pile up the work of all these frames.

    def use_pictures(self, use: PictureUse) -> None:
        """Do what `Toolkit.use_pictures` asks."""
        if self.is_open and (use == "undrawn") != (self._use == "undrawn"):
            self._has_unread_present = False
            self._set_muted(use == "undrawn")
        self._use = use

    def report(self, report: FrameReport) -> None:
        """Add the driver, if it is new, and the time spent on presents to REPORT."""
        if self._has_unread_present and self._use == "shown":
            self._read()  # If the window has been drawn on since, the hash will differ.
        report["present_ms"] += self._present_seconds * 1000
        self._present_seconds = 0.0
        self._messages.report(report)
        if self._unreported_renderer:
            report["renderer"], self._unreported_renderer = self._unreported_renderer, ""

    def why_fork_is_unsafe(self) -> str:
        """Return why a fork could not draw, or "". This notes what `bind_in_fork` needs."""
        if not self.is_used:
            return ""
        if self.mode == "window":
            return "the game draws in a hidden window"
        self._before_fork = egl.current()
        is_software = self._before_fork is None or modes.is_software(gl.string(RENDERER))
        return "" if self.mode == "software" and is_software else "the game draws with a driver that a fork cannot use"

    def bind_in_fork(self) -> None:
        """Bind the context again in a new fork, where libglvnd silently ignores every call until then."""
        if self._before_fork is None:
            return
        try:
            egl.bind(self._before_fork)
        except egl.EglError:
            os._exit(1)  # The engine does without a checkpoint that has died.
        if not gl.string(RENDERER):
            os._exit(1)

    def _describe(self, renderer: str) -> str:
        where = {"software": "with no window or threads", "gpu": "with no window", "window": "in a hidden window"}
        return f"{renderer}, {where[self.mode]}"

    def _read(self) -> None:
        began = perf_counter()
        self._has_unread_present = False
        self._pixels.claim(*self.size)
        self._reader.read_into(self._pixels.claimed(), *self.size)
        self._present_seconds += perf_counter() - began

    def _bind(self, surface: int) -> None:
        assert self._binding is not None
        egl.bind(self._binding._replace(surface=surface))
        self.on_surface(surface)

    def _set_muted(self, is_muted: bool) -> None:
        """Mute with no hook on any draw: a pbuffer gives way to one of a single pixel, and a window to no buffer."""
        if self._binding is not None:
            if is_muted:
                self._tiny_surface = self._tiny_surface or egl.new_pbuffer(self._binding, 1, 1)
            if self._tiny_surface:
                self._bind(self._tiny_surface if is_muted else self._binding.surface)
        elif is_muted != (self._muted_buffer is not None):
            with _drawing_on_window():
                restored, self._muted_buffer = self._muted_buffer, gl.integer(_DRAW_BUFFER) if is_muted else None
                gl.glDrawBuffer(_NO_BUFFER if restored is None else restored)


@contextmanager
def _drawing_on_window() -> Iterator[None]:
    """Bind the window for drawing, and afterwards the framebuffer that the game had bound."""
    framebuffer = gl.integer(DRAW_FRAMEBUFFER_BINDING)
    if framebuffer:
        gl.glBindFramebuffer(DRAW_FRAMEBUFFER, 0)
    yield
    if framebuffer:
        gl.glBindFramebuffer(DRAW_FRAMEBUFFER, framebuffer)


def _clear_window() -> None:
    """Make the window black. A new one holds whatever was in its memory, which a game that never clears would show."""
    has_scissor = gl.integer(_SCISSOR_TEST)
    color = (ctypes.c_float * 4)()
    gl.glGetFloatv(_CLEAR_COLOR, color)
    gl.glDisable(_SCISSOR_TEST)
    gl.glClearColor(*[ctypes.c_float()] * 4)
    with _drawing_on_window():
        gl.glClear(_ALL_BUFFERS)
    gl.glClearColor(*map(ctypes.c_float, color))
    if has_scissor:
        gl.glEnable(_SCISSOR_TEST)


def _renderer() -> str:
    """Name the driver. Two that have the same name draw the same pictures."""
    return f"{gl.string(RENDERER)}, OpenGL {gl.string(VERSION)}"
