"""A GL context with no display, for headless runs."""

import ctypes
import os
from importlib import import_module
from typing import Any

from ..core.errors import FatalError

_PLATFORM_SURFACELESS = 0x31DD


class EglContext:
    """An OpenGL 3.3 core context made through EGL. Creating one raises `FatalError` if no driver offers it."""

    api = "EGL, with no display"

    def __init__(self) -> None:
        os.environ.setdefault("EGL_LOG_LEVEL", "fatal")  # Mesa warns about each GPU that it does not find.
        try:
            import_module(".gl", __package__)  # It sets PyOpenGL's options, which must precede any other use.
            self._egl: Any = import_module("OpenGL.EGL")
            self._display = self._open_display()
            self._context = self._create_context()
            self.make_current()
        except FatalError:
            raise
        except Exception as error:  # PyOpenGL raises several kinds when a library or a driver is missing.
            raise FatalError(f"EGL could not make a context: {getattr(error, 'err', None) or error}") from None

    def make_current(self) -> None:
        self._egl.eglMakeCurrent(self._display, None, None, self._context)

    def destroy(self) -> None:
        self._egl.eglMakeCurrent(self._display, None, None, self._egl.EGL_NO_CONTEXT)
        self._egl.eglDestroyContext(self._display, self._context)

    def _open_display(self) -> Any:
        egl = self._egl
        try:
            display = egl.eglGetPlatformDisplay(_PLATFORM_SURFACELESS, None, None)
            egl.eglInitialize(display, None, None)
        except Exception:  # That platform is Mesa's; other drivers need no display for their default one.
            display = egl.eglGetDisplay(egl.EGL_DEFAULT_DISPLAY)
            egl.eglInitialize(display, None, None)
        return display

    def _create_context(self) -> Any:
        egl = self._egl

        def attributes(*pairs: int) -> Any:
            return (egl.EGLint * (len(pairs) + 1))(*pairs, egl.EGL_NONE)

        config = egl.EGLConfig()
        count = egl.EGLint()
        config_attributes = attributes(
            egl.EGL_RENDERABLE_TYPE, egl.EGL_OPENGL_BIT, egl.EGL_SURFACE_TYPE, egl.EGL_PBUFFER_BIT
        )
        egl.eglBindAPI(egl.EGL_OPENGL_API)
        egl.eglChooseConfig(self._display, config_attributes, ctypes.pointer(config), 1, ctypes.pointer(count))
        if not count.value:
            raise FatalError("EGL has no driver that offers desktop OpenGL")
        version = (egl.EGL_CONTEXT_MAJOR_VERSION, 3, egl.EGL_CONTEXT_MINOR_VERSION, 3)
        profile = (egl.EGL_CONTEXT_OPENGL_PROFILE_MASK, egl.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT)
        return egl.eglCreateContext(self._display, config, egl.EGL_NO_CONTEXT, attributes(*version, *profile))
