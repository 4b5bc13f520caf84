"""Reads and writes a hosted game's constants and class attributes."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Protocol

from .declarations import HOOK_NAME, Declaration, instrument
from .ownership import is_games_own

_LONGEST_TEXT = 200


class Overrides(Protocol):
    """The engine's say in what a name starts out as."""

    def overridden(self, names: list[str]) -> list[str]: ...

    def starting_value(self, tunable: dict[str, Any]) -> Any: ...


class Tunables:
    def __init__(self, overrides: Overrides, sequence_types: Sequence[type] = ()) -> None:
        self.entry_file = ""
        self._overrides = overrides
        self._sequence_types = (tuple, list, *sequence_types)
        self._declared: dict[str, Declaration] = {}
        self._module_of: dict[str, dict[str, Any]] = {}
        self._modules: dict[str, dict[str, Any]] = {}
        self._imported: dict[str, set[str]] = {}
        self._overridden: set[str] = set()
        self._defaults: dict[str, Any] = {}
        self._reported: dict[str, Any] = {}

    def install(self) -> None:
        setattr(builtins, HOOK_NAME, self._assigned)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _OwnModuleFinder(self))

    def compile(self, source: bytes, filename: str, module: str) -> CodeType:
        code, declarations, self._imported[module] = instrument(source, filename, module)
        self._declared.update({declaration.name: declaration for declaration in declarations})
        if declarations:
            self._overridden.update(self._overrides.overridden([declaration.name for declaration in declarations]))
        return code

    def changes(self) -> list[dict[str, Any]]:
        """Describe each tunable that is new or differs since the last call. A null value means it is gone."""
        changed = []
        for name in list(self._module_of):
            value = self._plain(self._read(name))
            previous = self._reported.get(name)
            if value != previous or type(value) is not type(previous):
                self._reported[name] = value
                changed.append(self._describe(name, value))
        return changed

    def write(self, name: str, plain: Any) -> None:
        self._reported.pop(name, None)  # However this goes, the engine hears next what is really there.
        declaration, old = self._declared[name], self._read(name)
        new = self._rebuild(old, plain)
        if declaration.classes:
            setattr(self._owning_class(name), declaration.attribute, new)
        else:
            self._module_of[name][declaration.attribute] = new
            # `from settings import *` left copies in other modules.
            for module, namespace in self._modules.items():
                imports_it = not self._imported.get(module, set()).isdisjoint(("*", declaration.attribute))
                is_copy = imports_it and f"{module}.{declaration.attribute}" not in self._declared
                if is_copy and namespace.get(declaration.attribute, self) is old:
                    namespace[declaration.attribute] = new

    def adopt(self, module: str, namespace: dict[str, Any]) -> None:
        self._modules[module] = namespace

    def _assigned(self, *names: str) -> None:
        frame = sys._getframe(1)
        namespace = frame.f_locals
        if type(namespace) is not dict:  # An Enum's members cannot be assigned twice.
            return
        for name in names:
            attribute = self._declared[name].attribute
            self._module_of[name] = frame.f_globals
            old = namespace.get(attribute)
            value = self._defaults[name] = self._plain(old)
            if value is not None and name in self._overridden:
                starting = self._overrides.starting_value(self._describe(name, value))
                namespace[attribute] = self._rebuild(old, starting)

    def _describe(self, name: str, value: Any) -> dict[str, Any]:
        declaration = self._declared[name]
        return {
            "name": name,
            "value": value,
            "default": self._defaults[name],
            "help": declaration.comment,
            "origin": f"{declaration.file}:{declaration.line}",
        }

    def _owning_class(self, name: str) -> type | None:
        namespace: Any = self._module_of[name]
        owner = None
        for class_name in self._declared[name].classes:
            owner = namespace.get(class_name)
            if not isinstance(owner, type):
                return None
            namespace = vars(owner)
        return owner

    def _read(self, name: str) -> Any:
        declaration = self._declared[name]
        if not declaration.classes:
            return self._module_of[name].get(declaration.attribute)
        owner = self._owning_class(name)
        return None if owner is None else vars(owner).get(declaration.attribute)

    def _plain(self, value: Any) -> Any:
        """The value as JSON holds it, or None if it is not of a tunable kind."""
        if type(value) is bool or _is_number(value) or (type(value) is str and len(value) <= _LONGEST_TEXT):
            return value
        if type(value) in self._sequence_types and 2 <= len(value) <= 4 and all(map(_is_number, value)):
            return list(value)
        return None

    @staticmethod
    def _rebuild(old: Any, plain: Any) -> Any:
        return type(old)(plain) if isinstance(plain, list) else plain


def _is_number(value: Any) -> bool:
    return (type(value) is int and value.bit_length() < 64) or (type(value) is float and math.isfinite(value))


class _InstrumentingLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, tunables: Tunables) -> None:
        super().__init__(name, path)
        self._tunables = tunables

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        self._tunables.adopt(spec.name, vars(module))
        return module

    def get_code(self, fullname: str) -> CodeType:
        # Never through a .pyc: planted calls must not reach a run without Framescope.
        return self._tunables.compile(self.get_data(self.path), self.path, fullname)


class _OwnModuleFinder:
    def __init__(self, tunables: Tunables) -> None:
        self._tunables = tunables

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        origin = spec.origin if spec is not None and type(spec.loader) is SourceFileLoader else None
        if spec is not None and origin and is_games_own(origin, self._tunables.entry_file):
            spec.loader = _InstrumentingLoader(name, origin, self._tunables)
        return spec
