"""Decides where one frame of a hosted game ends, and keeps its virtual clock.

Hooks report input reads, waits and presents. A frame ends at the first read or wait after a pass's last present, or
when the loop comes round to a call that it has already made in this frame. The game then stays inside that call until
the engine sends the next frame, with the time that has passed since the last one began.
"""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident
from time import monotonic, sleep

from ..durations import LONGEST_WAIT_MS, from_us, to_us
from ..threads.scheduler import Scheduler
from ..threads.thread_hooks import is_joining
from .arrival import InputArrival
from .call_sites import Site, call_site, in_for_loop
from .loops import in_order, is_in_inner_loop, surely_presents_after

# A `while` loop that makes this many calls of one kind within a frame is spinning, not drawing a busy one.
_SPINNING_CALLS = 5000
_SPINNING_PRESENTS = 500
_CLOCK_READS_PER_MS = 100
_MAX_SPIN_MS = 1000
_MAX_LIMITING_WAIT_MS = 20  # for one wait of a loop that limits the frame rate
_MAX_LIMITED_FRAME_MS = 250  # for all of them in one frame
_TIMEOUT_FOR_MAIN_SECONDS = 0.25
_MAX_UNSEEN_MS = 50  # A picture that is left up for longer is there to be seen, so it gets a frame of its own.


