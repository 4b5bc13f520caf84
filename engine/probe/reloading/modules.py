"""A module of the game's, and what is particular to the way that the game is run."""

from __future__ import annotations

import ast
import os
from dataclasses import dataclass
from types import CodeType
from typing import Any

from ..declarations import hooked_tree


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
    version: Any = None


class Flavour:
    """What a hosted game and a native one each add to a reload."""

    def parse(self, source: bytes, file: str) -> ast.Module:
        return hooked_tree(source, file)
