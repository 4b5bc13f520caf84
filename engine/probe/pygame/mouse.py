"""The mouse as the game sees it, and what it wants of the real pointer."""

from __future__ import annotations

from typing import Any

import pygame
from pygame.event import Event

from ..lockstep import Lockstep
from .display import Display, small_image
from .events import EventQueue
from .patching import replace

_BUTTONS = {"left": 1, "middle": 2, "right": 3}
_NOT_AN_EVENT = 1 << 20  # an index that no input has
_MOST_CLICKS = 10  # for one turn of the wheel
_LARGEST_CURSOR = 128


class Mouse:
    kinds = ("mousemove", "mousedelta", "mousedown", "mouseup", "wheel")

    def __init__(self, lockstep: Lockstep, queue: EventQueue, display: Display) -> None:
        self._lockstep = lockstep
        self._queue = queue
        self._display = display
        self._buttons: set[int] = set()
        self._pressed: set[int] = set()
        self._released: set[int] = set()
        self._position = self._moved = (0, 0)
        self._is_over = self._has_left = self._is_relative = False
        self._visible = True
        self._cursor: Any = pygame.cursors.Cursor()
        self._reported_cursor = self._cursor
        self._reported = (True, False, False)
        self._warp: tuple[int, int] | None = None
        replace(
            pygame.mouse, self, "get_pos set_pos get_rel get_pressed get_focused get_just_pressed get_just_released"
        )
        replace(pygame.mouse, self, "set_visible get_visible set_cursor get_cursor set_system_cursor")
        replace(pygame.mouse, self, "set_relative_mode get_relative_mode")
        replace(pygame.event, self, "set_grab get_grab")

    def frame_began(self, is_over: bool) -> None:
        self._pressed, self._released = set(), set()
        if is_over != self._is_over and (self._has_left or not is_over):
            crossing = Event(pygame.WINDOWENTER if is_over else pygame.WINDOWLEAVE, window=self._display.window)
            self._queue.post_input([Event(pygame.ACTIVEEVENT, gain=int(is_over), state=1), crossing], _NOT_AN_EVENT)
            self._has_left = True
        self._is_over = is_over

    def report(self, report: dict[str, Any]) -> None:
        grabs = self._display.grabs if self._display.window is None else self.get_grab()
        if (wanted := (self._visible, grabs, self._is_relative or (grabs and not self._visible))) != self._reported:
            report["pointer"] = self._reported = wanted
        if self._warp is not None:
            report["warp"], self._warp = self._warp, None
        if self._cursor is not self._reported_cursor:
            report["cursor"], self._reported_cursor = _describe_cursor(self._cursor), self._cursor

    def translate(self, event: dict[str, Any]) -> list[Event]:
        kind, (x, y) = event["kind"], self._position
        if kind in ("mousemove", "mousedelta"):
            step = (event["x"], event["y"]) if kind == "mousedelta" else (event["x"] - x, event["y"] - y)
            self._position = (
                self._inside(x + step[0], y + step[1]) if kind == "mousedelta" else (event["x"], event["y"])
            )
            self._moved = (self._moved[0] + step[0], self._moved[1] + step[1])
            buttons = tuple(int(button in self._buttons) for button in (1, 2, 3))
            return [self._event(pygame.MOUSEMOTION, rel=step, buttons=buttons)]
        if kind == "wheel":
            notches = event["wheel"]
            turn = {"x": 0, "y": notches, "precise_x": 0.0, "precise_y": float(notches), "flipped": False}
            wheel = Event(pygame.MOUSEWHEEL, **turn, which=0, touch=False, window=self._display.window)
            clicks = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) * min(abs(notches), _MOST_CLICKS)
            return [
                wheel,
                *(self._event(click, button=4 if notches > 0 else 5) for click in clicks),
            ]  # As pygame 1 did.
        button, down = _BUTTONS[event["button"]], kind == "mousedown"
        (self._buttons.add if down else self._buttons.discard)(button)
        (self._pressed if down else self._released).add(button)
        return [self._event(pygame.MOUSEBUTTONDOWN if down else pygame.MOUSEBUTTONUP, button=button, clicks=1)]

    def get_pos(self, desktop: bool = False) -> tuple[int, int]:
        self._lockstep.read_state()
        return self._position

    def set_pos(self, *position: Any) -> None:
        x, y = position[0] if len(position) == 1 else position
        self._position = self._warp = self._inside(int(x), int(y))

    def get_rel(self) -> tuple[int, int]:
        self._lockstep.read_state()
        moved, self._moved = self._moved, (0, 0)
        return moved

    def get_pressed(self, num_buttons: int = 3, desktop: bool = False) -> tuple[bool, ...]:
        self._lockstep.read_state()
        return tuple(button in self._buttons for button in range(1, num_buttons + 1))

    def get_just_pressed(self) -> tuple[bool, ...]:
        self._lockstep.read_state()
        return tuple(button in self._pressed for button in range(1, 6))

    def get_just_released(self) -> tuple[bool, ...]:
        self._lockstep.read_state()
        return tuple(button in self._released for button in range(1, 6))

    def get_focused(self) -> bool:
        return self._is_over

    def set_visible(self, value: bool) -> bool:
        was, self._visible = self._visible, bool(value)
        return was

    def get_visible(self) -> bool:
        return self._visible and not self._is_relative

    def set_grab(self, grab: bool) -> None:
        self._display.grabs = bool(grab)

    def get_grab(self) -> bool:
        return self._display.grabs or bool(getattr(self._display.window, "grab_mouse", False))

    def set_relative_mode(self, enable: bool) -> None:
        self._is_relative = bool(enable)

    def get_relative_mode(self) -> bool:
        return self._is_relative or (self.get_grab() and not self._visible)

    def set_cursor(self, *description: Any) -> None:
        """The dummy driver has no system cursors, and would raise."""
        cursor = pygame.cursors.Cursor(*description)
        self._cursor = self._cursor if cursor == self._cursor else cursor

    set_system_cursor = set_cursor

    def get_cursor(self) -> Any:
        return pygame.cursors.Cursor(self._cursor)

    def _inside(self, x: int, y: int) -> tuple[int, int]:
        width, height = self._display.size
        return max(0, min(x, width - 1)), max(0, min(y, height - 1))

    def _event(self, kind: int, **fields: Any) -> Event:
        return Event(kind, pos=self._position, touch=False, window=self._display.window, **fields)


def _describe_cursor(cursor: Any) -> dict[str, Any]:
    if cursor.type == "system":
        return {"system": int(cursor.data[0])}
    if cursor.type == "color":
        hotspot, surface = cursor.data
    else:
        size, hotspot, data, mask = cursor.data
        surface = pygame.Surface(size, pygame.SRCALPHA, 32)
        for bit in range(min(size[0] * size[1], 8 * len(data), 8 * len(mask))):
            is_black, is_opaque = (bits[bit // 8] >> (7 - bit % 8) & 1 for bits in (data, mask))
            if is_black or is_opaque:
                surface.set_at((bit % size[0], bit // size[0]), "black" if is_black else "white")
    return {"hotspot": [int(side) for side in hotspot], "image": small_image(surface, _LARGEST_CURSOR)}
