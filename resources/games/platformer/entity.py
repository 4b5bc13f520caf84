"""A thing in a level. All but its place is read from its decl when it is needed, so saving the decl changes it."""

from typing import NamedTuple

from framescope.engine import Decl


class Entity(NamedTuple):
    """A gem, spikes or a door: its decl, and its position in the level."""

    kind: Decl
    x: int
    y: int

    @property
    def touch(self) -> str:
        """What touching it does: collect, hurt or leave."""
        return self.kind.get("touch", "")

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Its hitbox in the level, as x, y, width and height."""
        x, y, width, height = self.kind.get("box", (0.0, 0.0, 24.0, 24.0))
        return self.x + x, self.y + y, width, height
