"""`pygame.event`, on a queue of our own, so that the game sees only what the engine gave it.

It also tells the engine what became of each event.
"""

from __future__ import annotations

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from operator import attrgetter
from time import sleep
from typing import Any, NamedTuple

import pygame
from pygame.event import Event

from ..lockstep import Lockstep
from .patching import replace

_CAPACITY = 65535  # As SDL's.
_MOST_REPORTED = 100  # of the game's own events in one frame
_at_ms = attrgetter("at_ms")

Tag = tuple[int, int]  # the frame, and the index in its input; one of the game's own has a negative index


class Due(NamedTuple):
    at_ms: int
    event: Event
    origin: str


class EventQueue:
    def __init__(self, lockstep: Lockstep) -> None:
        self.frame = 0
        self.sources: list[Callable[[], list[Due]]] = [self._timers_due]  # of events that time brings
        self.on_sdl_event: Callable[[Event], None] = lambda event: None
        self.before_blocking: Callable[[], Event | None] = lambda: None
        self._lockstep = lockstep
        self._lock = threading.RLock()  # Threads post.
        self._events: deque[tuple[Event, Tag | None]] = deque()
        self._counts: Counter[int] = Counter()
        self._timers: dict[int, tuple[Event, int, int, int]] = {}  # event, next due, interval, loops left
        self._own: list[tuple[Tag, str, str]] = []
        self._own_count = 0
        self._fates: dict[Tag, str] = {}
        self._sdl_get, self._sdl_set_blocked = pygame.event.get, pygame.event.set_blocked
        replace(pygame.event, self, "get poll wait peek clear pump post set_blocked")
        if old_module := getattr(pygame, "fastevent", None):
            replace(old_module, self, "get poll wait pump post")

    def report(self, report: dict[str, Any]) -> None:
        if not (self._own or self._fates):
            return
        with self._lock:
            if self._own:
                report["own_events"], self._own = self._own, []
            if self._fates:
                report["fates"], self._fates = list(self._fates.items()), {}

    def reset(self) -> None:
        self._timers.clear()
        self._take(None, None, "cleared")

    def post_input(self, events: Iterable[Event], index: int) -> None:
        """EVENTS all stand for one of the engine's."""
        tag = (self.frame, index)
        if any([self._add(event, tag) for event in events]):  # noqa: C419 (each must be added)
            self._fates.pop(tag, None)

    def post(self, event: Event) -> bool:
        if not isinstance(event, pygame.event.EventType):
            raise TypeError(f"argument 1 must be pygame.event.Event, not {type(event).__name__}")
        _require_video()
        return self._post_own(event, "posted")

    def set_blocked(self, type: Any) -> None:
        self._sdl_set_blocked(type)
        self._take(type, None, "blocked")

    def set_timer(self, event: int | Event, millis: int, loops: int = 0) -> None:
        event = Event(event) if isinstance(event, int) else event
        self._timers.pop(event.type, None)
        if int(millis) > 0:
            self._timers[event.type] = (event, self._lockstep.now_ms + int(millis), int(millis), loops)

    def pump(self) -> None:
        self._read()
        self._lockstep.queue_drained()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Event]:
        self.pump()
        return self._take(eventtype, exclude, "read")

    def clear(self, eventtype: Any = None, pump: bool = True) -> None:
        # Games clear the queue while setting up, which is no reason to end a frame.
        if self._lockstep.in_charge and pygame.display.get_init():
            self._gather()
        self._take(eventtype, None, "cleared")

    def poll(self) -> Event:
        self._read()
        if (event := self._pop()) is None:
            self._lockstep.queue_drained()
        return event or Event(pygame.NOEVENT)

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        self._read()
        wanted = _types(eventtype)
        found = any(self._counts[kind] for kind in wanted) if wanted is not None else bool(self._events)
        if not found:
            self._lockstep.queue_drained()
        if wanted is None and not getattr(pygame, "IS_CE", False):
            return self._events[0][0] if found else Event(pygame.NOEVENT)
        return found

    def wait(self, timeout: int = 0) -> Event:
        self._read()
        deadline = self._lockstep.now_ms + timeout
        while (event := self._pop()) is None:
            is_in_eval = self._lockstep.suspended and self._lockstep.is_game_thread
            if is_in_eval or (timeout and self._lockstep.now_ms >= deadline):
                return Event(pygame.NOEVENT)
            if (exposure := self.before_blocking()) is not None:
                self._post_own(exposure, "window")
            elif self._lockstep.in_charge:
                self._lockstep.idle()
                self._gather()
            else:
                sleep(0.001)
        return event

    def _read(self) -> None:
        _require_video()
        self._lockstep.read_queue()
        if self._lockstep.in_charge:
            self._gather()

    def hear_sdl(self) -> None:
        """The dummy driver's own events are of no use to the game, but what C code posts is."""
        for event in self._sdl_get():
            if event.type >= pygame.USEREVENT:
                self._post_own(event, "posted")
            else:
                self.on_sdl_event(event)

    def _gather(self) -> None:
        self.hear_sdl()
        dues: list[Due] = []
        for source in self.sources:
            dues += source()
        for due in sorted(dues, key=_at_ms) if dues else ():
            self._post_own(due.event, due.origin)

    def _timers_due(self) -> list[Due]:
        dues = []
        for kind, (event, at, interval, loops) in self._timers.copy().items():
            while at <= self._lockstep.now_ms and kind in self._timers:
                dues.append(Due(at, Event(kind, dict(event.dict)), "timer"))
                at, loops = at + interval, loops - 1
                self._timers[kind] = (event, at, interval, loops)
                if loops == 0:
                    del self._timers[kind]
        return dues

    def _post_own(self, event: Event, origin: str) -> bool:
        with self._lock:
            tag = None
            if len(self._own) < _MOST_REPORTED:
                self._own_count += 1
                tag = (self.frame, -self._own_count)
                name = f"USEREVENT+{event.type - pygame.USEREVENT}" if event.type >= pygame.USEREVENT else ""
                self._own.append((tag, origin, name.removesuffix("+0") or pygame.event.event_name(event.type)))
            return self._add(event, tag)

    def _add(self, event: Event, tag: Tag | None) -> bool:
        with self._lock:
            is_blocked = pygame.display.get_init() and pygame.event.get_blocked(event.type)
            if is_blocked or len(self._events) >= _CAPACITY:
                self._note(tag, "blocked" if is_blocked else "dropped")
                return False
            self._events.append((event, tag))
            self._counts[event.type] += 1
            return True

    def _pop(self) -> Event | None:
        with self._lock:
            if not self._events:
                return None
            event, tag = self._events.popleft()
            self._counts[event.type] -= 1
            self._note(tag, "read")
            return event

    def _take(self, eventtype: Any, exclude: Any, fate: str) -> list[Event]:
        wanted, unwanted = _types(eventtype), _types(exclude) or ()
        if not self._events:
            return []
        with self._lock:
            kinds = {kind for kind, count in self._counts.items() if count and (wanted is None or kind in wanted)}
            kinds.difference_update(unwanted)
            if not kinds:  # What a game never reads piles up, and must not be searched in every frame.
                return []
            taken = [entry for entry in self._events if entry[0].type in kinds]
            self._events = deque(entry for entry in self._events if entry[0].type not in kinds)
            for event, tag in taken:
                self._counts[event.type] -= 1
                self._note(tag, fate)
            return [event for event, _ in taken]

    def _note(self, tag: Tag | None, fate: str) -> None:
        if tag is not None and self._fates.get(tag) != "read":
            self._fates[tag] = fate


def _require_video() -> None:
    if not pygame.display.get_init():
        raise pygame.error("video system not initialized")


def _types(eventtype: Any) -> set[int] | None:
    if eventtype is None:
        return None
    return {eventtype} if isinstance(eventtype, int) else set(eventtype)
