"""Checks for events that two reads share, events that nothing pumps, and a timer that never comes due."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import combinations
from types import FrameType
from typing import Any, NamedTuple

import pygame

from ....host.call_sites import Site, call_site
from ....host.lockstep import Lockstep
from ....patching.imports import after_import
from ....problems.check import Check, Streaks
from ....problems.observer import Observer, Place
from .drawing import Drawing, Present

_MAX_READS = 8  # that are compared in one frame
_UNRESPONSIVE_MS = 5000  # Windows marks a window as not responding after this.
_PUMPS = ("get", "poll", "wait", "peek", "pump", "clear")
_PRESSES = dict.fromkeys((pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.JOYBUTTONDOWN), 1)
_PRESSES |= dict.fromkeys((pygame.KEYUP, pygame.MOUSEBUTTONUP, pygame.JOYBUTTONUP), -1)
_USER_INPUT = (*_PRESSES, pygame.MOUSEMOTION)


class _Read(NamedTuple):
    """A call that has emptied the queue of some or all types of event."""

    place: Place | None
    is_direct: bool  # If not, a library made it.
    site: Site
    reader: int  # the id of the `self` that made it
    types: frozenset[int] | None


class SharedEvents(Check):
    """Looks for frames in which two different calls have emptied the queue of the same events."""

    kind = "two reads share the events"
    why = "Reading an event takes it out of the queue, so each read misses the presses that the other one gets."
    fix = "Call `pygame.event.get()` once in each pass, and hand that list to all the code that needs it."

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer)
        self._reads: list[_Read] = []
        self._streaks = Streaks(observer, frames=5, max_gap=10)
        observer.watch(pygame.event, "get", self._got)
        observer.watch(pygame.event, "poll", self._polled)

    def frame_ended(self) -> None:
        reads, self._reads = self._reads, []
        for earlier, later in combinations(reads, 2):
            if (earlier.site, earlier.reader) == (later.site, later.reader):
                continue
            # A frame may begin in the middle of a pass, so the order is taken from the source.
            first, second = sorted((earlier, later), key=lambda read: [at for _, at in reversed(read.site)])
            # To take some types first, and then the rest, is sound.
            is_sound = first.types is not None and (second.types is None or first.types.isdisjoint(second.types))
            if first.is_direct and not second.is_direct:
                first, second = second, first
            if is_sound or second.place is None or not (since := self._streaks.note((first.place, second.place))):
                continue
            if first.place == second.place:
                seen = "This line reads the event queue more than once in each pass, for different callers."
            else:
                other = f"the line at {first.place}" if first.is_direct else "the library that runs the loop"
                seen = f"This line reads the event queue in each pass, and so does {other}."
            self.report(second.place, seen, since)

    def _got(self, caller: FrameType, _: Any, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> None:
        if exclude is None:
            types = None if eventtype is None else frozenset([eventtype] if isinstance(eventtype, int) else eventtype)
            self._note(caller, types)

    def _polled(self, caller: FrameType, event: Any) -> None:
        if event.type == pygame.NOEVENT:
            self._note(caller, None)

    def _note(self, caller: FrameType, types: frozenset[int] | None) -> None:
        if len(self._reads) < _MAX_READS:
            reader = id(caller.f_locals.get("self"))
            place = self.observer.place_of(caller)
            self._reads.append(_Read(place, self.observer.is_games(caller), call_site(), reader, types))


class NoPump(Check):
    """Looks for frames in a row with no call that takes in the window's events."""

    kind = "no pump"
    why = "Keys and the mouse change only when events are pumped, and the system takes such a window for a hung one."
    fix = "Call `pygame.event.get()` or `pygame.event.pump()` in every pass of the loop."

    def __init__(self, observer: Observer, lockstep: Lockstep, drawing: Drawing) -> None:
        super().__init__(observer)
        self._lockstep = lockstep
        self._pumped_in = 0
        self._pumped_ms: int | None = None
        self._polls = Streaks(observer, frames=8)
        self._poll: Place | None = None  # in this frame
        self._present: Place | None = None
        for name in _PUMPS:
            observer.watch(pygame.event, name, self._pumped)
            observer.watch(getattr(pygame, "fastevent", None), name, self._pumped)
        for module, name in ((pygame.key, "get_pressed"), (pygame.mouse, "get_pos"), (pygame.mouse, "get_pressed")):
            observer.watch(module, name, self._polled)
        drawing.on_present.append(self._presented)

    def frame_ended(self) -> None:
        observer = self.observer
        poll, present, self._poll, self._present = self._poll, self._present, None, None
        now_ms = self._lockstep.now_ms
        if self._pumped_in == observer.frame or self._pumped_ms is None:
            self._pumped_ms = now_ms
        frames = observer.frame - self._pumped_in
        if not frames:
            self._polls.end(None)
            return
        if poll is not None:
            if since := self._polls.note(None):
                self.report(poll, "This line polls the input in every frame, but nothing pumps the events.", since)
        elif present is None or self.found or frames < observer.enough(10):
            return
        elif now_ms - self._pumped_ms > _UNRESPONSIVE_MS or self._never_pumps():
            seen = "The loop that presents here runs frame after frame, and nothing pumps the events."
            self.report(present, seen, self._pumped_in + 1)

    def _never_pumps(self) -> bool:
        modules = self.observer.all_statements()
        return not self._pumped_in and not any("event" in module.names_read for module in modules)

    def _pumped(self, caller: FrameType, _: Any, /, *arguments: Any, **named: Any) -> None:
        if named.get("pump", arguments[1] if len(arguments) > 1 else True):
            self._pumped_in = self.observer.frame

    def _polled(self, caller: FrameType, /, *_: Any, **named: Any) -> None:
        self._poll = self._poll or self.observer.place_of(caller)

    def _presented(self, present: Present) -> None:
        self._present = present.place


