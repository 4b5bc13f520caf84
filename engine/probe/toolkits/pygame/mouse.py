"""Replaces `pygame.mouse`, and reports the game's requests for the real pointer: its cursor, grab and position."""

from __future__ import annotations

from typing import Any, NamedTuple

import pygame
from pygame.event import Event

from ...frame_report import FrameReport, ImageCursor
from ...host.lockstep import Lockstep
from .checks import c_int, is_ce_since, require_video
from .display import Display, small_image
from .events import EventQueue
from .patching import replace

_BUTTONS = {"left": 1, "middle": 2, "right": 3, "back": 4, "forward": 5}  # as `get_pressed` counts them
_EVENT_BUTTONS = {4: pygame.BUTTON_X1, 5: pygame.BUTTON_X2}  # In an event, 4 and 5 are the wheel.
_MAX_NOTCHES = 1000  # that become clicks, for one turn of the wheel
_MAX_CURSOR_SIDE = 128
_SYSTEM_CURSORS = 12
_DOUBLE_CLICK_MS = 500  # SDL's defaults
_DOUBLE_CLICK_PIXELS = 32
_COUNTS_CLICKS = is_ce_since(2, 5, 7)
_WHEEL_HAS_POSITION = is_ce_since(2, 5, 8)


class _Click(NamedTuple):
    """The last press of a button, for counting double clicks."""

    at_ms: int
    position: tuple[int, int]
    clicks: int


