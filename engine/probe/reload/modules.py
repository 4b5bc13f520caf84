"""The record of one of the game's modules, and the hooks through which each kind of game extends a reload."""

from __future__ import annotations

import ast
import os
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from ..numbers.numbers import ModuleNumbers
from ..source.instrument import hooked_tree
from .changes import Changes
from .versions import Version


class ReloadError(Exception):
    """A reload failed at a line of a file, and changed nothing."""

    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(f"{os.path.basename(file)}:{line}: {' '.join(cause.split())}")
        self.file = file
        self.line = line


@dataclass(eq=False)
class OwnModule:
    """A loaded module that is the game's own code, not a library."""

    name: str
    file: str
    namespace: dict[str, Any]
    source: bytes  # the current version
    first_code: CodeType  # as it was imported
    numbers: ModuleNumbers  # of the current version
    version: Version | None = None  # made at the first reload, as most runs have none


class ReloadHooks:
    """The steps of a reload that differ between hosted and native games.

    A NAME here has the form module.NAME or module.Class.attr.
    """

    declarer: type | None = None  # The class of a setting that is declared, rather than assigned.

    def parse(self, source: bytes, file: str) -> ast.Module:
        """Parse SOURCE, adding the same decorators as an import would."""
        return hooked_tree(source, file)

    def attempt(self) -> AbstractContextManager[object]:
        """Return a context manager that wraps the whole reload."""
        return nullcontext()

    def redeclare(self, declared: Any, neighbours: Iterable[object], changes: Changes) -> object:
        """Return the object to bind when an edited line has created DECLARED, an instance of `declarer`."""
        return declared

    def is_left_alone(self, module: OwnModule, name: str, line: int) -> bool:
        """Return whether NAME is known to hold the value that LINE gave it, or one that the user set."""
        return False

    def could_start_as(self, module: OwnModule, name: str, value: Any, inputs: Collection[str]) -> bool:
        """Return whether NAME started as VALUE, or VALUE differs only because the user tuned one of its INPUTS."""
        return False

    def runs_once(self, owner: type, method: str) -> bool:
        """Return whether METHOD runs only once for each instance of OWNER, as a constructor does."""
        return False

    def follow_function(self, function: FunctionType, node: ast.AST, changes: Changes) -> None:
        """Called after FUNCTION has been given the code of NODE."""

    def follow_module(self, module: OwnModule, starts: dict[str, Any], changes: Changes) -> None:
        """Called for each module at the end of a reload. STARTS has the new value of each edited assignment."""

    def drop_module(self, module: OwnModule) -> None:
        """Called for a module that was imported by a reload that then failed."""
