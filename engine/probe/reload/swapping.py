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
from .purity import is_pure
from .report import ReloadReport, reporting_errors_at
from .scopes import LexicalScope
from .versions import Version, all_code


@dataclass
class _LiveFunction:
    """A live function that is waiting for its defaults to be updated."""

    function: FunctionType
    unchanged: dict[str, Any]  # the values of the defaults whose source has not changed
    is_signature_same: bool


class CodeSwap:
    """Moves the live functions of one module from the version BEFORE to the version AFTER."""

    def __init__(self, module: OwnModule, before: Version, after: Version, report: ReloadReport, heap: Heap) -> None:
        self.module = module
        self.before = before
        self.after = after
        self.edited = [] if after is before else [scope for scope in after.root.walk() if self._is_edited(scope)]
        self._report = report
        self._heap = heap
        self._pending: dict[LexicalScope, list[_LiveFunction]] = {}
        self._origins = {
            key: (version, scope) for version in (*after.earlier, after) for key, scope in version.by_code.items()
        }

    def origin(self, code: object) -> tuple[Version, LexicalScope] | None:
        """Return the version and scope that CODE was compiled from, or None if it is not this module's."""
        return self._origins.get(id(code))

    def swap_code(self) -> None:
        """Give every live function of this module its new code."""
        self._report.functions += [f"{self.module.name}.{scope.qualified_name}" for scope in self.edited]
        for function in self._heap.functions:
            origin = self._origins.get(id(function.__code__))
            if origin is not None and origin[1].is_function:
                new = self.after.by_lineage.get(origin[1].lineage)
                if new is not None and new.code is not None:
                    self._swap(function, *origin, new)

    def set_defaults(self, scope: LexicalScope, namespace: Namespace) -> None:
        """Update the defaults of the live functions of SCOPE.

        This comes after `swap_code`, because a default may use a constant that the reload has yet to set.
        """
        report = self._report
        for live in self._pending.pop(scope, ()):
            values = dict(live.unchanged)
            arguments = scope.node.args
            is_same = live.is_signature_same
            for name, written in written_defaults(arguments).items():
                is_stale = report.is_outdated(namespace, written) and not _is_local(written, scope)
                if name not in values or (is_stale and is_pure(written, namespace)):
                    with reporting_errors_at(self.module.file, written.lineno):
                        values[name] = namespace.evaluate(written, self.after)
                    is_same = False
                elif is_stale:
                    why = f"the default of {name} was made once, at the start, and is kept as it is"
                    report.needs_restart(self.module, written.lineno, why)
            if not is_same:
                positional = tuple(values[name] for name in _positional(arguments) if name in values)
                keywords = {
                    namespace.mangled(argument.arg): values[argument.arg]
                    for argument in arguments.kwonlyargs
                    if argument.arg in values
                }
                report.changes.set_attribute(live.function, "__defaults__", positional or None)
                report.changes.set_attribute(live.function, "__kwdefaults__", keywords or None)

    def clear_caches(self) -> None:
        """Clear each `functools.cache` whose results came from old code or old constants."""
        report = self._report
        for cache in self._heap.caches:
            function = vars(cache).get("__wrapped__")
            if type(function) is not FunctionType or (origin := self.origin(function.__code__)) is None:
                continue
            if id(function) not in report.edited_functions and not self._reads_what_changed(function):
                continue
            if id(function) in report.edited_functions or ast.unparse(origin[1].node.args):
                report.changes.make(type(cache).cache_clear, cache, cache)
            elif type(cache).cache_info(cache).currsize:  # With no arguments, it probably holds a singleton.
                why = f"{origin[1].name}() has cached what it made, which is kept as it is"
                report.needs_restart(self.module, self.after.line_from(origin[0], origin[1].node.lineno), why)

    def has_instance(self, owner: type) -> bool:
        return self._heap.has_instance(owner)

    def _reads_what_changed(self, function: FunctionType) -> bool:
        """Return whether FUNCTION, or a game function that it names, is edited or names a replaced value."""
        replaced = {name for _, name in self._report.replaced}
        pending = [function]
        visited = {id(function)}
        while pending:
            current = pending.pop()
            names = {name for code in all_code(current.__code__) for name in code.co_names}
            if id(current) in self._report.edited_functions or not replaced.isdisjoint(names):
                return True
            for called in map(current.__globals__.get, names):
                if type(called) is not FunctionType or id(called) in visited:
                    continue
                if any(id(called.__code__) in version.by_code for version in self._report.versions):
                    visited.add(id(called))
                    pending.append(called)
        return False

    def class_of(self, scope: LexicalScope | None) -> type | None:
        """Return the live class that SCOPE defined, or None if it is missing or local to a function."""
        names: list[str] = []
        while scope is not None and scope.parent is not None:
            if scope.is_function:
                return None
            names.insert(0, scope.name)
            scope = scope.parent
        namespace: Namespace | None = Namespace(self.module, self.module.namespace)
        for name in names:
            namespace = namespace and namespace.inside(name)
        return namespace.holder if namespace and names else None

    def _is_edited(self, scope: LexicalScope) -> bool:
        old = self.before.by_lineage.get(scope.lineage)
        return scope.is_function and (old is None or self.before.meaning(old) != self.after.meaning(scope))

    def _swap(self, function: FunctionType, version: Version, old: LexicalScope, new: LexicalScope) -> None:
        assert new.code is not None
        old_defaults = written_defaults(old.node.args)
        new_defaults = written_defaults(new.node.args)
        held = _held_defaults(function, old)
        unchanged = {
            name: held[name]
            for name in new_defaults.keys() & old_defaults.keys() & held.keys()
            if version.shape(old_defaults[name]) == self.after.shape(new_defaults[name])
        }
        if version is not self.after:
            cells = self._cells(function, new)
            if cells is MISSING or any(
                _is_local(new_defaults[name], new) for name in new_defaults.keys() - unchanged.keys()
            ):
                previous = self.before.by_lineage.get(new.lineage)
                if new in self.edited or (
                    previous and previous.code and previous.code.co_freevars != new.code.co_freevars
                ):
                    why = f"{new.name}() now captures other variables, so those that exist keep the old code"
                    self._report.needs_restart(self.module, new.node.lineno, why)
                return
            self._report.changes.set_code(function, new.code, cells)
            self._report.hooks.follow_function(function, new.node, self._report.changes)
            if new in self.edited:
                self._report.edited_functions.add(id(function))
        is_same = version.shape(old.node.args) == self.after.shape(new.node.args)
        self._pending.setdefault(new, []).append(_LiveFunction(function, unchanged, is_same))

    def _cells(self, function: FunctionType, new: LexicalScope) -> Any:
        """Return the closure for the new code, or `MISSING` if that captures other variables.

        The `__class__` cell that `super()` needs can be added or dropped.
        """
        assert new.code is not None
        old_names = function.__code__.co_freevars
        new_names = new.code.co_freevars
        if old_names == new_names:
            return function.__closure__
        if {*old_names} ^ {*new_names} != {"__class__"}:
            return MISSING
        cells = dict(zip(old_names, function.__closure__ or (), strict=True))
        if "__class__" not in cells:
            if (owner := self._owner(function, new)) is None:
                return MISSING
            cells["__class__"] = CellType(owner)
        return tuple(cells[name] for name in new_names) or None

    def _owner(self, function: FunctionType, scope: LexicalScope) -> type | None:
        """Return the class that FUNCTION is a method of."""
        outer = scope.parent
        while outer is not None and outer.is_function:
            outer = outer.parent
        holding = (kind for kind in self._heap.classes if members(kind).get(scope.name) is function)
        named = self.class_of(outer)
        return next(holding, None) if named is None else named


def _positional(arguments: ast.arguments) -> list[str]:
    return [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]


def _held_defaults(function: FunctionType, scope: LexicalScope) -> dict[str, Any]:
    pairs = zip(reversed(_positional(scope.node.args)), reversed(function.__defaults__ or ()), strict=False)
    return {**dict(pairs), **(function.__kwdefaults__ or {})}


def _is_local(written: ast.expr, scope: LexicalScope) -> bool:
    """Return whether the default WRITTEN reads a local variable of the enclosing code."""
    return any(isinstance(name, ast.Name) and name.id in scope.context.hidden for name in names_read(written))