class Mouse:
    """Stands in for `pygame.mouse`, and turns the engine's mouse events into pygame's."""

    kinds = ("mousemove", "mousedelta", "mousedown", "mouseup", "wheel", "crossing", "warp")

    def __init__(self, lockstep: Lockstep, queue: EventQueue, display: Display) -> None:
        self._lockstep = lockstep
        self._queue = queue
        self._display = display
        self._buttons: set[int] = set()
        self._pressed: set[int] = set()
        self._released: set[int] = set()
        self._clicks: dict[int, _Click] = {}  # each button's last press
        self._position = (0, 0)
        self._moved = (0, 0)  # since the last `get_rel`
        self._is_over = False  # whether the pointer is over the window, as of the last pump
        self._will_be_over = False  # the same, once the pending input has been pumped
        self._has_left = False  # whether the pointer has ever left the window
        self._is_relative = False
        self._is_visible = True
        self._cursor: Any = pygame.cursors.Cursor()
        self._reported_cursor = self._cursor
        self._reported_pointer = (True, False, False)  # visible, grabbed, relative
        self._warp: tuple[int, int] | None = None
        self._sdl = dict(vars(pygame.mouse))  # Under the dummy driver they do nothing but check their arguments.
        queue.on_pump += [self._pressed.clear, self._released.clear]
        replace(
            pygame.mouse, self, "get_pos set_pos get_rel get_pressed get_focused get_just_pressed get_just_released"
        )
        replace(pygame.mouse, self, "set_visible get_visible set_cursor get_cursor set_system_cursor")
        replace(pygame.mouse, self, "set_relative_mode get_relative_mode")
        replace(pygame.event, self, "set_grab get_grab")

    def reset(self) -> None:
        self._is_visible = True
        self._is_relative = False

    def frame_began(self, is_over: bool) -> None:
        """Queue a crossing if the pointer has entered or left the window since the last frame."""
        if is_over != self._will_be_over:
            self._will_be_over = is_over
            self._queue.expect({"kind": "crossing", "is_over": is_over})

    def report(self, report: FrameReport) -> None:
        """Add the changes in the pointer's mode, position and cursor to REPORT."""
        pointer = (self._is_visible, self._is_grabbed(), self.get_relative_mode())
        if pointer != self._reported_pointer:
            self._reported_pointer = pointer
            is_visible, is_grabbed, is_relative = map(bool, pointer)
            report["pointer"] = {"is_visible": is_visible, "is_grabbed": is_grabbed, "is_relative": is_relative}
        if self._warp is not None:
            report["warp"] = self._warp
            self._warp = None
        if self._cursor is not self._reported_cursor:
            report["cursor"] = _describe_cursor(self._cursor)
            self._reported_cursor = self._cursor

    def translate(self, event: dict[str, Any]) -> list[Event]:
        """Apply one of the engine's mouse events, and return the pygame events for it."""
        kind = event["kind"]
        x, y = self._position
        if kind == "crossing":
            return self._crossing_events(event["is_over"])
        if kind == "warp":
            self._position = event["position"]
            return [] if event["is_silent"] else [self._motion(0, 0)]
        if kind == "mousemove":
            self._position = event["x"], event["y"]
            return [self._motion(event["x"] - x, event["y"] - y)]
        if kind == "mousedelta":
            self._position = self._clamp(x + event["x"], y + event["y"])
            return [self._motion(event["x"], event["y"])]
        if kind == "wheel":
            return self._wheel_events(event.get("wheel_x", 0), event["wheel"])
        return [self._click(_BUTTONS[event["button"]], kind == "mousedown")]

    def get_pos(self, *arguments: Any, **named: Any) -> tuple[int, int]:
        self._sdl["get_pos"](*arguments, **named)
        self._lockstep.read_state()
        return self._position

    def set_pos(self, *position: Any) -> None:
        self._sdl["set_pos"](*position)
        while len(position) == 1:  # pygame accepts the pair inside any number of sequences.
            position = position[0]
        self._position = self._warp = self._clamp(int(position[0]), int(position[1]))
        # SDL reports a warp as a motion of no length, except in relative mode.
        self._queue.expect({"kind": "warp", "position": self._position, "is_silent": self.get_relative_mode()})

    def get_rel(self) -> tuple[int, int]:
        self._poll()
        moved, self._moved = self._moved, (0, 0)
        return moved

    def get_pressed(self, *arguments: Any, **named: Any) -> tuple[bool, ...]:
        count = len(self._sdl["get_pressed"](*arguments, **named))
        self._lockstep.read_state()
        return tuple(button in self._buttons for button in range(1, count + 1))

    def get_just_pressed(self) -> tuple[bool, ...]:
        self._poll()
        return tuple(button in self._pressed for button in range(1, 6))

    def get_just_released(self) -> tuple[bool, ...]:
        self._poll()
        return tuple(button in self._released for button in range(1, 6))

    def get_focused(self) -> bool:
        require_video()
        return self._is_over

    def set_visible(self, value: bool, /) -> bool:
        visible = bool(c_int(value))
        require_video()
        was_visible = self._is_visible
        self._is_visible = visible
        self._leave_relative_mode()
        return was_visible

    def get_visible(self) -> bool:
        require_video()
        return self._is_visible and not self._is_relative

    def set_grab(self, grab: bool, /) -> None:
        require_video()
        self._display.is_grabbed = bool(grab) and self._display.is_open
        self._leave_relative_mode()

    def get_grab(self) -> bool:
        require_video()
        return self._is_grabbed()

    def set_relative_mode(self, enable: bool, /) -> None:
        self._is_relative = bool(enable)

    def get_relative_mode(self) -> bool:
        return self._is_relative or (not self._is_visible and self._is_grabbed())

    def set_cursor(self, *description: Any) -> None:
        cursor = pygame.cursors.Cursor(*description)
        require_video()
        if cursor != self._cursor:
            self._check_cursor(cursor)
            self._cursor = cursor

    def set_system_cursor(self, constant: int, /) -> None:
        self.set_cursor(c_int(constant))

    def get_cursor(self) -> Any:
        require_video()
        return pygame.cursors.Cursor(self._cursor)

    def _poll(self) -> None:
        require_video()
        self._lockstep.read_state()

    def _is_grabbed(self) -> bool:
        window = self._display.window
        return self._display.is_grabbed or (window is not None and bool(getattr(window, "grab_mouse", False)))

    def _leave_relative_mode(self) -> None:
        """Undo `set_relative_mode`, as pygame's `set_visible` and `set_grab` do."""
        if pygame.display.get_surface() is not None:
            self._is_relative = False

    def _check_cursor(self, cursor: Any) -> None:
        try:
            self._sdl["set_cursor"](cursor)
        except pygame.error:  # The dummy driver has no cursors, so what SDL would check next is checked here.
            if cursor.type == "system":
                if not 0 <= cursor.data[0] < _SYSTEM_CURSORS:
                    raise
                return
            if cursor.type == "bitmap":
                size, hotspot = cursor.data[:2]
            else:
                hotspot, surface = cursor.data
                size = surface.get_size()
            if not all(0 <= coordinate < side for coordinate, side in zip(hotspot, size, strict=True)):
                raise pygame.error("Cursor hot spot doesn't lie within cursor") from None

    def _clamp(self, x: int, y: int) -> tuple[int, int]:
        width, height = self._display.size
        return max(0, min(x, width - 1)), max(0, min(y, height - 1))

    def _crossing_events(self, is_over: bool) -> list[Event]:
        self._is_over = is_over
        self._has_left |= not is_over
        if not self._has_left:  # The window's opening events include the first entry.
            return []
        crossing = Event(pygame.WINDOWENTER if is_over else pygame.WINDOWLEAVE, window=self._display.window)
        return [Event(pygame.ACTIVEEVENT, gain=int(is_over), state=pygame.APPMOUSEFOCUS), crossing]

    def _motion(self, right: int, down: int) -> Event:
        self._moved = (self._moved[0] + right, self._moved[1] + down)
        buttons = tuple(int(button in self._buttons) for button in (1, 2, 3))
        return self._event(pygame.MOUSEMOTION, rel=(right, down), buttons=buttons)

    def _wheel_events(self, right: int, away: int) -> list[Event]:
        """Return the events for a turn of the wheel. As in pygame 1, a vertical notch also clicks button 4 or 5."""
        button = pygame.BUTTON_WHEELUP if away > 0 else pygame.BUTTON_WHEELDOWN
        notches = range(min(abs(away), _MAX_NOTCHES))
        clicks = [self._button_event(button, is_down, 1) for _ in notches for is_down in (True, False)]
        turn = {"flipped": False, "x": right, "y": away, "precise_x": float(right), "precise_y": float(away)}
        position = {"pos": self._position} if _WHEEL_HAS_POSITION else {}
        return [*clicks, Event(pygame.MOUSEWHEEL, {**turn, "touch": False, **position, "window": self._display.window})]

    def _click(self, button: int, is_down: bool) -> Event:
        last = self._clicks.get(button)
        clicks = last.clicks if last else 1
        if is_down:
            clicks = min(clicks + 1, 255) if last and self._is_repeat_of(last) else 1
            self._clicks[button] = _Click(self._lockstep.now_ms, self._position, clicks)
            self._buttons.add(button)
            self._pressed.add(button)
        else:
            self._buttons.discard(button)
            self._released.add(button)
        return self._button_event(_EVENT_BUTTONS.get(button, button), is_down, clicks)

    def _is_repeat_of(self, click: _Click) -> bool:
        distance = max(abs(now - then) for now, then in zip(self._position, click.position, strict=True))
        return self._lockstep.now_ms - click.at_ms < _DOUBLE_CLICK_MS and distance <= _DOUBLE_CLICK_PIXELS

    def _button_event(self, button: int, is_down: bool, clicks: int) -> Event:
        count = {"clicks": clicks} if _COUNTS_CLICKS else {}
        return self._event(pygame.MOUSEBUTTONDOWN if is_down else pygame.MOUSEBUTTONUP, button=button, **count)

    def _event(self, kind: int, **fields: Any) -> Event:
        return Event(kind, pos=self._position, **fields, touch=False, window=self._display.window)


def _describe_cursor(cursor: Any) -> ImageCursor | int:
    """Return CURSOR for the report: the number of a system cursor, or an image with its hotspot."""
    if cursor.type == "system":
        return int(cursor.data[0])
    if cursor.type == "color":
        hotspot, surface = cursor.data
    else:
        size, hotspot, data, mask = cursor.data
        surface = pygame.Surface(size, pygame.SRCALPHA, 32)
        for bit in range(min(size[0] * size[1], 8 * len(data), 8 * len(mask))):
            is_black, is_opaque = (bits[bit // 8] >> (7 - bit % 8) & 1 for bits in (data, mask))
            if is_black or is_opaque:
                surface.set_at((bit % size[0], bit // size[0]), "black" if is_black else "white")
    return {"hotspot": (int(hotspot[0]), int(hotspot[1])), "image": small_image(surface, _MAX_CURSOR_SIDE)}
