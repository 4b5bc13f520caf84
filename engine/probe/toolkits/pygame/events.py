"""`pygame.event`, on a queue of our own, so that the game sees only what the engine gave it.

It also tells the engine what became of each event.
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
from .checks import IS_CE, c_int, require_video
from .patching import replace

_CAPACITY = 65535  # As SDL's.
_MAX_REPORTED = 100  # of the game's own events in one frame
_at_ms = attrgetter("at_ms")


class Due(NamedTuple):
    """An event that a timer or a sound has made, with the virtual time at which it did."""

    at_ms: int
    event: Event
    origin: str


class _Incoming(NamedTuple):
    event: dict[str, Any]
    frame: int
    place: int | None  # in that frame's input


class _Entry(NamedTuple):
    event: Event
    event_id: EventId | None
    is_posted: bool


class EventQueue:
    """Stands in for `pygame.event`, and records what the game does with each event."""

    def __init__(self, lockstep: Lockstep) -> None:
        self.frame = 0
        self.sources: list[Callable[[], list[Due]]] = [self._timers_due]  # of events that time brings
        self.translators: dict[str, Callable[[dict[str, Any]], list[Event]]] = {}  # by the kind of input
        self.on_pump: list[Callable[[], None]] = []  # They forget what the pump before had just pressed or released.
        self.on_sdl_event: Callable[[Event], None] = lambda event: None
        self.before_blocking: Callable[[], Event | None] = lambda: None
        self._lockstep = lockstep
        self._lock = threading.RLock()  # Threads post.
        self._incoming: deque[_Incoming] = deque(maxlen=_CAPACITY)
        self._has_just_changed = False  # whether the last pump had any input
        self._events: deque[_Entry] = deque()
        self._counts: Counter[int] = Counter()
        self._timers: dict[int, tuple[int | Event, int, int, int]] = {}  # event, next due, interval, loops left
        self._own: list[OwnEvent] = []
        self._own_count = 0
        self._dispositions: dict[EventId, Disposition] = {}
        self._sdl_get, self._sdl_set_blocked = pygame.event.get, pygame.event.set_blocked
        self._sdl_peek = pygame.event.peek
        replace(pygame.event, self, "get poll wait peek clear pump post set_blocked")
        if old_module := getattr(pygame, "fastevent", None):
            replace(old_module, self, "get poll wait pump post")

    def report(self, report: FrameReport) -> None:
        """Add the game's own events, and the new dispositions, to REPORT."""
        if not (self._own or self._dispositions):
            return
        with self._lock:
            if self._own:
                report["own_events"], self._own = self._own, []
            if self._dispositions:
                report["dispositions"], self._dispositions = list(self._dispositions.items()), {}

    def stop_timers(self) -> None:
        self._timers.clear()

    def empty(self) -> None:
        self._take(None, (), "cleared")

    def expect(self, event: dict[str, Any], index: int | None = None) -> None:
        """Keep EVENT for the next pump, as a window system would. INDEX is its place in the frame's input."""
        with self._lock:
            self._incoming.append(_Incoming(event, self.frame, index))

    def post_from_window(self, events: Iterable[Event]) -> None:
        """Add events that opening or changing the window brings. They are not reported to the engine."""
        for event in (*self._sdl_get(pygame.AUDIODEVICEADDED), *events):  # Those of `pygame.init` come first.
            self._add(event, None)

    def post(self, event: Event, /) -> bool:
        require_video()
        if not isinstance(event, pygame.event.EventType):
            raise TypeError("argument must be an Event object")
        if len(self._events) >= _CAPACITY:
            raise pygame.error(f"Event queue is full ({_CAPACITY} events)")
        return self._post_own(_with_same_dict(event), "posted")

    def set_blocked(self, eventtype: Any, /) -> None:
        self._sdl_set_blocked(eventtype)
        self._take(self._types(eventtype), (), "blocked")

    def set_timer(self, event: int | Event, interval_ms: int, loops: int) -> None:
        kind = int(event) if isinstance(event, int) else event.type
        self._timers.pop(kind, None)
        if interval_ms > 0 and 0 <= kind < pygame.NUMEVENTS:  # Upstream takes any number, and never posts it.
            self._timers[kind] = (event, self._lockstep.now_ms + interval_ms, interval_ms, loops)

    def pump(self) -> None:
        self._read()
        self._lockstep.queue_drained()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Event]:
        if eventtype is not None and exclude is not None:
            raise pygame.error("Invalid combination of excluded and included event type")
        included, excluded = self._types(eventtype), self._types(exclude)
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
        lockstep, timeout = self._lockstep, c_int(timeout)
        self._read(takes=True)
        deadline = lockstep.now_ms + timeout
        while (event := self._pop()) is None:
            is_in_eval = lockstep.suspended and lockstep.is_game_thread
            if is_in_eval or (timeout > 0 and lockstep.now_ms >= deadline):
                return Event(pygame.NOEVENT)
            if (exposure := self.before_blocking()) is not None:
                self._post_own(exposure, "window")
            elif not lockstep.in_charge:
                sleep(0.001)
            elif lockstep.arrival.held_until is not None:
                lockstep.arrival.held_until = None  # This wait is as good as the one that was expected.
            else:
                lockstep.idle()
            self._update(takes=True)
        return event

    def hear_sdl(self) -> None:
        """Empty SDL's real queue, and keep what C code has posted there. The dummy driver's own events are dropped."""
        for event in self._sdl_get():
            if event.type >= pygame.USEREVENT:
                self._post_own(event, "posted")
            elif event.type == pygame.AUDIODEVICEADDED:
                self._add(event, None)
            else:
                self.on_sdl_event(event)

    def _read(self, pumps: bool = True, takes: bool = False) -> None:
        require_video()
        self._lockstep.read_queue()
        self._update(pumps, takes)

    def _update(self, pumps: bool = True, takes: bool = False) -> None:
        """Bring the queue up to date for a call that PUMPS the window's events, and TAKES events out."""
        if pumps and (self._incoming or self._has_just_changed):
            self._pump()
        if self._lockstep.in_charge:
            self._gather()
            if takes:
                self._lockstep.arrival.took_events()

    def _pump(self) -> None:
        """Only here does input become events, and change what the game polls."""
        with self._lock:
            for callback in self.on_pump:
                callback()
            self._has_just_changed = False
            is_held = self._lockstep.arrival.held_until is not None
            while self._incoming and not (is_held and self._incoming[0].frame == self.frame):
                event, frame, index = self._incoming.popleft()
                self._has_just_changed = True
                event_id = None if index is None else (frame, index)
                added = [self._add(each, event_id) for each in self.translators[event["kind"]](event)]
                if event_id is not None and any(
                    added
                ):  # One input may be several events, of which only some are blocked.
                    self._dispositions.pop(event_id, None)

    def _types(self, eventtype: Any) -> list[int] | None:
        if eventtype is None:
            return None
        self._sdl_peek(eventtype, False)  # It raises for what is not a type or a sequence of them.
        return [eventtype] if isinstance(eventtype, int) else [int(kind) for kind in eventtype]

    def _gather(self) -> None:
        self.hear_sdl()
        dues: list[Due] = []
        for source in self.sources:
            dues += source()
        dues.sort(key=_at_ms)
        for due in dues:
            self._post_own(due.event, due.origin)

    def _timers_due(self) -> list[Due]:
        dues = []
        for kind, (event, at, interval, loops) in self._timers.copy().items():
            while at <= self._lockstep.now_ms and kind in self._timers:
                dues.append(Due(at, Event(kind) if isinstance(event, int) else _with_same_dict(event), "timer"))
                at, loops = at + interval, loops - 1
                self._timers[kind] = (event, at, interval, loops)
                if loops == 0:
                    del self._timers[kind]
        return dues

    def _post_own(self, event: Event, origin: str) -> bool:
        with self._lock:
            event_id = None
            if len(self._own) < _MAX_REPORTED:
                self._own_count += 1
                event_id = (self.frame, -self._own_count)
                name = f"USEREVENT+{event.type - pygame.USEREVENT}" if event.type >= pygame.USEREVENT else ""
                name = name.removesuffix("+0") or pygame.event.event_name(event.type)
                self._own.append({"id": event_id, "origin": origin, "name": name})
            return self._add(event, event_id, is_posted=origin in ("posted", "timer"))

    def _add(self, event: Event, event_id: EventId | None, is_posted: bool = False) -> bool:
        with self._lock:
            is_blocked = pygame.display.get_init() and pygame.event.get_blocked(event.type)
            if is_blocked or len(self._events) >= _CAPACITY:
                self._note(event_id, "blocked" if is_blocked else "dropped")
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
            self._note(event_id, "read")
            return event

    def _take(self, included: list[int] | None, excluded: Collection[int], disposition: Disposition) -> list[Event]:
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
                self._note(event_id, disposition)
            return [entry.event for entry in taken]

    def _note(self, event_id: EventId | None, disposition: Disposition) -> None:
        if event_id is not None and self._dispositions.get(event_id) != "read":
            self._dispositions[event_id] = disposition


def _with_same_dict(event: Event) -> Event:
    """Return a new, plain `Event` that shares EVENT's attributes, as pygame's own queue does."""
    return Event(event.type, event.dict) if "type" not in event.dict else event
