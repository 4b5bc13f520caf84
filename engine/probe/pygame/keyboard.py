"""The keyboard as the game sees it. Posting to SDL would not change its polled state."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pygame
from pygame.event import Event

from ..lockstep import Lockstep
from .display import Display
from .events import Due, EventQueue
from .patching import replace

_LOCKS = {pygame.K_CAPSLOCK: pygame.KMOD_CAPS, pygame.K_NUMLOCK: pygame.KMOD_NUM}
_MODIFIERS = {
    getattr(pygame, f"K_{name}"): getattr(pygame, f"KMOD_{name}")
    for name in ("LSHIFT", "RSHIFT", "LCTRL", "RCTRL", "LALT", "RALT", "LMETA", "RMETA")
}
_SCANCODE_SPELLINGS = {"quote": "APOSTROPHE", "backquote": "GRAVE", "numlock": "NUMLOCKCLEAR"}
_SCANCODE_FLAG = 1 << 30


def _codes(name: str) -> tuple[int, int]:
    """The keycode and scancode of one of the engine's key names, which follow pygame's `K_` constants."""
    key = getattr(pygame, f"K_{name}", None) or getattr(pygame, f"K_{name.upper()}", None) or ord(name[0])
    if key & _SCANCODE_FLAG:
        return key, key & ~_SCANCODE_FLAG
    return key, getattr(pygame, f"KSCAN_{_SCANCODE_SPELLINGS.get(name, name.upper())}", 0)


class KeyStates(tuple[bool, ...]):
    """Like pygame's own: a tuple by scancode that is indexed by keycode."""

    _keys: frozenset[int]

    def __new__(cls, codes: Iterable[tuple[int, int]] = ()) -> KeyStates:
        pairs = list(codes)
        flags = [False] * 512
        for _, scancode in pairs:
            flags[scancode] = True
        states = super().__new__(cls, flags)
        states._keys = frozenset(key for key, _ in pairs)
        return states

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key) if isinstance(key, slice) else key in self._keys

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple.__new__, (KeyStates, tuple(self)), vars(self)


_NO_KEYS = KeyStates()


class Keyboard:
    kinds = ("keydown", "keyup", "text")

    def __init__(self, lockstep: Lockstep, queue: EventQueue, display: Display) -> None:
        self._lockstep = lockstep
        self._display = display
        self._held: set[tuple[int, int]] = set()
        self._held_states: KeyStates | None = _NO_KEYS
        self._pressed: list[tuple[int, int]] = []
        self._released: list[tuple[int, int]] = []
        self._modifiers = self._frame_began_ms = 0
        self._takes_text = True
        self._repeating: tuple[dict[str, Any], int, int] | None = (
            None  # the event, when it went down, and how often since
        )
        queue.sources.append(self._repeats_due)
        replace(pygame.key, self, "get_pressed get_just_pressed get_just_released get_mods set_mods get_focused")
        replace(pygame.key, self, "start_text_input stop_text_input")

    def reset(self) -> None:
        self._takes_text, self._repeating = True, None

    def frame_began(self, now_ms: int) -> None:
        self._frame_began_ms, self._pressed, self._released = now_ms, [], []

    def translate(self, event: dict[str, Any]) -> list[Event]:
        text = event.get("text", "")
        is_shortcut = (
            event["kind"] != "text" and self._modifiers & pygame.KMOD_CTRL and not self._modifiers & pygame.KMOD_ALT
        )
        types = text and text.isprintable() and self._takes_text and not is_shortcut
        made = [Event(pygame.TEXTINPUT, text=text, window=self._display.window)] if types else []
        if event["kind"] == "text":
            return made
        key, scancode = codes = _codes(event["key"])
        down, is_repeat = event["kind"] == "keydown", event.get("repeat")
        if not is_repeat:
            self._change(codes, down)
        elif not _repeat_rate()[0]:
            return made
        fields = {
            "key": key,
            "scancode": scancode,
            "mod": self._modifiers,
            "unicode": text,
            "window": self._display.window,
        }
        if down:
            self._repeating = fields, self._frame_began_ms, 0
        elif self._repeating is not None and self._repeating[0]["key"] == key:
            fields["unicode"], self._repeating = self._repeating[0]["unicode"], None
        return [Event(pygame.KEYDOWN if down else pygame.KEYUP, dict(fields)), *made]

    def get_pressed(self) -> KeyStates:
        self._lockstep.read_state()
        self._held_states = self._held_states or KeyStates(self._held)
        return self._held_states

    def get_just_pressed(self) -> KeyStates:
        self._lockstep.read_state()
        return KeyStates(self._pressed) if self._pressed else _NO_KEYS

    def get_just_released(self) -> KeyStates:
        self._lockstep.read_state()
        return KeyStates(self._released) if self._released else _NO_KEYS

    def get_mods(self) -> int:
        return self._modifiers

    def set_mods(self, mods: int) -> None:
        self._modifiers = mods

    def get_focused(self) -> bool:
        return self._display.has_focus

    def start_text_input(self) -> None:
        self._takes_text = True

    def stop_text_input(self) -> None:
        self._takes_text = False

    def _change(self, codes: tuple[int, int], down: bool) -> None:
        (self._held.add if down else self._held.discard)(codes)
        (self._pressed if down else self._released).append(codes)
        self._held_states, bit = None, _MODIFIERS.get(codes[0], 0)
        self._modifiers = (self._modifiers | bit) ^ _LOCKS.get(codes[0], 0) if down else self._modifiers & ~bit

    def _repeats_due(self) -> list[Due]:
        """pygame makes its own repeats, at the rate of `set_repeat`, and so they follow the game's clock."""
        dues = []
        while self._repeating is not None:
            delay, interval = _repeat_rate()
            fields, began_ms, count = self._repeating
            if not delay or (at_ms := began_ms + delay + count * (interval or delay)) > self._lockstep.now_ms:
                break
            self._repeating = fields, began_ms, count + 1
            dues.append(Due(at_ms, Event(pygame.KEYDOWN, dict(fields)), "repeat"))
        return dues


def _repeat_rate() -> tuple[int, int]:
    return pygame.key.get_repeat() if pygame.display.get_init() else (0, 0)
