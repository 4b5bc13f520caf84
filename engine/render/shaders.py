"""Builds a program from a pair of files in resources/shaders."""

import ctypes

from framescope import resources

from ..core.errors import FatalError
from .gl import gl


def link_program(name: str, fragment_name: str = "") -> int:
    """Compile and link NAME.vert with FRAGMENT_NAME.frag, or NAME.frag. Return the program's GL name."""
    program: int = gl.glCreateProgram()
    status = ctypes.c_int()
    log = ctypes.create_string_buffer(4096)
    stages = {f"{name}.vert": gl.GL_VERTEX_SHADER, f"{fragment_name or name}.frag": gl.GL_FRAGMENT_SHADER}
    for file, stage in stages.items():
        source = ctypes.create_string_buffer(resources.FOLDER.joinpath("shaders", file).read_bytes())
        shader = gl.glCreateShader(stage)
        gl.glShaderSource(shader, 1, ctypes.pointer(ctypes.cast(source, ctypes.POINTER(ctypes.c_char))), None)
        gl.glCompileShader(shader)
        gl.glGetShaderiv(shader, gl.GL_COMPILE_STATUS, ctypes.byref(status))
        if not status.value:
            gl.glGetShaderInfoLog(shader, len(log), None, log)
            raise FatalError(f"the driver could not compile {file}: {log.value.decode(errors='replace')}")
        gl.glAttachShader(program, shader)
        gl.glDeleteShader(shader)
    gl.glLinkProgram(program)
    gl.glGetProgramiv(program, gl.GL_LINK_STATUS, ctypes.byref(status))
    if not status.value:
        gl.glGetProgramInfoLog(program, len(log), None, log)
        raise FatalError(f"the driver could not link the {name} shaders: {log.value.decode(errors='replace')}")
    return program
