"""Hooks the compiling and linking of shaders, for their logs and for their rows in Subsystems."""

from __future__ import annotations

import ctypes
import functools
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..patching.built_in_types import replace_member
from ..patching.imports import after_import
from .error_flags import restore_errors, take_errors
from .functions import gl
from .messages import Messages, game_site

_SHADER_TYPE, _COMPILE_STATUS, _LINK_STATUS, _LOG_LENGTH = 0x8B4F, 0x8B81, 0x8B82, 0x8B84
_STAGES = {
    0x8B31: "vertex shader",
    0x8B30: "fragment shader",
    0x8DD9: "geometry shader",
    0x8E88: "tessellation control shader",
    0x8E87: "tessellation evaluation shader",
    0x91B9: "compute shader",
}
_WARNING = re.compile(r"\bwarning\b", re.IGNORECASE)  # Some drivers also log that all went well.


class ShaderError(Exception):
    """A shader has not compiled or linked. It marks the row as failed, and never reaches the game."""


def watch_shaders(messages: Messages) -> None:
    """Hook each library's shaders, if the game comes to import it."""
    hooks = _ShaderHooks(messages)
    after_import("OpenGL.GL.VERSION.GL_2_0", partial(hooks.hook_functions, has_rows=True))
    for module in ("pyglet.gl.gl", "pyglet.gl.gl_compat"):  # The toolkit makes the rows of pyglet's and arcade's.
        after_import(module, partial(hooks.hook_functions, has_rows=False))
    after_import("moderngl", hooks.hook_moderngl)
    after_import("zengl", hooks.hook_zengl)


class _Function:
    """Stands in for a GL function. That has attributes, and is false if the driver lacks it."""

    def __init__(self, real: Any, call: Callable[..., Any]) -> None:
        self.__wrapped__ = real
        self._call = call

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._call(self.__wrapped__, given, named)

    def __bool__(self) -> bool:
        return bool(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


class _ShaderHooks:
    """Reads the logs after each library's own call."""

    def __init__(self, messages: Messages) -> None:
        self._messages = messages

    def hook_functions(self, module: Any, has_rows: bool) -> None:
        """Hook a MODULE of plain GL functions, before others import them from it."""
        for name, check in (("glCompileShader", self._check_shader), ("glLinkProgram", self._check_program)):
            setattr(module, name, _Function(getattr(module, name), partial(self._call, check, has_rows)))

    def hook_moderngl(self, moderngl: Any) -> None:
        for name in ("program", "compute_shader"):
            setattr(moderngl.Context, name, self._maker(getattr(moderngl.Context, name), lambda made: made.glo))

    def hook_zengl(self, zengl: Any) -> None:
        maker = self._maker(zengl.Context.pipeline, lambda made: zengl.inspect(made)["program"])
        replace_member(zengl.Context, "pipeline", maker)

    def _call(self, check: Callable[[int], str], has_rows: bool, real: Any, given: Any, named: Any) -> Any:
        results = []

        def work() -> str:
            results.append(real(*given, **named))
            name: Any = [*given, *named.values()][0]
            return _keeping_errors(check, int(getattr(name, "value", name)))

        with suppress(ShaderError):
            self._messages.startup.timed(_row_name(), work, str) if has_rows else work()
        return results[0]

    def _maker(self, real: Any, program_of: Callable[[Any], int]) -> Callable[..., Any]:
        """Wrap a method that compiles and links in one, and raises an error that has the log if either fails."""

        def describe(made: Any) -> str:
            return _keeping_errors(self._check_whole_program, program_of(made))

        @functools.wraps(real)
        def make(*given: Any, **named: Any) -> Any:
            try:
                return self._messages.startup.timed(_row_name(), lambda: real(*given, **named), describe)
            except Exception as error:
                if re.search("Compiler failed|Linker failed|Shader Error|Linker Error", str(error)):
                    self._messages.add("a shader failed", re.sub(r"\n=*\n+", "\n", str(error)))
                raise

        return make

    def _check_whole_program(self, program: int) -> str:
        shaders, count = (ctypes.c_uint * len(_STAGES))(), ctypes.c_int()
        gl.glGetAttachedShaders(program, len(shaders), ctypes.byref(count), shaders)
        details = [*map(self._check_shader, shaders[: count.value]), self._check_program(program)]
        return ", ".join(details[:-1] or details)

    def _check_shader(self, shader: int) -> str:
        stage = _STAGES.get(_number(gl.glGetShaderiv, shader, _SHADER_TYPE))
        if stage is None:  # It is no shader, which is an error of its own.
            return ""
        is_compiled = _number(gl.glGetShaderiv, shader, _COMPILE_STATUS)
        log = _log(gl.glGetShaderiv, gl.glGetShaderInfoLog, shader)
        return self._judge(stage, "" if is_compiled else "does not compile", log)

    def _check_program(self, program: int) -> str:
        is_linked = _number(gl.glGetProgramiv, program, _LINK_STATUS)
        log = _log(gl.glGetProgramiv, gl.glGetProgramInfoLog, program)
        return self._judge("shader program", "" if is_linked else "does not link", log)

    def _judge(self, what: str, failure: str, log: str) -> str:
        """Pass on LOG if it matters. Return the detail of the row, or raise `ShaderError`."""
        if failure:
            self._messages.add(f"the {what} {failure}", log)
            raise ShaderError(f"the {what} {failure}: {log.strip()}")
        if _WARNING.search(log):
            self._messages.add(f"the {what} has warnings", log)
            return f"{what} with warnings"
        return what


def _row_name() -> str:
    return f"shader {game_site(sys._getframe(1))}"


def _keeping_errors(check: Callable[[int], str], name: int) -> str:
    errors = take_errors()
    try:
        return check(name)
    finally:
        take_errors()
        restore_errors(errors)


def _number(get: Any, name: int, parameter: int) -> int:
    value = ctypes.c_int()
    get(name, parameter, ctypes.byref(value))
    return value.value


def _log(get: Any, get_log: Any, name: int) -> str:
    text = ctypes.create_string_buffer(_number(get, name, _LOG_LENGTH) + 1)
    get_log(name, len(text), None, text)
    return text.value.decode(errors="replace")
