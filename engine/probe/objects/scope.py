"""Collects the game's variables that an expression or a path may begin with."""

from __future__ import annotations

import builtins
import ctypes
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from types import CodeType, FrameType
from typing import Any

from ..determinism import stable_hash
from ..ownership import is_plumbing
from ..reload.codebase import OwnModule
from ..reload.reachability import reachable
from ..toolkit_table import TOOLKITS
from .libraries import register_imported_libraries
from .type_adapters import TypeAdapter, forget_types, register

_PLAIN_BUILTINS = vars(builtins).keys() - {"globals", "locals", "vars", "dir", "eval", "exec"}
_LOOP_PACKAGES = {name for name, entry in TOOLKITS.items() if entry.has_own_loop}


def stack_locals(frames: Iterable[FrameType]) -> dict[str, Any]:
    """Merge the local variables of FRAMES, given outermost first, so that the innermost win."""
    merged: dict[str, Any] = {}
    for frame in frames:
        if not is_plumbing(frame.f_code.co_filename) and frame.f_locals is not frame.f_globals:
            merged.update(frame.f_locals)
    return merged


class Variables:
    """Presents a module's globals or a function's locals as attributes."""

    __slots__ = ("__frame", "__variables")

    def __init__(self, variables: Any, frame: FrameType | None = None) -> None:
        object.__setattr__(self, "_Variables__variables", variables)
        object.__setattr__(self, "_Variables__frame", frame)

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__variables[name]
        except KeyError:
            raise AttributeError(f"there is no variable named {name}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        frame = self.__frame
        variables = self.__variables if frame is None else frame.f_locals
        variables[name] = value
        if frame is not None and sys.version_info < (3, 13):
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))

    def __repr__(self) -> str:
        return f"<variables {', '.join(map(str, self.__variables))}>"


def variables_of(names: Variables) -> Any:
    """Return the mapping that NAMES presents."""
    return object.__getattribute__(names, "_Variables__variables")


def frame_of(names: Variables) -> FrameType | None:
    """Return the running function whose locals NAMES presents, if it does."""
    frame: FrameType | None = object.__getattribute__(names, "_Variables__frame")
    return frame


register(
    Variables,
    TypeAdapter(
        "names",
        lambda _: "",
        lambda names: dict(variables_of(names)),
        hidden=("_Variables__variables", "_Variables__frame"),
    ),
)


def _object(serial: int) -> Any:
    """Return the object with that serial number."""
    if (found := stable_hash.object_with(serial)) is None:
        raise LookupError(f"object {serial} does not exist at this frame")
    return found


def _count(namespaces: Sequence[Variables], modules: Sequence[OwnModule], kind: type) -> int:
    """Return how many instances of KIND the game can reach.

    The heap would also have garbage, and a native game's objects from before a rewind.
    """
    mappings = [*map(variables_of, namespaces), *(module.namespace for module in modules)]
    roots = [value for namespace in mappings for name, value in namespace.items() if name != "__builtins__"]
    return sum(len(batch) for batch, _ in reachable([(roots, "")], modules) if issubclass(type(batch[0]), kind))


