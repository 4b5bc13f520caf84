"""Holds the engine's input until the game's loop asks for events, dispatches it, and reports what was handled."""

from __future__ import annotations

import inspect
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ...causes.inputs import being_handled
from ...frame_report import Disposition, EventId, FrameReport, OwnEvent
from ...protocol import RunFrame

WindowEvent = tuple[Any, ...]  # the name of one of pyglet's events, and then its arguments
Translator = Callable[
    [Any, dict[str, Any]], Iterable[WindowEvent]
]  # It takes the window and one of the engine's events.

_CAPACITY = 65535
_MAX_REPORTED = 100  # of the game's own events in one frame
_IDLE_HANDLERS = ("pyglet.window", "arcade.application")  # The modules whose handlers are there to be overridden.


class Inputs:
    """Gives the window's events to the shown window, and the gamepads' to `on_pad`."""

    def __init__(self) -> None:
        self.window: Any = None
        self.translators: dict[str, Translator] = dict.fromkeys(
            ("focusgained", "focuslost", "resize", "quit"), _translate_window_event
        )
        self.on_pad: Callable[[dict[str, Any]], bool] = lambda event: False  # It returns whether the game saw it.
        self._frame = 0
        self._is_over = False
        self._waiting: deque[tuple[dict[str, Any], EventId | None]] = deque(maxlen=_CAPACITY)
        self._own_events: list[OwnEvent] = []
        self._own_count = 0
        self._dispositions: list[tuple[EventId, Disposition]] = []

    def frame_began(self, frame: RunFrame) -> None:
        """Take the input of FRAME."""
        self._frame = frame["number"]
        events = frame["events"]
        if frame["mouse_over"] and not self._is_over:
            first_move = next((event for event in events if event["kind"] == "mousemove"), {"kind": ""})
            self.expect({**first_move, "kind": "enter"})
        self._waiting.extend((dict(event), (self._frame, index)) for index, event in enumerate(events))
        if self._is_over and not frame["mouse_over"]:
            self.expect({"kind": "leave"})
        self._is_over = frame["mouse_over"]

    def expect(self, event: dict[str, Any]) -> None:
        """Add an event that a window system would send by itself."""
        self._waiting.append((event, None))

    def dispatch(self) -> bool:
        """Dispatch the input that is waiting, and return whether there was any."""
        count = len(self._waiting)  # A handler that moves the pointer adds more, which is for the next time.
        for _ in range(count):
            if not self._waiting:  # A handler has run a loop of its own.
                break
            event, event_id = self._waiting.popleft()
            being_handled.append({"kinds": [event["kind"]], "keys": [event["key"]] if "key" in event else []})
            try:
                is_read = self.on_pad(event) if event["kind"].startswith("pad") else self._dispatch_to_window(event)
            finally:
                being_handled.pop()
            if is_read and event_id is not None:
                self._dispositions.append((event_id, "read"))
        return count > 0

    def dispatch_own(self, dispatcher: Any, name: str, arguments: tuple[Any, ...]) -> None:
        """Dispatch an event that the game or one of its sounds has posted, and list it in the frame's report."""
        try:
            if len(self._own_events) < _MAX_REPORTED:
                self._own_count += 1
                event_id = self._frame, -self._own_count
                origin = "sound" if name == "on_eos" else "posted"
                self._own_events.append({"id": event_id, "origin": origin, "name": str(name)})
                if _has_handler(dispatcher, name):
                    self._dispositions.append((event_id, "read"))
            dispatcher.dispatch_event(name, *arguments)
        except ReferenceError:  # As in pyglet, the dispatcher may be a proxy for an object that has gone.
            pass

    def report(self, report: FrameReport) -> None:
        """Add the game's own events, and the new dispositions, to REPORT."""
        if self._own_events:
            report["own_events"], self._own_events = self._own_events, []
        if self._dispositions:
            report["dispositions"], self._dispositions = self._dispositions, []

    def _dispatch_to_window(self, event: dict[str, Any]) -> bool:
        """Return whether the game had a handler for any of the events that EVENT becomes."""
        if (window := self.window) is None:
            return False
        is_read = event["kind"] in ("quit", "resize")  # pyglet itself acts on these.
        was_allowed, window._allow_dispatch_event = window._allow_dispatch_event, True
        try:
            for name, *arguments in self.translators[event["kind"]](window, event):
                is_read |= _has_handler(window, name)
                window.dispatch_event(name, *arguments)
        finally:
            window._allow_dispatch_event = was_allowed
        return is_read


def rebind_handlers(window: Any) -> None:
    """Replace each of WINDOW's handlers that is one of arcade's empty ones, if its view now overrides that."""
    for frame in window._event_stack:
        for name, handler in list(frame.items()):
            method: Any = handler() if isinstance(handler, weakref.WeakMethod) else None
            if method is not None and method.__module__ in _IDLE_HANDLERS and method.__name__ == name:
                now = getattr(method.__self__, name)
                if now != method and inspect.ismethod(now):
                    frame[name] = weakref.WeakMethod(now, partial(window._remove_handler, name))


def _translate_window_event(window: Any, event: dict[str, Any]) -> list[WindowEvent]:
    if event["kind"] != "resize":
        return [({"focusgained": "on_activate", "focuslost": "on_deactivate", "quit": "on_close"}[event["kind"]],)]
    if window._resizable and not window._fullscreen:
        asked = event["x"], event["y"]
        size = map(max, map(min, asked, window._maximum_size or asked), window._minimum_size or (1, 1))
        window._width, window._height = size
        window._recreate(["size"])
    return []


def _has_handler(dispatcher: Any, name: str) -> bool:
    handlers = [frame.get(name) for frame in dispatcher._event_stack] + [getattr(dispatcher, name, None)]
    handlers = [each() if isinstance(each, weakref.WeakMethod) else each for each in handlers]
    return any(each is not None and getattr(each, "__module__", "") not in _IDLE_HANDLERS for each in handlers)
