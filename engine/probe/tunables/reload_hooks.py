"""Keeps a hosted game's tunables in step with its source."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from types import FunctionType
from typing import Any

from ..reload.changes import MISSING, Changes
from ..reload.modules import OwnModule, ReloadHooks
from ..source.instrument import FUNCTIONS, Declaration, Instrumented, hooked_tree, instrument, named_defaults
from .defaults import Defaults
from .uses import Use, index_uses


@dataclass(eq=False)
class TunedModule:
    name: str
    file: str
    namespace: dict[str, Any]
    compiled: Instrumented  # the version in force
    planted: list[Declaration]  # What the calls in its top level give indexes into, however it is edited.

    @cached_property
    def uses(self) -> dict[str, list[Use]]:
        return index_uses(self.compiled.source)

    def uses_of(self, name: str) -> list[Use]:
        """Parsing every module would make the first change to a cvar a hitch."""
        return self.uses.get(name, []) if not name.isascii() or name.encode() in self.compiled.source else []

    def in_force(self, declaration: Declaration, among: list[Declaration]) -> Declaration | None:
        """What has become of one from the version that AMONG is of."""
        if among is self.compiled.declarations:
            return declaration
        old, new = (
            [each for each in side if each.name == declaration.name] for side in (among, self.compiled.declarations)
        )
        if not new:
            return None
        return new[old.index(declaration)] if len(old) == len(new) and declaration in old else new[-1]


@dataclass
class Tunable:
    declaration: Declaration  # the assignment that ran last
    module: TunedModule
    default: Any
    reported: Any = None
    twin: Tunable | None = None  # in the same file, if that is both run and imported
    tuned: Any = None  # what the user last made it


@dataclass
class HostedFlavour(ReloadHooks):
    modules: list[TunedModule]
    tunables: dict[str, Tunable]
    defaults: Defaults
    read: Callable[[Tunable], Any]
    plain: Callable[[Any], Any]

    def parse(self, source: bytes, file: str) -> ast.Module:
        return hooked_tree(source, file, follows_defaults=True)

    def is_left_alone(self, module: OwnModule, name: str, line: int) -> bool:
        tunable = self._find(name, module.namespace)
        if tunable is None or tunable.declaration.line != line:
            return False
        value = self.plain(self.read(tunable))
        return value is not None and value in (tunable.default, tunable.tuned)

    def could_start_as(self, module: OwnModule, name: str, value: Any, inputs: Collection[str]) -> bool:
        tunable = self._find(name, module.namespace)
        tuned = (key.rpartition(".")[2] for key, each in self.tunables.items() if each.tuned is not None)
        return tunable is not None and (self.plain(value) == tunable.default or any(each in inputs for each in tuned))

    def follow_function(self, function: FunctionType, node: ast.AST, changes: Changes) -> None:
        old, new = self.defaults.pairs_of(function), tuple(named_defaults(node)) if isinstance(node, FUNCTIONS) else ()
        if old != new:
            changes.make(lambda pairs: self.defaults.decorator(*pairs)(function), old, new)

    def follow_module(self, module: OwnModule, starts: dict[str, Any], changes: Changes) -> None:
        tuned = next(each for each in reversed(self.modules) if each.namespace is module.namespace)
        before = tuned.compiled.declarations
        if is_edited := tuned.compiled.source != module.source:
            changes.set_attribute(tuned, "compiled", instrument(module.source, module.file, module.name, 0))
            changes.bind(vars(tuned), "uses", MISSING)
        latest = {declaration.name: declaration for declaration in tuned.compiled.declarations}
        for name in dict.fromkeys(each.name for each in (*before, *latest.values())) if is_edited else starts:
            if (tunable := self._find(name, module.namespace)) is not None:
                # A name that stays when its line has gone has no literal to write to.
                now = tuned.in_force(tunable.declaration, before) or replace(tunable.declaration, literals=())
                changes.set_attribute(tunable, "declaration", now)
                changes.set_attribute(tunable, "reported", self)
                if name in starts:
                    changes.set_attribute(tunable, "default", self.plain(starts[name]))
            elif name in latest and (tunable := self._make(latest[name], tuned)) is not None:
                if name in self.tunables:
                    changes.set_attribute(self.tunables[name], "twin", tunable)
                else:
                    changes.bind(self.tunables, name, tunable)

    def drop_module(self, module: OwnModule) -> None:
        for name, tunable in list(self.tunables.items()):
            if tunable.module.namespace is module.namespace:
                del self.tunables[name]
            elif tunable.twin is not None and tunable.twin.module.namespace is module.namespace:
                tunable.twin = None

    def _find(self, name: str, namespace: dict[str, Any]) -> Tunable | None:
        first = self.tunables.get(name)
        return next(
            (each for each in (first, first and first.twin) if each and each.module.namespace is namespace), None
        )

    def _make(self, declaration: Declaration, module: TunedModule) -> Tunable | None:
        tunable = Tunable(declaration, module, None, self)
        tunable.default = self.plain(self.read(tunable))
        return None if tunable.default is None else tunable
