"""Notes a frame's draw calls. It patches pygame's own types, so it is only for a replay that is thrown away."""

from __future__ import annotations

from typing import Any

from ..looking.scope import Scope


class DrawCapture:
    def __init__(self, wanted: dict[str, Any], scope: Scope) -> None:
        self._wanted = wanted

    def finish(self, scope: Scope) -> dict[str, Any]:
        raise NotImplementedError
