"""The public API for native games. Nothing else under `framescope` is promised to stay as it is."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core.cvars.variable import Cvar
    from .native.api import Decl, Game, GameEngine
    from .render.draw import Draw
    from .render.image import Image

__all__ = ["Cvar", "Decl", "Draw", "Game", "GameEngine", "Image"]

_HOMES = {
    "Cvar": ".core.cvars.variable",
    "Decl": ".native.api",
    "Draw": ".render.draw",
    "Game": ".native.api",
    "GameEngine": ".native.api",
    "Image": ".render.image",
}


def __getattr__(name: str) -> object:
    # On demand, so that the command line can be read without waiting for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
