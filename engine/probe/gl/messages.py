"""Collects OpenGL's errors and the logs of shaders, each with the game's line, for the engine's log."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..frame_report import FrameReport
from ..host.startup_log import StartupLog
from ..ownership import is_games_own, is_installed, is_plumbing, is_standard_library
from ..patching.imports import after_import
from .error_flags import ERROR_NAMES, restore_errors, take_errors
from .functions import gl

_DEBUG_OUTPUT, _DEBUG_OUTPUT_SYNCHRONOUS = 0x92E0, 0x8242
_DEBUG_CALLBACK_FUNCTION = 0x8244
_SOURCE_API, _TYPE_ERROR = 0x8246, 0x824C
_DONT_CARE, _SEVERITY_NOTIFICATION = 0x1100, 0x826B
_MAX_MESSAGES = 200
_MAX_TEXT_LENGTH = 2000
_OWN_FOLDER = os.path.dirname(__file__)

_function_type: Any = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
# It is given a message's source, type, id, severity, length and text, and a pointer for the application's own use.
_Callback = _function_type(None, *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)


class Messages:
    """Has the driver call back at each error, which costs nothing until there is one, and leaves `glGetError` alone."""

    def __init__(self, startup: StartupLog) -> None:
        self.startup = startup
        self._callback = _Callback(self._on_message)
        self._is_listening = False
        self._pyopengl_callback: int | None = None  # the address of one that ours passes the messages on to
        self._seen: set[tuple[str, str]] = set()
        self._unreported: list[str] = []
        after_import("OpenGL.dispatch", self._share_with_pyopengl)

    def listen(self) -> None:
        """Begin to hear of the errors in the context that is current, if its driver has `KHR_debug`."""
        errors = take_errors()
        try:
            gl.glDebugMessageCallback(self._callback, None)
        except AttributeError:  # macOS lacks it.
            self._is_listening = False
        else:
            gl.glEnable(_DEBUG_OUTPUT)
            gl.glEnable(_DEBUG_OUTPUT_SYNCHRONOUS)  # Only then is the game's line still on the stack.
            gl.glDebugMessageControl(_DONT_CARE, _DONT_CARE, _SEVERITY_NOTIFICATION, 0, None, 0)
            self._is_listening = not take_errors()
        restore_errors(errors)

    def check_frame(self) -> None:
        """Look for an error in the frame that is being presented, if the driver does not tell of them."""
        if self._is_listening and gl.glIsEnabled(_DEBUG_OUTPUT) & 0xFF:
            return
        errors = take_errors()
        restore_errors(errors)
        for error in errors:
            name = ERROR_NAMES.get(error, hex(error))
            self.add("OpenGL error before the present", f"{name}. With no debug output, its line is not known.")

    def add(self, title: str, text: str) -> None:
        """Tell the user TEXT, with the game's line that is running, unless that has been done before."""
        if len(self._seen) > _MAX_MESSAGES:
            return
        site = game_site(sys._getframe(1))
        text = text.strip()[:_MAX_TEXT_LENGTH]
        if (site, text) not in self._seen:
            self._seen.add((site, text))
            self._unreported.append(f"{site}: {title}: {text}")
            if len(self._seen) > _MAX_MESSAGES:
                self._unreported.append(f"Only the first {_MAX_MESSAGES} of OpenGL's messages are shown.")

    def report(self, report: FrameReport) -> None:
        """Add the new messages to REPORT."""
        if self._unreported:
            report["warnings"], self._unreported = self._unreported, []

    def _on_message(self, *message: Any) -> None:
        source, kind, _, _, _, text, _ = message
        caller = sys._getframe().f_back
        is_ours = caller is not None and caller.f_code.co_filename.startswith(_OWN_FOLDER)
        if (source, kind) == (_SOURCE_API, _TYPE_ERROR) and not is_ours:
            self.add("OpenGL error", text.decode(errors="replace"))
        if self._pyopengl_callback:
            _Callback(self._pyopengl_callback)(*message)

    def _share_with_pyopengl(self, dispatch: Any) -> None:
        """PyOpenGL 4 wants the one callback too. Without it, it would call `glGetError` after each of its calls."""
        real: Callable[..., Any] | None = getattr(dispatch, "use_debug_output", None)
        if real is None:
            return

        @functools.wraps(real)
        def use_debug_output(*given: Any, **named: Any) -> Any:
            if not self._is_listening or _callback_address() != ctypes.cast(self._callback, ctypes.c_void_p).value:
                return real(*given, **named)
            gl.glDebugMessageCallback(ctypes.c_void_p(self._pyopengl_callback), None)
            try:
                return real(*given, **named)
            finally:
                self._pyopengl_callback = _callback_address()
                self.listen()

        dispatch.use_debug_output = use_debug_output


def game_site(frame: FrameType | None) -> str:
    """Return the innermost of the game's own lines from FRAME outwards, as `file.py:12`."""
    entry_file = getattr(sys.modules["__main__"], "__file__", "")
    while frame is not None:
        file = frame.f_code.co_filename
        is_library = is_plumbing(file) or is_installed(file) or is_standard_library(file)
        if not is_library or is_games_own(file, entry_file):
            return f"{os.path.basename(file)}:{frame.f_lineno}"
        frame = frame.f_back
    return "outside the game's code"


def _callback_address() -> int | None:
    address = ctypes.c_void_p()
    gl.glGetPointerv(_DEBUG_CALLBACK_FUNCTION, ctypes.byref(address))
    return address.value
