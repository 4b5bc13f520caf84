"""The loop. The host owns the event loop and calls `tick`, which runs at most one frame and never waits."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from .boot import Boot, Step, Subsystem
from .buffer import CommandBuffer
from .clock import UNCAPPED_TICK_MS, FrameClock, ScaledTime
from .commands import Commands
from .cvar import CvarFlag, Variable
from .cvars import Cvars
from .errors import FatalError
from .events import Event, EventQueue
from .game import Failure, GameLibrary, Outcome
from .jobs import Job, Pause
from .journal import Edit, FrameInput, Journal
from .log import Log
from .service import Service
from .timings import Timings

RunState = Literal["running", "paused", "ended", "crashed", "hung"]

_IDLE_MS = 250.0  # Often enough to notice a hang; commands and the game's own news wake the host sooner.
_FRAMES_TO_CLOSE = 3


class TickStatus(Enum):
    RAN = "ran"
    NOT_DUE = "not due"
    WAITING = "waiting for the game"
    SUSPENDED = "suspended"  # inactive, paused, or stopped by a failure
    QUIT = "quit"


@dataclass(frozen=True)
class Tick:
    status: TickStatus
    wait_ms: float  # real time until the next call is of use
    wake_on: tuple[int, ...] = ()  # call sooner if one of these descriptors becomes readable


def _real_ms() -> float:
    return time.perf_counter() * 1000


class Engine:
    def __init__(self, real_ms: Callable[[], float] = _real_ms, *, real_time: bool = True) -> None:
        """Without REAL_TIME, frames run only when they are stepped."""
        self.real_time = real_time
        self.time = ScaledTime(real_ms)
        self.log = Log(lambda: self.frame + self._in_frame)
        self.commands = Commands()
        self.cvars = Cvars(self.log, self._journal_edit)
        self.buffer = CommandBuffer(self.commands, self.cvars, self.log, lambda: self.frame, self._between_frames)
        self.boot = Boot((), self.log, real_ms)
        self.services: list[Service] = []
        self.fixed_dt_ms = 0  # every frame's length, whatever really passed; 0 leaves it to the clock
        self.on_error: Callable[[str], None] = self.fail  # what a recoverable error leads to
        self.has_window = False
        self.game: GameLibrary | None = None
        self.paused = False
        self.steps_left = 0
        self.active = True
        self.may_suspend: Callable[[], bool] = lambda: True  # when it is not active
        self.mouse_over = False
        self.ever_failed = False
        self.run = -1
        self._ticking = False
        self._frames_ever = 0
        self.new_run(Journal(0, 0))

    def declare(self, subsystems: Sequence[Subsystem]) -> None:
        self.boot = Boot(subsystems, self.log, self.time.real_ms)

    def new_run(self, journal: Journal) -> None:
        self.run += 1
        self.journal = journal
        self.events = EventQueue()
        self.clock = FrameClock(int(self.time.at(self.time.real_ms())))
        self.timings = Timings()
        self.frame = 0
        self.failure: Failure | None = None
        self._stopped: Literal["ended", "crashed", "hung"] | None = None
        self._loading = False
        self._in_frame = self._stepped = False
        self._closing_until = 0  # Up to this frame a suspended game runs on, to answer a request to close.
        self._continuous = True  # whether the last frame, or initiation, lies just behind us in real time

    @property
    def state(self) -> RunState:
        if self._stopped is not None:
            return self._stopped
        if self.boot.failure:
            return "crashed"
        return "paused" if self.paused else "running"

    @property
    def quit_requested(self) -> bool:
        return self.buffer.closed

    @property
    def frame_in_flight(self) -> bool:
        return self._in_frame and self._stopped is None

    @property
    def is_still_trying(self) -> bool:
        """Whether a game that counts as hung may yet finish its frame."""
        return self._in_frame

    @property
    def is_running_freely(self) -> bool:
        """Whether frames come by themselves, in real time."""
        stopped = self.quit_requested or self._stopped is not None or self.boot.failure or self.boot.busy
        awake = self.active or self.frame < self._closing_until or not self.may_suspend()
        return self.real_time and awake and self.game is not None and not stopped and not self.paused

    @property
    def revision(self) -> int:
        """Grows whenever something that a panel shows may have changed."""
        return self.log.serial + self.buffer.served + self._frames_ever

    def load(self, game: GameLibrary) -> Job[None]:
        """Take GAME to frame 0. Raise `FatalError` if it cannot start."""
        if not self.has_window:
            raise FatalError("there is no window to run in")
        self.game, self._loading = game, True
        game.begin_load()
        self.collect()
        while self._loading and self._stopped is None:
            yield Pause.WAITING
        if self.failure is not None:
            raise FatalError(self.failure.headline)
        if not game.has_frame_callback:
            raise FatalError("the game has no frame callback: give its class a `frame(self, engine)` method")

    def restart(self, reload: bool = False) -> None:
        """Begin a new run. The game may still be loading when this returns."""
        self.steps_left = 0
        self.failure = self._stopped = None
        self.boot.restart(reload)
        self.advance_boot()

    def unload(self) -> None:
        self.journal.settle()
        game, self.game = self.game, None
        if game is not None:
            game.unload()
        self._in_frame = self._loading = False
        self.log.finish_streams()
        self.cvars.remove_games()

    def until_between_frames(self) -> Job[None]:
        while not self._between_frames():
            yield Pause.WAITING

    def startup_steps(self) -> list[Step]:
        """The engine's, and then the game's own."""
        return [*self.boot.steps.values(), *(self.game.own_startup() if self.game else ())]

    def last_events(self, count: int, with_own: bool) -> list[tuple[int, Event, str]]:
        """The newest COUNT that frames took, oldest first, each with its frame and what became of it."""
        found, game = self.journal.last_events(count), self.game
        if with_own and game is not None and game.own_events():
            found = sorted([*found, *game.own_events()], key=lambda each: (each[0], each[1] < 0, abs(each[1])))
        newest = found[max(0, len(found) - count) :]
        return [(frame, event, game.fate_of(frame, index) if game else "") for frame, index, event in newest]

    def sync_cvars(self) -> Job[None]:
        """Wait until the registry and the game agree on the cvars and their values."""
        if self.game is not None:
            yield from self.game.sync_cvars()

    def redraw_if_still(self) -> None:
        """Something that the game draws has changed, and no frame may be coming to show it."""
        if self.game is not None and not self.is_running_freely and not self.steps_left:
            self.game.redraw()

    def skip_gap(self) -> None:
        """Make the next dt one tick, however much real time passes before it."""
        self._continuous = False

    def set_active(self, active: bool) -> None:
        if active != self.active:
            self.active = active
            if self.may_suspend():
                self.skip_gap()
            if self.game is not None and self._stopped is None:
                self.journal.record_edit(self.frame, Edit("focus", value=active))
                self.game.focus_changed(active)

    def request_exit(self) -> None:
        """End the game, unless its exit callback says no."""
        if self.game is not None and self._stopped is None:
            self.journal.record_edit(self.frame, Edit("close"))
            if self.game.allows_exit():
                self._stop(Outcome("ended"))
            self._closing_until = self.frame + _FRAMES_TO_CLOSE

    def fail(self, message: str, state: Literal["crashed", "hung"] = "crashed") -> None:
        """A fatal error: no more frames run until a restart."""
        self._stop(Outcome(state, Failure(f"fatal error: {message}")))

    def tick(self) -> Tick:
        if self._ticking:  # Game code has pumped the host's events.
            return Tick(TickStatus.WAITING, _IDLE_MS)
        self._ticking = True
        try:
            return self._tick()
        finally:
            self._ticking = False

    def _tick(self) -> Tick:
        for service in self.services:
            service.tick_began()
        ran = self.collect()
        self.advance_boot()
        more = self.buffer.run()
        if not ran and self._wait_ms() == 0:
            self._begin_frame()
            ran = self.collect()
            more = more or (ran and self.buffer.busy)
        wait_ms = 0.0 if more else self._wait_ms()
        descriptors = self.game.descriptors() if self.game else ()
        for service in self.services:
            service.tick_ended()
            wait_ms, descriptors = min(wait_ms, service.wait_ms), descriptors + service.descriptors()
        return Tick(self._status(ran), wait_ms, descriptors)

    def advance_boot(self, until: str = "") -> None:
        if self.boot.busy:
            self.boot.advance(until)
            if self.boot.failure and self.failure is None:
                self.failure, self.ever_failed = Failure(self.boot.failure), True
                self.log.error(self.boot.failure)

    def _status(self, ran: bool) -> TickStatus:
        if self.quit_requested or self._stopped == "ended":
            return TickStatus.QUIT
        if ran and self._stopped is None:
            return TickStatus.RAN
        if not self._between_frames():
            return TickStatus.WAITING
        return TickStatus.NOT_DUE if self._free_running() else TickStatus.SUSPENDED

    def _between_frames(self) -> bool:
        return not self.boot.busy and not self.frame_in_flight

    def _can_run(self) -> bool:
        stopped = self.quit_requested or self._stopped is not None or bool(self.boot.failure)
        return self.game is not None and not stopped and self._between_frames()

    def _free_running(self) -> bool:
        return self.is_running_freely and not self.frame_in_flight

    def _wait_ms(self) -> float:
        if self.steps_left and self._can_run():
            return 0.0
        if self.game is None or not self._free_running():
            return _IDLE_MS
        if not self._continuous:
            return 0.0
        return self.clock.remaining_ms(self.time.at(self.time.real_ms()), self.game.wait_ms or 0) / self.time.speed

    def _begin_frame(self) -> None:
        assert self.game is not None
        real_ms = self.time.real_ms()
        now_ms, wait_ms = int(self.time.at(real_ms)), self.game.wait_ms
        paced = self._continuous and not self.steps_left
        self._stepped = self.steps_left > 0
        if paced:
            self.clock.advance(now_ms, wait_ms or 0, self.fixed_dt_ms)
        else:
            self.clock.step(now_ms, self.fixed_dt_ms or (UNCAPPED_TICK_MS if wait_ms is None else wait_ms))
        self.timings.frame_began(real_ms, paced, self.clock.replaced)
        self._continuous = not self.steps_left
        self.steps_left = max(0, self.steps_left - 1)
        clock, events = self.clock, self.events.take()
        entered = FrameInput(self.frame + 1, clock.dt_ms, clock.time_ms, events, self.mouse_over, clock.fps)
        self.journal.record_input(entered)
        self._in_frame = True
        self.game.begin_frame(entered)
        self.journal.settle()

    def collect(self) -> bool:
        """Take the game's news. Say whether a frame came to an end."""
        outcome = self.game.poll() if self.game is not None else None
        if outcome is None:
            return False
        self.log.finish_streams()
        was_in_frame = self._in_frame
        if outcome.state == "ran":
            self._stopped = self.failure = None  # It may have been taken for hung.
        else:
            self._stop(outcome)
        if outcome.state == "hung":  # A hosted game may yet finish what it began.
            return was_in_frame
        self._in_frame = self._loading = False
        if was_in_frame and outcome.state != "crashed":
            self.frame += 1
            self.timings.frame_ran(self.frame, outcome.update_ms, outcome.render_ms)
            self._frames_ever += 1
            stepped = self._stepped
            self.journal.record_hash(outcome.digest)
            if self._may_step_straight_on(outcome):
                self._begin_frame()
            for service in self.services:
                service.frame_ended(stepped)
        if outcome.breakpoint and outcome.state == "ran":
            self.paused, self.steps_left = True, 0
            self.skip_gap()
            self.log.write("notice", f"Paused by breakpoint() at {outcome.breakpoint}. `eval` sees its locals.")
        if outcome.error:
            self.on_error(outcome.error)
        return was_in_frame

    def _may_step_straight_on(self, outcome: Outcome) -> bool:
        """In a long step that no other command is waiting on, a hosted game need not stand idle for our bookkeeping."""
        is_plain = self.game is not None and self.game.runs_apart and not outcome.breakpoint
        return is_plain and self.steps_left > 0 and self.buffer.queue_count == 1 and self._can_run()

    def _stop(self, outcome: Outcome) -> None:
        assert outcome.state != "ran"
        self._stopped, self.failure, self.steps_left = outcome.state, outcome.failure, 0
        self.skip_gap()
        if outcome.failure is None:
            self.log.info("The game has ended.")
        else:
            self.ever_failed = True
            self.log.error(outcome.failure.text or outcome.failure.summary)

    def _journal_edit(self, variable: Variable) -> None:
        if CvarFlag.GAME in variable.flags:
            after_frame = None if self._loading else self.frame
            self.journal.record_edit(after_frame, Edit("set", variable.name, variable.value))
