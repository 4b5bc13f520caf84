"""The table of the game libraries that can be hosted. Importing it imports none of them."""

from __future__ import annotations

from typing import NamedTuple


class ToolkitEntry(NamedTuple):
    """What is known of a library before it has been imported."""

    distribution: str  # the name to give pip
    environment: dict[str, str]  # the variables that the game's process starts with
    runner_module: str | None = None  # a module that runs scripts, as in `python -m MODULE SCRIPT`
    present_calls: tuple[str, ...] = ()  # how the names of the functions that show a picture end
    missing_file_patterns: tuple[str, ...] = ()  # Each finds a file's name in one of the library's error messages.
    has_own_loop: bool = False  # If so, its functions are on the stack, and their variables must not hide the game's.


# pygame is often imported beside another toolkit, for its mixer or its gamepads. It must then be silent and unseen too.
_SDL_UNSEEN = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "SDL_NO_SIGNAL_HANDLERS": "1"}

_PYGLET_MISSING_FILES = (
    r"No such file or directory: '(.+)'",
    r"Resource '(.+)' was not found on the path",
    r"Cannot locate resource : (.+)",
)

# By the name of the library's top-level module.
TOOLKITS = {
    "pygame": ToolkitEntry(
        distribution="pygame-ce",
        environment={
            **_SDL_UNSEEN,
            "SDL_RENDER_DRIVER": "software",  # On Windows, SDL would first try each Direct3D, for no real window.
            "SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": "1",  # Its window never has the focus.
            "PYGAME_HIDE_SUPPORT_PROMPT": "1",
        },
        runner_module="pgzero",
        present_calls=("display.flip", "display.update"),
        missing_file_patterns=(
            r"No file '(.+)' found in working directory",
            r"No such file or directory: '(.+)'",
            r"Couldn't open (.+)",
            r"[Uu]nable to (?:open|read)[\w ]* file '(.+)'",
        ),
    ),
    "pyglet": ToolkitEntry("pyglet", _SDL_UNSEEN, None, ("window.flip",), _PYGLET_MISSING_FILES, has_own_loop=True),
    "arcade": ToolkitEntry("arcade", _SDL_UNSEEN, None, ("window.flip",), _PYGLET_MISSING_FILES, has_own_loop=True),
    "pyxel": ToolkitEntry("pyxel", _SDL_UNSEEN, missing_file_patterns=(r"Failed to open file '(.+)'",)),
}

# The top-level modules of the game libraries that cannot be hosted, with the names that users know them by.
OTHER_TOOLKITS = {
    "direct": "Panda3D",
    "ursina": "Ursina",
    "pyray": "raylib",
    "raylib": "raylib",
    "raylibpy": "raylib",
    "glfw": "GLFW",
    "kivy": "Kivy",
    "sdl2": "PySDL2",
    "turtle": "turtle",
}

PRESENT_CALLS = tuple(call for entry in TOOLKITS.values() for call in entry.present_calls)


def not_supported(what: str) -> str:
    """Return the message for a game that uses WHAT, which no toolkit in the table can host."""
    return f"this game uses {what}, which is not supported yet: Framescope hosts pygame, arcade, pyglet and pyxel."
