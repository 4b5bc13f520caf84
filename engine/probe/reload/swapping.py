"""Gives the live functions of one module their new code and defaults."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from types import CellType, FunctionType
from typing import Any

from ..source.instrument import written_defaults
from .changes import MISSING, members
from .heap import Heap
from .modules import OwnModule
from .namespaces import Namespace, names_read
from .purity import is_plain
from .report import ReloadReport, blaming
from .scopes import Scope
from .versions import Version, all_code


@dataclass
class _Live:
    function: FunctionType
    kept: dict[str, Any]  # the defaults whose text is as it was
    is_signature_same: bool


class Swap:
    def __init__(self, module: OwnModule, before: Version, after: Version, progress: ReloadReport, heap: Heap) -> None:
        self.module, self.before, self.after = module, before, after
        self.edited = [] if after is before else [scope for scope in after.root.walk() if self._is_edited(scope)]
        self._progress, self._heap = progress, heap
        self._waiting: dict[Scope, list[_Live]] = {}
        self._known = {
            key: (version, scope) for version in (*after.earlier, after) for key, scope in version.by_code.items()
        }

    def origin(self, code: object) -> tuple[Version, Scope] | None:
        return self._known.get(id(code))

    def swap_code(self) -> None:
        self._progress.functions += [f"{self.module.name}.{scope.qualified_name}" for scope in self.edited]
        for function in self._heap.functions:
            if (origin := self._known.get(id(function.__code__))) is not None and origin[1].is_function:
                new = self.after.by_lineage.get(origin[1].lineage)
                if new is not None and new.code is not None:
                    self._swap(function, *origin, new)

    def set_defaults(self, scope: Scope, place: Namespace) -> None:
        """Not with the code, as they may be written in terms of constants that are new."""
        progress = self._progress
        for live in self._waiting.pop(scope, ()):
            values, arguments = dict(live.kept), scope.node.args
            is_same = live.is_signature_same
            for name, written in written_defaults(arguments).items():
                is_stale = progress.is_outdated(place, written) and not _is_local(written, scope)
                if name not in values or (is_stale and is_plain(written, place)):
                    with blaming(self.module.file, written.lineno):
                        values[name], is_same = place.evaluate(written, self.after), False
                elif is_stale:
                    why = f"the default of {name} was made once, at the start, and is kept as it is"
                    progress.needs_restart(self.module, written.lineno, why)
            if not is_same:
                positional = tuple(values[name] for name in _positional(arguments) if name in values)
                keywords = {
                    place.mangled(each.arg): values[each.arg] for each in arguments.kwonlyargs if each.arg in values
                }
                progress.changes.set_attribute(live.function, "__defaults__", positional or None)
                progress.changes.set_attribute(live.function, "__kwdefaults__", keywords or None)

    def clear_caches(self) -> None:
        """What `functools.cache` holds came from the old code, or from the old constants."""
        progress = self._progress
        for cache in self._heap.caches:
            function = vars(cache).get("__wrapped__")
            if type(function) is not FunctionType or (origin := self.origin(function.__code__)) is None:
                continue
            if id(function) not in progress.recoded and not self._reads_what_changed(function):
                continue
            if id(function) in progress.recoded or ast.unparse(origin[1].node.args):
                progress.changes.make(type(cache).cache_clear, cache, cache)
            elif type(cache).cache_info(cache).currsize:  # With no arguments, it may well hold the game's one world.
                why = f"{origin[1].name}() has cached what it made, which is kept as it is"
                progress.needs_restart(self.module, self.after.line_from(origin[0], origin[1].node.lineno), why)

    def has_instance(self, owner: type) -> bool:
        return self._heap.has_instance(owner)

    def _reads_what_changed(self, function: FunctionType) -> bool:
        """Going by names, in it and in the game's functions that it names."""
        replaced = {name for _, name in self._progress.replaced}
        waiting, seen = [function], {id(function)}
        while waiting:
            each = waiting.pop()
            names = {name for code in all_code(each.__code__) for name in code.co_names}
            if id(each) in self._progress.recoded or not replaced.isdisjoint(names):
                return True
            for called in map(each.__globals__.get, names):
                if type(called) is not FunctionType or id(called) in seen:
                    continue
                if any(id(called.__code__) in version.by_code for version in self._progress.versions):
                    seen.add(id(called))
                    waiting.append(called)
        return False

    def class_of(self, scope: Scope | None) -> type | None:
        """The live class that SCOPE made, unless it is in a function."""
        names: list[str] = []
        while scope is not None and scope.parent is not None:
            if scope.is_function:
                return None
            names, scope = [scope.name, *names], scope.parent
        place: Namespace | None = Namespace(self.module, self.module.namespace)
        for name in names:
            place = place and place.inside(name)
        return place.holder if place and names else None

    def _is_edited(self, scope: Scope) -> bool:
        old = self.before.by_lineage.get(scope.lineage)
        return scope.is_function and (old is None or self.before.meaning(old) != self.after.meaning(scope))

    def _swap(self, function: FunctionType, version: Version, old: Scope, new: Scope) -> None:
        assert new.code is not None
        was, now = written_defaults(old.node.args), written_defaults(new.node.args)
        held = _held_defaults(function, old)
        kept = {
            name: held[name]
            for name in now.keys() & was.keys() & held.keys()
            if version.shape(was[name]) == self.after.shape(now[name])
        }
        if version is not self.after:
            cells = self._cells(function, new)
            if cells is MISSING or any(_is_local(now[name], new) for name in now.keys() - kept.keys()):
                previous = self.before.by_lineage.get(new.lineage)
                if new in self.edited or (
                    previous and previous.code and previous.code.co_freevars != new.code.co_freevars
                ):
                    why = f"{new.name}() now captures other variables, so those that exist keep the old code"
                    self._progress.needs_restart(self.module, new.node.lineno, why)
                return
            self._progress.changes.set_code(function, new.code, cells)
            self._progress.hooks.follow_function(function, new.node, self._progress.changes)
            self._progress.recoded.update([id(function)] if new in self.edited else ())
        is_same = version.shape(old.node.args) == self.after.shape(new.node.args)
        self._waiting.setdefault(new, []).append(_Live(function, kept, is_same))

    def _cells(self, function: FunctionType, new: Scope) -> Any:
        """MISSING if the new code needs others than FUNCTION has. `super()` needs one that can be made."""
        assert new.code is not None
        had, wanted = function.__code__.co_freevars, new.code.co_freevars
        if had == wanted:
            return function.__closure__
        if {*had} ^ {*wanted} != {"__class__"}:
            return MISSING
        cells = dict(zip(had, function.__closure__ or (), strict=True))
        if "__class__" not in cells:
            if (owner := self._owner(function, new)) is None:
                return MISSING
            cells["__class__"] = CellType(owner)
        return tuple(cells[name] for name in wanted) or None

    def _owner(self, function: FunctionType, scope: Scope) -> type | None:
        outer = scope.parent
        while outer is not None and outer.is_function:
            outer = outer.parent
        holding = (each for each in self._heap.classes if members(each).get(scope.name) is function)
        named = self.class_of(outer)
        return next(holding, None) if named is None else named


def _positional(arguments: ast.arguments) -> list[str]:
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args)]


def _held_defaults(function: FunctionType, scope: Scope) -> dict[str, Any]:
    pairs = zip(reversed(_positional(scope.node.args)), reversed(function.__defaults__ or ()), strict=False)
    return {**dict(pairs), **(function.__kwdefaults__ or {})}


def _is_local(written: ast.expr, scope: Scope) -> bool:
    return any(isinstance(name, ast.Name) and name.id in scope.setting.hidden for name in names_read(written))
