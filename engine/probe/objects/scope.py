"""The names that an expression or a path may begin with."""

from __future__ import annotations

import builtins
import ctypes
import inspect
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from types import CodeType, FrameType
from typing import Any

from ..determinism import stable_hash
from ..ownership import is_plumbing
from ..reload.codebase import OwnModule
from ..reload.reachability import reachable
from .libraries import follow_imports
from .type_adapters import View, forget_types, register

_PLAIN_BUILTINS = vars(builtins).keys() - {"globals", "locals", "vars", "dir", "eval", "exec"}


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
    if (found := stable_hash.object_with(serial)) is None:
        raise LookupError(f"object {serial} does not exist at this frame")
    return found


def _count(homes: Sequence[Names], modules: Sequence[OwnModule], kind: type) -> int:
    """Return how many instances of KIND the game can reach.

    The heap would also have garbage, and a native game's objects from before a rewind.
    """
    namespaces = [*map(variables_of, homes), *(module.namespace for module in modules)]
    roots = [value for namespace in namespaces for name, value in namespace.items() if name != "__builtins__"]
    return sum(len(batch) for batch, _ in reachable([(roots, "")], modules) if issubclass(type(batch[0]), kind))


class Scope:
    def __init__(
        self, namespace: dict[str, Any], stack: Sequence[FrameType], modules: Sequence[OwnModule], *layers: Any
    ) -> None:
        """STACK is outermost first. The first of LAYERS lies under its locals, and the others over them."""
        follow_imports()
        self.frames = [
            frame
            for frame in stack
            if frame.f_code.co_flags & inspect.CO_OPTIMIZED and not is_plumbing(frame.f_code.co_filename)
        ]
        self._namespace, self._own, self._layers = namespace, modules, layers
        self._read: dict[FrameType, Any] = {}
        self._outer: Scope | None = None

    @property
    def outer(self) -> Scope:
        """At a line stop, the scope without the functions that this frame has called. Else this one."""
        return self._outer or self

    @cached_property
    def stack(self) -> list[Names]:
        return [Names(self._locals_of(frame), frame) for frame in self.frames]

    @cached_property
    def own_files(self) -> set[str]:
        return {each.file for each in self._own}

    @cached_property
    def globals(self) -> Names:
        return Names(self._namespace)

    @cached_property
    def modules(self) -> dict[str, Names]:
        modules = {each.name: Names(each.namespace) for each in self._own}
        return modules | {each.name: self.globals for each in self._own if each.namespace is self._namespace}

    @cached_property
    def homes(self) -> list[Names]:
        return [self.globals, Names(self._layers[0]), *self.stack, *map(Names, self._layers[1:])]

    @cached_property
    def variables(self) -> dict[str, Any]:
        variables: dict[str, Any] = {
            top: self.modules.get(top) or sys.modules[top]
            for top in {name.partition(".")[0] for name in self.modules}
            if not hasattr(builtins, top) and (top in self.modules or top in sys.modules)
        }
        count = partial(_count, self.homes, self._own)
        variables |= {"_stack": self.stack, "_modules": self.modules, "_object": _object, "_count": count}
        for home in self.homes:
            variables.update(variables_of(home))
        return variables

    def variables_named(self, names: frozenset[str]) -> dict[str, Any]:
        """For an expression that is evaluated in every frame, where gathering them all would tell."""
        found = {}
        reached = [self._locals_of(frame) for frame in self.frames if not names.isdisjoint(_local_names(frame.f_code))]
        for home in (self._namespace, self._layers[0], *reached, *self._layers[1:]):
            for name in names:
                if name in home:
                    found[name] = home[name]
        return found if names - found.keys() <= _PLAIN_BUILTINS else self.variables

    def home_of(self, name: str) -> Names | None:
        return next((home for home in reversed(self.homes) if name in variables_of(home)), None)

    def stopped_inside(self, outer_stack: Sequence[FrameType]) -> None:
        self._outer = Scope(self._namespace, outer_stack, self._own, *self._layers)
        self._outer._read = self._read

    def _locals_of(self, frame: FrameType) -> Any:
        self._read[frame] = variables = frame.f_locals
        return variables

    def __enter__(self) -> Scope:
        return self

    def __exit__(self, *_: object) -> None:
        """Before Python 3.13 a frame keeps the copy of its locals that we read, and with it objects that it drops."""
        forget_types()
        for frame, variables in self._read.items():
            if type(variables) is dict and frame.f_trace is None:  # A tracer's return writes the copy back.
                for name in _local_names(frame.f_code):
                    variables.pop(name, None)


def _local_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars + code.co_freevars
