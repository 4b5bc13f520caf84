"""Keeps a hosted game's tunables up to date when its source is reloaded."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from ..reload.changes import Changes
from ..reload.modules import OwnModule, ReloadHooks
from ..source.instrument import FUNCTIONS, Declaration, hooked_tree, instrument, named_defaults
from .defaults import Defaults
from .records import UNREPORTED, Tunable, TunedModule


@dataclass
class HostedReloadHooks(ReloadHooks):
    """Tells a reload which values the user has tuned, and updates the tunables afterwards."""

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
        tuned = (key.rpartition(".")[2] for key, other in self.tunables.items() if other.tuned is not None)
        return tunable is not None and (self.plain(value) == tunable.default or any(other in inputs for other in tuned))

    def follow_function(self, function: FunctionType, node: ast.AST, changes: Changes) -> None:
        old = self.defaults.pairs_of(function)
        new = tuple(named_defaults(node)) if isinstance(node, FUNCTIONS) else ()
        if old != new:
            changes.make(lambda pairs: self.defaults.decorator(*pairs)(function), old, new)

    def follow_module(self, module: OwnModule, starts: dict[str, Any], changes: Changes) -> None:
        tuned = next(other for other in reversed(self.modules) if other.namespace is module.namespace)
        before = tuned.compiled.declarations
        is_edited = tuned.compiled.source != module.source
        if is_edited:
            changes.set_attribute(tuned, "compiled", instrument(module.source, module.file, module.name, 0)[0])
        latest = {declaration.name: declaration for declaration in tuned.compiled.declarations}
        declared_names = dict.fromkeys(declaration.name for declaration in (*before, *latest.values()))
        names = declared_names if is_edited else starts
        for name in names:
            if (tunable := self._find(name, module.namespace)) is not None:
                # A name that stays when its line has gone has no literal to write to.
                current = tuned.current_declaration(tunable.declaration, before) or replace(
                    tunable.declaration, literals=()
                )
                changes.set_attribute(tunable, "declaration", current)
                changes.set_attribute(tunable, "reported", UNREPORTED)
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
        """Return the tunable NAME, or its twin, whichever belongs to the module with NAMESPACE."""
        tunable = self.tunables.get(name)
        if tunable is not None and tunable.module.namespace is not namespace:
            tunable = tunable.twin
        return tunable if tunable is not None and tunable.module.namespace is namespace else None

    def _make(self, declaration: Declaration, module: TunedModule) -> Tunable | None:
        tunable = Tunable(declaration, module, None, UNREPORTED)
        tunable.default = self.plain(self.read(tunable))
        return None if tunable.default is None else tunable