class Scope:
    """The game's variables at one moment. Use it in a `with` block, so that no copies of them stay alive."""

    def __init__(
        self, namespace: dict[str, Any], stack: Sequence[FrameType], modules: Sequence[OwnModule], *layers: Any
    ) -> None:
        """NAMESPACE is the entry module's globals, and STACK is outermost first.

        LAYERS are dicts of extra names. Locals hide the names of the first, and the other layers hide locals.
        """
        register_imported_libraries()
        self.frames = [frame for frame in stack if _has_games_variables(frame, modules)]
        self._namespace = namespace
        self.own_modules = modules
        # Converts a line of some code to a line of the current source. They differ in a loop that outlives a reload.
        self.current_line: Callable[[CodeType, int], int] = lambda code, line: line
        self._layers = layers
        self._locals_read: dict[FrameType, Any] = {}
        self._outer: Scope | None = None

    @property
    def outer(self) -> Scope:
        """At a line stop, the scope without the functions that this frame has called. Otherwise this scope."""
        return self._outer or self

    @cached_property
    def stack(self) -> list[Variables]:
        """The locals of each running function, outermost first."""
        return [Variables(self.locals_of(frame), frame) for frame in self.frames]

    @cached_property
    def own_files(self) -> set[str]:
        return {module.file for module in self.own_modules}

    @cached_property
    def globals(self) -> Variables:
        return Variables(self._namespace)

    @cached_property
    def modules(self) -> dict[str, Variables]:
        """The globals of each of the game's modules, by name."""
        modules = {module.name: Variables(module.namespace) for module in self.own_modules}
        return modules | {
            module.name: self.globals for module in self.own_modules if module.namespace is self._namespace
        }

    @cached_property
    def namespaces(self) -> list[Variables]:
        """The namespaces in which a name is looked up. Later ones hide earlier ones."""
        return [self.globals, Variables(self._layers[0]), *self.stack, *map(Variables, self._layers[1:])]

    @cached_property
    def variables(self) -> dict[str, Any]:
        """All the names that an expression can use, in one dict."""
        variables: dict[str, Any] = {
            top: self.modules.get(top) or sys.modules[top]
            for top in {name.partition(".")[0] for name in self.modules}
            if not hasattr(builtins, top) and (top in self.modules or top in sys.modules)
        }
        count = partial(_count, self.namespaces, self.own_modules)
        variables |= {"_stack": self.stack, "_modules": self.modules, "_object": _object, "_count": count}
        for namespace in self.namespaces:
            variables.update(variables_of(namespace))
        return variables

    def variables_named(self, names: frozenset[str]) -> dict[str, Any]:
        """Return a dict that has at least NAMES.

        It is cheaper than `variables`, for a watch that runs in every frame.
        """
        found = {}
        reached = [self.locals_of(frame) for frame in self.frames if not names.isdisjoint(_local_names(frame.f_code))]
        for namespace in (self._namespace, self._layers[0], *reached, *self._layers[1:]):
            for name in names:
                if name in namespace:
                    found[name] = namespace[name]
        return found if names - found.keys() <= _PLAIN_BUILTINS else self.variables

    def variables_in(self, frame: FrameType) -> dict[str, Any]:
        """Return the names that the code of FRAME sees, with `_stack` and the other names that we add."""
        ours = {name: self.variables[name] for name in ("_stack", "_modules", "_object", "_count")}
        return {**self._layers[0], **ours, **frame.f_globals, **self.locals_of(frame)}

    def namespace_of(self, name: str) -> Variables | None:
        """Return the namespace that NAME comes from, or None."""
        return next((namespace for namespace in reversed(self.namespaces) if name in variables_of(namespace)), None)

    def refreshed(self) -> Scope:
        """Return a scope of the same functions and modules, with the values that they have now."""
        return Scope(self._namespace, self.frames, self.own_modules, *self._layers)

    def stopped_inside(self, outer_stack: Sequence[FrameType]) -> None:
        """Record that the game is at a line stop, in a frame that began with OUTER_STACK running."""
        self._outer = Scope(self._namespace, outer_stack, self.own_modules, *self._layers)
        self._outer._locals_read = self._locals_read

    def locals_of(self, frame: FrameType) -> Any:
        """Return the local variables of FRAME. They last until the scope's `with` block ends."""
        variables = frame.f_locals
        if frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            self._locals_read[frame] = variables
        return variables

    def __enter__(self) -> Scope:
        return self

    def __exit__(self, *_: object) -> None:
        """Empty the copies of locals that frames store before Python 3.13, which would keep objects alive."""
        forget_types()
        for frame, variables in self._locals_read.items():
            if type(variables) is dict and frame.f_trace is None:  # A tracer's return writes the copy back.
                for name in _local_names(frame.f_code):
                    variables.pop(name, None)


def _has_games_variables(frame: FrameType, modules: Sequence[OwnModule]) -> bool:
    """Return whether FRAME runs a function that is neither ours nor a part of a toolkit's event loop."""
    code = frame.f_code
    if not code.co_flags & inspect.CO_OPTIMIZED or is_plumbing(code.co_filename):
        return False
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in _LOOP_PACKAGES or any(module.file == code.co_filename for module in modules)


def _local_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars + code.co_freevars
