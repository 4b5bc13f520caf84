"""The keyboard and mouse as the game sees them. Posting to SDL would not change their polled state."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pygame
from pygame.event import Event

from ..lockstep import Lockstep
from .events import EventQueue
from .patching import replace

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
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


class Devices:
    def __init__(self, lockstep: Lockstep, queue: EventQueue) -> None:
        self._lockstep = lockstep
        self._queue = queue
        self._held: set[tuple[int, int]] = set()
        self._held_states = self._just_pressed = self._just_released = _NO_KEYS
        self._buttons: set[int] = set()
        self._position = self._position_at_last_rel = (0, 0)
        self._mouse_over = False
        self._delivered: list[Event] = []
        replace(pygame.key, self, "get_pressed get_just_pressed get_just_released get_mods get_focused", "key_")
        replace(pygame.mouse, self, "get_pos set_pos get_rel get_pressed get_focused", "mouse_")
        replace(pygame.mouse, self, "get_just_pressed get_just_released", "mouse_")

    def deliver(self, events: list[dict[str, Any]], mouse_over: bool) -> None:
        self._mouse_over = mouse_over
        if not events and not self._delivered:
            return
        self._delivered = [made for event in events for made in self._translate(event)]
        self._held_states = KeyStates(self._held)
        self._just_pressed, self._just_released = (
            KeyStates((event.key, event.scancode) for event in self._delivered if event.type == kind)
            for kind in (pygame.KEYDOWN, pygame.KEYUP)
        )
        for event in self._delivered:
            self._queue.post(Event(event.type, dict(event.dict)))  # A copy, since some games rewrite events.

    def _translate(self, event: dict[str, Any]) -> list[Event]:
        kind = event["kind"]
        if kind in ("keydown", "keyup"):
            return self._key_events(event, kind == "keydown")
        if kind == "mousemove":
            (x, y), self._position = self._position, (event["x"], event["y"])
            buttons = tuple(int(button in self._buttons) for button in (1, 2, 3))
            return [self._mouse_event(pygame.MOUSEMOTION, rel=(event["x"] - x, event["y"] - y), buttons=buttons)]
        if kind in ("mousedown", "mouseup"):
            button, down = _BUTTONS[event["button"]], kind == "mousedown"
            (self._buttons.add if down else self._buttons.discard)(button)
            return [self._mouse_event(pygame.MOUSEBUTTONDOWN if down else pygame.MOUSEBUTTONUP, button=button)]
        if kind == "wheel":
            notches = event["wheel"]
            wheel = Event(pygame.MOUSEWHEEL, x=0, y=notches, precise_x=0.0, precise_y=float(notches), flipped=False)
            button = 4 if notches > 0 else 5  # pygame 1 games still expect these.
            clicks = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
            return [wheel, *(self._mouse_event(click, button=button) for click in clicks)]
        if kind in ("focusgained", "focuslost"):
            gained = kind == "focusgained"
            window_event = pygame.WINDOWFOCUSGAINED if gained else pygame.WINDOWFOCUSLOST
            return [Event(pygame.ACTIVEEVENT, gain=int(gained), state=pygame.APPINPUTFOCUS), Event(window_event)]
        return [Event(pygame.QUIT)]

    def _key_events(self, event: dict[str, Any], down: bool) -> list[Event]:
        key, scancode = codes = _codes(event["key"])
        text = event.get("text", "")
        (self._held.add if down else self._held.discard)(codes)
        made = []
        if not event.get("repeat") or (pygame.display.get_init() and pygame.key.get_repeat()[0]):
            kind = pygame.KEYDOWN if down else pygame.KEYUP
            made.append(Event(kind, key=key, scancode=scancode, mod=self.key_get_mods(), unicode=text, window=None))
        if down and text and text.isprintable():
            made.append(Event(pygame.TEXTINPUT, text=text, window=None))
        return made

    def _mouse_event(self, kind: int, **fields: Any) -> Event:
        return Event(kind, pos=self._position, touch=False, window=None, **fields)

    def key_get_pressed(self) -> KeyStates:
        self._lockstep.read_state()
        return self._held_states

    def key_get_just_pressed(self) -> KeyStates:
        self._lockstep.read_state()
        return self._just_pressed

    def key_get_just_released(self) -> KeyStates:
        self._lockstep.read_state()
        return self._just_released

    def key_get_mods(self) -> int:
        return sum(_MODIFIERS.get(key, 0) for key, _ in self._held)

    def key_get_focused(self) -> bool:
        return True

    def mouse_get_pos(self, desktop: bool = False) -> tuple[int, int]:
        self._lockstep.read_state()
        return self._position

    def mouse_set_pos(self, *position: Any) -> None:
        x, y = position[0] if len(position) == 1 else position
        self._position = self._position_at_last_rel = (int(x), int(y))

    def mouse_get_rel(self) -> tuple[int, int]:
        self._lockstep.read_state()
        (x, y), self._position_at_last_rel = self._position_at_last_rel, self._position
        return self._position[0] - x, self._position[1] - y

    def mouse_get_pressed(self, num_buttons: int = 3, desktop: bool = False) -> tuple[bool, ...]:
        self._lockstep.read_state()
        return tuple(button in self._buttons for button in range(1, num_buttons + 1))

    def mouse_get_just_pressed(self) -> tuple[bool, ...]:
        return self._buttons_in(pygame.MOUSEBUTTONDOWN)

    def mouse_get_just_released(self) -> tuple[bool, ...]:
        return self._buttons_in(pygame.MOUSEBUTTONUP)

    def mouse_get_focused(self) -> bool:
        return self._mouse_over

    def _buttons_in(self, kind: int) -> tuple[bool, ...]:
        self._lockstep.read_state()
        buttons = {event.button for event in self._delivered if event.type == kind}
        return (*(button in buttons for button in (1, 2, 3)), False, False)
