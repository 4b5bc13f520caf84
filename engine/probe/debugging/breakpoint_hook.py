"""`breakpoint()` in a game. There is no terminal for pdb to wait on, so it pauses the game at the end of the frame."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..objects.scope import stack_locals


class Breakpoints:
    def __init__(self) -> None:
        self.locals: dict[str, Any] = {}  # as they were at the breakpoint, for `eval`, until the next frame
        self._where = ""

    def hook(self, *_: Any, **__: Any) -> None:
        if os.environ.get("PYTHONBREAKPOINT") != "0" and not self._where:
            frame = sys._getframe(1)
            self._where, self.locals = f"{frame.f_code.co_filename}:{frame.f_lineno}", stack_locals([frame])

    def frame_began(self) -> None:
        self.locals = {}

    def take(self) -> str:
        """Where the first one since the last call was."""
        where, self._where = self._where, ""
        return where
