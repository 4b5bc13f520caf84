"""Replaces `pygame.event` with a queue of our own, so that the game sees only the input that the engine gave it.

The queue also reports each event's disposition: whether it was read, cleared, blocked or dropped.
"""

from __future__ import annotations

import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from time import sleep
from typing import Any, NamedTuple

import pygame
from pygame.event import Event

from ...frame_report import Disposition, EventId, FrameReport, OwnEvent
from ...host.lockstep import Lockstep
from ...threads.answers import Answers
from ...threads.arrival_order import Mailbox
from .checks import IS_CE, c_int, require_video
from .patching import replace

_CAPACITY = 65535  # the same as SDL's queue
_MAX_REPORTED = 100  # of the game's own events in one frame
_at_ms = attrgetter("at_ms")


class TimedEvent(NamedTuple):
    """An event that a timer or a sound has made, with the virtual time at which it did."""

    at_ms: int
    event: Event
    origin: str


EventSource = Callable[[], list[TimedEvent]]  # It gives the events that have become due since its last call.


class _Incoming(NamedTuple):
    """An input event from the engine that the game has not pumped yet."""

    event: dict[str, Any]
    frame: int
    position: int | None  # in that frame's input


class _Entry(NamedTuple):
    """An event in the queue."""

    event: Event
    event_id: EventId | None
    is_posted: bool  # by the game or a timer, and not by the window system


class _Timer(NamedTuple):
    """A timer that the game has started with `pygame.time.set_timer`."""

    event: int | Event
    due_ms: int
    interval_ms: int
    loops_left: int  # 0 or less if it repeats for ever


