"""Puts wrappers in the place of a library's functions and methods, and of the game's own references to them."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

from ..patching.built_in_types import replace_member
from .scope import Scope, variables_of
from .type_adapters import members_of, stored_in


class _StandIn(staticmethod):  # type: ignore[type-arg]
    """Wraps a built-in function. It does not bind in a class, and it equals the original, which may be a key."""

    __slots__ = ("real",)
    real: Any

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.real

    def __hash__(self) -> int:
        return hash(self.real)


class CapturePatches:
    """Installs wrappers for one captured frame, and takes them out again."""

    def __init__(self) -> None:
        self._methods: dict[str, tuple[type, Callable[..., Any]]] = {}
        self._swaps: dict[int, tuple[Any, Any]] = {}
        self._undo_steps: list[Callable[[], object]] = []
        self._holders: list[Any] = []  # of references that have been swapped

    def undo(self) -> None:
        """Put the originals back. Only the locals of running functions are left, for a snapshot to restore."""
        self._swaps = {id(stand_in): (stand_in, real) for real, stand_in in self._swaps.values()}
        for holder in self._holders:
            self._swap_in(holder)
        while self._undo_steps:
            self._undo_steps.pop()()

    def attribute(self, owner: Any, name: str, value: Any) -> None:
        """Set an attribute of a module, or of a class that is written in Python."""
        is_own = name in vars(owner)
        undo = partial(setattr, owner, name, vars(owner)[name]) if is_own else partial(delattr, owner, name)
        setattr(owner, name, value)
        self._undo_steps.append(undo)

    def method(self, owner: type, name: str, wrapper: Callable[..., Any]) -> None:
        """Replace a method of a built-in type, which refuses `setattr`."""
        real = vars(owner)[name]
        self._swaps[id(real)] = real, wrapper
        self._methods[name] = owner, wrapper
        replace_member(owner, name, wrapper)
        self._undo_steps.append(partial(replace_member, owner, name, real))

    def function(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """Replace a module's built-in function."""
        stand_in = _StandIn(wrapper)
        stand_in.real = real = getattr(owner, name)
        self._swaps[id(real)] = real, stand_in
        self.attribute(owner, name, stand_in)

    def subclass(self, owner: Any, name: str, stand_in: type) -> None:
        """Replace a built-in type by STAND_IN in every module that has it. Existing instances are left alone."""
        real = getattr(owner, name)
        for module in list(sys.modules.values()):
            if type(module) is ModuleType and vars(module).get(name) is real:
                self.attribute(module, name, stand_in)

    def reach_references(self, scope: Scope, spared: Any) -> None:
        """Replace the game's own references, as from `blit = screen.blit`. The dict SPARED keeps the originals."""
        gc.unfreeze()
        classes = []
        for candidate in gc.get_objects():
            if issubclass(type(candidate), type):
                classes.append(candidate)
            elif type(candidate) is BuiltinFunctionType and candidate.__name__ in self._methods:
                owner, wrapper = self._methods[candidate.__name__]
                if issubclass(type(candidate.__self__), owner):
                    self._swaps[id(candidate)] = candidate, MethodType(wrapper, candidate.__self__)
        for kind in classes:  # Not through its dict, as Python would go on using what it has cached.
            for name, value in list(members_of(kind).items()):
                if id(value) in self._swaps:
                    with suppress(TypeError):
                        type.__setattr__(kind, name, self._swapped(value))
                        self._undo_steps.append(partial(type.__setattr__, kind, name, value))
        pairs = {id(pair) for pair in self._swaps.values()}
        tuples = []
        originals = tuple(real for real, _ in self._swaps.values())
        for holder in gc.get_referrers(*originals):
            if type(holder) is tuple:
                if id(holder) not in pairs and holder is not originals:
                    tuples.append(holder)
            elif holder is not spared and type(holder) is not _StandIn:
                self._swap_in(holder)
                self._holders.append(holder)
        holders_of_tuples = gc.get_referrers(*tuples) if tuples else []
        for holder in holders_of_tuples:
            if type(holder) is FunctionType and holder.__defaults__:
                self._undo_steps.append(partial(setattr, holder, "__defaults__", holder.__defaults__))
                holder.__defaults__ = tuple(map(self._swapped, holder.__defaults__))
        for names in scope.stack:
            for name, value in list(variables_of(names).items()):
                if id(value) in self._swaps:
                    setattr(names, name, self._swapped(value))

    def _swapped(self, value: Any) -> Any:
        return self._swaps[id(value)][1] if id(value) in self._swaps else value

    def _swap_in(self, holder: Any) -> None:
        if type(holder) is list:
            holder[:] = map(self._swapped, holder)
        elif type(holder) is CellType:
            holder.cell_contents = self._swapped(holder.cell_contents)
        elif type(holder) is partial:
            state = self._swapped(holder.func), holder.args, holder.keywords, vars(holder)
            holder.__setstate__(state)  # type: ignore[attr-defined]
        else:
            with suppress(TypeError):
                stored = holder if type(holder) is dict else stored_in(holder)
                if "__wrapped__" not in stored:
                    stored.update(
                        {
                            key: self._swapped(candidate)
                            for key, candidate in stored.items()
                            if id(candidate) in self._swaps
                        }
                    )
