"""Puts pyglet's clock and event loop on the virtual clock.

pyglet's own loop still runs. It calls what is scheduled, and then asks the platform to wait until the next item is due.
That wait is ours. It ends the frame if the game has flipped since the last one, and then dispatches the new input.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ...durations import from_us
from ...host.lockstep import Lockstep
from ...patching.imports import after_import
from ...threads.answers import Answers
from ...threads.arrival_order import Mailbox
from .hooks import wrap
from .inputs import Inputs

REFRESH_US = 16_667  # of a display at 60 Hz

_LONGEST_FRAME_US = 100_001  # A game that waits or leaves its picture up for longer still gets input at each refresh.
_TOGETHER_SECONDS = 50e-6  # A real wait overshoots by more, so items that are due this close together run in one tick.
_NEAREST_ITEMS = 7  # the top three levels of the clock's heap
_MAX_INSTANT_STEPS = 20
_NEVER_ACTIVATED = 2  # Cocoa's NSApplicationActivationPolicyProhibited
_PLATFORM_LOOPS = {"xlib": "XlibEventLoop", "win32": "Win32EventLoop", "cocoa": "CocoaPlatformEventLoop"}

_Posted = tuple[Any, str, tuple[Any, ...]]  # a dispatcher, the name of an event, and its arguments


class Loop:
    """Stands in for the platform's event loop."""

    def __init__(self, lockstep: Lockstep, answers: Answers, inputs: Inputs) -> None:
        self.before_posted: Callable[[], None] = lambda: None  # It may post the events that have become due.
        self._lockstep = lockstep
        self._answers = answers
        self._inputs = inputs
        self._posted: list[_Posted] = []
        self._from_threads: Mailbox[_Posted] = Mailbox(answers, "posted events", lambda posted: posted[1:])
        self._latest_us = 0
        self._presented_us = 0
        self._instant_steps = 0
        lockstep.has_fractional_sleeps = True
        after_import("pyglet.clock", self._hook_clock)
        for platform, name in _PLATFORM_LOOPS.items():
            after_import(f"pyglet.app.{platform}", partial(self._replace_platform_loop, name))

    def seconds(self) -> float:
        """Return the time for pyglet's clocks. Unlike `perf_counter` it does not creep, which would cost them ticks."""
        now_us = self._lockstep.read_clock() * 1000 + self._lockstep.now_us % 1000
        if self._lockstep.may_end_frame:  # A forced dt may be shorter than the frame's own waits.
            now_us = self._latest_us = max(self._latest_us, now_us)
        return now_us / 1e6

    def presented(self) -> None:
        """Take note that the game has shown a picture."""
        if self._lockstep.may_end_frame:
            self._presented_us = self._lockstep.now_us
        self._lockstep.presented()

    def read_input(self) -> None:
        """Dispatch the input to a loop that the game has written itself. This may end the frame first."""
        self._lockstep.read_queue()
        self.before_posted()
        self._inputs.dispatch()
        self._lockstep.queue_drained()

    def step(self, timeout: float | None = None) -> bool:
        """Let TIMEOUT seconds pass, or some time if it is None. Dispatch the events, and return whether any came."""
        lockstep = self._lockstep
        if not lockstep.is_game_thread:
            lockstep.read_queue()  # This thread may turn out to be the game's loop.
        if not lockstep.may_end_frame:
            lockstep.wait(from_us(min(self._wait_us(timeout), REFRESH_US)))
        elif not sys.modules["pyglet.app"].event_loop.has_exit:
            self._rest(self._wait_us(timeout))
        had_input = self._inputs.dispatch()
        return self.dispatch_posted_events() or had_input

    def post_event(self, dispatcher: Any, event: str, *arguments: Any) -> None:
        if self._answers.has_workers and not self._lockstep.is_game_thread:
            self._from_threads.items.append((dispatcher, event, arguments))
        else:
            self._posted.append((dispatcher, event, arguments))

    def dispatch_posted_events(self) -> bool:
        """Dispatch the events that the game, its threads and its sounds have posted. Return whether there were any."""
        self.before_posted()
        if self._answers.has_workers:
            self._posted += self._from_threads.take()
        were_posted = bool(self._posted)
        while self._posted:
            self._inputs.dispatch_own(*self._posted.pop(0))
        return were_posted

    def _wait_us(self, timeout: float | None) -> int:
        """Return how long to wait for a TIMEOUT that pyglet has asked for."""
        clock = sys.modules["pyglet.app"].event_loop.clock
        now = self.seconds()
        due = [item.next_ts - now for item in clock._schedule_interval_items[:_NEAREST_ITEMS]]
        if timeout == 0 and clock._schedule_items:  # Bare, these would run as often as the machine can.
            timeout = min([*due, (REFRESH_US - 1) / 1e6])
        if timeout is None:
            return _LONGEST_FRAME_US + 1
        if timeout <= 0:
            self._instant_steps += 1
            return 1000 if self._instant_steps > _MAX_INSTANT_STEPS else 0
        self._instant_steps = 0
        timeout = max([timeout, *(each for each in due if each <= timeout + _TOGETHER_SECONDS)])
        # Just too late, as a real wait is. With an exact wait, rounding would make arcade skip some draws.
        return math.floor(min(timeout, 1) * 1e6 + 0.01) + 1

    def _rest(self, wait_us: int) -> None:
        is_idle = wait_us > _LONGEST_FRAME_US or self._lockstep.now_us - self._presented_us > _LONGEST_FRAME_US
        self._lockstep.rest(from_us(min(wait_us, REFRESH_US) if is_idle else wait_us), is_real=is_idle)

    def _hook_clock(self, module: Any) -> None:
        module.Clock.__init__.__defaults__ = (self.seconds,)
        default = module.get_default()
        default.time = self.seconds
        default.next_ts = self.seconds()

        def tick(real: Callable[..., float], *arguments: Any, **named: Any) -> float:
            if self._lockstep.has_started:
                self._lockstep.read_state()  # A pass of a hand-written loop often begins here.
            return real(*arguments, **named)

        wrap(module.Clock, "tick", tick)

    def _replace_platform_loop(self, name: str, module: Any) -> None:
        """Replace the class NAME before pyglet makes its loop. That would open a pipe, or put an icon in the Dock."""
        base = sys.modules["pyglet.app.base"]
        members = {
            "step": staticmethod(self.step),
            "post_event": staticmethod(self.post_event),
            "dispatch_posted_events": staticmethod(self.dispatch_posted_events),
            "notify": lambda _: None,
            "select_devices": set(),  # An X display adds itself to these. Nothing reads them.
        }
        setattr(module, name, type(name, (base.PlatformEventLoop,), members))
        if hasattr(module, "CocoaAlternateEventLoop"):  # It would hand the process over to Cocoa's own loop.
            module.CocoaAlternateEventLoop = base.EventLoop
        if hasattr(module, "NSApplication"):  # A window needs it to have been started.
            module.NSApplication.sharedApplication().setActivationPolicy_(_NEVER_ACTIVATED)
