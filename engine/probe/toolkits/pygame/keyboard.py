"""Replaces `pygame.key`. Posting events to SDL would not do, because that does not change the polled state."""

from __future__ import annotations

from typing import Any, NamedTuple

import pygame
from pygame.event import Event

from ...host.lockstep import Lockstep
from .checks import c_int, require_video
from .display import Display
from .events import EventQueue, TimedEvent
from .key_states import Key, key_states
from .patching import replace

_LOCKS = {pygame.K_CAPSLOCK: pygame.KMOD_CAPS, pygame.K_NUMLOCK: pygame.KMOD_NUM}
_BOTH_LOCKS = pygame.KMOD_CAPS | pygame.KMOD_NUM
_LOCK_STATES = {"none": 0, "caps": pygame.KMOD_CAPS, "num": pygame.KMOD_NUM, "both": _BOTH_LOCKS}
_MODIFIERS = {
    getattr(pygame, f"K_{name}"): getattr(pygame, f"KMOD_{name}")
    for name in ("LSHIFT", "RSHIFT", "LCTRL", "RCTRL", "LALT", "RALT", "LMETA", "RMETA")
}
_SCANCODE_SPELLINGS = {"quote": "APOSTROPHE", "backquote": "GRAVE", "numlock": "NUMLOCKCLEAR"}
_SCANCODE_FLAG = 1 << 30
_KEYPAD_SIGNS = {
    pygame.K_KP_PERIOD: ".",
    pygame.K_KP_DIVIDE: "/",
    pygame.K_KP_MULTIPLY: "*",
    pygame.K_KP_MINUS: "-",
    pygame.K_KP_PLUS: "+",
    pygame.K_KP_ENTER: "\r",
    pygame.K_KP_EQUALS: "=",
}
_CONTROL_DIGITS = {"2": "", "3": "\x1b", "4": "\x1c", "5": "\x1d", "6": "\x1e", "7": "\x1f", "8": "\x7f"}


def _key(name: str, scancode: int) -> Key:
    """Return the key for an engine's key name, which follows pygame's `K_` constants. SCANCODE 0 means US."""
    if name == "unknown":  # such as a dead key
        return Key(_SCANCODE_FLAG, scancode)
    if name == "menu" and scancode:  # A PC's Menu key is SDL's Application key, not `K_MENU`.
        return Key(scancode | _SCANCODE_FLAG, scancode)
    constant = f"K_{name}" if len(name) == 1 else f"K_{name.upper()}"
    code = getattr(pygame, constant, None) or ord(name[0])
    if code & _SCANCODE_FLAG:
        return Key(code, scancode or code & ~_SCANCODE_FLAG)
    return Key(code, scancode or getattr(pygame, f"KSCAN_{_SCANCODE_SPELLINGS.get(name, name.upper())}", 0))


def _unicode_without_text(code: int, modifiers: int) -> str:
    """Return an event's `unicode` for a key that typed nothing. pygame then goes by the keycode."""
    if code >= 128:
        return _KEYPAD_SIGNS.get(code, "")
    character = chr(code)
    if modifiers & pygame.KMOD_CTRL:
        if character.isalpha() or character in "@[\\]^_":
            return chr(code & 0x1F).strip("\0")
        return _CONTROL_DIGITS.get(character, character)
    is_capital = bool(modifiers & pygame.KMOD_SHIFT) != bool(modifiers & pygame.KMOD_CAPS)
    return character.upper() if is_capital else character


class _Repeating(NamedTuple):
    """The state of the held key that is repeating."""

    fields: dict[str, Any]  # of the event
    began_ms: int
    repeats: int


