"""What a native game subclasses, and what it is handed."""

import os
import random
from pathlib import Path

from ..core.input import Input
from ..render.draw import Draw
from ..render.image import Image, load_image


class GameEngine:
    """The `engine` argument of a game's callbacks."""

    def __init__(self, seed: int, folder: Path) -> None:
        self.dt = 0.0  # this frame's length in seconds
        self.time = 0.0  # the sum of every dt so far
        self.frame = 0
        self.fps = 0  # frames in the last whole second of running; 0 until there has been one
        self.framebuffer = 0  # for `uses_gl`: bind this where a program with a window would bind 0
        self.input = Input()
        self.random = random.Random(seed)
        self._folder = folder
        self._images: dict[Path, Image] = {}

    def image(self, path: str | os.PathLike[str]) -> Image:
        """Load a picture file, once. A relative PATH starts at the game's folder."""
        file = self._folder / path
        if file not in self._images:
            self._images[file] = load_image(file)
        return self._images[file]


class Game:
    """Subclass this once in the entry file. Only `frame` is required."""

    size: tuple[int, int] = (640, 480)
    fps: float = 60  # 0 is unlimited
    uses_gl = False

    def start(self, engine: GameEngine) -> None:
        """Called once, before the first frame."""

    def frame(self, engine: GameEngine) -> bool | None:
        """Move the game on by `engine.dt`. A true result ends it."""
        raise NotImplementedError

    def render(self, draw: Draw) -> None:
        """Called after `start`, and after every frame."""

    def focus_gained(self, engine: GameEngine) -> None:
        """The game's window has become active."""

    def focus_lost(self, engine: GameEngine) -> None:
        """The game's window is no longer active."""

    def exit_requested(self, engine: GameEngine) -> bool | None:
        """The user asks to close the game. Return False to refuse."""
        return True
