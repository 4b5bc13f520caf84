"""Explains why a game cannot start: a missing module or file, or a toolkit that cannot be hosted yet.

Such a toolkit would otherwise open a window of its own and never end a frame.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import ModuleType

from ..toolkit_table import OTHER_TOOLKITS, not_supported
from .launch_advice import Launch, launch_advice

# The modules that lead to a window, with their toolkits. Other parts, such as pyglet's audio, do no harm.
_HOSTED_WINDOWS = {
    "pyglet.window": "pyglet",
    "arcade.application": "arcade",
    **{f"pyxel.pyxel_{name}": "pyxel" for name in ("binding", "wrapper", "extension")},  # the newest version's first
}
_OTHER_WINDOWS = ("direct.showbase.ShowBase", "ursina.main", "raylib.version", "glfw.library", "kivy.core.window")

_launch: Launch | None = None


class LaunchError(Exception):
    """The game could not be started, for a reason that needs no traceback."""


class ToolkitGuard:
    """An import finder that refuses the windows of every toolkit but the one that is hooked."""

    def __init__(self, hooked: str) -> None:
        self._hooked = hooked

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name in _OTHER_WINDOWS:
            raise LaunchError(not_supported(OTHER_TOOLKITS[name.partition(".")[0]]))
        toolkit = _HOSTED_WINDOWS.get(name, self._hooked)
        is_hooked = toolkit == self._hooked or {toolkit, self._hooked} == {"pyglet", "arcade"}  # They share hooks.
        is_games_own = toolkit == "arcade" and "pyglet" not in sys.modules  # It may have a package of that name.
        if not (is_hooked or is_games_own):
            raise LaunchError(
                f"this game uses {toolkit}, but its imports made it look like a {self._hooked} game. "
                f"Add --toolkit {toolkit}."
            )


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
    if (top := error.name.partition(".")[0]) in OTHER_TOOLKITS:
        return "T" + not_supported(OTHER_TOOLKITS[top])[1:]
    return (
        f"The interpreter was {sys.executable}. Install what has {top} there (`{sys.executable} -m pip install ...`), "
        "or choose the game's own with --python."
    )
