"""What a game asks of the window that shows it."""

from dataclasses import dataclass

LARGEST_SIDE = 8192  # of a window or an image, in pixels


@dataclass(frozen=True)
class Bitmap:
    """An icon or a cursor."""

    width: int
    height: int
    rgba: bytes
    hotspot: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class WindowRequests:
    """The pointer's mode and shape, the icon, and whether the window can be resized."""

    shows_pointer: bool = True
    grabs_pointer: bool = False
    is_relative: bool = False  # It wants movements, not places.
    cursor: Bitmap | int = 0  # or the number of one of SDL's
    warp: tuple[int, int, int] = (0, 0, 0)  # how often it has moved the pointer, and where to last
    icon: Bitmap | None = None
    is_resizable: bool = False
    scale: int = 1  # how many times the picture's size a standalone window is; 0 for most of the screen
