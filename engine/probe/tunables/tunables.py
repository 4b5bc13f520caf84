"""Reads and writes a hosted game's constants and class attributes."""

from __future__ import annotations

import builtins
import math
import sys
from _thread import RLock
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.machinery import PathFinder
from types import CodeType, FunctionType
from typing import Any, Protocol

from ..determinism.stable_hash import hash_by_counter
from ..numbers.catalog import Amount, Catalog
from ..numbers.numbers import Numbers
from ..ownership import is_games_own
from ..protocol import Tunable as TunableDescription
from ..reload.changes import MISSING
from ..reload.codebase import Codebase
from ..reload.defaults import class_value, follow_in_constructors, is_slot
from ..source.instrument import ASSIGNED_HOOK, CLASS_HOOK, DEFAULTS_HOOK, Declaration, instrument
from ..source.own_modules import OwnModuleFinder
from .defaults import Defaults
from .records import UNREPORTED, Tunable, TunedModule
from .reload_hooks import HostedReloadHooks

_MAX_TEXT_LENGTH = 200  # A longer string is data, not a setting.
_MAX_EDITED_LENGTH = 1 << 20  # for a string that is already a tunable


class OverrideSource(Protocol):
    """Supplies the values that tunables start with in place of those in the source."""

    def overridden(self, names: list[str]) -> list[str]:
        """Return those of NAMES that have an override."""

    def starting_value(self, tunable: TunableDescription) -> Any:
        """Return the value that the described tunable starts with."""

    def starting_numbers(self, catalog: Catalog) -> dict[str, Amount]:
        """Return the values that the numbers of a module start with, for those that have an override."""

    def compiled(self, module: str, filename: str, source: bytes) -> None:
        """Called with the source of each of the game's modules, before it runs."""


