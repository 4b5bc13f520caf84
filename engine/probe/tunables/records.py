"""The records of a tunable and of the module that assigns it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..source.instrument import Declaration, Instrumented

UNREPORTED = object()  # It equals no value, so the tunable is included in the next list of changes.


@dataclass(eq=False)
class TunedModule:
    """One of the game's modules, with the assignments that were found in it."""

    name: str
    file: str
    namespace: dict[str, Any]
    compiled: Instrumented  # the current version
    original_declarations: list[Declaration]  # of the first version; the inserted calls pass indexes into this list

    def current_declaration(self, declaration: Declaration, among: list[Declaration]) -> Declaration | None:
        """Return the current counterpart of DECLARATION, which is one of AMONG, or None if it was removed."""
        if among is self.compiled.declarations:
            return declaration
        old = [other for other in among if other.name == declaration.name]
        new = [other for other in self.compiled.declarations if other.name == declaration.name]
        if not new:
            return None
        return new[old.index(declaration)] if len(old) == len(new) and declaration in old else new[-1]


@dataclass
class Tunable:
    """A constant or class attribute that the user can change."""

    declaration: Declaration  # the assignment that ran last
    module: TunedModule
    default: Any
    reported: Any = None  # the value that the engine last received, or `UNREPORTED`
    twin: Tunable | None = None  # the same name in a second copy of the file, if that is both run and imported
    tuned: Any = None  # the value that the user last set
