"""Turns the engine's key and text events into pyglet's, as its X11 window does."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .inputs import WindowEvent

_META = "COMMAND" if sys.platform == "darwin" else "WINDOWS"
# pyglet's names for the keys whose name is not the engine's in capitals.
_KEY_NAMES = {
    "backquote": "GRAVE", "equals": "EQUAL", "leftbracket": "BRACKETLEFT", "rightbracket": "BRACKETRIGHT",
    "quote": "APOSTROPHE", "exclaim": "EXCLAMATION", "quotedbl": "DOUBLEQUOTE", "leftparen": "PARENLEFT",
    "rightparen": "PARENRIGHT", "caret": "ASCIICIRCUM", "printscreen": "PRINT", "lmeta": f"L{_META}",
    "rmeta": f"R{_META}", "kp_period": "NUM_DECIMAL", "kp_minus": "NUM_SUBTRACT", "kp_plus": "NUM_ADD",
    "kp_equals": "NUM_EQUAL", **{digit: f"_{digit}" for digit in "0123456789"},
}  # fmt: skip
_MODIFIERS = {"shift": "MOD_SHIFT", "ctrl": "MOD_CTRL", "alt": "MOD_ALT", "meta": f"MOD_{_META}"}
_LOCKS = {"capslock": "caps", "numlock": "num"}
_LOCK_STATES = {"none": set(), "caps": {"caps"}, "num": {"num"}, "both": {"caps", "num"}}
_MOTIONS = {
    "up": "UP", "down": "DOWN", "left": "LEFT", "right": "RIGHT", "home": "BEGINNING_OF_LINE", "end": "END_OF_LINE",
    "pageup": "PREVIOUS_PAGE", "pagedown": "NEXT_PAGE", "backspace": "BACKSPACE", "delete": "DELETE",
}  # fmt: skip
_SHORTCUT_MOTIONS = {
    "left": "PREVIOUS_WORD", "right": "NEXT_WORD", "home": "BEGINNING_OF_FILE", "end": "END_OF_FILE", "c": "COPY",
    "v": "PASTE",
}  # fmt: skip


def symbol_of(name: str, scancode: int = 0) -> int:
    """Return pyglet's symbol for the engine's key NAME."""
    key = sys.modules["pyglet.window.key"]
    constant = _KEY_NAMES.get(name) or name.upper().replace("KP_", "NUM_")
    return int(getattr(key, constant, None) or key.user_key(scancode or ord(name[0])))


class Keyboard:
    """Keeps the keys that are held. pyglet's `KeyStateHandler` needs no hook, because it follows the events."""

    kinds = ("keydown", "keyup", "text")

    def __init__(self) -> None:
        self.names: dict[int, str] = {}  # the engine's, for each symbol that has been pressed
        self._held: dict[str, int] = {}  # the symbols, by name, because a release has no scancode
        self._locks: set[str] = set()

    @property
    def modifiers(self) -> int:
        key = sys.modules["pyglet.window.key"]
        names = {_MODIFIERS[name[1:]] for name in self._held if name[0] in "lr" and name[1:] in _MODIFIERS}
        return sum(getattr(key, name) for name in names | {f"MOD_{lock.upper()}LOCK" for lock in self._locks})

    def translate(self, window: Any, event: dict[str, Any]) -> Iterator[WindowEvent]:
        """Apply one of the engine's events, and yield pyglet's. Their modifiers are those from before the event."""
        if event["kind"] == "text":
            yield from _typed(event["text"])
            return
        name = event["key"]
        if event.get("locks"):  # They may have been set before the game began, or in another window.
            self._locks = set(_LOCK_STATES[event["locks"]])
        modifiers = self.modifiers
        if event["kind"] == "keyup":
            yield "on_key_release", self._held.pop(name, None) or symbol_of(name), modifiers
            return
        if not event["repeat"]:  # A key that repeats only types.
            symbol = self._held[name] = symbol_of(name, event.get("scancode", 0))
            self.names[symbol] = name
            if name in _LOCKS:
                self._locks ^= {_LOCKS[name]}
            yield "on_key_press", symbol, modifiers
        yield from _editing(name, event["text"], modifiers)


def _editing(name: str, text: str, modifiers: int) -> Iterator[WindowEvent]:
    """Yield the motion or the text of the key NAME."""
    key = sys.modules["pyglet.window.key"]
    is_shortcut = modifiers & (key.MOD_CTRL | key.MOD_ACCEL)
    is_alt = modifiers & key.MOD_ALT
    motion = getattr(key, f"MOTION_{(_SHORTCUT_MOTIONS if is_shortcut else _MOTIONS).get(name)}", None)
    if motion is not None and not is_alt:
        yield "on_text_motion_select" if modifiers & key.MOD_SHIFT else "on_text_motion", motion
    elif bool(is_shortcut) == bool(is_alt) or (is_alt and sys.platform == "darwin"):  # AltGr is both. Option types.
        yield from _typed(text)


def _typed(text: str) -> Iterator[WindowEvent]:
    return (("on_text", character) for character in text if character.isprintable() or character == "\r")
