"""The game's own modules, and which version of each is in force."""

from __future__ import annotations

from types import CodeType, FrameType
from typing import Any

from .changes import Changes
from .modules import OwnModule, ReloadError

__all__ = ["Codebase", "OwnModule", "ReloadError"]


class Codebase:
    def __init__(self) -> None:
        self.modules: list[OwnModule] = []
        self.substitutes: dict[str, bytes] = {}
        self._last: Changes | None = None

    def forget(self) -> None:
        self.modules.clear()
        self._last = None

    def source_of(self, file: str) -> bytes | None:
        return next((module.source for module in self.modules if module.file == file), None)

    def reload(self, sources: dict[str, bytes], stack: list[FrameType]) -> dict[str, Any]:
        raise NotImplementedError

    def line_now(self, code: CodeType, line: int) -> int:
        return line

    def snapshot(self) -> object:
        return tuple(self.modules), self._last

    def restore(self, snapshot: Any) -> None:
        self.modules[:], self._last = snapshot
