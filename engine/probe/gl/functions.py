"""Calls OpenGL in the context that is current, without any of the game's libraries."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

RENDERER, VERSION = 0x1F01, 0x1F02
DRAW_FRAMEBUFFER, DRAW_FRAMEBUFFER_BINDING = 0x8CA9, 0x8CA6
READ_FRAMEBUFFER, READ_FRAMEBUFFER_BINDING = 0x8CA8, 0x8CAA


class Functions:
    """Has each OpenGL function as an attribute. It takes ints, and other types must be given as `ctypes` values."""

    def __init__(self) -> None:
        self._library: Any = None

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("gl"):
            raise AttributeError(name)
        function = vars(self)[name] = self._find(name)
        return function

    def integer(self, name: int) -> int:
        """Return the state NAME, which is one number."""
        value = ctypes.c_int()
        self.glGetIntegerv(name, ctypes.byref(value))
        return value.value

    def string(self, name: int) -> str:
        """Return the text NAME, or "" if no context is current."""
        self.glGetString.restype = ctypes.c_char_p
        return (self.glGetString(name) or b"").decode(errors="replace")

    def _find(self, name: str) -> Any:
        if sys.platform == "win32":
            library = self._library = self._library or ctypes.WinDLL("opengl32")
            library.wglGetProcAddress.restype = ctypes.c_void_p
            if address := library.wglGetProcAddress(name.encode()):  # The library itself has only OpenGL 1.1.
                return type(library.glFlush)(address)  # As the library's own functions, it takes any arguments.
        elif self._library is None:
            is_mac = sys.platform == "darwin"
            self._library = ctypes.CDLL(
                "/System/Library/Frameworks/OpenGL.framework/OpenGL" if is_mac else "libGL.so.1"
            )
        return self._library[name]


gl = Functions()