class EventQueue:
    """Stands in for `pygame.event`, and records what the game does with each event."""

    def __init__(self, lockstep: Lockstep, answers: Answers) -> None:
        self.frame = 0
        self.sources: list[EventSource] = [self._timers_due]
        self.translators: dict[str, Callable[[dict[str, Any]], list[Event]]] = {}  # by the kind of input
        self.on_pump: list[Callable[[], None]] = []  # These reset the "just pressed" and "just released" states.
        self.on_sdl_event: Callable[[Event], None] = lambda event: None
        self.before_blocking: Callable[[], Event | None] = lambda: None
        self._lockstep = lockstep
        self._lock = threading.RLock()  # Any thread may post.
        self._incoming: deque[_Incoming] = deque(maxlen=_CAPACITY)
        self._answers = answers
        self._from_threads: Mailbox[Event] = Mailbox(answers, "posted events", lambda event: (event.type, event.dict))
        self._last_pump_had_input = False
        self._events: deque[_Entry] = deque()
        self._counts: Counter[int] = Counter()  # of the queued events, by type
        self._timers: dict[int, _Timer] = {}  # by event type
        self._own_events: list[OwnEvent] = []
        self._own_count = 0
        self._dispositions: dict[EventId, Disposition] = {}
        self._sdl_get = pygame.event.get
        self._sdl_set_blocked = pygame.event.set_blocked
        self._sdl_peek = pygame.event.peek
        replace(pygame.event, self, "get poll wait peek clear pump post set_blocked")
        if fastevent := getattr(pygame, "fastevent", None):
            replace(fastevent, self, "get poll wait pump post")

    def report(self, report: FrameReport) -> None:
        """Add the game's own events, and the new dispositions, to REPORT."""
        if not (self._own_events or self._dispositions):
            return
        with self._lock:
            if self._own_events:
                report["own_events"] = self._own_events
                self._own_events = []
            if self._dispositions:
                report["dispositions"] = list(self._dispositions.items())
                self._dispositions = {}

    def stop_timers(self) -> None:
        self._timers.clear()

    def empty(self) -> None:
        """Discard every queued event."""
        self._take(None, (), "cleared")

    def expect(self, event: dict[str, Any], index: int | None = None) -> None:
        """Keep EVENT for the next pump, as a window system would. INDEX is its place in the frame's input."""
        with self._lock:
            self._incoming.append(_Incoming(event, self.frame, index))

    def post_from_window(self, events: Iterable[Event]) -> None:
        """Add the events for a window that has opened or changed. They are not reported to the engine."""
        for event in (*self._sdl_get(pygame.AUDIODEVICEADDED), *events):  # Those of `pygame.init` come first.
            self._add(event, None)

    def post(self, event: Event, /) -> bool:
        require_video()
        if not isinstance(event, pygame.event.EventType):
            raise TypeError("argument must be an Event object")
        if len(self._events) + len(self._from_threads.items) >= _CAPACITY:
            raise pygame.error(f"Event queue is full ({_CAPACITY} events)")
        if self._answers.has_workers and not self._lockstep.is_game_thread and not pygame.event.get_blocked(event.type):
            self._from_threads.items.append(_with_same_dict(event))
            return True
        return self._post_own(_with_same_dict(event), "posted")

    def set_blocked(self, eventtype: Any, /) -> None:
        self._sdl_set_blocked(eventtype)
        self._take(self._types(eventtype), (), "blocked")

    def set_timer(self, event: int | Event, interval_ms: int, loops: int) -> None:
        """Start the timer for EVENT's type anew, or stop it if INTERVAL_MS is not positive."""
        kind = int(event) if isinstance(event, int) else event.type
        self._timers.pop(kind, None)
        if interval_ms > 0 and 0 <= kind < pygame.NUMEVENTS:  # pygame accepts other types, but posts none.
            self._timers[kind] = _Timer(event, self._lockstep.now_ms + interval_ms, interval_ms, loops)

    def pump(self) -> None:
        self._read()
        self._lockstep.queue_drained()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Event]:
        if eventtype is not None and exclude is not None:
            raise pygame.error("Invalid combination of excluded and included event type")
        included = self._types(eventtype)
        excluded = self._types(exclude)
        self._read(pump, takes=True)
        self._lockstep.queue_drained()
        return self._take(included, excluded or (), "read")

    def clear(self, eventtype: Any = None, pump: bool = True) -> None:
        # Games clear the queue while setting up, which is no reason to end a frame.
        require_video()
        included = self._types(eventtype)
        self._update(pump, takes=True)
        self._take(included, (), "cleared")

    def poll(self) -> Event:
        self._read(takes=True)
        if (event := self._pop()) is None:
            self._lockstep.queue_drained()
            return Event(pygame.NOEVENT)
        return event

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        included = self._types(eventtype)
        self._read(pump)
        found = any(self._counts[kind] for kind in included) if included is not None else bool(self._events)
        if not found:
            self._lockstep.queue_drained()
        if included is None and not IS_CE:
            return self._events[0].event if found else Event(pygame.NOEVENT)
        return found

    def wait(self, timeout: int = 0) -> Event:
        lockstep = self._lockstep
        timeout = c_int(timeout)
        self._read(takes=True)
        deadline = lockstep.now_ms + timeout
        while (event := self._pop()) is None:
            is_in_eval = lockstep.suspended and lockstep.is_game_thread
            if is_in_eval or (timeout > 0 and lockstep.now_ms >= deadline):
                return Event(pygame.NOEVENT)
            if (exposure := self.before_blocking()) is not None:
                self._post_own(exposure, "window")
            elif not lockstep.may_end_frame:
                sleep(0.001)
            elif lockstep.arrival.held_until is not None:
                lockstep.arrival.held_until = None  # The input was held back for a wait, and this one will do.
            else:
                lockstep.idle()
            self._update(takes=True)
        return event

    def drain_sdl_queue(self) -> None:
        """Empty SDL's real queue, and take over what C code has posted. The dummy driver's events are dropped."""
        for event in self._sdl_get():
            if event.type >= pygame.USEREVENT:
                self._post_own(event, "posted")
            elif event.type == pygame.AUDIODEVICEADDED:
                self._add(event, None)
            else:
                self.on_sdl_event(event)

    def _read(self, pumps: bool = True, takes: bool = False) -> None:
        """Report a read of the queue, which may end the frame, and then bring the queue up to date."""
        require_video()
        self._lockstep.read_queue()
        self._update(pumps, takes)

    def _update(self, pumps: bool = True, takes: bool = False) -> None:
        """Bring the queue up to date for a call that PUMPS the window's events, and TAKES events out."""
        if pumps and (self._incoming or self._last_pump_had_input):
            self._pump()
        if self._answers.has_workers:
            for event in self._from_threads.take():
                self._post_own(event, "posted")
        if self._lockstep.may_end_frame:
            self._post_due_events()
            if takes:
                self._lockstep.arrival.took_events()

    def _pump(self) -> None:
        """Turn the pending input into events. This is the only place where the polled state changes."""
        with self._lock:
            for callback in self.on_pump:
                callback()
            self._last_pump_had_input = False
            is_held = self._lockstep.arrival.held_until is not None
            while self._incoming and not (is_held and self._incoming[0].frame == self.frame):
                event, frame, index = self._incoming.popleft()
                self._last_pump_had_input = True
                event_id = None if index is None else (frame, index)
                translate = self.translators[event["kind"]]
                were_added = [self._add(translated, event_id) for translated in translate(event)]
                # One input may become several events. It counts as blocked only if all of them are.
                if event_id is not None and any(were_added):
                    self._dispositions.pop(event_id, None)

    def _types(self, eventtype: Any) -> list[int] | None:
        """Return the event types in an argument that is one type or several, or None for all types."""
        if eventtype is None:
            return None
        self._sdl_peek(eventtype, False)  # It raises for what is not a type or a sequence of them.
        return [eventtype] if isinstance(eventtype, int) else [int(kind) for kind in eventtype]

    def _post_due_events(self) -> None:
        """Queue what C code has posted, and then the timed events that are due, oldest first."""
        self.drain_sdl_queue()
        due_events: list[TimedEvent] = []
        for source in self.sources:
            due_events += source()
        due_events.sort(key=_at_ms)
        for due in due_events:
            self._post_own(due.event, due.origin)

    def _timers_due(self) -> list[TimedEvent]:
        due_events = []
        for kind, (event, due_ms, interval_ms, loops_left) in self._timers.copy().items():
            while due_ms <= self._lockstep.now_ms and kind in self._timers:
                posted = Event(kind) if isinstance(event, int) else _with_same_dict(event)
                due_events.append(TimedEvent(due_ms, posted, "timer"))
                due_ms += interval_ms
                loops_left -= 1
                self._timers[kind] = _Timer(event, due_ms, interval_ms, loops_left)
                if loops_left == 0:
                    del self._timers[kind]
        return due_events

    def _post_own(self, event: Event, origin: str) -> bool:
        """Queue an event that did not come from the engine's input, and list it in the frame's report."""
        with self._lock:
            event_id = None
            if len(self._own_events) < _MAX_REPORTED:
                self._own_count += 1
                event_id = (self.frame, -self._own_count)
                self._own_events.append({"id": event_id, "origin": origin, "name": _type_name(event.type)})
            return self._add(event, event_id, is_posted=origin in ("posted", "timer"))

    def _add(self, event: Event, event_id: EventId | None, is_posted: bool = False) -> bool:
        """Queue EVENT unless its type is blocked or the queue is full, and return whether it was queued."""
        with self._lock:
            is_blocked = pygame.display.get_init() and pygame.event.get_blocked(event.type)
            if is_blocked or len(self._events) >= _CAPACITY:
                self._set_disposition(event_id, "blocked" if is_blocked else "dropped")
                return False
            self._events.append(_Entry(event, event_id, is_posted))
            self._counts[event.type] += 1
            return True

    def _pop(self) -> Event | None:
        with self._lock:
            if not self._events:
                return None
            event, event_id, _ = self._events.popleft()
            self._counts[event.type] -= 1
            self._set_disposition(event_id, "read")
            return event

    def _take(self, included: list[int] | None, excluded: Collection[int], disposition: Disposition) -> list[Event]:
        """Remove and return the events whose type is INCLUDED (None for all) and not EXCLUDED."""
        if not self._events:
            return []
        with self._lock:
            kinds = {kind for kind, count in self._counts.items() if count and (included is None or kind in included)}
            kinds.difference_update(excluded)
            if not kinds:  # What a game never reads piles up, and must not be searched in every frame.
                return []
            taken = [entry for entry in self._events if entry.event.type in kinds]
            self._events = deque(entry for entry in self._events if entry.event.type not in kinds)
            if included is not None:  # pygame fetches one type after the other, and of each the real events first.
                taken.sort(key=lambda entry: (included.index(entry.event.type), entry.is_posted))
            for event, event_id, _ in taken:
                self._counts[event.type] -= 1
                self._set_disposition(event_id, disposition)
            return [entry.event for entry in taken]

    def _set_disposition(self, event_id: EventId | None, disposition: Disposition) -> None:
        if event_id is not None and self._dispositions.get(event_id) != "read":
            self._dispositions[event_id] = disposition


def _type_name(kind: int) -> str:
    if kind > pygame.USEREVENT:
        return f"USEREVENT+{kind - pygame.USEREVENT}"
    return "USEREVENT" if kind == pygame.USEREVENT else pygame.event.event_name(kind)


def _with_same_dict(event: Event) -> Event:
    """Return a new, plain `Event` that shares EVENT's attributes, as pygame's own queue does."""
    return Event(event.type, event.dict) if "type" not in event.dict else event
