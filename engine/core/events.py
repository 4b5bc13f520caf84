"""Input events, and the queue in which they wait for the next frame."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from ..probe.frame_request import InputEvent
from .keys import MOUSE_BUTTONS

EventKind = Literal[
    "keydown", "keyup", "text", "mousedown", "mouseup", "mousemove", "mousedelta", "wheel", "focusgained", "focuslost",
    "resize", "quit", "padadded", "padremoved", "padbutton", "padaxis", "padhat",
    "own",  # not input: one that a hosted game posted, or that its timers or sounds did
]  # fmt: skip

CAPACITY = 4096


class Event(NamedTuple):
    """One input event. Each kind uses only some of the fields."""

    kind: EventKind
    key: str = ""  # for a mouse button: mouse1 to mouse5
    text: str = ""
    repeat: bool = False
    button: str = ""
    x: int = 0
    y: int = 0
    wheel: int = 0
    action: str = ""  # what the key was bound to as it went down, so that a replay needs no binds
    pad: int = 0
    control: int = 0  # which of a pad's buttons, axes or hats
    value: float = 0.0
    scancode: int = 0  # the key's place, by SDL's numbers; 0 for where a US keyboard has it
    locks: str = ""  # which of Caps Lock and Num Lock were on before this press: none, caps, num or both, if known
    wheel_x: int = 0  # notches to the right

    def plain(self) -> InputEvent:
        """Return the kind and the fields that this kind uses, for JSON."""
        if self.kind == "own":
            return {"kind": self.key, "name": self.text}
        event: InputEvent = {"kind": self.kind}
        match self.kind:
            case "keydown":
                event.update({"key": self.key, "text": self.text, "repeat": self.repeat})
            case "keyup":
                event["key"] = self.key
            case "text":
                event["text"] = self.text
            case "mousedown" | "mouseup":
                event.update({"button": self.button, "x": self.x, "y": self.y})
            case "mousemove" | "mousedelta" | "resize":
                event.update({"x": self.x, "y": self.y})
            case "wheel":
                event.update({"wheel": self.wheel, "x": self.x, "y": self.y})
            case "padadded" | "padremoved":
                event["pad"] = self.pad
            case "padbutton" | "padaxis":
                event.update({"pad": self.pad, "control": self.control, "value": self.value})
            case "padhat":
                event.update({"pad": self.pad, "control": self.control, "x": self.x, "y": self.y})
        if self.action:
            event["action"] = self.action
        if self.scancode:
            event["scancode"] = self.scancode
        if self.locks:
            event["locks"] = self.locks
        if self.wheel_x:
            event["wheel_x"] = self.wheel_x
        return event

    def fields(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, which is enough to make the event again."""
        return {name: value for name, value in self._asdict().items() if value}


class EventQueue:
    """Holds events until a frame takes them.

    When it is full the oldest event is dropped, unless it is a key's release: the key would stick.
    """

    def __init__(self, down: Iterable[str] = (), pointer: tuple[int, int] = (0, 0)) -> None:
        self.dropped = 0
        self.down = dict.fromkeys(down)  # the keys and buttons that are held once all that waits has been taken
        self.pointer = pointer
        self._events: deque[Event] = deque()
        self._rescued: dict[str, Event] = {}  # by key: releases that did not fit

    @property
    def pending_count(self) -> int:
        return len(self._rescued) + len(self._events)

    @property
    def pending(self) -> tuple[Event, ...]:
        return (*self._rescued.values(), *self._events)

    def post(self, event: Event, merge_moves: bool = False) -> None:
        """Add EVENT. Pressing a key that is held, or releasing one that is not, is ignored."""
        if event.kind in ("keydown", "mousedown"):
            if (event.key in self.down) != event.repeat:
                return
            self.down[event.key] = None
        elif event.kind in ("keyup", "mouseup"):
            if event.key not in self.down:
                return
            del self.down[event.key]
        elif event.kind == "mousemove":
            self.pointer = (event.x, event.y)
            if merge_moves and self._events and self._events[-1].kind == "mousemove":
                self._events.pop()
        if len(self._events) >= CAPACITY:
            self._drop(self._events.popleft())
        self._events.append(event)

    def take_back(self, key: str) -> None:
        """Forget the press that holds KEY down, if it is still waiting."""
        presses = [index for index, event in enumerate(self._events) if event.key == key and not event.repeat]
        if presses and key in self.down:
            self._events = deque(
                event for index, event in enumerate(self._events) if index < presses[-1] or event.key != key
            )
            del self.down[key]

    def release_of(self, key: str) -> Event:
        """Return the event that releases KEY, which may be a mouse button."""
        if key not in MOUSE_BUTTONS:
            return Event("keyup", key)
        return Event("mouseup", key, button=MOUSE_BUTTONS[key], x=self.pointer[0], y=self.pointer[1])

    def take(self) -> tuple[Event, ...]:
        """Remove and return all the events."""
        events = self.pending
        self._events.clear()
        self._rescued.clear()
        return events

    def _drop(self, event: Event) -> None:
        if event.kind in ("keyup", "mouseup") and event.key not in self._rescued:
            self._rescued[event.key] = event
        else:
            self.dropped += 1
