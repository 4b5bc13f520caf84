"""A module of the game's, and what is particular to the way that the game is run."""

from __future__ import annotations

import ast
import os
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from ..source.instrument import hooked_tree
from .changes import Changes
from .versions import Version


class ReloadError(Exception):
    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(f"{os.path.basename(file)}:{line}: {' '.join(cause.split())}")
        self.file, self.line = file, line


@dataclass(eq=False)
class OwnModule:
    name: str
    file: str
    namespace: dict[str, Any]
    source: bytes  # the version in force
    first_code: CodeType
    version: Version | None = None  # made at the first reload, as most runs have none


class ReloadHooks:
    """What a hosted game and a native one each add to a reload. A name here is module.NAME or module.Class.attr."""

    declarer: type | None = None  # The class of a setting that is declared, rather than assigned.

    def parse(self, source: bytes, file: str) -> ast.Module:
        return hooked_tree(source, file)

    def attempt(self) -> AbstractContextManager[object]:
        """Entered round all that a reload runs."""
        return nullcontext()

    def redeclare(self, made: Any, neighbours: Iterable[object], changes: Changes) -> object:
        """An edited line has made a `declarer`. Return what its name should hold."""
        return made

    def is_left_alone(self, module: OwnModule, name: str, line: int) -> bool:
        """Whether it is known that NAME is as LINE set it, or as the user has since."""
        return False

    def could_start_as(self, module: OwnModule, name: str, value: Any, inputs: Collection[str]) -> bool:
        """Whether NAME's line gave VALUE, or gives it now only because the user has tuned one of its INPUTS."""
        return False

    def runs_once(self, owner: type, method: str) -> bool:
        return False

    def follow_function(self, function: FunctionType, node: ast.AST, changes: Changes) -> None:
        """FUNCTION now has the code of NODE."""

    def follow_module(self, module: OwnModule, starts: dict[str, Any], changes: Changes) -> None:
        """The reload has got through. STARTS is what each edited assignment gives now."""

    def drop_module(self, module: OwnModule) -> None:
        """It was imported by a reload that then failed."""