class _Timer:
    """A timer that has not been due since it was first set."""

    def __init__(self, now_ms: int, frame: int) -> None:
        self.began_ms = self.due_ms = now_ms
        self.first = self.last = frame
        self.frames = 1  # in which it has been set
        self.inputs = 0  # how many of those had input
        self.stopped_in = -1


class TimerNeverDue(Check):
    """Looks for a timer that is set again and again before its time is up."""

    kind = "timer never due"
    why = "Setting a timer starts it from nothing again, so its event never comes."
    fix = "Set the timer once, before the loop or when the state changes."

    def __init__(self, observer: Observer, lockstep: Lockstep) -> None:
        super().__init__(observer)
        self._lockstep = lockstep
        self._timers: dict[Hashable, _Timer] = {}
        self._input_in = 0  # the last frame in which the game read any from the user
        self._held = 0  # keys and buttons
        observer.watch(pygame.time, "set_timer", self._set)
        observer.watch(pygame.event, "get", self._got)
        after_import("pgzero.clock", self._watch_zero)

    def _watch_zero(self, module: Any) -> None:
        def scheduled(caller: FrameType, _: Any, callback: Any, delay: float) -> None:
            key = id(getattr(callback, "__self__", None)), getattr(callback, "__qualname__", "")
            self._started(caller, key, round(delay * 1000))

        self.observer.watch(module, "schedule_unique", scheduled)

    def _got(self, caller: FrameType, events: list[Any], /, *_: Any, **named: Any) -> None:
        if any(event.type in _USER_INPUT for event in events):
            self._input_in = self.observer.frame
            self._held += sum(_PRESSES.get(event.type, 0) for event in events)

    def _set(self, caller: FrameType, _: Any, event: Any, millis: int, loops: int = 0) -> None:
        self._started(caller, event if isinstance(event, int) else event.type, millis)

    def _started(self, caller: FrameType, key: Hashable, interval_ms: int) -> None:
        now, now_ms = self.observer.frame, self._lockstep.now_ms
        timer = self._timers.get(key)
        if interval_ms <= 0:
            if timer is not None and timer.stopped_in < 0:
                timer.stopped_in = now
            return
        if timer is None or now_ms >= timer.due_ms or timer.stopped_in not in (-1, now):
            timer = self._timers[key] = _Timer(now_ms, now)
        timer.frames += timer.last < now
        timer.inputs += self._input_in == now
        timer.last, timer.due_ms, timer.stopped_in = now, now_ms + interval_ms, -1
        waited_ms = now_ms - timer.began_ms
        in_every_frame = timer.frames > now - timer.first and timer.frames >= self.observer.enough(10)
        if in_every_frame:
            # It may be meant to run from the moment that a key is let go.
            is_overdue = waited_ms > interval_ms or now == self.observer.last_frame
            is_starved = timer.first <= 2 or (is_overdue and self._held <= 0)
        else:
            is_starved = timer.frames > 3 and waited_ms > 2 * interval_ms
        is_starved &= timer.inputs < timer.frames / 2  # That is how a game waits for the player to stop.
        if is_starved and (place := self.observer.place_of(caller)) is not None:
            often = "in every frame" if in_every_frame else f"every {waited_ms // (timer.frames - 1):,} ms or so"
            self.report(place, f"This line sets a timer of {interval_ms:,} ms again {often}.", max(1, timer.first))
