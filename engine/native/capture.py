"""Notes where in a native game's source each of a frame's draw calls was made."""

from typing import Any

from ..probe.looking.scope import Scope
from ..render.draw import Draw


class DrawCapture:
    def __init__(self, wanted: dict[str, Any], scope: Scope) -> None:
        self.draw = Draw()  # what `render` is handed

    def finish(self, scope: Scope) -> dict[str, Any]:
        raise NotImplementedError