class Keyboard:
    """Stands in for `pygame.key`, and turns the engine's key and text events into pygame's."""

    kinds = ("keydown", "keyup", "text")

    def __init__(self, lockstep: Lockstep, queue: EventQueue, display: Display) -> None:
        self._lockstep = lockstep
        self._display = display
        self._held: dict[str, Key] = {}  # by name, because a release has no scancode
        self._typed: dict[str, str] = {}  # what each held key typed
        self._no_keys = key_states(())
        self._held_states: pygame.key.ScancodeWrapper | None = None  # a cache of `get_pressed`
        self._pressed: list[Key] = []  # in the last pump
        self._released: list[Key] = []
        self._modifiers = 0
        self._is_text_input_on = True
        self._repeating: _Repeating | None = None
        queue.sources.append(self._repeats_due)
        queue.on_pump.append(self._forget_changes)
        replace(pygame.key, self, "get_pressed get_just_pressed get_just_released get_mods set_mods get_focused")
        replace(pygame.key, self, "start_text_input stop_text_input")

    def reset(self) -> None:
        self._is_text_input_on = True
        self._repeating = None

    def translate(self, event: dict[str, Any]) -> list[Event]:
        """Apply one of the engine's key or text events, and return the pygame events for it."""
        if event["kind"] == "text":
            return self._text_input(event["text"])
        if event["kind"] == "keyup":
            return [self._release(event["key"])]
        is_shortcut = self._modifiers & pygame.KMOD_CTRL and not self._modifiers & pygame.KMOD_ALT
        typed = [] if is_shortcut else self._text_input(event["text"])
        name = event["key"]
        key = self._held.get(name) or _key(name, event.get("scancode", 0))
        if not event["repeat"]:
            self._press(name, key, event.get("locks", ""))
        elif not _repeat_rate()[0]:  # The game has not turned key repeat on.
            return typed
        self._typed[name] = event["text"] if typed else ""
        fields = self._event_fields(key, self._typed[name])
        self._repeating = _Repeating(fields, self._lockstep.now_ms, 0)
        return [Event(pygame.KEYDOWN, dict(fields)), *typed]

    def get_pressed(self) -> pygame.key.ScancodeWrapper:
        self._poll()
        if self._held_states is None:
            self._held_states = key_states(self._held.values())
        return self._held_states

    def get_just_pressed(self) -> pygame.key.ScancodeWrapper:
        self._poll()
        return key_states(self._pressed) if self._pressed else self._no_keys

    def get_just_released(self) -> pygame.key.ScancodeWrapper:
        self._poll()
        return key_states(self._released) if self._released else self._no_keys

    def get_mods(self) -> int:
        require_video()
        return self._modifiers

    def set_mods(self, mods: int, /) -> None:
        modifiers = c_int(mods) & 0xFFFF
        require_video()
        self._modifiers = modifiers

    def get_focused(self) -> bool:
        require_video()
        return self._display.has_focus and self._display.is_open

    def start_text_input(self) -> None:
        self._is_text_input_on = True

    def stop_text_input(self) -> None:
        self._is_text_input_on = False

    def _poll(self) -> None:
        require_video()
        self._lockstep.read_state()

    def _forget_changes(self) -> None:
        self._pressed.clear()
        self._released.clear()

    def _text_input(self, text: str) -> list[Event]:
        if text and text.isprintable() and self._is_text_input_on:
            return [Event(pygame.TEXTINPUT, text=text, window=self._display.window)]
        return []

    def _press(self, name: str, key: Key, locks: str) -> None:
        self._held[name] = key
        self._held_states = None
        self._pressed.append(key)
        if locks:  # They may have been set before the game began, or in another window.
            self._modifiers = self._modifiers & ~_BOTH_LOCKS | _LOCK_STATES[locks]
        self._modifiers |= _MODIFIERS.get(key.code, 0)
        self._modifiers ^= _LOCKS.get(key.code, 0)

    def _release(self, name: str) -> Event:
        key = self._held.pop(name, None) or _key(name, 0)
        self._held_states = None
        self._released.append(key)
        self._modifiers &= ~_MODIFIERS.get(key.code, 0)
        if self._repeating is not None and self._repeating.fields["key"] == key.code:
            self._repeating = None
        return Event(pygame.KEYUP, self._event_fields(key, self._typed.pop(name, "")))

    def _event_fields(self, key: Key, typed: str) -> dict[str, Any]:
        return {
            "unicode": typed or _unicode_without_text(key.code, self._modifiers),
            "key": key.code,
            "mod": self._modifiers,
            "scancode": key.scancode,
            "window": self._display.window,
        }

    def _repeats_due(self) -> list[TimedEvent]:
        """Return the key repeats that are due. pygame makes its own, so they follow the game's clock."""
        due_events = []
        while self._repeating is not None:
            delay, interval = _repeat_rate()
            fields, began_ms, repeats = self._repeating
            at_ms = began_ms + delay + repeats * (interval or delay)
            if not delay or at_ms > self._lockstep.now_ms:
                break
            self._repeating = _Repeating(fields, began_ms, repeats + 1)
            due_events.append(TimedEvent(at_ms, Event(pygame.KEYDOWN, dict(fields)), "repeat"))
        return due_events


def _repeat_rate() -> tuple[int, int]:
    """Return the game's key repeat delay and interval in ms. A delay of 0 means that keys do not repeat."""
    return pygame.key.get_repeat() if pygame.display.get_init() else (0, 0)
