"""Decides where one frame of a hosted game ends, and keeps its virtual clock.

Hooks report input reads, waits and presents. A frame ends at the first read or wait after a present, or when the
loop comes round to a wait or an empty read that it has already made in this frame. The game then stays inside that
call until the engine sends the next frame, with the time that has passed since the last one began.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import FrameType

from .ownership import is_plumbing

Site = tuple[tuple[int, int], ...]

# A loop that calls nothing else this often is spinning, not drawing a busy frame.
_SPINNING_CALLS = 5000
_SPINNING_PRESENTS = 500
_CLOCK_READS_PER_MS = 100


class Lockstep:
    def __init__(self, park: Callable[[int | None], int]) -> None:
        """PARK reports how long the frame asks to last (None: no wait), blocks, and returns how long it did."""
        self.now_ms = 0
        self.suspended = False
        self._park = park
        self._game_thread = threading.get_ident()
        self._started = False
        self._frame_began_ms = 0
        self._presents = 0
        self._only_presents = False
        self._state_reads = 0
        self._clock_reads = 0
        self._visited: set[Site] = set()

    @property
    def in_charge(self) -> bool:
        """False in other threads and inside `eval`, where a hook must neither end a frame nor move the clock."""
        return not self.suspended and threading.get_ident() == self._game_thread

    def read_state(self) -> None:
        """The game polls keys or the mouse, which it may well do once for each sprite."""
        if self.in_charge:
            self._state_reads += 1
            self._only_presents = False
            if self._presents or not self._started or self._state_reads > _SPINNING_CALLS:
                self._end_frame()

    def read_queue(self) -> None:
        """The game is about to read its event queue."""
        if self.in_charge:
            self._only_presents = False
            if self._presents or not self._started or (self._visited and _call_site() in self._visited):
                self._end_frame()

    def queue_drained(self) -> None:
        """That read left nothing for its caller, so coming back to it means another pass."""
        if self.in_charge:
            self._visited.add(_call_site())

    def wait(self, milliseconds: int) -> None:
        if not self.in_charge:
            return
        site = _call_site()
        self._only_presents = False
        self.now_ms += max(0, milliseconds)
        if self._presents or not self._started or site in self._visited:
            self._end_frame()
        self._visited.add(site)

    def idle(self) -> None:
        """The game can do nothing until an event comes."""
        self._end_frame()

    def presented(self) -> None:
        if self.in_charge:
            self._presents += 1
            if self._only_presents or self._presents > _SPINNING_PRESENTS:
                self._end_frame()
                self._only_presents = True

    def read_clock(self) -> int:
        if self.in_charge:
            self._clock_reads += 1
            if self._clock_reads > _SPINNING_CALLS and self._clock_reads % _CLOCK_READS_PER_MS == 0:
                self.now_ms += 1
                if self.now_ms - self._frame_began_ms > 1000:
                    self._end_frame()
        return self.now_ms

    def _end_frame(self) -> None:
        asked = self.now_ms - self._frame_began_ms
        # The clock shows the frame's own time while it is parked, for `eval`.
        self.now_ms = self._frame_began_ms
        self.now_ms += self._park(asked if asked or not self._started else None)
        self._frame_began_ms = self.now_ms
        self._started = True
        self._presents = self._state_reads = self._clock_reads = 0
        self._visited.clear()


def _call_site() -> Site:
    site = []
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        if not is_plumbing(frame.f_code.co_filename):
            site.append((id(frame.f_code), frame.f_lineno))
        frame = frame.f_back
    return tuple(site)
