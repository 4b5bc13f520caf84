"""The plain data in which the debugger reaches the window."""

from dataclasses import dataclass

from ..probe.transform import Transform

Four = tuple[float, float, float, float]


@dataclass(frozen=True)
class Notice:
    """A message that the window shows, perhaps with a button labelled `offer` that runs `command`."""

    serial: int
    text: str
    tone: str  # good, warning, bad or accent
    offer: str = ""
    command: tuple[str, ...] = ()
    place: tuple[str, int] = ("", 0)  # a file and a line that it is about


@dataclass(frozen=True)
class Outlines:
    """What is drawn over the game's picture, in the game's pixels."""

    selected: Four | None = None
    rects: tuple[Four, ...] = ()
    velocities: tuple[Four, ...] = ()  # a centre, and how far the last frame moved it
    trails: tuple[tuple[tuple[float, float], ...], ...] = ()
    transform: Transform = Transform()  # noqa: RUF009  # from the world to those pixels
