"""Makes the libraries that a game calls OpenGL with find a context that has no X window, and no display at all."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from ..host.unsupported import LaunchError
from ..patching.imports import after_import
from ..toolkit_table import not_supported

_GLUT_INIT_STATE = 0x7C


class _FreeglutState(ctypes.Structure):
    """The first fields of freeglut's `fgState`."""

    _fields_ = (
        ("position", ctypes.c_int * 3),
        ("size", ctypes.c_int * 3),
        ("display_mode", ctypes.c_uint),
        ("is_initialised", ctypes.c_bool),
    )


def adapt_libraries(is_offscreen: bool, prepare: Callable[[], object]) -> None:
    """Hook PyOpenGL and moderngl, if the game comes to import them. PREPARE is called before a context is made."""
    after_import("OpenGL.GLUT", _adapt_glut)
    after_import("moderngl", lambda moderngl: _adapt_moderngl(moderngl, is_offscreen, prepare))
    if is_offscreen:
        after_import("OpenGL", _choose_egl)


def _choose_egl(_: Any) -> None:
    """PyOpenGL before 4.0 would look for a GLX context. It reads this when its first submodule is imported."""
    os.environ["PYOPENGL_PLATFORM"] = "egl"


def _adapt_glut(glut: Any) -> None:
    """Let a game use GLUT's shapes, text and clock, as many pygame games do. Its windows cannot be hosted."""
    real_init, real_get = glut.glutInit, glut.glutGet
    began = time.monotonic()  # By now this is the virtual clock.

    def init(*arguments: Any) -> Any:
        library = sys.modules["OpenGL.platform"].PLATFORM.GLUT
        return list(arguments) if _mark_as_started(library) else real_init(*arguments)

    def get(name: int) -> Any:
        return int((time.monotonic() - began) * 1000) if name == glut.GLUT_ELAPSED_TIME else real_get(name)

    def create_window(*_: Any) -> NoReturn:
        raise LaunchError(not_supported("a GLUT window"))

    if real_init:  # It is false if the system has no GLUT, which a game may test.
        glut.glutInit, glut.glutGet, glut.glutCreateWindow = init, get, create_window


def _mark_as_started(library: Any) -> bool:
    """Tell freeglut that it has been started, and return whether that worked.

    Really starting it connects to the X server, which ends the process if there is none, and which forks would share.
    """
    if sys.platform != "linux" or not hasattr(library, "fgState"):
        return False
    state = _FreeglutState.in_dll(library, "fgState")
    if (state.position[0], state.position[1], state.size[0], state.size[1]) == (-1, -1, 300, 300):  # its defaults
        state.is_initialised = True
    return bool(library.glutGet(_GLUT_INIT_STATE))


def _adapt_moderngl(moderngl: Any, is_offscreen: bool, prepare: Callable[[], object]) -> None:
    real = moderngl.create_context

    @functools.wraps(real)
    def create_context(
        require: int | None = None, standalone: bool = False, share: bool = False, **settings: Any
    ) -> Any:
        if standalone:
            prepare()
        if not is_offscreen:
            return real(require, standalone, share, **settings)
        if standalone or share or not hasattr(moderngl, "init_context"):
            return real(require, standalone, share, **{**settings, "backend": "egl"})
        # moderngl looks for an EGL context only at a first call that has no settings.
        moderngl.init_context()
        context = moderngl.get_context()
        if context.version_code < (require := require or 330):
            raise ValueError(f"Requested OpenGL version {require}, got version {context.version_code}")
        return context

    moderngl.create_context = create_context
