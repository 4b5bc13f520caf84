"""Makes pbuffers for a context that a toolkit has made through EGL, and binds that context again."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_char_p, c_int, c_uint, c_void_p
from functools import cache
from typing import Any, NamedTuple

_DRAW = 0x3059
_WIDTH, _HEIGHT, _NONE = 0x3057, 0x3056, 0x3038
_CONFIG_ID, _EXTENSIONS = 0x3028, 0x3055
_MAX_DEVICES = 32
_RETURN_HANDLES = (
    "GetCurrentContext",
    "GetCurrentDisplay",
    "GetCurrentSurface",
    "CreatePbufferSurface",
    "GetProcAddress",
)


class EglError(Exception):
    """The driver has refused a call."""


class Binding(NamedTuple):
    """A context, and all that makes it current."""

    api: int
    display: int
    context: int
    surface: int  # 0 if it has none


@cache
def _library() -> Any:
    library = ctypes.CDLL("libEGL.so.1")
    for name in _RETURN_HANDLES:
        getattr(library, f"egl{name}").restype = c_void_p
    return library


def current() -> Binding | None:
    """Return what this thread has bound, if anything."""
    egl = _library()
    if not (context := egl.eglGetCurrentContext()):
        return None
    return Binding(egl.eglQueryAPI(), egl.eglGetCurrentDisplay(), context, egl.eglGetCurrentSurface(_DRAW) or 0)


def bind(binding: Binding) -> None:
    """Make BINDING current."""
    egl = _library()
    surface = c_void_p(binding.surface)
    egl.eglBindAPI(binding.api)
    _require(egl.eglMakeCurrent(c_void_p(binding.display), surface, surface, c_void_p(binding.context)), "bind")


def new_pbuffer(binding: Binding, width: int, height: int) -> int:
    """Return a new surface that suits BINDING's context."""
    egl = _library()
    display = c_void_p(binding.display)
    config_id, count, config = c_int(), c_int(), c_void_p()
    egl.eglQueryContext(display, c_void_p(binding.context), _CONFIG_ID, byref(config_id))
    if not config_id.value:  # A context may be made with no config.
        egl.eglQuerySurface(display, c_void_p(binding.surface), _CONFIG_ID, byref(config_id))
    egl.eglChooseConfig(display, (c_int * 3)(_CONFIG_ID, config_id, _NONE), byref(config), 1, byref(count))
    surface: int = egl.eglCreatePbufferSurface(display, config, (c_int * 5)(_WIDTH, width, _HEIGHT, height, _NONE))
    _require(surface, f"make a surface of {width}x{height} for")
    return surface


def size_of(binding: Binding) -> tuple[int, int]:
    """Return the width and height of BINDING's surface."""
    width, height = c_int(), c_int()
    for name, side in ((_WIDTH, width), (_HEIGHT, height)):
        _library().eglQuerySurface(c_void_p(binding.display), c_void_p(binding.surface), name, byref(side))
    return width.value, height.value


def destroy_surface(display: int, surface: int) -> None:
    _library().eglDestroySurface(c_void_p(display), c_void_p(surface))


def address_of(function: str) -> int:
    """Return where an OpenGL or EGL function is, or 0."""
    return _library().eglGetProcAddress(function.encode()) or 0


def software_device() -> int:
    """Return the number of Mesa's software device among EGL's devices, or 0 if there is none. GPUs come before it."""
    addresses = address_of("eglQueryDevicesEXT"), address_of("eglQueryDeviceStringEXT")
    if not all(addresses):
        return 0
    list_devices = ctypes.CFUNCTYPE(c_uint, c_int, c_void_p, c_void_p)(addresses[0])
    describe = ctypes.CFUNCTYPE(c_char_p, c_void_p, c_int)(addresses[1])
    devices, count = (c_void_p * _MAX_DEVICES)(), c_int()
    list_devices(_MAX_DEVICES, devices, byref(count))
    extensions = [describe(device, _EXTENSIONS) or b"" for device in devices[: count.value]]
    return next((index for index, names in enumerate(extensions) if b"EGL_MESA_device_software" in names), 0)


def _require(result: int | None, action: str) -> None:
    if not result:
        raise EglError(f"EGL cannot {action} the game's OpenGL context (error {_library().eglGetError():#x})")
