"""Decides where one frame of a hosted game ends, and keeps its virtual clock.

Hooks report input reads, waits and presents. A frame ends at the first read or wait after a present, or when the
loop comes round to a call that it has already made in this frame. The game then stays inside that call until the
engine sends the next frame, with the time that has passed since the last one began.
"""

from __future__ import annotations

import threading
from collections.abc import Callable

from .call_sites import Site, call_site, in_for_loop

# A `while` loop that makes this many calls of one kind within a frame is spinning, not drawing a busy one.
_SPINNING_CALLS = 5000
_SPINNING_PRESENTS = 500
_CLOCK_READS_PER_MS = 100
_LONGEST_SPIN_MS = 1000


class Lockstep:
    def __init__(self, park: Callable[[int | None], int]) -> None:
        """PARK reports how long the frame asks to last (None: no wait), blocks, and returns how long it did."""
        self.now_ms = 0
        self.suspended = False
        self._park = park
        self._game_thread = threading.get_ident()
        self._started = False
        self._only_presents = True  # No read or wait has been seen, ever or since a long run of presents.
        self._frame_began_ms = 0
        self._presents = self._waits = self._reads = self._clock_reads = 0
        self._visited: dict[Site, int] = {}  # with the number of waits before it

    @property
    def in_charge(self) -> bool:
        """False in other threads and inside `eval`, where a hook must neither end a frame nor move the clock."""
        return not self.suspended and threading.get_ident() == self._game_thread

    def read_state(self) -> None:
        """The game polls keys or the mouse, which it may well do once for each sprite."""
        if self.in_charge and (self._read_ends_frame() or (self._reads % _SPINNING_CALLS == 0 and not in_for_loop())):
            self._end_frame()

    def read_queue(self) -> None:
        """The game is about to read its event queue."""
        if self.in_charge and (self._read_ends_frame() or self._came_round_to_read()):
            self._end_frame()

    def queue_drained(self) -> None:
        """That read left nothing for its caller, so coming back to it may mean another pass."""
        if self.in_charge:
            self._visited[call_site("read")] = self._waits

    def wait(self, milliseconds: int) -> None:
        if not self.in_charge:
            return
        site = call_site("wait")
        self._only_presents = False
        self.now_ms += max(0, milliseconds)
        if self._presents or not self._started or site in self._visited:
            self._end_frame(at_wait=True)
        self._waits += 1
        self._visited[site] = self._waits

    def idle(self) -> None:
        """The game can do nothing until an event comes."""
        self._end_frame()

    def presented(self) -> None:
        if not self.in_charge:
            return
        self._presents += 1
        if self._presents % _SPINNING_PRESENTS == 0 and not in_for_loop():
            self._only_presents = True
        if self._only_presents:
            site = call_site("present")
            if site in self._visited and not in_for_loop():
                self._end_frame()
            self._visited[site] = self._waits

    def read_clock(self) -> int:
        if self.in_charge:
            self._clock_reads += 1
            often = self._clock_reads > _SPINNING_CALLS and self._clock_reads % _CLOCK_READS_PER_MS == 0
            if often and not in_for_loop():
                self.now_ms += 1
                if self.now_ms - self._frame_began_ms > _LONGEST_SPIN_MS:
                    self._end_frame()
        return self.now_ms

    def _read_ends_frame(self) -> bool:
        self._reads += 1
        self._only_presents = False
        return bool(self._presents) or not self._started

    def _came_round_to_read(self) -> bool:
        waits_then = self._visited.get(call_site("read")) if self._visited else None
        return waits_then is not None and (
            waits_then < self._waits or self._reads > _SPINNING_CALLS or not in_for_loop()
        )

    def _end_frame(self, at_wait: bool = False) -> None:
        asked = self.now_ms - self._frame_began_ms
        # The clock shows the frame's own time while it is parked, for `eval`.
        self.now_ms = self._frame_began_ms
        # No time passes between loading and a first frame that begins at a read.
        self.now_ms += self._park(asked or (None if at_wait or self._started else 0))
        self._frame_began_ms = self.now_ms
        self._started = True
        self._presents = self._waits = self._reads = self._clock_reads = 0
        self._visited.clear()
