"""The names that an expression or a path may begin with."""

from __future__ import annotations

import builtins
import ctypes
import inspect
import sys
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

from .. import hashing
from ..ownership import is_plumbing
from ..reloading.codebase import OwnModule
from .views import View, follow_imports, forget_types, register


def stack_locals(frames: Iterable[FrameType]) -> dict[str, Any]:
    """Merge the local variables of FRAMES, given outermost first, so that the innermost win."""
    merged: dict[str, Any] = {}
    for frame in frames:
        if not is_plumbing(frame.f_code.co_filename) and frame.f_locals is not frame.f_globals:
            merged.update(frame.f_locals)
    return merged


class Names:
    """A module's globals or a function's locals, as attributes."""

    __slots__ = ("__frame", "__variables")

    def __init__(self, variables: Any, frame: FrameType | None = None) -> None:
        object.__setattr__(self, "_Names__variables", variables)
        object.__setattr__(self, "_Names__frame", frame)

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__variables[name]
        except KeyError:
            raise AttributeError(f"there is no variable named {name}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        frame = self.__frame
        (self.__variables if frame is None else frame.f_locals)[name] = value
        if frame is not None and sys.version_info < (3, 13):
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))

    def __repr__(self) -> str:
        return f"<variables {', '.join(map(str, self.__variables))}>"


def variables_of(names: Names) -> Any:
    return object.__getattribute__(names, "_Names__variables")


register(
    Names,
    View("names", lambda _: "", lambda names: dict(variables_of(names)), hidden=("_Names__variables", "_Names__frame")),
)


def _object(serial: int) -> Any:
    if (found := hashing.object_with(serial)) is None:
        raise LookupError(f"object {serial} does not exist at this frame")
    return found


class Scope:
    def __init__(
        self, namespace: dict[str, Any], stack: Sequence[FrameType], modules: Sequence[OwnModule], *layers: Any
    ) -> None:
        """STACK is outermost first. The first of LAYERS lies under its locals, and the others over them."""
        follow_imports()
        self.frames = [
            frame
            for frame in stack
            if not is_plumbing(frame.f_code.co_filename) and frame.f_code.co_flags & inspect.CO_OPTIMIZED
        ]
        self.stack = [Names(frame.f_locals, frame) for frame in self.frames]
        self.own_files = {each.file for each in modules}
        self.globals = Names(namespace)
        self.modules = {each.name: Names(each.namespace) for each in modules}
        self.modules |= {each.name: self.globals for each in modules if each.namespace is namespace}
        self.homes = [self.globals, Names(layers[0]), *self.stack, *map(Names, layers[1:])]
        tops = {name.partition(".")[0] for name in self.modules}
        self.variables: dict[str, Any] = {
            top: self.modules.get(top) or sys.modules[top]
            for top in tops
            if not hasattr(builtins, top) and (top in self.modules or top in sys.modules)
        }
        self.variables |= {"_stack": self.stack, "_modules": self.modules, "_object": _object}
        for home in self.homes:
            self.variables.update(variables_of(home))

    def home_of(self, name: str) -> Names | None:
        return next((home for home in reversed(self.homes) if name in variables_of(home)), None)

    def __enter__(self) -> Scope:
        return self

    def __exit__(self, *_: object) -> None:
        """Before Python 3.13 a frame keeps the copy of its locals that we read, and with it objects that it drops."""
        forget_types()
        for frame, names in zip(self.frames, self.stack, strict=True):
            code, variables = frame.f_code, variables_of(names)
            if type(variables) is dict and frame.f_trace is None:  # A tracer's return writes the copy back.
                for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
                    variables.pop(name, None)
