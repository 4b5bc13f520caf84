"""`pygame.event`, on a queue of our own, so that the game sees only what the engine gave it."""

from __future__ import annotations

import time
from typing import Any

import pygame
from pygame.event import Event

from ..lockstep import Lockstep
from .patching import replace

_CAPACITY = 65535  # As SDL's.


class EventQueue:
    def __init__(self, lockstep: Lockstep) -> None:
        self._lockstep = lockstep
        self._events: list[Event] = []
        self._timers: dict[int, tuple[Event, int, int, int]] = {}  # event, next due, interval, loops left
        self._sdl_get = pygame.event.get
        self._sleep = time.sleep
        replace(pygame.event, self, "get poll wait peek clear pump post")

    def post(self, event: Event) -> bool:
        if pygame.display.get_init() and pygame.event.get_blocked(event.type):
            return False
        if len(self._events) >= _CAPACITY:
            return False
        self._events.append(event)
        return True

    def set_timer(self, event: int | Event, millis: int, loops: int = 0) -> None:
        event = Event(event) if isinstance(event, int) else event
        self._timers.pop(event.type, None)
        if millis > 0:
            self._timers[event.type] = (event, self._lockstep.now_ms + int(millis), int(millis), loops)

    def pump(self) -> None:
        self._read()
        self._lockstep.queue_drained()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Event]:
        self.pump()
        return self._take(eventtype, exclude)

    def clear(self, eventtype: Any = None, pump: bool = True) -> None:
        # Games clear the queue while setting up, which is no reason to end a frame.
        self._take(eventtype, None)

    def poll(self) -> Event:
        self._read()
        if self._events:
            return self._events.pop(0)
        self._lockstep.queue_drained()
        return Event(pygame.NOEVENT)

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        self._read()
        wanted = _types(eventtype)
        found = next((event for event in self._events if wanted is None or event.type in wanted), None)
        if found is None:
            self._lockstep.queue_drained()
        if wanted is None:
            return found or Event(pygame.NOEVENT)
        return found is not None

    def wait(self, timeout: int = 0) -> Event:
        self._read()
        deadline = self._lockstep.now_ms + timeout
        while not self._events:
            if self._lockstep.suspended or (timeout and self._lockstep.now_ms >= deadline):
                return Event(pygame.NOEVENT)
            if self._lockstep.in_charge:
                self._lockstep.idle()
                self._gather()
            else:
                self._sleep(0.001)
        return self._events.pop(0)

    def _read(self) -> None:
        if not pygame.display.get_init():
            raise pygame.error("video system not initialized")
        self._lockstep.read_queue()
        if self._lockstep.in_charge:
            self._gather()

    def _gather(self) -> None:
        # The mixer posts its end events from C. The dummy driver's own events are of no use to the game.
        self._events += [event for event in self._sdl_get() if event.type >= pygame.USEREVENT]
        due = []
        for kind, (event, at, interval, loops) in list(self._timers.items()):
            while at <= self._lockstep.now_ms and kind in self._timers:
                due.append((at, Event(kind, dict(event.dict))))
                at, loops = at + interval, loops - 1
                self._timers[kind] = (event, at, interval, loops)
                if loops == 0:
                    del self._timers[kind]
        for _, event in sorted(due, key=lambda pair: pair[0]):
            self.post(event)

    def _take(self, eventtype: Any, exclude: Any) -> list[Event]:
        wanted, unwanted = _types(eventtype), _types(exclude) or ()
        taken: list[Event] = []
        kept: list[Event] = []
        for event in self._events:
            matches = (wanted is None or event.type in wanted) and event.type not in unwanted
            (taken if matches else kept).append(event)
        self._events = kept
        return taken


def _types(eventtype: Any) -> set[int] | None:
    if eventtype is None:
        return None
    return {eventtype} if isinstance(eventtype, int) else set(eventtype)
