"""OpenGL 3.3 through PyOpenGL's raw bindings, which import in a quarter of the time of `OpenGL.GL`."""

import ctypes
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import OpenGL

# Errors are then found with glGetError. Listening for debug output would import all of `OpenGL.GL` after all.
OpenGL.ERROR_DEBUG_OUTPUT = False

gl: Any = SimpleNamespace(
    **{
        name: value
        for version in ("1_0", "1_1", "1_2", "1_3", "1_4", "1_5", "2_0", "2_1", "3_0", "3_1", "3_2", "3_3")
        for name, value in vars(import_module(f"OpenGL.raw.GL.VERSION.GL_{version}")).items()
        if name.startswith(("gl", "GL_"))
    }
)


def generate(function: Any) -> int:
    """Call one of the glGen functions for a single name."""
    name = ctypes.c_uint()
    function(1, ctypes.byref(name))
    return name.value


def delete(function: Any, name: int) -> None:
    """Call one of the glDelete functions for a single name."""
    function(1, ctypes.byref(ctypes.c_uint(name)))


def integers(parameter: int, count: int) -> list[int]:
    """Return the first COUNT values of a GL state parameter."""
    values = (ctypes.c_int * max(4, count))()
    gl.glGetIntegerv(parameter, values)
    return list(values[:count])


def integer(parameter: int) -> int:
    """Return the value of a GL state parameter."""
    return integers(parameter, 1)[0]


def string(pointer: Any) -> str:
    """Return the text at a pointer from glGetString, or "" for a null one."""
    return (ctypes.cast(pointer, ctypes.c_char_p).value or b"").decode(errors="replace")


def is_llvmpipe() -> bool:
    """Whether the driver is Mesa's software one."""
    return string(gl.glGetString(gl.GL_RENDERER)).startswith("llvmpipe")


def drain_errors() -> list[str]:
    """Clear GL's pending errors, and return their names."""
    names = ("INVALID_ENUM", "INVALID_VALUE", "INVALID_OPERATION", "OUT_OF_MEMORY", "INVALID_FRAMEBUFFER_OPERATION")
    known = {int(getattr(gl, "GL_" + name)): "GL_" + name for name in names}
    errors: list[str] = []
    while len(errors) < 16 and (code := gl.glGetError()):
        errors.append(known.get(code, hex(code)))
    return errors


def new_texture() -> int:
    """Make and bind a texture with no mipmaps and no smoothing."""
    texture = generate(gl.glGenTextures)
    gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
    for parameter in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
        gl.glTexParameteri(gl.GL_TEXTURE_2D, parameter, gl.GL_NEAREST)
    for parameter in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
        gl.glTexParameteri(gl.GL_TEXTURE_2D, parameter, gl.GL_CLAMP_TO_EDGE)
    return texture


def address_of(buffer: Any) -> ctypes.c_void_p:
    """Return a pointer to a writable buffer. The caller must keep the buffer alive."""
    return ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(buffer)))