class Tunables:
    """Registers each tunable as the game assigns it, and reads and writes it afterwards."""

    def __init__(self, overrides: OverrideSource, sequence_types: Sequence[type] = ()) -> None:
        self.entry_file = ""
        self.is_live: Callable[[], bool] = lambda: True
        self._overrides = overrides
        self._sequence_types = sequence_types  # A toolkit may add to them, as the game imports its parts.
        self._modules: list[TunedModule] = []
        self._tunables: dict[str, Tunable] = {}
        self._overridden: set[str] = set()
        self._ended_modules = 0  # how many of the first modules are from before the game started itself again
        self._defaults = Defaults()
        self._compiling = RLock()  # A module's hooks name it by its index, and two threads may import at once.
        numbers = Numbers(has_constants=True)
        numbers.starting_values = overrides.starting_numbers
        hooks = HostedReloadHooks(self._modules, self._tunables, self._defaults, self._read, self._plain)
        self.codebase = Codebase(hooks, numbers)

    def install(self) -> None:
        """Install the hooks that instrumented code calls, and the finder that instruments the game's modules."""
        hooks = {ASSIGNED_HOOK: self._on_assigned, CLASS_HOOK: hash_by_counter, DEFAULTS_HOOK: self._defaults.decorator}
        vars(builtins).update(hooks)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), OwnModuleFinder(self.is_own, self.compile))

    def is_own(self, filename: str) -> bool:
        """Return whether FILENAME is the game's own code."""
        return is_games_own(filename, self.entry_file)

    def begin_again(self) -> None:
        """Take note that the game is about to run from its first line again. It keeps its code and its tuned values."""
        self._ended_modules = len(self._modules)

    def compile(self, source: bytes, filename: str, module: str, namespace: dict[str, Any]) -> CodeType:
        """Instrument and register one of the game's modules, and return its code."""
        earlier = [
            index
            for index, loaded in enumerate(self.codebase.modules)
            if loaded.file == filename and loaded.name == module
        ]
        if earlier and earlier[-1] < self._ended_modules:
            source = self.codebase.modules[earlier[-1]].source
        elif not (earlier and self.is_live()):  # If it is, the game is reloading the module by itself.
            source = self.codebase.source_to_compile(filename, source)
        self._overrides.compiled("__main__" if namespace.get("__name__") == "__main__" else module, filename, source)
        with self._compiling:
            compiled, tree = instrument(source, filename, module, len(self._modules))
            code = self.codebase.add(module, filename, namespace, source, tree)
            self._modules.append(TunedModule(module, filename, namespace, compiled, compiled.declarations))
        names = list(dict.fromkeys(declaration.name for declaration in compiled.declarations))
        if names:
            self._overridden.update(self._overrides.overridden(names))
        return code

    def changes(self, everything: bool) -> list[TunableDescription]:
        """Describe each tunable that is new or differs since the last call. A null value means it is gone."""
        changed = []
        for tunable in list(self._tunables.values()):
            value = self._plain(self._read(tunable), is_known=tunable.default is not None)
            if everything or value != tunable.reported or type(value) is not type(tunable.reported):
                tunable.reported = value
                changed.append(_describe(tunable, value))
        return changed

    def snapshot(self) -> object:
        """Return a value from which `restore` can bring back the present modules and tunables."""
        twins = [tunable.twin for tunable in self._tunables.values() if tunable.twin is not None]
        fields = [(tunable, vars(tunable).copy()) for tunable in (*self._tunables.values(), *twins)]
        return list(self._modules), dict(self._tunables), fields

    def restore(self, snapshot: Any) -> None:
        self._modules[:], tunables, fields = snapshot
        self._tunables.clear()
        self._tunables.update(tunables)
        for tunable, values in fields:
            vars(tunable).update(values)

    def declaration_of(self, name: str) -> Declaration | None:
        """Return where the tunable NAME is assigned, or None if there is no such tunable."""
        tunable = self._tunables.get(name)
        return (
            None if tunable is None or self._plain(self._read(tunable), is_known=True) is None else tunable.declaration
        )

    def old_and_new(self, name: str, plain: Any) -> tuple[Any, Any]:
        """Return the value of the tunable NAME, and PLAIN as a value of that type."""
        old = self._read(self._tunables[name])
        return old, _rebuild(old, plain)

    def write(self, name: str, plain: Any) -> None:
        """Set the tunable NAME, with its imported copies and the default arguments that were taken from it."""
        tunable = self._tunables[name]
        tunable.reported = UNREPORTED  # Even if the write fails, the engine is sent the actual value next.
        if tunable.twin is not None:
            self._write(tunable.twin, plain)
        self._write(tunable, plain)

    def _declares(self, module: TunedModule, attribute: str) -> bool:
        return f"{module.name}.{attribute}" in self._tunables

    def _write(self, tunable: Tunable, plain: Any) -> None:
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
            if self._ended_modules and first is not None:  # The engine's starting value is that of frame 0.
                if first.tuned is not None and tunable.default is not None:
                    tunable.tuned = first.tuned
                    namespace[declaration.attribute] = _rebuild(old, first.tuned)
            elif tunable.default is not None and declaration.name in self._overridden:
                starting = self._overrides.starting_value(_describe(tunable, tunable.default))
                namespace[declaration.attribute] = _rebuild(old, starting)
                tunable.tuned = self._plain(namespace[declaration.attribute], is_known=True)
            if declaration.name in self.codebase.numbers.awaited:  # It was set before its module was imported.
                tunable.tuned = namespace[declaration.attribute] = self.codebase.numbers.awaited.pop(declaration.name)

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
        is_sequence = type(value) in (tuple, list) or type(value) in self._sequence_types
        if is_sequence and 2 <= len(value) <= 4 and all(map(_is_number, value)):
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
        "expression": tunable.module.compiled.expressions.get(declaration.name, 0),
    }


def _rebuild(old: Any, plain: Any) -> Any:
    """Convert a value from its JSON form to the type of OLD."""
    if not isinstance(plain, list):
        return plain
    # A named tuple's own constructor takes its items one by one.
    return tuple.__new__(type(old), plain) if issubclass(type(old), tuple) else type(old)(plain)


def _is_number(value: Any) -> bool:
    return (type(value) is int and value.bit_length() < 64) or (type(value) is float and math.isfinite(value))
