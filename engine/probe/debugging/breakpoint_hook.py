"""Handles `breakpoint()` in a game. There is no terminal for pdb, so the game pauses at the end of the frame."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..objects.scope import stack_locals


class BreakpointHook:
    """Records the first `breakpoint()` call of a frame, with its local variables."""

    def __init__(self) -> None:
        self.locals: dict[str, Any] = {}  # as they were at the breakpoint, for `eval`, until the next frame
        self._where = ""

    def hook(self, *_: Any, **__: Any) -> None:
        """Record the caller's position. This replaces `sys.breakpointhook`."""
        if os.environ.get("PYTHONBREAKPOINT") != "0" and not self._where:
            frame = sys._getframe(1)
            self._where = f"{frame.f_code.co_filename}:{frame.f_lineno}"
            self.locals = stack_locals([frame])

    def frame_began(self) -> None:
        self.locals = {}

    def take(self) -> str:
        """Return and clear the FILE:LINE of the recorded call, or "" if there was none."""
        where, self._where = self._where, ""
        return where
