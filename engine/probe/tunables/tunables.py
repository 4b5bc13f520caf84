"""Reads and writes a hosted game's constants and class attributes."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.machinery import PathFinder
from types import CodeType, FrameType, FunctionType
from typing import Any, Protocol

from ..determinism.stable_hash import hash_by_counter
from ..ownership import is_games_own
from ..protocol import Tunable as TunableDescription
from ..reload.changes import MISSING
from ..reload.codebase import Codebase, OwnModule
from ..reload.defaults import class_value, follow_in_constructors, is_slot
from ..source.instrument import ASSIGNED_HOOK, CLASS_HOOK, DEFAULTS_HOOK, instrument
from ..source.own_modules import OwnModuleFinder
from .defaults import Defaults
from .records import UNREPORTED, Tunable, TunedModule
from .reload_hooks import HostedReloadHooks
from .uses import Use, why_stale

_MAX_TEXT_LENGTH = 200  # A longer string is data, not a setting.
_MAX_EDITED_LENGTH = 1 << 20  # for a string that is already a tunable


class OverrideSource(Protocol):
    """Supplies the values that tunables start with in place of those in the source."""

    def overridden(self, names: list[str]) -> list[str]:
        """Return those of NAMES that have an override."""

    def starting_value(self, tunable: TunableDescription) -> Any:
        """Return the value that the described tunable starts with."""

    def compiled(self, module: str, filename: str, source: bytes) -> None:
        """Called with the source of each of the game's modules, before it runs."""


