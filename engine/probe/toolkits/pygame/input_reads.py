"""Recognises the ways in which a pygame game reads input, so that a value can be traced back to a key press."""

from __future__ import annotations

from typing import Any

import pygame
import pygame.locals

from ...cause_report import InputRead
from ...causes.inputs import BUTTON_EVENTS, KEY_EVENTS, recognisers
from ...objects.type_adapters import module_of, name_of

_EVENT_KINDS = {
    pygame.KEYDOWN: "keydown",
    pygame.KEYUP: "keyup",
    pygame.TEXTINPUT: "text",
    pygame.MOUSEBUTTONDOWN: "mousedown",
    pygame.MOUSEBUTTONUP: "mouseup",
    pygame.MOUSEMOTION: "mousemove",
    pygame.MOUSEWHEEL: "wheel",
    pygame.JOYBUTTONDOWN: "padbutton",
    pygame.JOYBUTTONUP: "padbutton",
    pygame.JOYAXISMOTION: "padaxis",
    pygame.JOYHATMOTION: "padhat",
    pygame.QUIT: "quit",
}
_MOUSE_CALLS = {
    "get_pos": ["mousemove"],
    "get_rel": ["mousemove", "mousedelta"],
    **dict.fromkeys(("get_pressed", "get_just_pressed", "get_just_released"), BUTTON_EVENTS),
}
_PAD_CALLS = {"get_axis": ["padaxis"], "get_button": ["padbutton"], "get_hat": ["padhat"]}


def install() -> None:
    recognisers.append(_recognise)


def _recognise(owner: Any, name: str, argument: Any) -> InputRead | None:
    kind = type(owner)
    if kind is pygame.event.EventType and owner.type in _EVENT_KINDS:
        return {"kinds": [_EVENT_KINDS[owner.type]], "keys": _key_names(owner.dict.get("key"))}
    if issubclass(kind, pygame.key.ScancodeWrapper) and not name:
        return {"kinds": KEY_EVENTS, "keys": _key_names(argument)}
    if owner is pygame.key and name in ("get_pressed", "get_just_pressed", "get_just_released"):
        return {"kinds": KEY_EVENTS, "keys": _key_names(argument)}
    if owner is pygame.mouse and name in _MOUSE_CALLS:
        return {"kinds": _MOUSE_CALLS[name], "keys": []}
    if name in _PAD_CALLS and name_of(kind).startswith("Joystick"):
        return {"kinds": _PAD_CALLS[name], "keys": []}
    if module_of(kind) == "pgzero.keyboard":
        return {"kinds": KEY_EVENTS, "keys": [name.lower()] if name else _key_names(argument)}
    return None


def _key_names(code: Any) -> list[str]:
    """Return the names of pygame's constants for a key CODE, or else its character."""
    if not issubclass(type(code), int):
        return []
    names = [name[2:] for name, value in vars(pygame.locals).items() if name.startswith("K_") and value == code]
    return names or [chr(code) if 0 < code < 0x110000 else "unknown"]
