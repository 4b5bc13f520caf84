"""Makes the libraries that a game calls OpenGL with find a context that has no X window, and no display at all."""

from __future__ import annotations

import ctypes
import os
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from ..host.unsupported import LaunchError
from ..patching.imports import after_import
from ..toolkit_table import not_supported
from . import egl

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
    if is_offscreen:
        after_import("OpenGL", _choose_egl)
        after_import("glcontext", lambda glcontext: _adapt_glcontext(glcontext, prepare))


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


class _CurrentContext:
    """What moderngl needs of a context that someone else has made."""

    def load_opengl_function(self, name: str) -> int:
        return egl.address_of(name)

    load = load_opengl_function  # its name before moderngl 5.8

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def release(self) -> None:
        pass


def _adapt_glcontext(glcontext: Any, prepare: Callable[[], object]) -> None:
    """moderngl gets its context from this library, which on Linux looks only for one that GLX has made."""

    def create(*arguments: Any, **settings: Any) -> Any:
        if settings.get("mode") == "detect":
            return _CurrentContext()
        prepare()
        return glcontext.get_backend_by_name("egl")(*arguments, **settings)

    glcontext.default_backend = lambda: create