class Lockstep:
    """Turns the calls that a toolkit's hooks report into frames."""

    # Set before the game runs. It takes how long the frame asks to last (None if it did not wait), blocks until the
    # next frame, and returns how long the frame did last.
    park: Callable[[float | None], float]
    threads: Scheduler  # Set likewise. It has the other threads' side of the clock.

    def __init__(self) -> None:
        self.now_ms = 0
        self._fraction_us = 0  # the rest of the time, below 1 ms. Only a wait that is not whole makes one.
        self.suspended = False
        self.shortest_frame_ms: float = 0  # as vsync imposes
        self.has_fractional_sleeps = False  # If not, `time.sleep` is rounded to whole ms, as the library's waits are.
        self.arrival = InputArrival()
        self.game_thread = threading.current_thread()
        self.on_wait: Callable[[int, Site], None] = lambda milliseconds, site: None  # other than `Clock.tick`
        self.on_present: Callable[[], None] | None = None
        self._game_ident = get_ident()
        self.has_started = False
        self._only_presents = True  # No read or wait has been seen, ever or since a long run of presents.
        self.frame_began_ms = self._began_fraction_us = 0
        self._presents = self._waits = self._reads = self._clock_reads = 0
        self._rested_ms: float = 0
        self._visited: dict[tuple[str, Site], int] = {}  # with the number of waits before it
        self._has_drained = False
        self._reads_at_last_wait = 0
        self._fine_us = -1
        self._last_present: Site = ()
        self._ended_between: tuple[Site, Site] | None = None  # the present and the call that ended the last frame
        self._mid_pass: set[tuple[Site, Site]] = set()  # such pairs that turned out to have another present after them
        self._passed_over: tuple[Site, Site] | None = None
        self._other_thread = threading.local()

    @property
    def now_us(self) -> int:
        """The virtual time in µs. `now_ms` is the same time, rounded down."""
        return self.now_ms * 1000 + self._fraction_us

    @property
    def is_game_thread(self) -> bool:
        return get_ident() == self._game_ident

    @property
    def loop_ident(self) -> int:
        return self._game_ident

    @property
    def may_end_frame(self) -> bool:
        """Whether a hook may end a frame or move the clock. It may not in other threads, or inside `eval`."""
        return not self.suspended and get_ident() == self._game_ident

    @contextmanager
    def suspension(self) -> Iterator[None]:
        """Let no hook end the frame or move the clock, while a user's expression runs in the middle of it."""
        was_suspended = self.suspended
        self.suspended = True
        try:
            yield
        finally:
            self.suspended = was_suspended

    def leave(self) -> None:
        """Stop counting frames for good, in a process that the game has forked."""
        self.suspended = True
        self._game_ident = 0

    def read_state(self) -> None:
        """Take note that the game polls keys or the mouse. It may do so once for each sprite."""
        if self.may_end_frame and (
            self._read_ends_frame() or (self._reads % _SPINNING_CALLS == 0 and not in_for_loop())
        ):
            self._end_frame()

    def read_queue(self) -> None:
        """Take note that the game is about to read its event queue."""
        if not self.suspended and get_ident() != self._game_ident:
            self._take_charge()
        if self.may_end_frame and (self._read_ends_frame() or self._came_round_to_read()):
            self._end_frame()

    def queue_drained(self) -> None:
        """Take note that a read has emptied the queue, so that a second read at this site may be the next pass."""
        if self.may_end_frame:
            self._visited["read", call_site()] = self._waits
            self._has_drained = True

    def wait(self, milliseconds: float, is_tick: bool = False) -> None:
        """Let MILLISECONDS of virtual time pass, and end the frame if this wait follows its last present.

        It need not be whole, and counts to the nearest µs.
        """
        if get_ident() != self._game_ident:
            self._wait_in_other_thread(max(0, round(milliseconds)))
            return
        if self.suspended:
            return
        site = call_site()
        milliseconds = min(milliseconds, LONGEST_WAIT_MS)
        self._only_presents = False
        self._advance(max(0, milliseconds))
        self.arrival.waited(max(0, milliseconds), site)
        if milliseconds > 0 and not is_tick:
            self.on_wait(round(milliseconds), site)
        has_presented = self._presents and (milliseconds > _MAX_UNSEEN_MS or not self._is_mid_pass(site))
        has_come_round = ("wait", site) in self._visited and not self._is_limiting_the_rate(site, milliseconds)
        if has_presented or has_come_round or not self.has_started:
            self._end_frame(at_wait=True)
        elif self.threads.is_in_use:
            self.threads.follow_loop()
        self._waits += 1
        self._reads_at_last_wait = self._reads
        self._visited["wait", site] = self._waits

    def rest(self, milliseconds: float, is_real: bool) -> None:
        """Let virtual time pass for an event loop, whose call site says nothing about the game's passes.

        IS_REAL says that the loop is waiting for something outside the process.
        """
        self._only_presents = False
        self._advance(milliseconds)
        self._rested_ms += milliseconds
        self.arrival.waited(milliseconds, ())
        if self._presents or not self.has_started or self._rested_ms >= (1 if is_real else _MAX_SPIN_MS):
            self._end_frame(at_wait=True)
        elif self.threads.is_in_use:
            self.threads.follow_loop()
        self._waits += 1

    def idle(self) -> None:
        """End the frame, because the game can do nothing until an event comes."""
        self._end_frame()

    def presented(self) -> None:
        """Take note that the game has shown a picture."""
        if not self.may_end_frame:
            return
        if self.on_present is not None:
            self.on_present()
        self._presents += 1
        site = self._last_present = call_site()
        self._learn_from(site)
        if self._presents % _SPINNING_PRESENTS == 0 and not in_for_loop():
            self._only_presents = True
        if self._only_presents:
            if ("present", site) in self._visited and not in_for_loop():
                self._end_frame()
            self._visited["present", site] = self._waits

    def read_clock(self) -> int:
        """Return the virtual time in ms. It moves on by itself for a game that spins on the clock."""
        if get_ident() != self._game_ident:
            return self._clock_in_other_thread()
        if not self.suspended:
            self._clock_reads += 1
            often = self._clock_reads > _SPINNING_CALLS and self._clock_reads % _CLOCK_READS_PER_MS == 0
            if often and not in_for_loop():
                self.now_ms += 1
                site = call_site()[1:]  # The loop that spins may read the clock in several places.
                self.on_wait(1, site)
                self.arrival.waited(1, site)
                if self.now_ms - self.frame_began_ms > _MAX_SPIN_MS:
                    self._end_frame()
        return self.now_ms

    def read_fine_clock(self) -> int:
        """Return the virtual time in µs. Successive reads differ, because a game may divide by their difference."""
        now_us = self.read_clock() * 1000 + (self._fraction_us if get_ident() == self._game_ident else 0)
        if not self.may_end_frame:
            return now_us
        self._fine_us = min(max(self._fine_us + 1, now_us), now_us + 999)
        return self._fine_us

    def _advance(self, milliseconds: float) -> None:
        whole_ms, self._fraction_us = divmod(self._fraction_us + to_us(milliseconds), 1000)
        self.now_ms += whole_ms

    def _take_charge(self) -> None:
        """Make this thread the game's loop, if the main thread only waits for it or the loop's thread has ended."""
        this = threading.current_thread()
        main = threading.main_thread()
        if this is main:
            is_ours = not self.game_thread.is_alive()
        else:
            is_ours = (
                not self.has_started and not vars(self._other_thread).get("has_tried") and self._sees_main_joining()
            )
            self._other_thread.has_tried = True
        if is_ours:
            self.game_thread, self._game_ident = this, get_ident()

    def _sees_main_joining(self) -> bool:
        self.threads.stop_awaiting()
        deadline = monotonic() + _TIMEOUT_FOR_MAIN_SECONDS
        while not self.has_started and monotonic() < deadline:
            frames = traceback.walk_stack(sys._current_frames()[self._game_ident])
            if any(is_joining(frame) for frame, _ in frames):
                return True
            sleep(0.001)
        return False

    def _is_limiting_the_rate(self, site: Site, milliseconds: float) -> bool:
        """Return whether this wait is like `while get_ticks() < due: wait(1)` inside the game's loop."""
        only_reads_the_clock = self._clock_reads > 0 and not self._presents and self._reads == self._reads_at_last_wait
        is_short = milliseconds <= _MAX_LIMITING_WAIT_MS and self.now_ms - self.frame_began_ms <= _MAX_LIMITED_FRAME_MS
        return only_reads_the_clock and is_short and is_in_inner_loop(site)

    def _wait_in_other_thread(self, milliseconds: int) -> None:
        """Wait in another thread. The wait is real in a worker process or a C library's thread, and at the end."""
        until_ms = self._clock_in_other_thread() + milliseconds
        if milliseconds and (state := self.threads.current()) is not None:
            self.threads.sleep(state, milliseconds)
        else:
            sleep(milliseconds / 1000)
        self._other_thread.ms = until_ms

    def _clock_in_other_thread(self) -> int:
        """Return another thread's time: the game's, or later if the thread has waited or spun since that moved."""
        own = vars(self._other_thread)
        now_ms = self.now_ms if self.threads.current() is None else self.threads.loop_time_ms
        own["reads"] = own.get("reads", 0) + 1 if own.get("ms", -1) >= now_ms else 0
        own["ms"] = max(own.get("ms", 0), now_ms)
        if own["reads"] <= _SPINNING_CALLS or own["reads"] % _CLOCK_READS_PER_MS:
            own.setdefault("real", monotonic())
        else:
            passed_ms = int((monotonic() - own["real"]) * 1000)
            own["ms"] = own["ms"] + min(passed_ms, _MAX_UNSEEN_MS)
            own["real"] = own["real"] + passed_ms / 1000
        return int(own["ms"])

    def _read_ends_frame(self) -> bool:
        self._reads += 1
        self._only_presents = False
        return not self.has_started or (self._presents > 0 and not self._is_mid_pass(call_site()))

    def _came_round_to_read(self) -> bool:
        waits_then = self._visited.get(("read", call_site())) if self._has_drained else None
        return waits_then is not None and (
            waits_then < self._waits or self._reads > _SPINNING_CALLS or not in_for_loop()
        )

    def _is_mid_pass(self, site: Site) -> bool:
        """Whether the pass that presented is still under way at SITE, and is going to present again."""
        pair = (self._last_present, site)
        has_come_round = self._passed_over is not None and not (
            site == self._passed_over[1] or in_order(self._passed_over[1], site)
        )
        if not has_come_round and in_order(*pair):
            if pair in self._mid_pass or surely_presents_after(site):
                self._passed_over = pair
                return True
            self._ended_between = pair
        elif self._passed_over is not None:
            self._mid_pass.discard(self._passed_over)
        return False

    def _learn_from(self, present: Site) -> None:
        if self._ended_between is not None and in_order(*self._ended_between, present):
            self._mid_pass.add(self._ended_between)
        elif self._passed_over is not None and not in_order(self._passed_over[1], present):
            self._mid_pass.discard(self._passed_over)
        self._ended_between = self._passed_over = None

    def _end_frame(self, at_wait: bool = False) -> None:
        if self.threads.is_in_use:
            self.threads.end_frame()
        waited_us = (self.now_ms - self.frame_began_ms) * 1000 + self._fraction_us - self._began_fraction_us
        waited = min(from_us(waited_us), LONGEST_WAIT_MS)
        asked = max(waited, self.shortest_frame_ms if self._presents else 0)
        self.arrival.frame_ended(at_wait, asked - waited)
        # The clock shows the frame's own time while it is parked, for `eval`.
        self.now_ms, self._fraction_us = self.frame_began_ms, self._began_fraction_us
        # No time passes between loading and a first frame that begins at a read.
        began_us = self.now_us + to_us(self.park(asked or (None if at_wait or self.has_started else 0)))
        self.now_ms, self._fraction_us = self.frame_began_ms, self._began_fraction_us = divmod(began_us, 1000)
        self.has_started = True
        self._presents = self._waits = self._reads = self._clock_reads = self._rested_ms = 0
        self._passed_over = None
        self._has_drained = False
        self._visited.clear()
        if self.threads.is_in_use:
            self.threads.follow_loop()
