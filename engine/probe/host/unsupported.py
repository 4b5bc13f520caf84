"""Explains why a game cannot start: a missing module or file, or a toolkit that cannot be hosted yet.

Such a toolkit would otherwise open a window of its own and never end a frame.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType

from ..toolkit_table import not_supported
from .launch_advice import Launch, launch_advice

UNSUPPORTED_TOOLKITS = ("arcade", "pyglet")

_launch: Launch | None = None


class LaunchError(Exception):
    """The game could not be started, for a reason that needs no traceback."""


class ToolkitGuard:
    """An import finder that refuses arcade and pyglet's windows. pyglet's other parts, such as audio, are allowed."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name == "pyglet.window" and "pyglet" in sys.modules:
            raise LaunchError(not_supported("pyglet"))
        # The game may have an arcade.py of its own.
        spec = PathFinder.find_spec(name, path) if name == "arcade" else None
        if spec is not None and spec.submodule_search_locations and PathFinder.find_spec("pyglet"):
            raise LaunchError(not_supported("arcade"))


def note_launch(launch: Launch) -> None:
    """Remember how this process's game was started, for `explain_missing`."""
    global _launch
    _launch = launch


def explain_missing(error: BaseException) -> str:
    """Return advice for a module or a file that could not be found, or ""."""
    if _launch is not None and (advice := launch_advice(error, _launch)):
        return advice
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return ""
    if (top := error.name.partition(".")[0]) in UNSUPPORTED_TOOLKITS:
        return not_supported(top).capitalize()
    return (
        f"The interpreter was {sys.executable}. Install what has {top} there (`{sys.executable} -m pip install ...`), "
        "or choose the game's own with --python."
    )
