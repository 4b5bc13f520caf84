"""Reads OpenGL's error flags without taking them from the game. Reading clears them, so they are raised again."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable

from .functions import READ_FRAMEBUFFER, READ_FRAMEBUFFER_BINDING, gl

ERROR_NAMES = {
    0x500: "GL_INVALID_ENUM",
    0x501: "GL_INVALID_VALUE",
    0x502: "GL_INVALID_OPERATION",
    0x503: "GL_STACK_OVERFLOW",
    0x504: "GL_STACK_UNDERFLOW",
    0x505: "GL_OUT_OF_MEMORY",
    0x506: "GL_INVALID_FRAMEBUFFER_OPERATION",
}

_RGBA, _UNSIGNED_BYTE, _UNSIGNED_SHORT_5_6_5 = 0x1908, 0x1401, 0x8363
_CLIENT_STACK_DEPTH, _MAX_CLIENT_STACK_DEPTH = 0x0BB1, 0x0D3B


def take_errors() -> list[int]:
    """Clear the flags, and return those that were set."""
    errors: list[int] = []
    while (error := gl.glGetError()) and error not in errors:  # A lost context gives one error for ever.
        errors.append(error)
    return errors


def restore_errors(errors: Iterable[int]) -> None:
    """Set the flags ERRORS, each by a call that is refused and so has no other effect. Out of memory has none."""
    for error in errors:
        if error in _MISTAKES:
            _MISTAKES[error]()


def _read_nothing(framebuffer: int, pixel_type: int) -> None:
    bound = gl.integer(READ_FRAMEBUFFER_BINDING)
    gl.glBindFramebuffer(READ_FRAMEBUFFER, framebuffer)
    gl.glReadPixels(0, 0, 0, 0, _RGBA, pixel_type, None)
    gl.glBindFramebuffer(READ_FRAMEBUFFER, bound)


def _read_an_incomplete_framebuffer() -> None:
    empty = ctypes.c_uint()
    gl.glGenFramebuffers(1, ctypes.byref(empty))
    _read_nothing(empty.value, _UNSIGNED_BYTE)
    gl.glDeleteFramebuffers(1, ctypes.byref(empty))


def _overflow_a_stack() -> None:
    room = gl.integer(_MAX_CLIENT_STACK_DEPTH) - gl.integer(_CLIENT_STACK_DEPTH)
    for _ in range(room + 1):
        gl.glPushClientAttrib(0)
    for _ in range(room):
        gl.glPopClientAttrib()


def _underflow_a_stack() -> None:
    if not gl.integer(_CLIENT_STACK_DEPTH):
        gl.glPopClientAttrib()


_MISTAKES: dict[int, Callable[[], object]] = {
    0x500: lambda: gl.glEnable(0),
    0x501: lambda: gl.glViewport(0, 0, -1, -1),
    0x502: lambda: _read_nothing(0, _UNSIGNED_SHORT_5_6_5),  # That type has no room for alpha.
    0x503: _overflow_a_stack,
    0x504: _underflow_a_stack,
    0x506: _read_an_incomplete_framebuffer,
}
