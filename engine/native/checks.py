"""Checks the class attributes of a native game, and raises `FatalError` for one that is wrong."""

import numbers

from ..core.errors import FatalError
from ..core.window_requests import LARGEST_SIDE
from .api import API_VERSION, Game


def checked_size(game: Game) -> tuple[int, int]:
    """Return the game's `size` as two ints."""
    try:
        width, height = game.size
        if all(isinstance(side, numbers.Integral) and 0 < side <= LARGEST_SIDE for side in (width, height)):
            return int(width), int(height)
    except (TypeError, ValueError):
        pass
    raise FatalError(f"the game's `size` must be two whole numbers from 1 to {LARGEST_SIDE}, got {game.size!r}")


def check_version(game: Game) -> None:
    """Check that this engine has the version of the API that the game needs."""
    needed = game.framescope_api
    if type(needed) is not int or needed < 1:
        raise FatalError(f"the game's `framescope_api` must be a whole number from 1, got {needed!r}")
    if needed > API_VERSION:
        raise FatalError(
            f"the game needs version {needed} of the API, and this Framescope has {API_VERSION}: upgrade it"
        )