class Tunables:
    """Registers each tunable as the game assigns it, and reads and writes it afterwards."""

    def __init__(self, overrides: OverrideSource, sequence_types: Sequence[type] = ()) -> None:
        self.entry_file = ""
        self.is_live: Callable[[], bool] = lambda: True
        self._overrides = overrides
        self._sequence_types = (tuple, list, *sequence_types)
        self._modules: list[TunedModule] = []
        self._tunables: dict[str, Tunable] = {}
        self._overridden: set[str] = set()
        self._defaults = Defaults()
        self.codebase = Codebase(
            HostedReloadHooks(self._modules, self._tunables, self._defaults, self._read, self._plain)
        )

    def install(self) -> None:
        """Install the hooks that instrumented code calls, and the finder that instruments the game's modules."""
        hooks = {ASSIGNED_HOOK: self._on_assigned, CLASS_HOOK: hash_by_counter, DEFAULTS_HOOK: self._defaults.decorator}
        vars(builtins).update(hooks)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), OwnModuleFinder(self.is_own, self.compile))

    def is_own(self, filename: str) -> bool:
        """Return whether FILENAME is the game's own code."""
        return is_games_own(filename, self.entry_file)

    def compile(self, source: bytes, filename: str, module: str, namespace: dict[str, Any]) -> CodeType:
        """Instrument and register one of the game's modules, and return its code."""
        reloads_itself = self.is_live() and any(
            loaded.file == filename and loaded.name == module for loaded in self.codebase.modules
        )
        if not reloads_itself:
            source = self.codebase.source_to_compile(filename, source)
        self._overrides.compiled("__main__" if namespace.get("__name__") == "__main__" else module, filename, source)
        compiled = instrument(source, filename, module, len(self._modules))
        self._modules.append(TunedModule(module, filename, namespace, compiled, compiled.declarations))
        self.codebase.modules.append(OwnModule(module, filename, namespace, source, compiled.code))
        names = list(dict.fromkeys(declaration.name for declaration in compiled.declarations))
        if names:
            self._overridden.update(self._overrides.overridden(names))
        return compiled.code

    def changes(self, everything: bool) -> list[TunableDescription]:
        """Describe each tunable that is new or differs since the last call. A null value means it is gone."""
        changed = []
        for tunable in list(self._tunables.values()):
            value = self._plain(self._read(tunable), is_known=tunable.default is not None)
            if everything or value != tunable.reported or type(value) is not type(tunable.reported):
                tunable.reported = value
                changed.append(_describe(tunable, value))
        return changed

    def write(self, name: str, plain: Any, stack: list[FrameType]) -> list[str]:
        """Set the tunable NAME, and return the reasons why parts of the game still have the old value."""
        tunable = self._tunables[name]
        tunable.reported = UNREPORTED  # Even if the write fails, the engine is sent the actual value next.
        if tunable.twin is not None:
            self._write(tunable.twin, plain, stack)
        return self._write(tunable, plain, stack)

    def _declares(self, module: TunedModule, attribute: str) -> bool:
        return f"{module.name}.{attribute}" in self._tunables

    def _write(self, tunable: Tunable, plain: Any, stack: list[FrameType]) -> list[str]:
        attribute = tunable.declaration.attribute
        old = self._read(tunable)
        new = _rebuild(old, plain)
        tunable.tuned = plain
        if (owner := self._owning_class(tunable)) is not None:
            if not is_slot(owner, attribute):
                setattr(owner, attribute, new)
            follow_in_constructors(owner, attribute, old, new)
            spellings = {module: {attribute} for module in self._modules}
        else:
            spellings = self._spellings(tunable, old)
            for module, names in spellings.items():
                module.namespace.update(dict.fromkeys(names, new))

        def is_copy(function: FunctionType, written: str) -> bool:
            home = next(
                (module for module in self._modules if module.namespace is function.__globals__), tunable.module
            )
            return written in spellings.get(home, ()) or (written == attribute and not self._declares(home, attribute))

        self._defaults.follow(is_copy, old, new)
        return list(dict.fromkeys(self._stale_uses(tunable, spellings, stack)))

    def _spellings(self, tunable: Tunable, old: Any) -> dict[TunedModule, set[str]]:
        """Return the names that a module's variable has in each module, since `from settings import *` makes copies."""
        attribute = tunable.declaration.attribute
        spellings = {}
        for module in self._modules:
            imported = module.compiled.imported
            names = imported.get(attribute, set()) | ({attribute} if "*" in imported else set())
            spellings[module] = {
                name
                for name in names
                if module.namespace.get(name, MISSING) is old and not self._declares(module, name)
            }
        return spellings | {tunable.module: {attribute}}

    def _stale_uses(
        self, tunable: Tunable, spellings: dict[TunedModule, set[str]], stack: list[FrameType]
    ) -> list[str]:
        """Return a reason for each place that has read TUNABLE and will not read it again."""
        declaration = tunable.declaration
        reasons = []
        owners = {"self", "cls", declaration.classes[-1]} if declaration.classes else set()
        for module in self._modules:
            named_owners = {use.owner for use in module.uses_of(declaration.attribute)}
            owners |= {name for name in named_owners if _is_module_of(module.namespace.get(name), tunable.module)}
            uses = [use for use in module.uses_of(declaration.attribute) if use.owner in owners]
            if not declaration.classes:
                uses += [use for name in spellings[module] for use in module.uses_of(name) if not use.owner]
            elif module is tunable.module:
                named = module.uses_of(declaration.attribute)
                uses += [use for use in named if not use.owner and use.classes == declaration.classes]
            reasons += [
                why_stale(use, module.file, stack, self._uses_of) for use in sorted(uses, key=lambda use: use.line)
            ]
        return list(filter(None, reasons))

    def _uses_of(self, name: str) -> list[tuple[Use, str]]:
        return [(use, module.file) for module in self._modules for use in module.uses_of(name)]

    def _main(self) -> TunedModule | None:
        return next((module for module in self._modules if module.namespace is vars(sys.modules["__main__"])), None)

    def _on_assigned(self, key: int, *indexes: int) -> None:
        """Register the names that a statement has just assigned, and apply their overrides.

        Instrumented code calls this.
        """
        namespace = sys._getframe(1).f_locals
        module = self._modules[key]
        if type(namespace) is not dict:  # An Enum's members cannot be assigned twice.
            return
        for original in (module.original_declarations[index] for index in indexes):
            declaration = module.current_declaration(original, module.original_declarations) or replace(
                original, literals=()
            )
            old = namespace.get(declaration.attribute)
            tunable = Tunable(declaration, module, self._plain(old), UNREPORTED)
            first = self._tunables.get(declaration.name)
            if first is not None and first.module.namespace is not module.namespace and first.module is self._main():
                first.twin = tunable
            else:
                self._tunables[declaration.name] = tunable
            if tunable.default is not None and declaration.name in self._overridden:
                starting = self._overrides.starting_value(_describe(tunable, tunable.default))
                namespace[declaration.attribute] = _rebuild(old, starting)
                tunable.tuned = self._plain(namespace[declaration.attribute], is_known=True)

    @staticmethod
    def _owning_class(tunable: Tunable) -> type | None:
        namespace: Any = tunable.module.namespace
        owner = None
        for class_name in tunable.declaration.classes:
            owner = namespace.get(class_name)
            if not isinstance(owner, type):
                return None
            namespace = vars(owner)
        return owner

    def _read(self, tunable: Tunable) -> Any:
        if not tunable.declaration.classes:
            return tunable.module.namespace.get(tunable.declaration.attribute)
        owner = self._owning_class(tunable)
        return None if owner is None else class_value(owner, tunable.declaration.attribute)

    def _plain(self, value: Any, is_known: bool = False) -> Any:
        """Return VALUE in its JSON form, or None if it is not of a tunable type."""
        if (
            type(value) is bool
            or _is_number(value)
            or (type(value) is str and len(value) <= (_MAX_EDITED_LENGTH if is_known else _MAX_TEXT_LENGTH))
        ):
            return value
        if type(value) in self._sequence_types and 2 <= len(value) <= 4 and all(map(_is_number, value)):
            return list(value)
        return None


def _describe(tunable: Tunable, value: Any) -> TunableDescription:
    declaration = tunable.declaration
    return {
        "name": declaration.name,
        "value": value,
        "default": tunable.default,
        "help": declaration.comment,
        "file": declaration.file,
        "line": declaration.line,
        "literals": list(declaration.literals),
        "digest": tunable.module.compiled.digest,
    }


def _is_module_of(value: object, module: TunedModule) -> bool:
    return type(value) is type(sys) and vars(value) is module.namespace


def _rebuild(old: Any, plain: Any) -> Any:
    """Convert a value from its JSON form to the type of OLD."""
    return type(old)(plain) if isinstance(plain, list) else plain


def _is_number(value: Any) -> bool:
    return (type(value) is int and value.bit_length() < 64) or (type(value) is float and math.isfinite(value))
